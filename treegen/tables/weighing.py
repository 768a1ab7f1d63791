"""Rows that do not all count the same: `--weight` and `--count`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats
from treegen.errors import TreegenError

# Past 2 ** 53, a float no longer holds every whole number.
_MOST_ROWS = 2.0**53


class RowWeights(NamedTuple):
    """Each is None where it would be 1 for every row."""

    # What each row adds to a total: its count times its weight.
    weights: Floats | None = None
    # How many rows each stands for. Only these add evidence.
    counts: Floats | None = None

    def take(self, rows: Array) -> RowWeights:
        return RowWeights(*(None if each is None else each[rows] for each in self))

    def normalised(self) -> RowWeights:
        """Weights that add up to the rows, whatever scale they were given in."""
        weights, counts = self
        if weights is None or weights is counts:
            return self
        shares = weights / weights.max()
        n_rows = (
            np.count_nonzero(shares) if counts is None else counts[shares > 0].sum()
        )
        # Rounding to 32 bits removes the last trace of the scale.
        scaled = (shares * (n_rows / shares.sum())).astype(np.float32)
        return RowWeights(scaled.astype(np.float64), counts)


@dataclass(frozen=True)
class SampleSize:
    """The row count, total weight and sum of squared weights of some rows."""

    rows: int = 0
    weight: float = 0.0
    squares: float = 0.0

    def __post_init__(self) -> None:
        if self.weight and not 1e-300 < self.squares < 1e300:
            raise TreegenError(
                "The weights are too large or too small to square. Scale them toward 1."
            )

    @classmethod
    def of(cls, n_rows: int, row_weights: RowWeights) -> SampleSize:
        weights, counts = row_weights
        if weights is None:
            return cls(n_rows, n_rows, n_rows)
        each = weights if counts is None else weights / counts.clip(min=1)
        with np.errstate(over="ignore"):
            total, squares = float(weights.sum()), float(each @ weights)
        return cls(n_rows if counts is None else int(counts.sum()), total, squares)

    def __add__(self, other: SampleSize) -> SampleSize:
        return SampleSize(
            self.rows + other.rows,
            self.weight + other.weight,
            self.squares + other.squares,
        )

    @property
    def effective_rows(self) -> float:
        """Kish's count: uneven weights tell as much as fewer even ones."""
        return self.weight / self.squares * self.weight


@dataclass(frozen=True)
class Weighing:
    """The names of the columns that weigh the rows."""

    weight: str | None = None
    count: str | None = None

    @property
    def names(self) -> list[str]:
        return [str(name) for name in (self.weight, self.count) if name is not None]

    def read(
        self, numbers: Callable[[str, str], Floats], own: Floats | None
    ) -> RowWeights:
        """`numbers` reads a column, given its name and its role.

        `own` are the weights that an ARFF file or scikit-learn gives its rows. Both
        define a whole weight as that many rows.
        """
        weights, counts = (
            None if name is None else numbers(str(name), role)
            for name, role in ((self.weight, "weight"), (self.count, "count"))
        )
        if counts is not None and (counts % 1).any():
            raise TreegenError(
                f"The count {self.count!r} holds {counts[counts % 1 > 0][0]:g}, which "
                "is not a whole number of rows. To say only how rows compare, give "
                f"{option('weight', self.count)}."
            )
        if own is not None and (own % 1).any():
            weights = _product(weights, own)
        else:
            counts = _product(counts, own)
        if counts is not None and counts.max(initial=0) > _MOST_ROWS:
            raise TreegenError(
                f"A row cannot stand for {counts.max():g} rows. To say only how rows "
                f"compare, give {option('weight')}."
            )
        return RowWeights(_product(weights, counts), counts)


def _product(first: Floats | None, second: Floats | None) -> Floats | None:
    if first is None or second is None:
        return second if first is None else first
    return first * second


UNWEIGHED = Weighing()
