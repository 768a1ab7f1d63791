"""How far chance may have moved a rate or a mean."""

import math

Z_95 = 1.959963984540054
_ROWS_FOR_A_MEAN = 5


def wilson_interval(share: float, rows: float, z: float = Z_95) -> tuple[float, float]:
    pull = z * z / rows
    middle = share + pull / 2
    reach = math.sqrt(max(pull * share * (1 - share), 0) + pull * pull / 4)
    low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    return max(low, 0.0), min(high, 1.0)


def interval(
    mean: float, rows: float, variance: float | None = None
) -> tuple[float, float] | tuple[None, None]:
    """At 95%: Student's or, for a rate, which is given no variance, Wilson's."""
    if variance is None:
        return wilson_interval(mean, rows) if rows else (None, None)
    if rows < _ROWS_FOR_A_MEAN:
        return None, None
    # Fisher's series for Student's quantile, which is within 2% from five rows on.
    z, free = Z_95, rows - 1
    t = z + (z**3 + z) / (4 * free) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * free**2)
    reach = t * math.sqrt(max(variance, 0) / free)
    return mean - reach, mean + reach
