"""What every engine is given."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from treegen.columns.cells import is_null
from treegen.columns.schema import Column, Kind
from treegen.columns.times import LAST_TIME, spell_time
from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_name
from treegen.tables.databases.connection import Row
from treegen.verify.rows import Rows, Value

# By dialect: the types of a number, a category, a boolean and a date.
_TYPES = {
    "sqlite": ("REAL", "TEXT", "INTEGER", "TEXT"),
    "postgres": ("float8", "text", "boolean", "timestamp"),
    "mysql": ("DOUBLE", "TEXT CHARACTER SET utf8mb4", "INT", "DATETIME"),
}


class Staged(NamedTuple):
    name: str
    kind: Kind
    values: Sequence[Value]
    # Text from a CSV file, whose type the engine is to choose.
    untyped: bool = False


# From the name of a table, or a subquery, to the query to run.
Query = Callable[[str], str]


class Engine(Protocol):
    def run(self, query: Query, table: Sequence[Staged], count: int) -> list[Row]:
        """Query the rows of `table`, with their positions as a first column."""


def stage(rows: Rows, column: Column, *, loads_csv: bool) -> Staged:
    """A column as the user's database would hold it."""
    raw = rows.raw[column.name]
    types = {type(value) for value in raw if not is_null(value)}
    if loads_csv and rows.from_csv and types <= {str}:
        return Staged(column.name, Kind.CATEGORY, raw, untyped=True)
    if column.number_format.time:
        return Staged(column.name, Kind.CATEGORY, list(map(_time, rows.typed(column))))
    if (column.kind is Kind.CATEGORY or column.takes_booleans) and types == {bool}:
        return Staged(column.name, Kind.BOOLEAN, raw)
    if column.kind is Kind.CATEGORY and types and types <= {int, float}:
        numbers = [None if is_null(value) else float(value) for value in raw]
        if all(abs(number or 0) < 1e15 for number in numbers):
            return Staged(column.name, Kind.NUMBER, numbers)
    return Staged(column.name, column.kind, rows.typed(column))


def _time(seconds: Value) -> Value:
    """A time that lies on the same side of every threshold."""
    if not isinstance(seconds, float) or math.isnan(seconds):
        return None
    return spell_time(math.ceil(min(max(seconds, 0), LAST_TIME)))


def numbered(table: Sequence[Staged], count: int) -> list[Staged]:
    return [Staged("treegen_row", Kind.NUMBER, list(map(float, range(count)))), *table]


def declarations(dialect: str, table: Sequence[Staged]) -> list[tuple[str, str]]:
    types = dict(zip(Kind, _TYPES[dialect], strict=True))
    return [(quote_name(DIALECTS[dialect], c.name), types[c.kind]) for c in table]


def iso_date(value: Value) -> Value:
    return str(value) if isinstance(value, datetime) else value
