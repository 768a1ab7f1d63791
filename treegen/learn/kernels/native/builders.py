"""The processes that build machine code, one for each module, while learning goes on.

A builder that outlasts its job still fills the cache, for the next one.
"""

import functools
import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import IO, NamedTuple

from treegen.errors import TreegenError
from treegen.files import cache_folder
from treegen.learn.kernels.native import cache

# For so long, a job relies on a builder that another job started.
_SECONDS_TO_BUILD = 60


class _Builder(NamedTuple):
    process: "subprocess.Popen[bytes]"
    # Files, as nobody may be left to read a pipe.
    output: IO[bytes]
    errors: IO[bytes]


_builders: dict[str, _Builder] = {}
if hasattr(os, "register_at_fork"):
    # A fork cannot wait for them.
    os.register_at_fork(after_in_child=_builders.clear)


def start(module: str) -> None:
    """Unless this job or another has done so."""
    _announce()
    mark = cache.folder_of(module) / "building"
    with suppress(OSError):
        if 0 <= time.time() - mark.stat().st_mtime < _SECONDS_TO_BUILD:
            return
    _builder(module)


def has_finished(module: str) -> bool:
    return module in _builders and _builders[module].process.poll() is not None


def wait_for(module: str) -> bytes:
    _announce()
    process, output, errors = _builder(module)
    process.wait()
    del _builders[module]
    with output, errors:
        result = errors if process.returncode else output
        result.seek(0)
        content = result.read()
    if process.returncode or not content:
        reason = content.decode(errors="replace").strip() or "It was stopped."
        raise TreegenError(
            f"Cannot compile the learner with {sys.executable}.\n{reason}"
        )
    return cache.read(module) or content


def _builder(module: str) -> _Builder:
    if module not in _builders:
        try:
            cache.folder_of(module).mkdir(parents=True, exist_ok=True)
            (cache.folder_of(module) / "building").touch()
        except OSError:
            _say(
                f"Cannot keep it in {cache_folder()}. Set NUMBA_CACHE_DIR to a folder."
            )
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
            # The whole is optimised at the end, so each function need not be.
            "NUMBA_OPT": "0",
            "NUMBA_DISABLE_JIT": "0",
            "OPENBLAS_NUM_THREADS": "1",
        }
        output, errors = (tempfile.TemporaryFile() for _ in range(2))  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.building", module],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            env=environment,
        )
        _builders[module] = _Builder(process, output, errors)
    return _builders[module]


def _announce() -> None:
    _say(
        "Compiling the learner for this machine, once. Until then, learning is slower."
    )


@functools.cache
def _say(text: str) -> None:
    logging.getLogger("treegen").warning(text)
