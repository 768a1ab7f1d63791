"""A table or a query inside an engine, and the queries that treegen runs on it."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import unwrap
from treegen.columns.dates import to_seconds
from treegen.columns.schema import Column, Kind
from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_name
from treegen.tables.budget import DEFAULT_BUDGET
from treegen.tables.formats.source import Block, Source

CELLS_PER_BATCH = 1 << 20
_FIRST_SECOND, _LAST_SECOND = to_seconds(datetime.min), to_seconds(datetime.max)

# The columns of a query's result, some rows at a time.
Batches = Iterator[list[Any]]


class ColumnType(Enum):
    """A column's type in the schema, as far as treegen tells types apart."""

    INTEGER = auto()
    NUMBER = auto()
    # A 32-bit float. Servers print 0.1, but compare it as 0.10000000149.
    FLOAT32 = auto()
    DECIMAL = auto()
    BOOLEAN = auto()
    DATE = auto()
    TEXT = auto()
    # In SQLite each cell has its own type.
    DYNAMIC = auto()
    # Lists, bytes and the like.
    OTHER = auto()


_EMPTY = {
    ColumnType.INTEGER: pa.float64(),
    ColumnType.NUMBER: pa.float64(),
    ColumnType.DECIMAL: pa.string(),
    ColumnType.BOOLEAN: pa.bool_(),
    ColumnType.DATE: pa.timestamp("s"),
    ColumnType.TEXT: pa.string(),
}


@dataclass(frozen=True)
class Field:
    name: str
    type: ColumnType
    # The members of an ENUM.
    values: tuple[str, ...] = ()


