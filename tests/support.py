"""What tests of every part share."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from treegen.cli.main import main

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
# Public data sets that are too many to keep in the repository.
SHARED = ROOT.parent / "shared"
IN_CI = bool(os.environ.get("CI"))


def shared(path):
    """A file or folder of the public data; the test skips where that is absent."""
    if not (SHARED / path).exists():
        pytest.skip(f"the public data is not at ../shared/{path}")
    return SHARED / path


def shared_files(pattern):
    """Parameters for a test over public data files."""
    found = [pytest.param(path, id=path.name) for path in sorted(SHARED.glob(pattern))]
    absent = pytest.mark.skip(reason=f"the public data is not at ../shared/{pattern}")
    return found or [pytest.param(None, marks=absent)]


def unavailable(reason):
    """A missing engine or toolchain skips on a user's machine and fails in CI."""
    if IN_CI:
        pytest.fail(reason)
    pytest.skip(reason)


def run(*arguments, stdin=None):
    """Run the command in this process. An unexpected exception fails the test."""
    words = [str(argument) for argument in arguments]
    return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
