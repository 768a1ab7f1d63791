"""The JSON format of a saved tree. docs/tree-format.md describes it."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from treegen.columns.schema import Column
from treegen.errors import TreegenError
from treegen.files import FilePath, write_text
from treegen.tree.answers import NumberAnswer
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.migrations import migrate
from treegen.tree.model import Tree, fitted_model
from treegen.tree.nodes import CategorySplit, Leaf, Node
from treegen.tree.per_class import (
    PerClass,
    Sparse,
    held,
)
from treegen.tree.predictor import Origin
from treegen.tree.scorecard import Scorecard
from treegen.tree.statistics import ClassCounts, Stats
from treegen.tree.validation import validate
from treegen.wording import to_json

FORMAT = "treegen-tree"
VERSION = 3
_OF_THE_SUM = ("start", "precision", "scale", "divisor", "offset", "link", "slope")
_SIGNATURE = re.compile(
    r'"format":\s*"treegen-tree"|\A\s*{(?!.*}\s*\n{).*"nodes":\s*\[', re.DOTALL
)


def save(tree: Model, path: FilePath) -> None:
    write_text(path, dumps(tree))


def load(path: FilePath, *, edited: bool = False) -> Model:
    """A file that was `edited` by hand is put in order, but its counts may be stale."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise TreegenError(f"Cannot read {path}: {error.strerror}.") from error
    return loads(data, str(path), edited=edited)


def as_tree(source: Model | FilePath, purpose: str = "This comparison") -> Tree:
    tree = load(source) if isinstance(source, str | PathLike) else fitted_model(source)
    if isinstance(tree, Ensemble):
        tree.require_segments(purpose)
    if not isinstance(tree, Tree):
        raise TreegenError(f"Give a tree or its file, not a {type(source).__name__}.")
    return tree


def is_saved_tree(source: FilePath) -> bool:
    path = Path(source)
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            head = stream.read(1 << 16)
    except OSError:
        return False
    # A damaged tree is still one, but a table may be JSON too.
    text = head.decode(json.detect_encoding(head), "replace")
    return bool(_SIGNATURE.search(text))


def dumps(model: Model) -> str:
    """One column, node or member to a line, so that two models diff well."""
    head: dict[str, object] = {
        "format": FORMAT,
        "version": VERSION,
        "label": model.label,
        "task": model.task,
        "classes": model.classes,
        "positive": model.positive,
        "unseen": model.unseen,
        "origin": _changed_fields(
            model.origin, Origin(), "source", "rows", "options", "dialect"
        ),
    }
    lists = {
        "columns": [
            _changed_fields(column, Column(column.name, column.kind), "name", "kind")
            for column in model.columns
        ],
    }
    if isinstance(model, Tree):
        return to_json(head | lists | {"nodes": list(map(_node_fields, model.nodes))})
    head |= {name: getattr(model, name) for name in _OF_THE_SUM}
    head["cutoff"] = model.cutoff and model.cutoff._asdict()
    if model.centre:
        head["centre"] = model.centre
    if model.calibration:
        head[type(model.calibration).__name__.lower()] = asdict(model.calibration)
    if model.training:
        head["training"] = _stats_fields(model.training)
    if isinstance(model, Scorecard) and model.bands:
        bands = asdict(model.bands).items()
        head["bands"] = {name: list(map(_shortest, own)) for name, own in bands}
    lists["members"] = [
        {"score": member.score, "nodes": list(map(_node_fields, member.nodes))}
        for member in model.members
    ]
    return to_json(head | lists)


def loads(data: str | bytes, name: str = "The text", *, edited: bool = False) -> Model:
    try:
        document = json.loads(data)
    except RecursionError:
        raise TreegenError(f"{name} is not a saved tree: it nests too deep.") from None
    except ValueError as error:
        raise TreegenError(
            f"{name} is not a saved tree, or is damaged: its JSON is broken ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise TreegenError(
            f"{name} is not a saved tree. `treegen train` makes one, and "
            "`treegen import` converts another library's model."
        )
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise TreegenError(
            f"{name} is in tree format version {version}, from a newer treegen. "
            f"This one reads up to version {VERSION}; upgrade it."
        )
    from treegen.tree.documents import model_of
    from treegen.tree.edits import mended

    try:
        model = model_of(migrate(document, version, VERSION))
        if edited and isinstance(model, Tree | Scorecard):
            model = mended(model)
        validate(model)
    except (ValueError, KeyError, OverflowError, TypeError, AttributeError) as error:
        advice = "" if edited else " If it was edited by hand, try `treegen refit`."
        raise TreegenError(f"{name} is damaged: {error}.{advice}") from None
    return model


def _changed_fields(record: Any, default: Any, *always: str) -> dict[str, Any]:
    usual = asdict(default)
    return {k: v for k, v in asdict(record).items() if k in always or v != usual[k]}


def _stats_fields(stats: Stats) -> dict[str, Any]:
    if isinstance(stats, ClassCounts):
        return {"weights": _per_class_field(stats.weights, _shortest)}
    return {
        "rows": _shortest(stats.rows),
        "mean": stats.mean,
        "variance": stats.variance,
    }


def _node_fields(node: Node) -> dict[str, Any]:
    stats = _stats_fields(node.stats)
    if isinstance(node, Leaf):
        if isinstance(node.answer, NumberAnswer):
            return {"values": node.answer.values, **stats}
        shares = _per_class_field(node.answer.probabilities, float)
        return {"label": node.answer.label, "probabilities": shares, **stats}
    test: dict[str, Any]
    if isinstance(node, CategorySplit):
        test = {"groups": node.groups, "fallback": node.fallback}
    else:
        test = {"threshold": None if node.tests_only_missing else node.threshold}
    return {
        "column": node.column,
        **test,
        "missing": node.missing,
        "children": node.children,
        **stats,
    }


def _per_class_field(values: PerClass, written: Callable[[float], float]) -> object:
    labels, amounts = held(values)
    if isinstance(values, Sparse):
        return dict(zip(labels, map(written, amounts), strict=True))
    return list(map(written, amounts))


def _shortest(rows: float) -> float:
    return int(rows) if rows % 1 == 0 else rows
