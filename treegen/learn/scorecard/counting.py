"""A card's members, base score and statistics, from all of the training rows."""

import math
from collections.abc import Sequence

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.scorecard import settings
from treegen.learn.scorecard.losses import Targets
from treegen.learn.scorecard.rounding import Scale
from treegen.tables.examples import Examples
from treegen.tree.answers import as_numbers
from treegen.tree.draft import Draft, freeze_nodes, preorder
from treegen.tree.ensemble import Cutoff
from treegen.tree.interpreter import route
from treegen.tree.model import Tree
from treegen.tree.nodes import Member
from treegen.tree.scorecard import Bands, Scorecard, spread_of_points
from treegen.tree.statistics import ClassCounts, Moments, Stats


def counted_card(
    examples: Examples,
    roots: Sequence[Draft],
    targets: Targets,
    scale: Scale | None,
    ends: Sequence[Array] = (),
) -> Scorecard:
    """Unless `ends` has each row's node in each block, the examples are routed.

    A card with no `scale` has no tests.
    """
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    orders = list(map(preorder, roots))
    tested = sorted({d.column for order in orders for d in order if d.children})
    position = {column: at for at, column in enumerate(tested)}
    columns = tuple(examples.columns[column] for column in tested)

    def routed(order: list[Draft]) -> Array:
        tree = Tree(freeze_nodes(order, position), columns, examples.label, ())
        return route(tree, [examples.arrays[at] for at in tested], len(examples))

    members, sums = [], np.zeros(len(examples))
    for order, homes in zip(orders, ends or map(routed, orders), strict=True):
        stats = _moments(homes, targets.values, weights, len(order))
        for draft, own in zip(order, stats, strict=True):
            draft.stats = own
        points = [0.0 if d.children else as_numbers(d.answer)[0] for d in order]
        sums += np.take(points, homes)
        members.append(Member(freeze_nodes(order, position)))
    members.sort(key=lambda member: -spread_of_points(member))

    centre, slope = (scale.centre, scale.slope) if scale else (0.0, 1.0)
    base = centre + targets.base_for(sums * slope) / slope
    base = round(base, scale.base_digits) + 0.0 if scale else float(f"{base:.6g}")
    labels: Stats
    cutoff = bands = None
    if examples.classes:
        labels = ClassCounts(tuple(np.bincount(examples.labels, weights, 2).tolist()))
        # The first class wins at even odds.
        even = math.floor(centre) if slope > 0 else math.ceil(centre) - 1
        cutoff = Cutoff(0, float(even))
        bands = _bands(base + sums, examples.labels, weights)
    else:
        (labels,) = _moments(np.zeros(len(examples), int), targets.values, weights, 1)
    return Scorecard(
        tuple(members),
        columns,
        examples.label,
        examples.classes,
        start=(base,),
        offset=(0.0,),
        link=targets.link,
        centre=centre,
        slope=slope,
        cutoff=cutoff,
        labels=labels,
        bands=bands,
    )


def _bands(scores: Floats, labels: Array, weights: Floats) -> Bands:
    """The classes weigh the same in placing them, so that a rare one is cut finely."""
    tops = np.quantile(
        scores,
        np.arange(1, settings.BANDS + 1) / settings.BANDS,
        weights=weights / np.bincount(labels, weights)[labels],
        method="inverted_cdf",
    )
    if (scores % 1).any():
        # Between two possible sums, where the error of adding floats changes nothing.
        tops = (tops.round(3) + 0.0005).round(4)
    tops = np.unique(tops)
    homes = tops.searchsorted(scores).clip(max=len(tops) - 1)
    rows = np.bincount(2 * homes + labels, weights, 2 * len(tops)).round(3)
    return Bands(*(tuple(each.tolist()) for each in (tops, rows[::2], rows[1::2])))


def _moments(
    ends: Array, labels: Floats, weights: Floats, n_nodes: int
) -> list[Moments]:
    rows = np.bincount(ends, weights, n_nodes)
    means = np.bincount(ends, weights * labels, n_nodes) / rows.clip(min=1e-300)
    squares = np.bincount(ends, weights * (labels - means[ends]) ** 2, n_nodes)
    figures = zip(rows, means, squares / rows.clip(min=1e-300), strict=True)
    # Fewer digits hide the order in which the rows were added up.
    return [Moments(*(float(f"{x:.10g}") for x in own)) for own in figures]
