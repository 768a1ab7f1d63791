"""A card while it is learned: blocks of bins, on the columns' codes.

Every row is in one bin of each block. A block on one column is that column's part of a
classic card. A block on several is a small tree, and holds an interaction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn.kernels.rows import BinnedColumns
from treegen.learn.scorecard import settings


class CodeTest(NamedTuple):
    column: int
    # By code: whether a row with it passes. Code 0 is a missing value.
    passes: Array

    def rows(self, binned: BinnedColumns) -> Array:
        """By row: whether it passes."""
        return np.asarray(self.passes.take(binned.codes[self.column]))

    def opposite(self) -> CodeTest:
        return CodeTest(self.column, ~self.passes)


@dataclass(eq=False)
class Bin:
    # A row of the bin passes all of these. In a block on one column there is one.
    tests: tuple[CodeTest, ...]
    # By row: whether it is in the bin.
    holds: Array
    points: float = 0.0
    # The points toward which the ridge pulls.
    prior: float = 0.0


@dataclass(eq=False)
class CardBlock:
    # None for an interaction.
    column: int | None
    bins: list[Bin] = field(default_factory=list)

    @property
    def n_tests(self) -> int:
        return len(self.bins) - 1

    @property
    def cost(self) -> float:
        """How many times the price of a test each of its own must gain."""
        return settings.INTERACTION_COST if self.column is None else 1.0

    def split(self, parent: Bin, test: CodeTest, passing: Array) -> None:
        """`passing` says which of all rows pass the test."""
        children = []
        for own, rows in ((test.opposite(), ~passing), (test, passing)):
            tests = (*parent.tests, own)
            if self.column is not None:
                tests = (CodeTest(self.column, parent.tests[0].passes & own.passes),)
            children.append(Bin(tests, parent.holds & rows, parent.points))
        at = self.bins.index(parent)
        self.bins[at : at + 1] = children
        if self.column is not None:
            self.bins.sort(key=lowest_code)

    def mergeable(self, ordered: Array) -> Iterator[tuple[Bin, Bin]]:
        """The pairs of bins that could be one, with a test fewer."""
        if self.column is None:
            for first, second in pairwise(self.bins):
                if _are_siblings(first, second):
                    yield first, second
        elif not ordered[self.column]:
            yield from combinations(self.bins, 2)
        else:
            known = [each for each in self.bins if lowest_code(each)]
            yield from pairwise(known)
            if len(known) < len(self.bins):
                yield from ((self.bins[0], each) for each in known)

    def merge(self, first: Bin, second: Bin) -> None:
        """`first` takes the rows of `second`."""
        self.bins.remove(second)
        first.holds = first.holds | second.holds
        if self.column is None:
            first.tests = first.tests[:-1]
        else:
            passes = first.tests[0].passes | second.tests[0].passes
            first.tests = (CodeTest(self.column, passes),)
            self.bins.sort(key=lowest_code)


def lowest_code(own: Bin) -> int:
    """Of the values in a bin of one column, or 0 if it holds only missing ones."""
    known = np.flatnonzero(own.tests[0].passes[1:])
    return int(known[0]) + 1 if len(known) else 0


def _are_siblings(first: Bin, second: Bin) -> bool:
    return len(first.tests) == len(second.tests) and all(
        a is b for a, b in zip(first.tests[:-1], second.tests[:-1], strict=True)
    )
