"""Where a source is: in an engine, in several files, or in one."""

import glob
import os
from pathlib import Path
from typing import Any

from treegen.errors import TreegenError
from treegen.tables.databases.urls import is_url, parse_url

# The reading options that only make sense for a file.
FOR_FILES = (
    "delimiter",
    "encoding",
    "header",
    "sheet",
    "decimal",
    "date_format",
    "last_year",
)


def is_database(source: Any) -> bool:
    return isinstance(source, str) and is_url(source)


def is_spark(source: Any) -> bool:
    return hasattr(type(source), "sparkSession")


def in_engine(source: Any) -> bool:
    return is_database(source) or is_spark(source)


def is_several(source: Any) -> bool:
    """A folder, or a pattern that is not itself the name of a file."""
    if not isinstance(source, str | os.PathLike) or is_database(source):
        return False
    name = _expanded(source)
    # Path.exists would raise an error for a name that is too long.
    if os.path.exists(name):  # noqa: PTH110
        return Path(name).is_dir()
    return glob.escape(name) != name


def files_of(source: Any) -> list[str]:
    """The files that a path, pattern or URL stands for, in the order to read them."""
    if is_database(source):
        path = parse_url(source).path
        return [path] if path else []
    pattern = _expanded(source)
    if not is_several(source):
        return [pattern]
    if os.path.isdir(pattern):  # noqa: PTH112
        pattern = str(Path(glob.escape(pattern), "*.parquet"))
    found = glob.glob(pattern, recursive=True)  # noqa: PTH207
    # A backslash would sort Windows' paths in another order.
    files = (path for path in found if Path(path).is_file())
    return sorted(files, key=lambda path: path.replace(os.sep, "/"))


def reading_for_each(
    source: Any, test: Any, reading: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options for a table to learn from, and for one to test on."""
    if test is None:
        return reading, reading
    if is_database(source) and is_database(test) and source == test:
        raise TreegenError(
            "The rows to test on would be the ones to learn from. Save a tree with "
            "`treegen train`, then give it to `treegen evaluate` with the other table."
        )
    if is_database(source) == is_database(test):
        return reading, reading

    def suited(table: Any) -> dict[str, Any]:
        others = FOR_FILES if is_database(table) else ("table", "query")
        return {name: value for name, value in reading.items() if name not in others}

    return suited(source), suited(test)


def _expanded(source: Any) -> str:
    return str(os.path.expanduser(source))  # noqa: PTH111
