"""The few round thresholds at which a card may cut a column of numbers or dates."""

import math

import numpy as np

from treegen.columns.arrays import Floats
from treegen.columns.schema import Column, Kind
from treegen.learn import thresholds
from treegen.learn.scorecard import settings


def round_edges(column: Column, values: Floats) -> Floats:
    """The largest value of each bin, in order. The last is infinite."""
    known = np.sort(values[~np.isnan(values)])
    distinct = np.unique(known)
    lows, highs = distinct[:-1], distinct[1:]
    if len(distinct) > settings.BINS:
        tails = np.array(settings.TAIL_SHARES)
        shares = np.r_[tails, np.arange(1, settings.BINS) / settings.BINS, 1 - tails]
        # A threshold may move this far from its quantile, to a rounder number.
        slack = np.minimum(0.5 / settings.BINS, 0.4 * np.minimum(shares, 1 - shares))
        lows, highs = (
            known[(bound * len(known)).astype(int)]
            for bound in (shares - slack, shares + slack)
        )
        following = distinct.searchsorted(lows, side="right").clip(
            max=len(distinct) - 1
        )
        highs = np.maximum(highs, distinct[following])
    gaps = zip(lows.tolist(), highs.tolist(), strict=True)
    edges = [_roundest(column, low, high) for low, high in gaps if low < high]
    if (np.floor(distinct) == distinct).all():
        edges = list(np.floor(edges))
    # Two edges with no value between them would make an empty bin.
    cuts = np.unique(edges)
    _, firsts = np.unique(distinct.searchsorted(cuts, side="right"), return_index=True)
    return np.append(cuts[firsts], np.inf)


def _roundest(column: Column, low: float, high: float) -> float:
    """The `t` with the fewest digits for which `low <= t < high`."""
    is_number = column.kind is Kind.NUMBER and not column.number_format.time
    if is_number and math.isfinite(high - low):
        if low <= 0 < high:
            return 0.0
        for digits in range(17):
            if low <= (short := float(f"{low / 2 + high / 2:.{digits}e}")) < high:
                return short
    return thresholds.between(column, low, high)
