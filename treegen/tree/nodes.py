"""The nodes of a tree.

Nodes lie in one tuple in preorder and name their children by position, so no walk
needs recursion: forwards is top-down, and backwards is bottom-up.

`weights` is the training weight of each class at the node, before `--class-weight`.
`missing` and `fallback` are positions in `children`.
"""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Leaf:
    weights: tuple[float, ...]
    label: int
    probabilities: tuple[float, ...]

    @property
    def rows(self) -> float:
        return sum(self.weights)

    @property
    def errors(self) -> float:
        return self.rows - self.weights[self.label]


@dataclass(frozen=True, slots=True)
class ThresholdSplit:
    """A number or date takes the first child if `x <= threshold`, else the second."""

    weights: tuple[float, ...]
    column: int
    children: tuple[int, ...]
    missing: int
    threshold: float

    @property
    def tests_only_missing(self) -> bool:
        """Every value is at most infinity, so only a missing one can go right."""
        return self.threshold == math.inf


@dataclass(frozen=True, slots=True)
class CategorySplit:
    """A category or boolean takes the child whose group holds its code.

    A value in no group takes `fallback`. So does one that training never saw,
    unless the tree abstains. A group may be empty, and a split that only serves to
    abstain has one child.
    """

    weights: tuple[float, ...]
    column: int
    children: tuple[int, ...]
    missing: int
    groups: tuple[tuple[int, ...], ...]
    fallback: int


Split = ThresholdSplit | CategorySplit
Node = Leaf | ThresholdSplit | CategorySplit
