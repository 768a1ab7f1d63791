"""The training rows behind a leaf's answer, in words, for comments and views."""

import math
from collections.abc import Callable

from treegen.columns.cells import spell
from treegen.tree.answers import ClassAnswer, as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.statistics import ClassCounts, Moments, as_counts
from treegen.wording import counted, percent, rounded

# The smaller of two classes is rare up to this share, given rows enough for a rate.
_RARE_SHARE, _ROWS_FOR_RATES = 1 / 3, 50


def reported_class(tree: Tree) -> int | None:
    """The class whose rate describes a leaf: the positive one, or else a rare one."""
    stats = tree.nodes[0].stats
    if tree.positive is not None and as_counts(stats).weights[tree.positive]:
        return tree.positive
    if not isinstance(stats, ClassCounts) or len(stats.weights) != 2:
        return None
    smaller = 1 - stats.majority
    is_rare = 0 < stats.weights[smaller] <= _RARE_SHARE * stats.rows
    return smaller if is_rare and stats.rows >= _ROWS_FOR_RATES else None


def leaf_hits(tree: Tree) -> list[tuple[float, float]]:
    """For each leaf: the training rows that have its label, and all of its rows."""
    return [
        (as_counts(node.stats).weights[as_class(node.answer).label], node.stats.rows)
        for node in tree.nodes
        if isinstance(node, Leaf)
    ]


def rows_right(tree: Tree) -> float:
    return math.fsum(hits for hits, _ in leaf_hits(tree))


def training_rmse(tree: Tree) -> float:
    squared_error = 0.0
    for node in tree.nodes:
        if isinstance(node, Leaf) and isinstance(node.stats, Moments):
            bias = float(tree.prediction(node)) - node.stats.mean
            squared_error += node.stats.impurity + node.stats.rows * bias * bias
    return math.sqrt(squared_error / tree.nodes[0].stats.rows)


class Support:
    """Describes a leaf's training rows: their number, and their errors or a rate.

    It gives a rate where a count of errors would mislead. That is where one class is
    rare, and where a leaf's label is not the commonest among its rows.
    """

    def __init__(self, tree: Tree, errors: Callable[[float], str]) -> None:
        """`errors` words a number of errors, or gives nothing."""
        self.tree, self.errors, self.rare = tree, errors, reported_class(tree)

    def __call__(self, leaf: Leaf) -> str:
        return ", ".join(filter(None, (counted(leaf.stats.rows), self.detail(leaf))))

    def detail(self, leaf: Leaf) -> str:
        """What follows the number of rows."""
        stats, answer = leaf.stats, leaf.answer
        if isinstance(stats, Moments):
            return f"SD {rounded(stats.deviation)}" if stats.variance else ""
        if not isinstance(answer, ClassAnswer):
            return ""
        own = stats.weights[answer.label]
        if self.rare is None and own >= stats.weights[stats.majority]:
            return self.errors(stats.errors(answer.label))
        label = answer.label if self.rare is None else self.rare
        # A label can come from smoothing alone, with no row of its own in the leaf.
        return self.rate(stats, label) if own else ""

    def rate(self, stats: ClassCounts, label: int) -> str:
        """Such as `33% churn, 3.0 times the average`."""
        whole = self.tree.nodes[0].stats
        assert isinstance(whole, ClassCounts)
        share = stats.weights[label] / stats.rows
        name = spell(self.tree.classes[label])
        if not isinstance(self.tree.classes[label], str) or name.isdecimal():
            name = f"class {name}"
        words = f"{percent(share, 0 if share >= 0.095 or not share else 1)} {name}"
        lift = share * whole.rows / whole.weights[label]
        return (
            f"{words}, {lift:.{1 if lift >= 0.095 else 2}f} times the average"
            if share
            else words
        )
