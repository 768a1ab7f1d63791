"""Choosing the threshold that people will read."""

import math
import sys

from treegen.columns.schema import Column, Kind

_DAY = 86400
_DATE_STEPS = (_DAY, 3600, 60, 1)


def between(column: Column, low: float, high: float) -> float:
    """A short `t` near the middle of the gap, with `low <= t < high`."""
    if column.kind is Kind.DATE or column.number_format.time:
        return _date_between(int(low), int(high))
    if math.isinf(low) and math.isinf(high):
        return 0.0
    if math.isinf(high):
        return low
    if math.isinf(low):
        below = max(high - max(abs(high), 1.0), -sys.float_info.max)
        return between(column, below, high)
    middle, reach = low / 2 + high / 2, high / 8 - low / 8
    if abs(middle) <= reach and low <= 0 < high:
        return 0.0
    for digits in range(1, 18):
        short = float(f"{middle:.{digits}g}")
        if abs(short - middle) <= reach and low <= short < high:
            return short
    return low


def at_value(column: Column, low: float, high: float) -> float:
    """A `t` that is the training value `low`, or for a date the end of its day."""
    if column.kind is Kind.DATE:
        end_of_day = (low // _DAY + 1) * _DAY - 1
        return end_of_day if end_of_day < high else low
    return low + 0.0 if math.isfinite(low) else between(column, low, high)


def _date_between(low: int, high: int) -> float:
    """One second before the roundest time in the gap: a midnight, else an hour, etc."""
    for step in _DATE_STEPS:
        first, last = low // step + 1, high // step
        if first <= last:
            break
    return float((first + last) // 2 * step - 1)
