"""What each column contributes to a raw score, and the reasons that follow.

A node's expected value is the mean of its leaves, by their training rows. Each step
down a tree changes it, and the column that was tested gets the change (Saabas's
method).
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from treegen.columns.arrays import Array, Floats, Indices
from treegen.tree import interpreter
from treegen.tree.answers import NumberAnswer
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.simplify import simplify

if TYPE_CHECKING:
    from treegen.tree.ensemble import Ensemble

N_REASONS = 3


class Attribution:
    """Of the score of the positive class, or of the only score."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        positive = ensemble.positive_class
        self.score = positive if ensemble.n_scores > 1 else 0
        against = ensemble.n_scores == 1 and bool(ensemble.classes) and positive == 0
        # Whether the reasons are the lowest contributions, and not the highest.
        self.falls = against != (ensemble.slope < 0)
        self._factor = ensemble.scale / ensemble.divisor
        # The expected value at each node, for each member that adds to the score.
        self.expected = {
            at: self._rounded(_means(ensemble.trees[at], self.score - member.score))
            for at, member in enumerate(ensemble.members)
            if 0 <= self.score - member.score < ensemble.width
        }

    @property
    def base(self) -> float:
        """The raw score before any column is known."""
        ensemble, roots = self.ensemble, (own[0] for own in self.expected.values())
        start = ensemble.start[self.score] * self._factor + ensemble.offset[self.score]
        return float(f"{math.fsum([start, *roots]):.15g}")

    def contributions(self, arrays: Sequence[Array], n_rows: int) -> Floats:
        """By row and column, given the columns as typed arrays."""
        totals = np.zeros((len(self.ensemble.columns), n_rows))
        for at in self.expected:
            ends = interpreter.route(self.ensemble.trees[at], arrays, n_rows)
            for column, changes in self.changes(at).items():
                totals[column] += changes.take(ends)
        for column, scale in self.roundings.items():
            totals[column] = np.floor(totals[column] * scale + 0.5) / scale
        return totals.T

    def reasons(self, contributions: Floats) -> Indices:
        """By row: the columns that weigh most toward the class, then -1 for none."""
        toward = -contributions if self.falls else contributions
        toward = np.pad(toward, ((0, 0), (0, N_REASONS)))
        order = np.argsort(-toward, axis=1, kind="stable")[:, :N_REASONS]
        return np.where(np.take_along_axis(toward, order, axis=1) > 0, order, -1)

    def changes(self, member: int) -> dict[int, Floats]:
        """For each column that a member tests: its share of the way to each node."""
        nodes, expected = self.ensemble.members[member].nodes, self.expected[member]
        splits = [(at, n) for at, n in enumerate(nodes) if not isinstance(n, Leaf)]
        tested = list(dict.fromkeys(split.column for _, split in splits))
        changes = np.zeros((len(nodes), len(tested)))
        for at, split in splits:
            place = tested.index(split.column)
            for child in split.children:
                changes[child] = changes[at]
                changes[child, place] += expected[child] - expected[at]
        if self.ensemble.decimals is not None:
            changes = changes.round(self.ensemble.decimals) + 0.0
        return dict(zip(tested, changes.T, strict=True))

    def trees(self) -> Iterator[tuple[int, Tree]]:
        """Columns, each with a tree of numbers that adds to its contribution."""
        for at in self.expected:
            for column, changes in self.changes(at).items():
                if changes.any():
                    yield column, _answering(self.ensemble.trees[at], changes)

    @cached_property
    def roundings(self) -> dict[int, float]:
        """The power of ten by which to round a column that adds up several decimals.

        Otherwise the error of the sum could break a tie, or make a reason of nothing.
        """
        if not (decimals := self.ensemble.decimals):
            return {}
        terms = Counter(column for column, _ in self.trees())
        return {at: 10.0**decimals for at, count in sorted(terms.items()) if count > 1}

    def _rounded(self, means: Floats) -> Floats:
        means = means * self._factor
        if self.ensemble.decimals is not None:
            # A block's points average 0, but for rounding. So they are contributions.
            return np.append(0.0, means[1:].round(self.ensemble.decimals))
        return (means / self._unit).round() * self._unit

    @cached_property
    def _unit(self) -> float:
        """Sums of its multiples are exact, so code may add them in any order."""
        reach = float(self.ensemble.reach()[self.score]) * abs(self._factor)
        return math.ldexp(1, math.frexp(reach)[1] - 50)


def _means(tree: Tree, position: int) -> Floats:
    """Of the value at `position` in the leaves under each node."""
    means, rows = [0.0] * len(tree.nodes), [0.0] * len(tree.nodes)
    for at, node in reversed(list(enumerate(tree.nodes))):
        if isinstance(node, Leaf):
            assert isinstance(node.answer, NumberAnswer)
            means[at], rows[at] = node.answer.values[position], node.stats.rows
            continue
        rows[at] = total = sum(rows[child] for child in node.children)
        means[at] = sum(
            means[child] * (rows[child] / total if total else 1 / len(node.children))
            for child in node.children
        )
    return np.array(means)


def _answering(tree: Tree, values: Floats) -> Tree:
    own = values.tolist()
    return simplify(
        tree.with_leaves(lambda at, leaf: Leaf(NumberAnswer((own[at],)), leaf.stats))
    )
