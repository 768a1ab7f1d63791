"""A tree as one HTML page that needs no other file."""

import math
from typing import Any

from treegen.backends.generate import generate
from treegen.backends.rendering import render
from treegen.columns.cells import read_cell
from treegen.columns.schema import Kind
from treegen.errors import TreegenError
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf, ThresholdSplit
from treegen.tree.regions import Subset, regions
from treegen.tree.rules import node_conditions, shorter_list
from treegen.tree.statistics import Moments, Stats
from treegen.views.importance import importances
from treegen.views.outline import Item, legend, outline, printable, size_of
from treegen.views.overview import purpose, risks, training_fit
from treegen.wording import amount, percent

_DAY = 86400


def page(
    shown: Tree, learned: Tree, title: str, note: str, dialect: str | None, proba: bool
) -> str:
    """The page shows one tree, and holds the code for the one that was learned."""
    shares = importances(learned)
    conditions: dict[str, int] = {}
    nodes = _nodes(shown, conditions)
    sql_options = {"dialect": dialect, "select_from": "your_table" if proba else None}
    return render(
        "report/page.html.j2",
        title=title or printable(shown.label),
        purpose=purpose(shown, list(shares)),
        fit=training_fit(shown),
        facts=[size_of(shown), *filter(None, [shown.origin.source])],
        note=note,
        legend=legend(shown),
        has_classes=bool(shown.classes),
        risks=risks(learned),
        importances=[
            (printable(n), share, percent(share, 1)) for n, share in shares.items()
        ],
        listings={
            "Python": _listing(learned, "python", proba),
            "SQL": _listing(learned, "sql", proba, **sql_options),
        },
        data={
            "label": printable(shown.label),
            "abstains": shown.abstains,
            "columns": [_column(shown, at) for at in range(len(shown.columns))],
            "nodes": nodes,
            "conditions": list(conditions),
        },
    )


def _listing(tree: Tree, target: str, proba: bool, **options: Any) -> dict[str, str]:
    try:
        return {"code": generate(tree, target, proba=proba, **options)}
    except TreegenError as error:
        if options.get("dialect"):
            raise
        return {"refusal": str(error)}


def _column(tree: Tree, at: int) -> dict[str, Any]:
    column = tree.columns[at]
    fields: dict[str, Any] = {"name": printable(column.name), "kind": column.kind}
    if column.kind.is_ordered:
        fields["markers"] = column.missing_numbers
    if column.kind is Kind.DATE:
        fields["timed"] = any(
            (math.floor(node.threshold) + 1) % _DAY
            for node in tree.nodes
            if isinstance(node, ThresholdSplit)
            and node.column == at
            and not node.tests_only_missing
        )
    elif not column.kind.is_ordered:
        fields["values"] = _choices(tree, at)
    return fields


def _choices(tree: Tree, at: int) -> list[tuple[str, float]]:
    """The values that some test names. The rest may be private, and all act alike."""
    column = tree.columns[at]
    tests = {region[at] for _, region in regions(tree) if at in region}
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


def _nodes(tree: Tree, numbers: dict[str, int]) -> list[dict[str, Any]]:
    """The nodes for the page's script.

    Rules repeat their conditions, so each is stored once, and numbered in `numbers`.
    """
    rules = node_conditions(tree, brief=True)
    return [
        {
            "test": item.branch.test if item.branch else "All rows",
            "counts": item.counts,
            "rule": [numbers.setdefault(part, len(numbers)) for part in rule],
            "detail": _detail(tree, item.node.stats),
            "bar": [(round(share, 4), colour) for share, colour in item.bar],
            **_codes(item),
            **_routes(item),
        }
        for item, rule in zip(outline(tree), rules, strict=True)
    ]


def _detail(tree: Tree, stats: Stats) -> list[str]:
    if isinstance(stats, Moments):
        return [f"mean {printable(stats.mean)}"]
    present = sorted(stats.present(), key=lambda pair: -pair[1])
    return [f"{printable(tree.classes[at])} ({amount(rows)})" for at, rows in present]


def _codes(item: Item) -> dict[str, Any]:
    """The categories that take the branch, whether its test prints them or not."""
    allowed = item.branch and item.branch.allowed
    return {"codes": sorted(allowed.codes)} if isinstance(allowed, Subset) else {}


def _routes(item: Item) -> dict[str, Any]:
    node = item.node
    if isinstance(node, Leaf):
        return {"answer": item.heading, "colour": item.colour}
    shared = {"column": node.column, "children": node.children, "missing": node.missing}
    if isinstance(node, CategorySplit):
        return shared | {"fallback": node.fallback}
    return shared | {"threshold": None if node.tests_only_missing else node.threshold}
