"""The rows that are checked, and the answers that come back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from treegen.columns.cells import MISSING, UNSEEN, read_cell, spell
from treegen.columns.dates import date_boundary
from treegen.columns.schema import Column, Kind
from treegen.tree.predictor import Prediction

Value = float | str | bool | datetime | None


class Reply(NamedTuple):
    """What code returns for one row. It is `Reply(None)` where a tree abstains."""

    label: Prediction | None
    # The value of each of the executor's `outputs` after the first.
    others: tuple[Any, ...] = ()
    # What the code raised in place of answering.
    error: str = ""

    @classmethod
    def of(cls, values: Sequence[Any]) -> Reply:
        """From a value for each output. They are None or NaN where a model abstains."""
        if all(value is None or value != value for value in values):
            return cls(None)
        return cls(values[0], tuple(values[1:]))


@dataclass(frozen=True)
class Rows:
    count: int
    # The raw values of each of the model's columns, by its name.
    raw: Mapping[str, Sequence[Any]]
    # They are the cells of a CSV file, which a database would load by its own rules.
    from_csv: bool = False
    # By name: the column's heading as a file writes it, with its padding and case.
    headings: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, columns: Sequence[Column], rows: Sequence[Mapping[str, Any]]) -> Rows:
        return cls(len(rows), {c.name: [row[c.name] for row in rows] for c in columns})

    def typed(self, column: Column) -> list[Value]:
        """A column as the targets that parse no text take it.

        NaN, a number that means missing, and the text of a category stay as they
        are, since those targets must deal with them.
        """
        kept = {Kind.NUMBER: float, Kind.CATEGORY: str}.get(column.kind)
        known: dict[str, Value] = {}
        values: list[Any] = []
        for raw in self.raw[column.name]:
            if type(raw) is kept:
                values.append(raw)
            elif not isinstance(raw, str):
                values.append(_typed(column, raw))
            elif raw in known:
                values.append(known[raw])
            else:
                values.append(known.setdefault(raw, _typed(column, raw)))
        return values


def moment(seconds: float) -> datetime:
    """The date that a model holds as `seconds`."""
    return date_boundary(seconds - 1)


def _typed(column: Column, raw: Any) -> Value:
    value = read_cell(column, raw)
    if column.kind.is_ordered:
        if math.isnan(value):
            return None
        return value if column.kind is Kind.NUMBER else moment(value)
    if value == MISSING:
        return None
    if column.kind is Kind.BOOLEAN:
        return bool(value)
    return str(spell(raw)) if value == UNSEEN else column.values[int(value)]
