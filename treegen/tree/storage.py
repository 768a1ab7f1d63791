"""The JSON format of a saved tree. docs/tree-format.md describes it."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any

from treegen.columns.schema import Column, Kind, NumberFormat
from treegen.errors import TreegenError
from treegen.files import FilePath, write_text
from treegen.tree.answers import Answer, ClassAnswer, NumberAnswer
from treegen.tree.ensemble import Cutoff, Ensemble, Model
from treegen.tree.links import Link
from treegen.tree.migrations import migrate
from treegen.tree.model import Tree, fitted_tree
from treegen.tree.nodes import CategorySplit, Leaf, Member, Node, ThresholdSplit
from treegen.tree.per_class import (
    PerClass,
    Sparse,
    compacted,
    held,
    per_class,
)
from treegen.tree.predictor import Origin
from treegen.tree.statistics import ClassCounts, Moments, Stats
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


def load(path: FilePath) -> Model:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise TreegenError(f"Cannot read {path}: {error.strerror}.") from error
    return loads(data, str(path))


def as_tree(source: Model | FilePath) -> Tree:
    tree = load(source) if isinstance(source, str | PathLike) else fitted_tree(source)
    if isinstance(tree, Ensemble):
        tree.require_segments("This comparison")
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


def dumps(tree: Model) -> str:
    """One column, node or member to a line, so that two trees diff well."""
    head: dict[str, object] = {
        "format": FORMAT,
        "version": VERSION,
        "label": tree.label,
        "task": tree.task,
        "classes": tree.classes,
        "positive": tree.positive,
        "unseen": tree.unseen,
        "origin": _changed_fields(
            tree.origin, Origin(), "source", "rows", "options", "dialect"
        ),
    }
    lists = {
        "columns": [
            _changed_fields(column, Column(column.name, column.kind), "name", "kind")
            for column in tree.columns
        ],
    }
    if isinstance(tree, Tree):
        return to_json(head | lists | {"nodes": list(map(_node_fields, tree.nodes))})
    head |= {name: getattr(tree, name) for name in _OF_THE_SUM}
    head["cutoff"] = tree.cutoff and tree.cutoff._asdict()
    lists["members"] = [
        {"score": member.score, "nodes": list(map(_node_fields, member.nodes))}
        for member in tree.members
    ]
    return to_json(head | lists)


def loads(data: str | bytes, name: str = "The text") -> Model:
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
    try:
        tree = _model(migrate(document, _typed(version, int), VERSION))
        validate(tree)
    except KeyError as error:
        raise TreegenError(f"{name} is damaged: it lacks the field {error}.") from None
    except (ValueError, OverflowError, TypeError, AttributeError) as error:
        raise TreegenError(f"{name} is damaged: {error}.") from None
    return tree


def _changed_fields(record: Any, default: Any, *always: str) -> dict[str, Any]:
    plain = asdict(default)
    return {k: v for k, v in asdict(record).items() if k in always or v != plain[k]}


def _node_fields(node: Node) -> dict[str, Any]:
    stats: dict[str, Any]
    if isinstance(node.stats, ClassCounts):
        stats = {"weights": _per_class_field(node.stats.weights, _shortest)}
    else:
        rows, mean, variance = node.stats.rows, node.stats.mean, node.stats.variance
        stats = {"rows": _shortest(rows), "mean": mean, "variance": variance}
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


def _model(document: dict[str, Any]) -> Model:
    origin = _with_defaults(document["origin"], Origin())
    classes = _each(document["classes"], str, int, bool)
    if document["task"] != ("classification" if classes else "regression"):
        raise ValueError("its task does not suit its classes")
    shared: dict[str, Any] = {
        "columns": tuple(map(_column, _each(document["columns"], dict))),
        "label": _typed(document["label"], str),
        "classes": classes,
        "positive": _typed(document["positive"], int, NoneType),
        "origin": Origin(
            _typed(origin["source"], str),
            _typed(origin["rows"], int),
            _options(origin["options"]),
            _typed(origin["dialect"], str),
            _typed(origin["encoding"], str),
            _typed(origin["sheet"], str),
            _each(origin["columns"], str),
            _each(origin["types"], str),
            _each(origin["invented"], str),
            _each(origin["padded"], str),
        ),
    }
    unseen = _typed(document["unseen"], str)
    if "members" not in document:
        return Tree(_nodes(document, len(classes)), unseen=unseen, **shared)
    if unseen != Ensemble.unseen:
        raise ValueError("an ensemble cannot abstain")
    cutoff = _typed(document["cutoff"], dict, type(None))
    return Ensemble(
        members=tuple(
            Member(_nodes(member, 0), _typed(member["score"], int))
            for member in _each(document["members"], dict)
        ),
        start=_floats(document["start"]),
        offset=_floats(document["offset"]),
        precision=_typed(document["precision"], int),
        scale=_float(document["scale"]),
        divisor=_float(document["divisor"]),
        link=Link(_typed(document["link"], str)),
        slope=_float(document["slope"]),
        cutoff=None
        if cutoff is None
        else Cutoff(_typed(cutoff["score"], int), _float(cutoff["value"])),
        **shared,
    )


def _options(stored: Any) -> dict[str, Any]:
    """They mostly serve as text, but some are read again."""
    json.dumps(_typed(stored, dict), ensure_ascii=False, allow_nan=False).encode()
    for name in ("weight", "count"):
        _typed(stored.get(name, ""), str)
    if (weights := stored.get("class_weight", "balanced")) != "balanced":
        _floats(list(_typed(weights, dict).values()))
    return dict(stored)


def _nodes(holder: dict[str, Any], n_classes: int) -> tuple[Node, ...]:
    return tuple([_node(node, n_classes) for node in _each(holder["nodes"], dict)])


def _column(stored: dict[str, Any]) -> Column:
    name, kind = _typed(stored["name"], str), Kind(_typed(stored["kind"], str))
    fields = _with_defaults(stored, Column(name, kind))
    form = _with_defaults(fields["number_format"], NumberFormat())
    return Column(
        name,
        kind,
        values=_each(fields["values"], str),
        markers=_each(fields["markers"], str),
        spellings=_pairs(fields["spellings"]),
        declared=_typed(fields["declared"], bool),
        number_format=NumberFormat(
            _typed(form["decimal"], str),
            _typed(form["thousands"], str),
            _pairs(form["replacements"]),
            percent=_typed(form["percent"], bool),
            whole=_typed(form["whole"], bool),
            limits=_typed(form["limits"], bool),
            time=_typed(form["time"], bool),
        ),
        date_formats=_each(fields["date_formats"], str),
        last_year=_typed(fields["last_year"], int),
        blank_share=_typed(fields["blank_share"], int, float, NoneType),
    )


def _with_defaults(stored: Any, default: Any) -> dict[str, Any]:
    return {**json.loads(json.dumps(asdict(default))), **_typed(stored, dict)}


def _node(fields: dict[str, Any], n_classes: int) -> Node:
    stats: Stats
    if n_classes:
        stats = ClassCounts(_per_class(fields["weights"], n_classes))
    else:
        stats = Moments(*_floats([fields[key] for key in ("rows", "mean", "variance")]))
    if "children" not in fields:
        return Leaf(_answer(fields, n_classes), stats)
    shared = (
        _typed(fields["column"], int),
        _each(fields["children"], int),
        _typed(fields["missing"], int),
    )
    if "groups" in fields:
        groups = tuple(_each(group, int) for group in _each(fields["groups"], list))
        return CategorySplit(*shared, groups, _typed(fields["fallback"], int), stats)
    threshold = math.inf if fields["threshold"] is None else fields["threshold"]
    return ThresholdSplit(*shared, _float(threshold), stats)


def _answer(fields: dict[str, Any], n_classes: int) -> Answer:
    if n_classes:
        label = _typed(fields["label"], int)
        return ClassAnswer(label, _per_class(fields["probabilities"], n_classes))
    return NumberAnswer(_floats(fields["values"]))


def _per_class(stored: Any, n_classes: int) -> PerClass:
    if isinstance(_typed(stored, list, dict), list):
        return compacted(_floats(stored))
    if not all(key.isdecimal() and int(key) < n_classes for key in stored):
        raise ValueError("a node counts a class that the tree lacks")
    return per_class(n_classes, {int(key): _float(x) for key, x in stored.items()})


def _typed(value: Any, *types: type) -> Any:
    if type(value) not in types:
        expected = " or ".join(kind.__name__ for kind in types)
        raise ValueError(f"a {type(value).__name__} stands in place of a {expected}")
    if isinstance(value, str):
        value.encode()  # JSON can spell half a surrogate pair, which no file can hold
    return value


def _each(values: Any, *types: type) -> tuple[Any, ...]:
    return tuple([_typed(value, *types) for value in _typed(values, list)])


def _float(value: Any) -> float:
    return float(_typed(value, int, float))


def _floats(values: Any) -> tuple[float, ...]:
    return tuple(map(float, _each(values, int, float)))


def _pairs(values: Any) -> tuple[tuple[str, str], ...]:
    pairs = (_each(pair, str) for pair in _each(values, list))
    return tuple((first, second) for first, second in pairs)
