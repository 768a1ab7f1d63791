"""How much of a numeric label's variance each column, by itself, explains."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.schema import Column
from treegen.tables.examples import Examples
from treegen.views.outline import plain
from treegen.wording import aligned, counted, percent, rounded


@dataclass(frozen=True)
class ColumnShare:
    name: str
    kind: str
    variance_explained: float
    # More groups explain more, even by chance.
    groups: int


@dataclass(frozen=True, repr=False)
class VarianceRanking:
    label: str
    rows: int
    variance: float
    # The largest share first, and equals in the table's order.
    columns: tuple[ColumnShare, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        table = [("Column", "Kind", "Variance explained", "Groups")]
        table += [
            (plain(c.name), c.kind, percent(c.variance_explained), f"{c.groups:,}")
            for c in self.columns
        ]
        deviation = rounded(math.sqrt(self.variance), 4)
        return (
            f"Standard deviation of {plain(self.label)}: {deviation}, over "
            f"{counted(self.rows)}.\n\n{aligned(table, (0, 1))}"
        )


def rank_by_variance(examples: Examples) -> VarianceRanking:
    if examples.weights is not None:
        examples = examples.take(np.flatnonzero(examples.weights))
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    # Taking a label away first makes equal labels exactly 0.
    labels = examples.labels - examples.labels[0]
    labels -= np.average(labels, weights=weights)
    total, shares = float(weights @ labels**2), []
    for column, array in zip(examples.columns, examples.arrays, strict=True):
        rows, sums = _groups(column, array, weights, weights * labels)
        explained = (
            min(float(_between(rows, sums).sum()) / total, 1.0) if total else 0.0
        )
        groups = int(np.count_nonzero(rows))
        shares.append(ColumnShare(column.name, str(column.kind), explained, groups))
    shares.sort(key=lambda share: -round(share.variance_explained, 10))
    variance = total / float(weights.sum())
    return VarianceRanking(examples.label, examples.n_rows, variance, tuple(shares))


def _groups(column: Column, array: Array, weights: Floats, sums: Floats) -> Floats:
    """The weights and label sums of the blanks, and of each category or either side of
    the best threshold."""
    if not column.kind.is_ordered:
        return np.array([np.bincount(array + 1, part) for part in (weights, sums)])
    known, parts = ~np.isnan(array), np.array([weights, sums])
    blanks = parts[:, ~known].sum(axis=1)
    _, places = np.unique(array[known], return_inverse=True)
    by_value = np.array([np.bincount(places, part, 1) for part in parts[:, known]])
    left = by_value.cumsum(axis=1)
    right = left[:, -1:] - left
    best = (_between(*left) + _between(*right)).argmax()
    return np.column_stack([blanks, left[:, best], right[:, best]])


def _between(rows: Floats, sums: Floats) -> Floats:
    """The squared error that a group's own mean saves, where the overall mean is 0."""
    return np.asarray(sums**2 / np.where(rows > 0, rows, np.inf))
