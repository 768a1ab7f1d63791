"""A multiway tree in arrays, and moving rows through it a level at a time.

Whole levels make each NumPy call serve many nodes, most of which are small.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.classic.ranks import Ranks
from treegen.learn.kernels.entropy import EPSILON
from treegen.learn.kernels.rows import Rows
from treegen.tree.per_class import Entries


@dataclass(frozen=True)
class Level:
    """Some nodes and their rows. A row with a blank may be shared among several."""

    nodes: Array
    rows: Rows
    places: Array  # each row's node, as a position in `nodes`
    n_classes: int

    @cached_property
    def class_weights(self) -> Entries:
        shape = len(self.nodes), self.n_classes
        return Entries.summed(shape, self.places, self.rows.labels, self.rows.weights)

    @cached_property
    def weights(self) -> Floats:
        return self.class_weights.sums()

    @cached_property
    def errors(self) -> Floats:
        return self.weights - self.class_weights.maxima()

    def only(self, keep: Array) -> Level:
        if keep.all():
            return self
        kept = np.flatnonzero(keep[self.places])
        places = (np.cumsum(keep) - 1)[self.places[kept]]
        return Level(self.nodes[keep], self.rows.pick(kept), places, self.n_classes)


class Multiway:
    """Node 0 is the root. A split's children are neighbours, from `first` on.

    A category takes the child at its code. Child 0 is for a missing one, which C4.5
    leaves empty. A number takes child 0 if its code is at most `cut`, else child 1.
    """

    def __init__(self, ranks: Ranks, *, shares_missing: bool) -> None:
        self.ranks = ranks
        self.shares_missing = shares_missing
        self.column = np.full(1, -1)
        self.cut = np.zeros(1, np.int64)
        self.first = np.zeros(1, np.int64)

    def split(self, nodes: Array, columns: Array, cuts: Array) -> None:
        self.column[nodes], self.cut[nodes] = columns, cuts
        widths = self.widths(nodes)
        self.first[nodes] = len(self.column) + np.cumsum(widths) - widths
        leaves = np.full(widths.sum(), -1)
        self.column, self.cut, self.first = (
            np.append(array, leaves) for array in (self.column, self.cut, self.first)
        )

    def copy_tests(self, nodes: Array, sources: Array) -> None:
        for array in (self.column, self.cut, self.first):
            array[nodes] = array[sources]

    def widths(self, splits: Array) -> Array:
        columns = self.column[splits]
        return np.where(self.ranks.ordered[columns], 2, self.ranks.n_codes[columns])

    def children(self, splits: Array) -> tuple[Array, Array]:
        """All children of `splits`, and where those of each split start."""
        widths = self.widths(splits)
        starts = np.cumsum(widths) - widths
        shifts = np.repeat(self.first[splits] - starts, widths)
        return shifts + np.arange(len(shifts)), starts

    def levels(self, level: Level) -> Iterator[Level]:
        """`level`, then each level of the subtrees below it."""
        while len(level.nodes):
            yield level
            level = self.descend(level.only(self.column[level.nodes] >= 0))

    def descend(self, level: Level) -> Level:
        """Send the rows at some splits on to their children."""
        children, starts = self.children(level.nodes)
        rows, places, ranks = level.rows, level.places, self.ranks
        columns = self.column[level.nodes]
        codes = ranks.codes.take((columns * ranks.codes.shape[1])[places] + rows.ids)
        ordered = ranks.ordered[columns][places]
        branches = np.where(ordered, codes > self.cut[level.nodes][places], codes)
        targets = starts[places] + branches
        lost = (codes == 0) & (ordered | self.shares_missing)
        if not lost.any():
            return Level(children, rows, targets, level.n_classes)

        known = np.bincount(targets, rows.weights * ~lost, len(children))
        if not self.shares_missing:
            heavier = starts[places[lost]]
            targets[lost] = heavier + (known[heavier + 1] > known[heavier])
            return Level(children, rows, targets, level.n_classes)
        copies, homes, shares = _share_out(np.flatnonzero(lost), places, starts, known)
        whole = np.flatnonzero(~lost)
        rows = rows.pick(np.append(whole, copies))
        rows.weights[len(whole) :] *= shares
        return Level(children, rows, np.append(targets[whole], homes), level.n_classes)


def _share_out(
    lost: Array, places: Array, starts: Array, known: Array
) -> tuple[Array, Array, Floats]:
    """Each row with a missing value enters each branch, in that branch's share."""
    widths = np.diff(starts, append=len(known))
    totals = np.repeat(np.add.reduceat(known, starts), widths)
    evenly = np.repeat(1 / widths, widths)
    shares = np.divide(known, totals, out=evenly, where=totals > EPSILON)
    is_open = shares > EPSILON
    n_open = np.add.reduceat(is_open.astype(np.int64), starts)
    first_open = np.cumsum(n_open) - n_open
    repeats = n_open[places[lost]]
    shifts = np.repeat(first_open[places[lost]] - np.cumsum(repeats) + repeats, repeats)
    homes = np.flatnonzero(is_open)[shifts + np.arange(len(shifts))]
    return np.repeat(lost, repeats), homes, shares[homes]
