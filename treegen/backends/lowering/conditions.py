"""What generated code asks of one column, in no particular language.

Unless `negated`, a condition is false for a missing or unseen value that it does
not name. `negated` makes it the exact opposite, for those values too.
"""

from typing import NamedTuple

from treegen.columns.schema import Column
from treegen.columns.times import time_boundary


class Cut(NamedTuple):
    """A number or date is at most `threshold`, or is above it."""

    column: Column
    threshold: float
    above: bool
    # Whether a missing value can reach this test. If not, it is never negated.
    may_be_missing: bool
    negated: bool = False
    # Whether a missing value passes too. If so, it is never negated.
    or_missing: bool = False


class Among(NamedTuple):
    """A category or boolean has one of `codes`, or is missing if `or_missing`."""

    column: Column
    codes: tuple[int, ...]
    or_missing: bool
    may_be_missing: bool
    negated: bool = False

    def texts(self) -> list[str]:
        """Every spelling of the categories."""
        return [text for code in self.codes for text in self.column.texts[code]]


class Missing(NamedTuple):
    """A number or date is missing."""

    column: Column
    negated: bool = False


Condition = Cut | Among | Missing


def opposite(condition: Condition) -> Condition:
    if isinstance(condition, Cut) and not condition.may_be_missing:
        return condition._replace(above=not condition.above)
    return condition._replace(negated=not condition.negated)


def time_note(condition: Condition) -> str:
    """A comment that gives a threshold in seconds since midnight as a time of day."""
    if not (isinstance(condition, Cut) and condition.column.number_format.time):
        return ""
    side = "from" if condition.above != condition.negated else "before"
    return f"{side} {time_boundary(condition.threshold)}, in seconds since midnight"
