"""A Spark DataFrame, queried in its own session."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from treegen.tables.databases.connection import reporting
from treegen.tables.databases.relation import (
    CELLS_PER_BATCH,
    Batches,
    ColumnType,
    Field,
    Relation,
)

_TYPES = {
    **dict.fromkeys(("byte", "short", "integer", "long"), ColumnType.INTEGER),
    "double": ColumnType.NUMBER,
    **dict.fromkeys(("date", "timestamp", "timestamp_ntz"), ColumnType.DATE),
    **dict.fromkeys(("string", "char", "varchar"), ColumnType.TEXT),
    "float": ColumnType.FLOAT32,
    "decimal": ColumnType.DECIMAL,
    "boolean": ColumnType.BOOLEAN,
}


class Spark(Relation):
    dialect, engine = "spark", "Spark"
    # Rows come through the driver, whose heap is 1 GB unless it was given more.
    default_budget = 400_000_000

    def __init__(self, frame: Any, view: str) -> None:
        super().__init__(view, "")
        self.frame = frame

    def describe(self) -> list[Field]:
        return [
            Field(field.name, _TYPES.get(field.dataType.typeName(), ColumnType.OTHER))
            for field in self.frame.schema.fields
        ]

    def batches(self, sql: str) -> Batches:
        with reporting("Spark says"):
            table = self.frame.sparkSession.sql(sql).toArrow()
        size = max(CELLS_PER_BATCH // table.num_columns, 2048)
        for start in range(0, table.num_rows, size):
            columns = table.slice(start, size).columns
            yield [column.combine_chunks() for column in columns]

    def draw(self, items: Sequence[str], chance: str, seed: int) -> Batches:
        # Spark adds each partition's number to the seed, so seeds must be far apart.
        return self.batches(self.select(items, f"WHERE rand({seed << 32}) < {chance}"))


@contextmanager
def open_spark(frame: Any) -> Iterator[Relation]:
    view = f"treegen_{uuid.uuid4().hex}"
    times = {f.name: f.dataType.typeName() == "timestamp" for f in frame.schema.fields}
    with reporting("Spark says"):
        names = {name: "`" + name.replace("`", "``") + "`" for name in times}
        # Trees hold times in UTC, and the session's zone is not ours to change.
        in_utc = frame.selectExpr(
            *(
                f"convert_timezone('UTC', {x}) AS {x}" if times[name] else x
                for name, x in names.items()
            )
        )
        in_utc.createTempView(view)
    try:
        yield Spark(in_utc, view)
    finally:
        with suppress(Exception):
            frame.sparkSession.catalog.dropTempView(view)
