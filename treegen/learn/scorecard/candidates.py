"""The tests that a round of the search may add to a card."""

from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.kernels.partition import goes_right
from treegen.learn.kernels.rows import LEVELS, BinnedColumns, Rows, Spans
from treegen.learn.kernels.splits import VARIANCE, Criterion, find_splits
from treegen.learn.scorecard import settings
from treegen.learn.scorecard.blocks import Bin, CardBlock, CodeTest


class Candidate(NamedTuple):
    block: CardBlock
    parent: Bin
    test: CodeTest
    # In tests, with a surcharge for a set of categories or an interaction.
    cost: float
    # For each test of that cost, if no other points changed.
    gain: float


class Finder:
    """Finds the best test of each bin, as a regression tree on the residuals would."""

    def __init__(
        self,
        binned: BinnedColumns,
        residuals: Floats,
        weights: Floats,
        least_weight: float,
        directions: Array,
    ) -> None:
        self.binned, self.weights = binned, weights
        reach = float(np.abs(residuals).max()) or 1.0
        self.levels = np.rint((residuals / reach + 1) * (LEVELS / 2)).astype(np.uint16)
        self.criterion = Criterion(
            VARIANCE,
            min_leaf_weights=np.full(2, least_weight),
            directions=directions,
            scale=1.0,
        )
        # The kernels work in levels, so that the labels' own scale changes nothing.
        self.gain_of_a_level = 2 * reach**2

    def in_columns(self, blocks: list[CardBlock]) -> list[Candidate]:
        """Cuts of the bins of blocks on one column, by that column."""
        places = [(block, own) for block in blocks for own in block.bins]
        return self._best(places, np.array([[b.column] for b, _ in places]), 0, 1.0)

    def interactions(
        self, blocks: list[CardBlock], columns: list[int], *, are_new: bool
    ) -> list[Candidate]:
        """Cuts by any of `columns`. A new block's own first test adds to their cost."""
        places = [
            (block, own)
            for block in blocks
            for own in block.bins
            if len(own.tests) < settings.DEPTH
        ]
        found = self._best(
            places, np.array([columns]), int(are_new), settings.INTERACTION_COST
        )
        return [
            each
            for each in found
            if not (are_new and each.test.column == each.parent.tests[0].column)
        ]

    def _best(
        self,
        places: list[tuple[CardBlock, Bin]],
        columns: Array,
        extra: int,
        factor: float,
    ) -> list[Candidate]:
        if not places:
            return []
        members = [np.flatnonzero(own.holds) for _, own in places]
        ids, stops = np.concatenate(members), np.cumsum(list(map(len, members)))
        rows = Rows(ids.astype(np.uint32), self.levels[ids], self.weights[ids])
        spans = Spans(rows, np.append(0, stops[:-1]), stops)
        splits = find_splits(self.binned, 2, spans, self.criterion, columns)
        found = []
        for at in np.flatnonzero(splits.gain > 0).tolist():
            column = int(splits.column[at])
            n_codes, cost = int(self.binned.n_codes[column]), 1.0 + extra
            if not self.binned.ordered[column]:
                cost += settings.CATEGORY_COST * max(n_codes - 3, 0)
            test = CodeTest(column, goes_right(splits.bits[at])[:n_codes])
            gain = float(splits.gain[at]) * self.gain_of_a_level / (cost * factor)
            found.append(Candidate(*places[at], test, cost * factor, gain))
        return found


def seeds(
    blocks: list[CardBlock], binned: BinnedColumns, random: np.random.Generator
) -> list[CardBlock]:
    """New interactions of one test each, at cuts of these blocks on one column.

    They are drawn at random, so that each round tries others, but mostly at the cuts
    that move the score most.
    """
    cuts, chances = [], []
    for block in blocks:
        bins = block.bins
        if not binned.ordered[block.column]:
            bins = sorted(bins, key=lambda own: own.points)
        rows = np.array([np.count_nonzero(own.holds) for own in bins], float)
        points = np.array([own.points for own in bins])
        points -= np.average(points, weights=rows)
        below, sums = np.cumsum(rows)[:-1], np.cumsum(rows * points)[:-1]
        strengths = sums**2 / np.maximum(below * (rows.sum() - below), 1)
        for rank, at in enumerate(np.argsort(-strengths, kind="stable").tolist(), 1):
            cuts.append(bins[: at + 1])
            # Neighbouring cuts of a column are much alike, so later ones count less.
            chances.append(max(strengths[at] / rank**2, 1e-48) ** 0.25)
    new = []
    for at in np.argsort(random.exponential(size=len(cuts)) / chances)[
        : settings.SEEDS
    ]:
        tests = [own.tests[0] for own in cuts[at]]
        test = CodeTest(
            tests[0].column, np.any([each.passes for each in tests], axis=0)
        )
        block = CardBlock(None, [Bin((), np.ones(binned.codes.shape[1], bool))])
        block.split(block.bins[0], test, test.rows(binned))
        new.append(block)
    return new
