"""The targets. The command line reads this, so it imports nothing heavy."""

import os
from pathlib import PurePath
from typing import NamedTuple

from treegen.errors import TreegenError


class Target(NamedTuple):
    """`backends` and `verify.executors` each have a module of the target's name."""

    extensions: tuple[str, ...]
    # The code options that suit it. Every target takes `proba`.
    options: tuple[str, ...] = ("name",)


_SQL_OPTIONS = ("dialect", "select_from", "output_column")

TARGETS = {
    "python": Target((".py",)),
    "sql": Target((".sql",), _SQL_OPTIONS),
    "dbt": Target((), (*_SQL_OPTIONS, "name")),
    "javascript": Target((".js", ".mjs")),
    "java": Target((".java",)),
    "c": Target((".h", ".c")),
}
TARGET_NAMES = tuple(TARGETS)


def find_target(name: str) -> Target:
    if name not in TARGET_NAMES:
        raise TreegenError(
            f"There is no target {name!r}. Choose from {', '.join(TARGET_NAMES)}."
        )
    return TARGETS[name]


def target_for_file(path: str | os.PathLike[str]) -> str | None:
    """The target that a file's extension stands for."""
    extension = PurePath(path).suffix.lower()
    matches = (name for name in TARGETS if extension in TARGETS[name].extensions)
    return next(matches, None)