class Relation(ABC):
    """A table or a query. `sql` can follow FROM, and `name` can stand in a header."""

    # A key of the SQL target's dialects, and the name that users know.
    dialect: str
    engine: str
    default_budget = DEFAULT_BUDGET
    has_grouping_sets = True

    def __init__(self, sql: str, name: str) -> None:
        self.sql, self.name = sql, name

    @abstractmethod
    def describe(self) -> list[Field]: ...

    @abstractmethod
    def batches(self, sql: str) -> Batches: ...

    def parallel_batches(self, sql: str) -> Batches:
        """As `batches`, for a query whose result does not depend on the rows' order."""
        return self.batches(sql)

    @abstractmethod
    def draw(self, items: Sequence[str], chance: str, seed: int) -> Batches:
        """Take each row with `chance`. The same `seed` takes the same rows.

        Hashing the cells would not do, since equal rows would be taken together.
        """

    @cached_property
    def fields(self) -> list[Field]:
        return self.describe()

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def unusable(self) -> set[int]:
        return {
            at for at, field in enumerate(self.fields) if field.type is ColumnType.OTHER
        }

    def select(self, items: Sequence[str], rest: str = "", rows: str = "") -> str:
        """`rows` is a subquery to select from in place of the table."""
        listed = ", ".join(f"{item} AS c{at}" for at, item in enumerate(items))
        return f"SELECT {listed} FROM {rows or self.sql} AS t {rest}"

    def select_to_group(self, items: Sequence[str], rest: str = "") -> str:
        """As `select`, for rows that fall into few groups."""
        return self.select(items, rest)

    def column(self, at: int) -> str:
        return "t." + quote_name(DIALECTS[self.dialect], self.fields[at].name)

    def text(self, at: int) -> str:
        """A column as the text that generated SQL compares."""
        return DIALECTS[self.dialect].as_text.format(x=self.column(at))

    def key(self, at: int) -> str:
        """A column as text that is compared exactly, whatever its collation."""
        return DIALECTS[self.dialect].exactly.format(x=self.text(at))

    def cell(self, at: int) -> str:
        """A column in the form to fetch."""
        type_ = self.fields[at].type
        if type_ is ColumnType.FLOAT32:
            return f"CAST({self.column(at)} AS {DIALECTS[self.dialect].double})"
        as_text = type_ in (ColumnType.TEXT, ColumnType.DECIMAL, ColumnType.OTHER)
        return self.text(at) if as_text else self.column(at)

    def source(self, rest: str = "", skipped: Container[int] = ()) -> Source:
        """The rows, under a last clause such as LIMIT. `skipped` columns are null."""
        return self._source(
            lambda items: self.batches(self.select(items, rest)), skipped
        )

    def sample(self, chance: str, seed: int, skipped: Container[int]) -> Source:
        """`chance` is SQL for the chance that a row is taken."""
        return self._source(lambda items: self.draw(items, chance, seed), skipped)

    def source_to_score(self) -> Source:
        """All rows, each cell both as its value and as the engine prints it."""
        fields = self.fields
        dates = [at for at, f in enumerate(fields) if f.type is ColumnType.DATE]
        sql = self.select([*map(self.cell, range(len(fields))), *map(self.text, dates)])

        def block(arrays: list[Any]) -> Block:
            cells = list(map(_as_declared, fields, arrays, strict=False))
            printed = dict(zip(dates, arrays[len(fields) :], strict=True))
            values = [
                _decimals(array) if field.type is ColumnType.DECIMAL else array
                for field, array in zip(fields, cells, strict=True)
            ]
            written = [printed.get(at, array) for at, array in enumerate(cells)]
            return Block(values, written=lambda: written)

        return self._source_of(lambda: self.batches(sql), block)

    def _source(
        self, query: Callable[[list[str]], Batches], skipped: Container[int]
    ) -> Source:
        fields = self.fields
        fetched = [at for at in range(len(fields)) if at not in skipped] or [0]

        def block(arrays: list[Any]) -> Block:
            columns = [pa.nulls(len(arrays[0]), pa.string())] * len(fields)
            for at, array in zip(fetched, arrays, strict=True):
                columns[at] = _as_declared(fields[at], array)
            return Block(columns)

        return self._source_of(lambda: query(list(map(self.cell, fetched))), block)

    def _source_of(
        self, query: Callable[[], Batches], block: Callable[[list[Any]], Block]
    ) -> Source:
        return Source(
            self.name,
            self.names,
            lambda: (partial(block, arrays) for arrays in query()),
            declared={
                at: Column(field.name, Kind.CATEGORY)
                for at, field in enumerate(self.fields)
                if field.type is ColumnType.TEXT
            },
            unusable=self.unusable,
            dialect=self.dialect,
            types=tuple(field.type.name.lower() for field in self.fields),
        )

    def has_more_rows_than(self, n_rows: int) -> bool:
        some = self.select(["1"], f"LIMIT {min(n_rows, 2**31 - 2) + 1}")
        [[counts]] = self.batches(f"SELECT COUNT(*) FROM ({some}) AS t")
        return bool(counts[0].as_py() > n_rows)

    def grouped(self, items: Sequence[str], most: int | None = None) -> Batches:
        """Each different combination of `items`, with its count as the last column."""
        names = ", ".join(f"c{at}" for at in range(len(items)))
        rows = f"({self.select_to_group(items)}) AS t"
        limit = "" if most is None else f"LIMIT {most}"
        return self.parallel_batches(
            f"SELECT {names}, COUNT(*) FROM {rows} GROUP BY {names} {limit}"
        )

    def distinct(
        self, positions: Sequence[int], most: int
    ) -> Iterator[tuple[int, Any, Any]]:
        """Batches of a column's position, some of its values, and their counts."""
        if not self.has_grouping_sets:
            for at in positions:
                items = [self.key(at), self.cell(at)]
                for _, values, counts in self.grouped(items, most):
                    yield at, values, counts
            return
        names = [f"c{at}" for at in range(len(positions))]
        sets = ", ".join(f"({name})" for name in names)
        cells = [
            self.key(at) if self.fields[at].type is ColumnType.TEXT else self.cell(at)
            for at in positions
        ]
        for *columns, counts in self.parallel_batches(
            f"SELECT {', '.join(names)}, COUNT(*) FROM ({self.select(cells)}) AS t "
            f"GROUP BY GROUPING SETS ({sets}) LIMIT {most}"
        ):
            for at, values in zip(positions, columns, strict=True):
                yield at, values, counts

    def passes_for_distinct(self, positions: Sequence[int]) -> int:
        return 1 if self.has_grouping_sets else len(positions)


def _as_declared(field: Field, array: Any) -> Any:
    if field.type is ColumnType.FLOAT32:
        return array.cast(pa.float32())
    if array.null_count == len(array) and field.type in _EMPTY and not field.values:
        # A driver's rows show no type where all are NULL.
        return pa.nulls(len(array), _EMPTY[field.type])
    if not field.values:
        return within_calendar(array)
    members = arrow.from_texts(field.values)
    if array.null_count == len(array):
        array = pa.nulls(len(array))
    positions = pc.index_in(array.cast(members.type), members)
    return pa.DictionaryArray.from_arrays(positions, members, ordered=True)


def within_calendar(array: Any) -> Any:
    """Infinite dates, and years outside 1 to 9999, as the nearest that a tree holds."""
    if not arrow.is_moment(array):
        return array
    seconds = arrow.to_seconds(array)
    if not ((seconds < _FIRST_SECOND) | (seconds > _LAST_SECOND)).any():
        return array
    nearest = np.nan_to_num(seconds).clip(_FIRST_SECOND, _LAST_SECOND)
    return arrow.from_numpy(nearest.astype("datetime64[s]"), ~np.isnan(seconds))


def _decimals(texts: Any) -> Any:
    """Decimals as numbers. As text, they would be read with training's decimal mark."""
    if (pc.max(pc.binary_length(texts)).as_py() or 0) <= sys.float_info.dig:
        return texts.cast(pa.float64())
    return unwrap([text and Decimal(text) for text in texts.to_pylist()])
