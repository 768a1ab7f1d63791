"""Figures with their sampling error, and sums over ranked rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats


class Estimate(NamedTuple):
    value: float
    standard_error: float


def mean_of(values: Array, weights: Floats, rows: float) -> Estimate:
    """`weights` says how often each value occurs among so many `rows`."""
    mean = float(np.average(values, weights=weights))
    variance = float(np.average((values - mean) ** 2, weights=weights))
    return Estimate(mean, math.sqrt(variance / rows))


def up_to_shares(shares: Floats, weights: Floats, *amounts: Floats) -> Floats:
    """The weight and each of `amounts`, summed over the first `shares` of the rows.

    A group of rows that spans a cut is shared in proportion, as if in random order.
    """
    reached = running(weights)
    parts = (weights, *amounts)
    return np.array(
        [np.interp(shares * reached[-1], reached, running(x)) for x in parts]
    )


def running(weights: Floats) -> Floats:
    return np.append(0.0, weights.cumsum())


def listed(columns: Sequence[Floats]) -> list[list[float]]:
    """Rows of plain floats, less the noise of subtracting running sums."""
    return [[float(f"{x:.12g}") for x in row] for row in np.transpose(columns)]
