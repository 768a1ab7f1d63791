"""Bringing the JSON of an older tree format up to date, one version at a time."""

import shlex
from collections.abc import Callable
from typing import Any

Document = dict[str, Any]


def migrate(document: Document, version: Any, newest: int) -> Document:
    if type(version) is not int or version < 1:
        raise ValueError(f"there is no format version {version!r}")
    for step in range(version, newest):
        document = _FROM_VERSION[step](document)
    return document


def _from_1(document: Document) -> Document:
    """Format 1 had only classes. Its `padded` is not read, as every column trims."""
    return {**document, "task": "classification"}


def _from_2(document: Document) -> Document:
    """Format 2 had no `positive`, and held options as the text of a command line."""
    origin = document["origin"]
    options: dict[str, Any] = {}
    for text in origin.get("options", ()):
        flag, *words = shlex.split(text)
        name, value = flag.removeprefix("--").replace("-", "_"), " ".join(words)
        key, equals, item = value.rpartition("=")
        if name == "no_prune":
            options["prune"] = False
        elif name in ("ignore", "keep", "categorical"):
            options.setdefault(name, []).append(value)
        elif name in ("max_leaves", "max_depth", "min_leaf"):
            options[name] = int(value)
        elif name in ("class_weight", "threshold", "recall") and equals:
            options.setdefault(name, {})[key] = float(item)
        elif name == "monotone":
            options.setdefault(name, {})[key] = item
        else:
            options[name] = value
    return {**document, "positive": None, "origin": {**origin, "options": options}}


_FROM_VERSION: dict[int, Callable[[Document], Document]] = {1: _from_1, 2: _from_2}
