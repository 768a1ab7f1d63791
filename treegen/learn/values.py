"""The numbers that the leaves of a regression tree answer."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Floats, Indices
from treegen.learn import settings
from treegen.tree.answers import NumberAnswer, as_numbers
from treegen.tree.draft import Draft
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.statistics import as_moments


class LabelRanges(NamedTuple):
    """By node: the least and the greatest label of the rows that end there."""

    lows: Floats
    highs: Floats

    @classmethod
    def empty(cls, tree: Tree) -> LabelRanges:
        return cls(np.full(len(tree.nodes), np.inf), np.full(len(tree.nodes), -np.inf))

    def widen(self, ends: Indices, labels: Floats) -> None:
        np.minimum.at(self.lows, ends, labels)
        np.maximum.at(self.highs, ends, labels)


def shrink_values(
    priors: Mapping[Draft, float], weight_of_a_row: float, most: float
) -> None:
    """Move each leaf's mean toward a prior of `most` rows, unless its own refute it."""
    leaves = {leaf: as_moments(leaf.stats) for leaf in priors}
    pooled = sum(stats.impurity for stats in leaves.values())
    variance = pooled / sum(stats.rows for stats in leaves.values())
    for leaf, stats in leaves.items():
        rows, gap = stats.rows / weight_of_a_row, priors[leaf] - stats.mean
        if variance and rows:
            excess = max(rows * gap * gap / variance - settings.MISFIT_BY_CHANCE, 1e-9)
            prior_rows = min(rows / excess, most)
            shift = gap * prior_rows / (rows + prior_rows)
            leaf.answer = NumberAnswer((stats.mean + shift,))


def true_to_labels(tree: Tree, ranges: LabelRanges) -> Tree:
    """Keep each answer within its rows' range, and their total at that of the labels.

    Answers are shrunk from their leaves' means, some up and some down. Whichever way
    moved the total more is scaled back to match the other.
    """
    stats = [as_moments(node.stats) for node in tree.nodes]
    rows, means = np.array([(own.rows, own.mean) for own in stats]).T
    answers = np.where(tree.node_is_leaf, tree.node_predictions.clip(*ranges), means)
    shifts = answers - means
    up, down = rows @ shifts.clip(min=0), rows @ -shifts.clip(max=0)
    if up != down:
        shifts[shifts > 0 if up > down else shifts < 0] *= min(up, down) / max(up, down)
    values = (means + shifts).tolist()
    return tree.with_leaves(lambda at, leaf: _answering(leaf, values[at]))


def with_short_values(tree: Tree, ranges: LabelRanges | None) -> Tree:
    """Round each answer, by a step that is small beside the spread of its rows.

    Without `ranges` to stay within, all take the finest step, which keeps their order.
    """
    whole = as_moments(tree.nodes[0].stats)
    # A mean near 0 would ask for endless digits.
    typical = max(abs(whole.mean), settings.TOTAL_STEP * whole.deviation)
    digits = {
        at: _digits(node, settings.TOTAL_STEP * typical)
        for at, node in enumerate(tree.nodes)
        if isinstance(node, Leaf)
    }
    finest = max(own for at, own in digits.items() if tree.nodes[at].stats.rows)

    def shortened(at: int, leaf: Leaf) -> Leaf:
        value = float(tree.prediction(leaf))
        if ranges is None:
            return _answering(leaf, round(value, finest))
        low, high = float(ranges.lows[at]), float(ranges.highs[at])
        return _answering(leaf, min(max(round(value, digits[at]), low), high))

    return tree.with_leaves(shortened)


def _digits(leaf: Leaf, coarsest: float) -> int:
    """The decimal places to keep. With no spread, only the float's own error goes."""
    stats = as_moments(leaf.stats)
    spread = stats.deviation or abs(as_numbers(leaf.answer)[0] - stats.mean)
    step = min(settings.VALUE_STEP * spread, coarsest)
    step = max(step, 1e-15 * abs(stats.mean))
    return -math.floor(math.log10(step)) if step else 400


def _answering(leaf: Leaf, value: float) -> Leaf:
    # Adding 0 turns -0.0 into 0.0.
    return Leaf(NumberAnswer((value + 0.0,)), leaf.stats)
