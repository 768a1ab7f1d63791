"""A relation whose driver gives rows of Python values, not Arrow arrays."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from treegen.columns import arrow
from treegen.columns.cells import spell
from treegen.tables.databases.connection import Database, Row
from treegen.tables.databases.relation import Relation


class DbApiRelation(Relation):
    def __init__(self, database: Database, sql: str, name: str) -> None:
        super().__init__(sql, name)
        self.database = database

    def batches(self, sql: str) -> Iterator[list[Any]]:
        with self.database.query(sql) as result:
            yield from map(self.columns, result.batches)

    def columns(self, rows: Sequence[Row]) -> list[Any]:
        return [self.array(cells) for cells in zip(*rows, strict=True)]

    def array(self, cells: Sequence[Any]) -> Any:
        """One column of a batch. Cells that share no Arrow type become text."""
        types = set(map(type, cells)) - {type(None)}
        if types == {date, datetime}:
            return pa.array(np.array(cells, "datetime64[us]"))
        if types <= {float} or (types == {int, float} and _fit_floats(cells)):
            valid = np.array([c is not None for c in cells]) if None in cells else None
            return arrow.from_numpy(np.array(cells, np.float64), valid)
        if len(types) == 1:
            # An unsigned integer may be too large for Arrow's int64.
            with suppress(OverflowError):
                return pa.array(cells)
        return arrow.from_texts(list(map(_text, cells)))

    def driver_types(self) -> list[tuple[str, Any]]:
        """Each column's name, and the driver's code for its type."""
        with self.database.query(f"SELECT * FROM {self.sql} AS t LIMIT 0") as result:
            return list(zip(result.names, result.types, strict=True))


def _fit_floats(cells: Sequence[Any]) -> bool:
    """As a float, a long integer would lose digits or be printed with an exponent."""
    return all(abs(cell) < 10**9 for cell in cells if type(cell) is int)


def _text(cell: Any) -> str | None:
    if isinstance(cell, bytes):
        return f"\\x{cell.hex()}"
    return None if cell is None else spell(cell)
