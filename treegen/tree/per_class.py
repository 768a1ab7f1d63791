"""A number for each class. Among many classes, only those that are not zero are held.

The form follows from the numbers alone, so equal numbers always compare equal.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats

# A tuple, or `Sparse`.
PerClass = Sequence[float]

_FEW_CLASSES = 32
_SPARSE_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Sparse(Sequence[float]):
    size: int
    labels: tuple[int, ...]  # in ascending order
    amounts: tuple[float, ...]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, label: Any) -> Any:
        label = range(self.size)[label]
        at = bisect_left(self.labels, label)
        return self.amounts[at] if self.labels[at : at + 1] == (label,) else 0.0

    def __iter__(self) -> Iterator[float]:
        return iter(_filled(self.size, self.labels, self.amounts))


def per_class(size: int, amounts: Mapping[int, float]) -> PerClass:
    """`amounts` is by position. A class that it lacks gets zero."""
    labels = sorted(label for label, amount in amounts.items() if amount)
    return _formed(size, labels, [amounts[label] for label in labels])


def compacted(values: Sequence[float]) -> PerClass:
    if len(values) <= _FEW_CLASSES:
        return tuple(values)
    return per_class(len(values), dict(enumerate(values)))


def held(values: PerClass) -> tuple[Sequence[int], Sequence[float]]:
    """The positions that are stored, and their numbers. All others are zero."""
    if isinstance(values, Sparse):
        return values.labels, values.amounts
    return range(len(values)), values


def added(first: PerClass, second: PerClass) -> PerClass:
    if len(first) <= _FEW_CLASSES:
        return tuple([a + b for a, b in zip(first, second, strict=True)])
    sums = dict(zip(*held(first), strict=True))
    for label, amount in zip(*held(second), strict=True):
        sums[label] = sums.get(label, 0.0) + amount
    return per_class(len(first), sums)


def as_array(rows: Sequence[PerClass], size: int) -> Floats:
    if size <= _FEW_CLASSES:
        return np.array(rows).reshape(len(rows), size)
    array = np.zeros((len(rows), size))
    for row, values in zip(array, rows, strict=True):
        labels, amounts = held(values)
        row[list(labels)] = amounts
    return array


class Entries(NamedTuple):
    """The cells of a table by node and class that are not zero, node after node."""

    shape: tuple[int, ...]
    nodes: Array
    labels: Array
    amounts: Floats

    @classmethod
    def of(cls, table: Floats) -> Entries:
        nodes, labels = np.nonzero(table)
        return cls(table.shape, nodes, labels, table[nodes, labels])

    @classmethod
    def summed(
        cls, shape: tuple[int, ...], nodes: Array, labels: Array, amounts: Floats | None
    ) -> Entries:
        """From cells in any order, which may repeat. Without amounts, each counts 1."""
        cells = nodes * np.intp(shape[1]) + labels
        # Counting into the whole table is faster than sorting, unless it is far larger.
        if shape[0] * shape[1] <= 8 * len(cells):
            sums = np.bincount(cells, amounts, shape[0] * shape[1])
            return cls.of(sums.astype(np.float64, copy=False).reshape(shape))
        cells, places = np.unique(cells, return_inverse=True)
        sums = np.bincount(places, amounts).astype(np.float64)
        nodes, labels = np.divmod(cells[sums != 0], shape[1])
        return cls(shape, nodes, labels, sums[sums != 0])

    def table(self) -> Floats:
        table = np.zeros(self.shape)
        table[self.nodes, self.labels] = self.amounts
        return table

    def column(self, label: int) -> Floats:
        column, own = np.zeros(self.shape[0]), np.flatnonzero(self.labels == label)
        column[self.nodes[own]] = self.amounts[own]
        return column

    def sums(self) -> Floats:
        return np.bincount(self.nodes, self.amounts, self.shape[0]).astype(np.float64)

    def maxima(self) -> Floats:
        most = np.zeros(self.shape[0])
        np.maximum.at(most, self.nodes, self.amounts)
        return most

    def rows(self) -> list[PerClass]:
        n_nodes, size = self.shape
        if size <= _FEW_CLASSES:
            return list(map(tuple, self.table().tolist()))
        kept = self.amounts != 0
        edges = self.nodes[kept].searchsorted(np.arange(n_nodes + 1)).tolist()
        labels, amounts = self.labels[kept].tolist(), self.amounts[kept].tolist()
        return [_formed(size, labels[a:b], amounts[a:b]) for a, b in pairwise(edges)]


def _formed(size: int, labels: Sequence[int], amounts: Sequence[float]) -> PerClass:
    if size > _FEW_CLASSES and len(labels) <= _SPARSE_SHARE * size:
        return Sparse(size, tuple(labels), tuple(amounts))
    return tuple(_filled(size, labels, amounts))


def _filled(size: int, labels: Sequence[int], amounts: Sequence[float]) -> list[float]:
    values = [0.0] * size
    for label, amount in zip(labels, amounts, strict=True):
        values[label] = amount
    return values
