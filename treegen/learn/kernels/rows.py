"""Training rows as the kernels hold them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.kernels.jit import compiles_as, kernel

# The label of a regression row is a level, from 0 to this power of two.
LEVELS = 1 << 15


class BinnedColumns(NamedTuple):
    codes: Array  # by column and row, with 0 for missing
    n_codes: Array
    ordered: Array


class Rows(NamedTuple):
    """Each row adds its weight, which is above zero, to the total of its label.

    A row with a soft label appears once for each class that has a share of it.
    """

    ids: Array
    labels: Array
    weights: Floats

    def copy(self) -> Rows:
        return Rows(*(array.copy() for array in self))

    def pick(self, positions: Array) -> Rows:
        return Rows(*(array[positions] for array in self))


@dataclass(frozen=True)
class Spans:
    """The rows of some nodes: node `i` has `rows[starts[i]:stops[i]]`."""

    rows: Rows
    starts: Array
    stops: Array

    @classmethod
    def of(cls, rows: Rows, owners: Array, n_nodes: int) -> Spans:
        """`owners` is each row's node, in ascending order."""
        edges = owners.searchsorted(np.arange(n_nodes + 1))
        return cls(rows, edges[:-1], edges[1:])

    @property
    def sizes(self) -> Array:
        return self.stops - self.starts

    def pick(self, nodes: Array) -> Spans:
        return Spans(self.rows, self.starts[nodes], self.stops[nodes])

    def gather(self) -> tuple[Rows, Array]:
        """A copy of the rows, node after node, and the node of each."""
        return self.copy().rows, np.repeat(np.arange(len(self.starts)), self.sizes)

    def copy(self) -> Spans:
        """The same nodes on rows of their own, which they may reorder."""
        sizes = self.sizes
        stops = np.cumsum(sizes)
        positions = np.repeat(self.stops - stops, sizes)
        positions += np.arange(len(positions))
        return Spans(self.rows.pick(positions), stops - sizes, stops)


@kernel
def span(rows: Rows, start: int, stop: int) -> Rows:
    return Rows(rows.ids[start:stop], rows.labels[start:stop], rows.weights[start:stop])


def _add_up_loop(rows: Rows, totals: Floats) -> None:
    for label in range(len(totals)):
        totals[label] = 0.0
    for at in range(len(rows.ids)):
        totals[rows.labels[at]] += rows.weights[at]


@compiles_as(_add_up_loop)
def add_up(rows: Rows, totals: Floats) -> None:
    """Fill `totals` with the weight of each label."""
    np.asarray(totals)[:] = np.bincount(rows.labels, rows.weights, len(totals))


def _add_up_levels_loop(rows: Rows, totals: Floats) -> float:
    weight = first = second = 0.0
    for at in range(len(rows.ids)):
        share = rows.labels[at] / LEVELS
        weight += rows.weights[at]
        first += rows.weights[at] * share
        second += rows.weights[at] * share * share
    totals[0], totals[1] = weight - first, first
    return max(second - first * first / weight, 0.0) if weight else 0.0


@compiles_as(_add_up_levels_loop)
def add_up_levels(rows: Rows, totals: Floats) -> float:
    """As `add_up`, where a row gives its level's share to total 1 and the rest to 0.

    Returns the squared error of the shares around their mean.
    """
    shares, zeros = rows.labels / LEVELS, np.zeros(len(rows.ids), np.intp)
    parts = rows.weights, rows.weights * shares, rows.weights * shares * shares
    # Unlike `sum`, `bincount` adds in order, as the loop does.
    weight, first, second = (np.bincount(zeros, part, 1).item() for part in parts)
    totals[0], totals[1] = weight - first, first
    return max(second - first * first / weight, 0.0) if weight else 0.0
