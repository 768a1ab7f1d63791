"""What the page's form needs to read a row and to route it."""

import math
from typing import Any

from treegen.columns.cells import LIMIT_SIGNS, read_cell
from treegen.columns.schema import COMMON_MARKERS, Kind
from treegen.columns.times import TIME_PATTERN
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf, ThresholdSplit
from treegen.tree.regions import Subset, regions
from treegen.tree.rules import shorter_list
from treegen.views.outline import printable

_DAY = 86400


def fields(model: Model) -> list[dict[str, Any]]:
    return [_field(model, at) for at in range(len(model.columns))]


def routing(tree: Tree) -> list[dict[str, Any]]:
    """For each node: its test, or the number that it answers."""
    found: list[dict[str, Any]] = []
    for node in tree.nodes:
        if isinstance(node, Leaf):
            found.append({} if tree.classes else {"value": tree.prediction(node)})
            continue
        test = {
            "column": node.column,
            "children": node.children,
            "missing": node.missing,
        }
        if isinstance(node, CategorySplit):
            found.append(test | {"fallback": node.fallback})
        else:
            threshold = None if node.tests_only_missing else node.threshold
            found.append(test | {"threshold": threshold})
    # A child holds the categories that reach it, whether its test prints them or not.
    parents = {c: own["column"] for own in found for c in own.get("children", ())}
    for at, region in regions(tree):
        if at and isinstance(allowed := region[parents[at]], Subset):
            found[at]["codes"] = sorted(allowed.codes)
    return found


def _field(model: Model, at: int) -> dict[str, Any]:
    column, form = model.columns[at], model.columns[at].number_format
    field: dict[str, Any] = {"name": printable(column.name), "kind": column.kind}
    if not column.kind.is_ordered:
        return field | {"values": _choices(model, at)}
    field["markers"] = column.missing_numbers
    if column.kind is Kind.DATE:
        field["timed"] = any(
            (math.floor(node.threshold) + 1) % _DAY
            for node in model.nodes
            if isinstance(node, ThresholdSplit)
            and node.column == at
            and not node.tests_only_missing
        )
        return field
    return field | {
        "blanks": column.markers,
        "commonBlanks": sorted(COMMON_MARKERS),
        "time": TIME_PATTERN if form.time else None,
        "limits": LIMIT_SIGNS * form.limits,
        "replacements": form.replacements,
        "percent": form.percent,
        "pattern": form.pattern,
        "thousands": form.thousands,
        "decimal": form.decimal,
    }


def _choices(model: Model, at: int) -> list[tuple[str, float]]:
    """The values that some test names. The rest may be private, and all act alike."""
    column = model.columns[at]
    tests = {r[at] for tree in model.trees for _, r in regions(tree) if at in r}
    named = {
        value
        for test in tests
        if isinstance(test, Subset)
        for value in shorter_list(column, test.codes)[0]
    }
    choices = [
        (printable(v), read_cell(column, v)) for v in column.values if v in named
    ]
    others = [read_cell(column, v) for v in column.values if v not in named]
    return choices + [("(another known value)", code) for code in others[:1]]
