"""The engines that run on this machine with no server."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from treegen.advice import Placeholder, option
from treegen.columns.schema import Kind
from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_name
from treegen.extras import require
from treegen.tables.databases.connection import Row
from treegen.verify.engines.staging import (
    Engine,
    Query,
    Staged,
    declarations,
    iso_date,
    numbered,
)
from treegen.verify.executors.base import Unavailable


@contextmanager
def embedded_engine(dialect: str) -> Iterator[Engine]:
    if dialect not in _EMBEDDED:
        advice = (
            f"Give a server of yours with {option('db', Placeholder('URL'))}, or "
            f"check {option('dialect', 'portable')}."
            if dialect in ("postgres", "mysql")
            else "Compare its answers with those of `treegen predict`."
        )
        raise Unavailable(f"treegen cannot start {DIALECTS[dialect].engines}. {advice}")
    with _EMBEDDED[dialect]() as engine:
        yield engine


class _Sqlite:
    # As its shell's .import does, it keeps every cell as text.
    loads_csv = True

    def run(self, query: Query, table: Sequence[Staged], count: int) -> list[Row]:
        table = numbered(table, count)
        declared = ", ".join(map(" ".join, declarations("sqlite", table)))
        columns = [
            map(iso_date, c.values) if c.kind is Kind.DATE else c.values for c in table
        ]
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute(f"CREATE TABLE treegen_rows ({declared})")
            connection.executemany(
                f"INSERT INTO treegen_rows VALUES ({', '.join('?' * len(table))})",
                zip(*columns, strict=True),
            )
            return connection.execute(query("treegen_rows")).fetchall()


class _OverArrow(NamedTuple):
    """An engine that takes an Arrow table."""

    select: Callable[[Query, Any], list[Row]]
    # From a table of text to the types that the engine would load it as.
    load_csv: Callable[[Any], Any] | None = None

    @property
    def loads_csv(self) -> bool:
        return self.load_csv is not None

    def run(self, query: Query, table: Sequence[Staged], count: int) -> list[Row]:
        import pyarrow as pa

        types = (pa.float64(), pa.string(), pa.bool_(), pa.timestamp("us"))
        by_kind = dict(zip(Kind, types, strict=True))
        table = numbered(table, count)
        arrays = [pa.array(column.values, by_kind[column.kind]) for column in table]
        if self.load_csv and any(column.untyped for column in table):
            loaded = self.load_csv(
                pa.table(arrays, [f"c{at}" for at in range(len(table))])
            )
            triples = zip(table, arrays, loaded.columns, strict=True)
            arrays = [new if column.untyped else old for column, old, new in triples]
        return self.select(query, pa.table(arrays, [column.name for column in table]))


@contextmanager
def _sqlite() -> Iterator[Engine]:
    yield _Sqlite()


@contextmanager
def _duckdb() -> Iterator[Engine]:
    connection = require("duckdb", "duckdb", "Running DuckDB's SQL").connect()

    def select(query: Query, table: Any) -> list[Row]:
        connection.register("treegen_rows", table)
        return list(connection.execute(query("treegen_rows")).fetchall())

    def load_csv(table: Any) -> Any:
        import pyarrow as pa
        import pyarrow.csv

        path = str(Path(folder) / "rows.csv")
        pyarrow.csv.write_csv(table, path)
        return pa.table(connection.read_csv(path, header=True, sep=",", sample_size=-1))

    with tempfile.TemporaryDirectory() as folder, closing(connection):
        yield _OverArrow(select, load_csv)


@contextmanager
def _clickhouse() -> Iterator[Engine]:
    import pyarrow as pa
    from pyarrow import feather

    chdb = require("chdb.session", "clickhouse", "Running ClickHouse's SQL")

    def select(query: Query, table: Any) -> list[Row]:
        path = Path(folder) / "rows.arrow"
        # Names are given afterwards, as the reader takes a dot in one for nesting.
        positions = [f"treegen_{at}" for at in range(table.num_columns)]
        feather.write_feather(table.rename_columns(positions), path)
        items = ", ".join(
            f"{position} AS {quote_name(DIALECTS['clickhouse'], name)}"
            for position, name in zip(positions, table.column_names, strict=True)
        )
        session.query(
            "CREATE OR REPLACE TABLE treegen_rows ENGINE = Memory AS "
            f"SELECT {items} FROM file('{path.as_posix()}', Arrow)"
        )
        output = session.query(query("treegen_rows"), "ArrowStream").bytes()
        columns = pa.ipc.open_stream(output).read_all().columns
        return list(zip(*[column.to_pylist() for column in columns], strict=True))

    with tempfile.TemporaryDirectory() as folder, closing(chdb.Session()) as session:
        session.query("SET session_timezone = 'UTC'")
        yield _OverArrow(select)


@contextmanager
def _spark() -> Iterator[Engine]:
    from pyarrow import parquet

    spark = require("pyspark.sql", "spark", "Running Spark's SQL")

    def select(query: Query, table: Any) -> list[Row]:
        path = Path(tempfile.mkdtemp(dir=folder)) / "rows.parquet"
        positions = [f"treegen_{at}" for at in range(table.num_columns)]
        parquet.write_table(table.rename_columns(positions), path)
        frame = session.read.parquet(str(path)).toDF(*table.column_names)
        frame.createOrReplaceTempView("treegen_rows")
        return [tuple(row) for row in session.sql(query("treegen_rows")).collect()]

    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.master": "local[2]",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "3g",
            "spark.log.level": "OFF",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": folder,
        }
        try:
            session = spark.SparkSession.builder.config(map=settings).getOrCreate()
        except RuntimeError as error:
            raise Unavailable(
                f"Spark did not start. It needs Java 17: {error}"
            ) from None
        with session:
            yield _OverArrow(select)


_EMBEDDED: dict[str, Callable[[], AbstractContextManager[Engine]]] = {
    "portable": _sqlite,
    "sqlite": _sqlite,
    "duckdb": _duckdb,
    "clickhouse": _clickhouse,
    "spark": _spark,
}
