"""A tree or a scorecard as one HTML page that needs no other file."""

from typing import Any

from treegen.backends.generate import generate
from treegen.backends.rendering import render
from treegen.errors import TreegenError
from treegen.tree.ensemble import Model
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.rules import node_conditions
from treegen.tree.scorecard import Scorecard
from treegen.tree.statistics import ClassCounts
from treegen.views import card as cards
from treegen.views.form import fields, routing
from treegen.views.importance import importances
from treegen.views.ledger import bin_grid, segment_grid, with_interval
from treegen.views.outline import (
    Item,
    colour_note,
    legend,
    outline,
    printable,
    routes_note,
    size_of,
)
from treegen.views.overview import purpose, training_fit
from treegen.views.parts import as_level
from treegen.views.records import Record, records
from treegen.views.validation import Validation
from treegen.wording import amount, percent

_CLASSES_IN_LEGEND = 100
_ABSENT = (
    "A test lists every category that takes its branch, even one that no training row "
    "on that path has."
)


def page(
    model: Tree | Scorecard,
    title: str,
    dialect: str | None,
    proba: bool,
    validation: Validation | None,
) -> str:
    """Every part of it has all of the model's segments or bins."""
    table = records(model, validation)
    if isinstance(model, Tree):
        parts = _of_tree(model, table)
        # Code for labels alone would merge segments, and so be another tree.
        proba |= model.for_labels.n_leaves < model.n_leaves and bool(model.classes)
    else:
        parts, proba = _of_card(model, table), bool(model.classes)
    parts["data"] |= {
        "label": printable(model.label),
        "abstains": model.abstains,
        "columns": fields(model),
    }
    sql_options = {"dialect": dialect, "select_from": "your_table" if proba else None}
    return render(
        "report/page.html.j2",
        title=title or printable(model.label),
        source=model.origin.source,
        validation=validation,
        listings={
            "Python": _listing(model, "python", proba),
            "SQL": _listing(model, "sql", proba, **sql_options),
        },
        **parts,
    )


def _listing(model: Model, target: str, proba: bool, **options: Any) -> dict[str, str]:
    try:
        return {"code": generate(model, target, proba=proba, **options)}
    except TreegenError as error:
        if options.get("dialect"):
            raise
        return {"refusal": str(error)}


def _of_tree(tree: Tree, table: list[Record]) -> dict[str, Any]:
    shares, segments = importances(tree), iter(table)
    # Rules repeat their conditions, so each is stored once.
    numbers: dict[str, int] = {}
    parts = outline(tree), node_conditions(tree, brief=True), routing(tree)
    nodes = [
        routes
        | _node(tree, item, next(segments) if item.is_leaf else None)
        | {"rule": [numbers.setdefault(part, len(numbers)) for part in rule]}
        for item, rule, routes in zip(*parts, strict=True)
    ]
    has_categories = any(not column.kind.is_ordered for column in tree.columns)
    return {
        "card": None,
        "purpose": purpose(tree, list(shares)),
        "fit": training_fit(tree),
        "size": size_of(tree),
        "note": f"{routes_note(tree)} {_ABSENT * has_categories}".strip(),
        "legend": legend(tree, _CLASSES_IN_LEGEND),
        "colours": colour_note(tree),
        "has_classes": bool(tree.classes),
        "more_classes": max(len(tree.classes) - _CLASSES_IN_LEGEND, 0),
        "ledger": segment_grid(tree, table),
        "importances": [(printable(n), x, percent(x, 1)) for n, x in shares.items()],
        "data": {"nodes": nodes, "conditions": list(numbers)},
    }


def _node(tree: Tree, item: Item, segment: Record | None) -> dict[str, Any]:
    stats, counts, detail = item.node.stats, item.counts, []
    if isinstance(stats, ClassCounts):
        present = sorted(stats.present(), key=lambda pair: -pair[1])
        detail = [f"{printable(tree.classes[at])} ({amount(n)})" for at, n in present]
    elif stats.rows and not segment:
        detail = [f"observed in training {as_level(tree, stats.mean)}"]
    if segment:
        counts = f"segment {segment['segment']}, {counts}"
        name = "rate" if tree.classes else "observed"
        for rows, figures in (
            ("training", (name, "")),
            ("test", ("observed", "test_")),
        ):
            if segment.get(f"{figures[1]}rows"):
                observed = with_interval(tree, segment, *figures)
                detail.append(f"observed in {rows} {observed}")
    look = {"answer": item.heading, "colour": item.colour}
    return {
        "test": item.branch.test if item.branch else "All rows",
        "counts": counts,
        "detail": detail,
        "bar": [(round(share, 4), colour) for share, colour in item.bar],
    } | (look if isinstance(item.node, Leaf) else {})


def _of_card(model: Scorecard, table: list[Record]) -> dict[str, Any]:
    card = cards.card_of(model)
    names = dict.fromkeys(
        model.columns[node.column].name
        for node in model.nodes
        if not isinstance(node, Leaf)
    )
    data: dict[str, Any] = {
        "blocks": [_block(model, at) for at in range(len(card.blocks))],
        "base": model.start[0],
        "places": max(cards.places_of(record["points"]) for record in table),
        "isProduct": model.link is Link.EXP,
        "decision": None,
    }
    if model.cutoff:
        positive = model.positive_class
        data["decision"] = {
            "cutoff": model.cutoff.value,
            "sides": [printable(model.classes[at]) for at in model.sides],
            "positive": printable(model.classes[positive]),
            "centre": model.centre,
            "slope": model.slope if positive else -model.slope,
        }
    return {
        "card": card,
        "purpose": purpose(model, list(names)),
        "fit": "",
        "size": cards.card_size(model),
        "reading": cards.reading(model),
        "note": cards.routes(model),
        "legend": [(colour, words, "") for colour, words in cards.colour_keys(model)],
        "colours": "",
        "has_classes": False,
        "more_classes": 0,
        "ledger": bin_grid(model, table) if "test_rows" in table[0] else None,
        "data": data,
    }


def _block(model: Scorecard, member: int) -> list[dict[str, Any]]:
    """With each bin goes what its columns weigh toward the reasons of `--explain`."""
    nodes, attribution = routing(model.trees[member]), model.attribution
    for column, changes in attribution.changes(member).items():
        toward = -changes if attribution.falls else changes
        for node, weight in zip(nodes, toward.tolist(), strict=True):
            node.setdefault("weighs", []).append((column, weight))
    return nodes
