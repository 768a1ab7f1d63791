"""The nodes of a tree.

Nodes lie in one tuple in preorder and name their children by position, so no walk
needs recursion: forwards is top-down, and backwards is bottom-up.

`missing` and `fallback` are positions in `children`.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from treegen.tree.answers import Answer, as_numbers
from treegen.tree.statistics import Stats


@dataclass(frozen=True, slots=True)
class Leaf:
    answer: Answer
    stats: Stats


@dataclass(frozen=True, slots=True)
class ThresholdSplit:
    """A number or date takes the first child if `x <= threshold`, else the second."""

    column: int
    children: tuple[int, ...]
    missing: int
    threshold: float
    stats: Stats

    @property
    def tests_only_missing(self) -> bool:
        """With an infinite threshold, only a missing value takes the second child."""
        return self.threshold == math.inf


@dataclass(frozen=True, slots=True)
class CategorySplit:
    """A category or boolean takes the child whose group holds its code.

    A value in no group takes `fallback`. So does one that training never saw,
    unless the tree abstains. A group may be empty, and a split that only serves to
    abstain has one child.
    """

    column: int
    children: tuple[int, ...]
    missing: int
    groups: tuple[tuple[int, ...], ...]
    fallback: int
    stats: Stats


Split = ThresholdSplit | CategorySplit
Node = Leaf | ThresholdSplit | CategorySplit


@dataclass(frozen=True)
class Member:
    """One tree of an ensemble. As imported and saved, each split is in two."""

    nodes: tuple[Node, ...]
    # The score that a leaf's first value adds to.
    score: int = 0

    @cached_property
    def values(self) -> list[tuple[float, ...]]:
        """Those of each leaf, in preorder."""
        return [as_numbers(n.answer) for n in self.nodes if isinstance(n, Leaf)]
