"""Many binary trees in one set of arrays, so that each NumPy call serves them all."""

import copy
from collections.abc import Iterator

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.kernels.partition import Nodes, partition, route
from treegen.learn.kernels.rows import BinnedColumns, Rows, Spans
from treegen.learn.kernels.splits import bytes_per_split
from treegen.learn.objective import Objective


class TreeBatch:
    """The first nodes are the roots. `Nodes` describes the arrays.

    A node owns a stretch of `rows`, which its split reorders. To prune a split, set its
    column to -1; the nodes below stay in the arrays, out of reach.
    """

    def __init__(
        self,
        binned: BinnedColumns,
        objective: Objective,
        roots: Spans,
        depths: Array | int = 0,
    ) -> None:
        self.binned, self.objective, self.rows = binned, objective, roots.rows
        self.roots = np.arange(len(roots.starts))
        self.size = 0
        self.column, self.left, self.start, self.stop, self.answer, self.depth = (
            np.empty((6, 0), np.int64)
        )
        self.weight, self.loss = np.empty((2, 0))
        self.bits = np.empty((0, bytes_per_split(binned)), np.uint8)
        self._add_leaves(len(self.roots))
        self.start[self.roots], self.stop[self.roots] = roots.starts, roots.stops
        self.depth[self.roots] = depths
        self.partition(self.roots)

    def spans(self, nodes: Array) -> Spans:
        return Spans(self.rows, self.start[nodes], self.stop[nodes])

    def ids(self, node: int) -> Array:
        return self.rows.ids[self.start[node] : self.stop[node]]

    def totals(self, nodes: Array) -> Floats:
        return self.objective.add_up(*self.spans(nodes).gather(), len(nodes))

    def children(self, splits: Array) -> Array:
        return (self.left[splits, None] + np.arange(2)).ravel()

    def split(self, nodes: Array, columns: Array, bits: Array) -> Array:
        """Split leaves. Returns their children, in pairs."""
        first = self._add_leaves(2 * len(nodes))
        self.column[nodes], self.bits[nodes] = columns, bits
        self.left[nodes] = first + 2 * np.arange(len(nodes))
        self.depth[first : self.size] = np.repeat(self.depth[nodes] + 1, 2)
        self.partition(nodes)
        return np.arange(first, self.size)

    def levels(self) -> Iterator[Array]:
        """The splits of each level, from the roots down."""
        nodes = self.roots
        while len(splits := nodes[self.column[nodes] >= 0]):
            yield splits
            nodes = self.children(splits)

    def nodes(self) -> Array:
        """The nodes that pruning has left, level by level."""
        return np.concatenate([self.roots, *map(self.children, self.levels())])

    def leaves(self) -> Array:
        nodes = self.nodes()
        return nodes[self.column[nodes] < 0]

    @property
    def n_leaves(self) -> int:
        return len(self.leaves())

    @property
    def total_loss(self) -> float:
        return round(float(self.loss[self.leaves()].sum()), 6)

    def branch_off(self, nodes: Array) -> TreeBatch:
        """New trees, whose roots have copies of these nodes' rows."""
        spans = self.spans(nodes).copy()
        return TreeBatch(self.binned, self.objective, spans, self.depth[nodes])

    def partition(self, splits: Array) -> None:
        """Divide the rows of these splits between their children again."""
        loss = self.objective.loss_measure, self.objective.scale
        n_totals = self.objective.n_totals
        partition(self.binned.codes, self.rows, self._arrays(), splits, loss, n_totals)

    def route(self, codes: Array, ids: Array, starts: Array) -> Array:
        return route(codes, ids, self._arrays(), starts)

    def on_rows(self, binned: BinnedColumns, rows: Rows) -> TreeBatch:
        """A copy of a single tree, counted on other rows."""
        other = self.copy()
        other.binned, other.rows = binned, rows.copy()
        other.start[0], other.stop[0] = 0, len(rows.ids)
        column, other.column[0] = other.column[0], -1
        other.partition(other.roots)
        other.column[0] = column
        for splits in other.levels():
            other.partition(splits)
        return other

    def copy(self) -> TreeBatch:
        """A copy that shares `rows`, so only one of the two may be split further."""
        other = copy.copy(self)
        for name in Nodes._fields:
            setattr(other, name, getattr(self, name)[: self.size].copy())
        return other

    def _arrays(self) -> Nodes:
        return Nodes(*[getattr(self, name) for name in Nodes._fields])

    def _add_leaves(self, count: int) -> int:
        first, self.size = self.size, self.size + count
        if self.size > len(self.column):
            for name in Nodes._fields:
                old = getattr(self, name)
                new = np.empty((2 * self.size + 64, *old.shape[1:]), old.dtype)
                new[:first] = old[:first]
                setattr(self, name, new)
        self.column[first : self.size] = -1
        return first
