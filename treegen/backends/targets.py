"""The targets. The command line reads this, so it imports nothing heavy."""

import os
from pathlib import PurePath
from typing import NamedTuple

from treegen.errors import TreegenError


class Target(NamedTuple):
    # The module of `backends` whose `emit` writes the code.
    module: str
    extensions: tuple[str, ...]
    # The code options that suit it. Every target takes those that add answers
    # or name columns.
    options: tuple[str, ...] = ("name",)
    # All take a tree and a scorecard.
    takes_ensembles: bool = True


_SQL_OPTIONS = ("dialect", "select_from", "output_column", "plain", "where")

TARGETS = {
    "python": Target("python.module", (".py",)),
    "sql": Target("sql", (".sql",), _SQL_OPTIONS),
    "dbt": Target("dbt", (), (*_SQL_OPTIONS, "name")),
    "javascript": Target("braces.javascript", (".js", ".mjs")),
    "typescript": Target("braces.typescript", (".ts", ".mts")),
    "java": Target("braces.java", (".java",), ("name", "package")),
    "csharp": Target("braces.csharp", (".cs",), ("name", "package")),
    "go": Target("braces.go", (".go",), ("name", "package")),
    "rust": Target("braces.rust", (".rs",)),
    "c": Target("braces.c", (".h", ".c", ".hpp", ".cpp", ".ino"), ("name", "enums")),
    "excel": Target("excel", (".xlsx",), ("row", "output_column", "plain"), False),
}
TARGET_NAMES = tuple(TARGETS)
# For `--column-names`.
NAME_STYLES = ("exact", "lower", "upper", "snake")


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
