"""The training rows at a node. They serve comments and views, never an answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from treegen.tree.per_class import (
    PerClass,
    added,
    held,
)


@dataclass(frozen=True, slots=True)
class ClassCounts:
    # The rows of each class, before `--class-weight`.
    weights: PerClass = ()

    @property
    def rows(self) -> float:
        return sum(held(self.weights)[1])

    @property
    def majority(self) -> int:
        labels, amounts = held(self.weights)
        return labels[amounts.index(max(amounts))] if amounts else 0

    @property
    def impurity(self) -> float:
        """Entropy times rows, in bits."""
        rows = self.rows
        return sum(own * math.log2(rows / own) for own in held(self.weights)[1] if own)

    def present(self) -> list[tuple[int, float]]:
        """Each class that has rows, with their number."""
        return [pair for pair in zip(*held(self.weights), strict=True) if pair[1]]

    def errors(self, label: int) -> float:
        return self.rows - self.weights[label]

    def __add__(self, other: Stats) -> ClassCounts:
        return ClassCounts(added(self.weights, as_counts(other).weights))


@dataclass(frozen=True, slots=True)
class Moments:
    rows: float
    mean: float
    variance: float

    @property
    def deviation(self) -> float:
        return math.sqrt(self.variance)

    @property
    def impurity(self) -> float:
        """The squared error around the mean."""
        return self.rows * self.variance

    def __add__(self, other: Stats) -> Moments:
        """It uses the gap between the means, so that large labels lose no digits."""
        assert isinstance(other, Moments)
        rows, gap = self.rows + other.rows, other.mean - self.mean
        share = other.rows / rows if rows else 0.0
        within = (1 - share) * self.variance + share * other.variance
        between = share * (1 - share) * gap * gap
        return Moments(rows, self.mean + share * gap, within + between)


Stats = ClassCounts | Moments


def as_counts(stats: Stats) -> ClassCounts:
    """For code that only classification trees reach."""
    assert isinstance(stats, ClassCounts)
    return stats


def as_moments(stats: Stats) -> Moments:
    """For code that only trees of numbers reach."""
    assert isinstance(stats, Moments)
    return stats


def rarest(class_rows: Sequence[float]) -> int:
    """The position of the class with the fewest rows above 0. The last wins a tie."""
    return min(
        range(len(class_rows)), key=lambda at: (not class_rows[at], class_rows[at], -at)
    )
