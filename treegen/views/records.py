"""The figures of each segment or bin, on the training rows and on any test rows."""

import math
from typing import Any

from treegen.tree.answers import as_class
from treegen.tree.ensemble import Model
from treegen.tree.intervals import interval
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.scorecard import Scorecard
from treegen.tree.statistics import Moments, as_counts, as_moments
from treegen.tree.support import reported_class
from treegen.views.parts import Part, parts_of
from treegen.views.validation import Validation

# A figure that has no value, such as the rate among no rows, is None.
Record = dict[str, Any]


def records(model: Model, validation: Validation | None = None) -> list[Record]:
    """One for each of `parts_of`. A scorecard's base comes before them."""
    parts = parts_of(model)
    if isinstance(model, Tree):
        rare = reported_class(model)
        table = [_of_segment(model, part, rare) for part in parts]
    else:
        assert isinstance(model, Scorecard)
        base = {"column": "(base)", "bin": "always", "points": model.start[0]}
        parts.insert(0, Part(0, 0, base, model.nodes[0].stats))
        table = [_of_bin(model, part) for part in parts]
    for record, part in zip(table, parts, strict=True) if validation else ():
        assert validation is not None
        *figures, (_, psi) = validation.tested[part.tree, part.node]._asdict().items()
        record["share"] = _ratio(part.stats.rows, model.nodes[0].stats.rows)
        record |= {f"test_{name}": value for name, value in figures} | {"psi": psi}
    return table


def _of_segment(tree: Tree, part: Part, rare: int | None) -> Record:
    stats, total, leaf = part.stats, tree.training, tree.nodes[part.node]
    assert isinstance(leaf, Leaf)
    record = {name: part.names[name] for name in ("segment", "rule")}
    record |= {"rows": stats.rows, "share": _ratio(stats.rows, total.rows)}
    record["answer"] = part.names["answer"]
    if isinstance(stats, Moments):
        mean = stats.mean if stats.rows else None
        # Against a mean that is not positive, a ratio says nothing.
        lift = _ratio(mean, as_moments(total).mean)
        record |= {"deviation": stats.deviation, "lift": lift, "observed": mean}
        # An imported tree may not record the spread.
        is_known = stats.variance or tree.origin.options
        low, high = interval(stats.mean, stats.rows if is_known else 0, stats.variance)
    else:
        own, probabilities = as_class(leaf.answer)
        label = own if rare is None else rare
        rate = _ratio(stats.weights[label], stats.rows)
        average = _ratio(as_counts(total).weights[label], total.rows)
        record |= {"rate": rate, "lift": _ratio(rate, average)}
        record["probability"] = probabilities[label] if probabilities else None
        record["of"] = tree.classes[label]
        low, high = interval(rate or 0, stats.rows)
    return record | {"low": low, "high": high}


def _of_bin(card: Scorecard, part: Part) -> Record:
    record, stats = dict(part.names), as_moments(part.stats)
    if card.link is Link.EXP:
        record["factor"] = math.exp(record["points"])
    is_first = card.classes and not card.positive_class
    observed = 1 - stats.mean if is_first else stats.mean
    return record | {"rows": stats.rows, "observed": observed if stats.rows else None}


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole and whole > 0 else None
