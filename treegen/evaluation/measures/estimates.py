"""Figures with their sampling error."""

import math
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats

Z_95 = 1.959963984540054


class Estimate(NamedTuple):
    value: float
    standard_error: float


def mean_of(values: Array, weights: Floats, rows: float) -> Estimate:
    """`weights` says how often each value occurs among so many `rows`."""
    mean = float(np.average(values, weights=weights))
    variance = float(np.average((values - mean) ** 2, weights=weights))
    return Estimate(mean, math.sqrt(variance / rows))


def wilson_interval(share: float, rows: float, z: float = Z_95) -> tuple[float, float]:
    pull = z * z / rows
    middle = share + pull / 2
    reach = math.sqrt(max(pull * share * (1 - share), 0) + pull * pull / 4)
    low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    return max(low, 0.0), min(high, 1.0)
