"""Whether a share of new rows has moved from that of the training rows.

It must move far, and also by more than chance allows. The first test keeps a large
table from raising an alarm over a trifle; the second, a small one.
"""

import math
from typing import NamedTuple

from treegen.tree.ensemble import Model

# Cohen's small effect, such as from 50% to 60%.
FAR = 0.2
# The chance of a false alarm that all tests of one table share.
_CHANCE = 0.01


class Share(NamedTuple):
    value: float
    rows: float


def evidence_of_shift(model: Model, before: Share, now: Share) -> float:
    """The evidence that a share has moved, or 0 if there is too little."""
    if effect(before.value, now.value) < FAR:
        return 0.0
    found = evidence(before, now)
    return found if found > enough_evidence(model) else 0.0


def effect(first: float, second: float) -> float:
    """Cohen's h, by which a point counts for more near 0% and 100%."""
    angles = [math.asin(math.sqrt(min(share, 1))) for share in (first, second)]
    return 2 * abs(angles[0] - angles[1])


def evidence(first: Share, second: Share) -> float:
    """The log of the likelihood ratio of two shares against one."""
    hits = first.value * first.rows + second.value * second.rows
    both = hits / (first.rows + second.rows)
    return sum(
        rows * own * math.log(own / pooled)
        for value, rows in (first, second)
        for own, pooled in ((value, both), (1 - value, 1 - both))
        if own > 0 and pooled > 0
    )


def enough_evidence(model: Model) -> float:
    """The evidence that any of a table's tests reaches by chance only once in 100.

    In one test, chance gives evidence of x with a probability below e to the -x.
    """
    n_tests = len(model.nodes) + len(model.columns) + len(model.classes)
    return math.log(n_tests / _CHANCE)


def psi(before: Share, now: Share) -> float:
    """A share's term of the population stability index."""
    most = max(before.value, now.value)
    # No rows would make it infinite, so they count as half a row.
    old, new = (share or min(0.5 / max(rows, 1), most) for share, rows in (before, now))
    return (new - old) * math.log(new / old) if most else 0.0
