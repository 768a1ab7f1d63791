"""DuckDB: a database file, or Parquet files."""

import glob
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from treegen.advice import option
from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_text
from treegen.errors import TreegenError
from treegen.extras import require
from treegen.parallel import thread_count
from treegen.tables.databases.connection import Database, Result, connecting
from treegen.tables.databases.relation import (
    CELLS_PER_BATCH,
    Batches,
    ColumnType,
    Field,
    Relation,
    within_calendar,
)
from treegen.tables.databases.urls import DatabaseUrl

_BYTES_PER_THREAD = 100_000_000
_LEAST_MEMORY = 400_000_000
_INTEGERS = ("tinyint", "smallint", "integer", "bigint")
_TYPES = {
    **dict.fromkeys((*_INTEGERS, *(f"u{n}" for n in _INTEGERS)), ColumnType.INTEGER),
    **dict.fromkeys(("decimal", "hugeint", "uhugeint"), ColumnType.DECIMAL),
    **dict.fromkeys(("varchar", "enum", "uuid", "time"), ColumnType.TEXT),
    "double": ColumnType.NUMBER,
    "float": ColumnType.FLOAT32,
    "boolean": ColumnType.BOOLEAN,
    "date": ColumnType.DATE,
}


class _SpillFolder:
    """DuckDB's temporary folder. It is deleted when no connection uses it."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="treegen-")
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


# By database file, so that two calls at once open it with the same configuration.
_spill_folders = weakref.WeakValueDictionary[str, _SpillFolder]()


def open_database(url: DatabaseUrl) -> Database:
    """A process has one DuckDB instance for each file, with one configuration.

    If the user's program has the file open, treegen joins that instance, and leaves
    its memory limit, threads and temporary folder alone.
    """
    duckdb = require("duckdb", "duckdb", "A DuckDB file")
    path = str(url.existing_file())
    folder = _spill_folders.setdefault(path, _SpillFolder())
    with connecting():
        with suppress(duckdb.ConnectionException):
            own = {"temp_directory": folder.path}
            return DuckDbDatabase(duckdb.connect(path, True, own), folder)
        for read_only in (True, False):
            with suppress(duckdb.ConnectionException):
                return DuckDbDatabase(duckdb.connect(path, read_only), None)
    raise TreegenError(
        f"This program has {url.path} open with a `config`, and DuckDB lets no other "
        "connection join it. Make those settings with SET, or pass the rows as a frame."
    )


@contextmanager
def open_parquet_files(
    paths: list[str], name: str, columns: list[str], budget: int
) -> Iterator[Relation]:
    duckdb = require("duckdb", "duckdb", "Querying Parquet files")
    folder = _SpillFolder()
    connection = duckdb.connect(config={"temp_directory": folder.path})
    with closing(DuckDbDatabase(connection, folder)) as database:
        database.prepare_to_scan(budget)
        yield _ParquetRelation(database, paths, name, columns)


class DuckDbDatabase(Database):
    dialect = "duckdb"
    list_tables = (
        "SELECT table_name FROM information_schema.tables "
        "WHERE table_catalog = current_database() AND table_schema = current_schema()"
    )

    def __init__(self, connection: Any, folder: _SpillFolder | None) -> None:
        """`folder` is None where the instance is the user's."""
        super().__init__(connection)
        self._folder = folder
        connection.execute("SET SESSION enable_progress_bar = false")
        connection.execute("BEGIN TRANSACTION READ ONLY")

    def relation(self, sql: str, name: str) -> Relation:
        return DuckDbRelation(self, sql, name)

    def prepare_to_scan(self, budget: int) -> None:
        with self.reporting():
            self.connection.execute("SET SESSION TimeZone = 'UTC'")
            if self._folder:
                # By default DuckDB would take most of the machine's memory.
                limit = max(budget // 5, _LEAST_MEMORY)
                threads = min(thread_count(), limit // _BYTES_PER_THREAD)
                self.connection.execute(f"SET memory_limit = '{limit}B'")
                self.connection.execute(f"SET threads = {threads}")

    def select(self, sql: str) -> Any:
        if len(self.connection.extract_statements(sql)) > 1:
            raise TreegenError(f"{option('query')} takes one SELECT.")
        return self.connection.sql(sql)

    def arrays(self, result: Any) -> Batches:
        with self.reporting():
            size = max(CELLS_PER_BATCH // len(result.columns), 2048)
            yield from (batch.columns for batch in result.arrow(size))

    @contextmanager
    def query(self, sql: str) -> Iterator[Result]:
        """Fetch through Arrow: DuckDB's rows need pytz, and give odd years as text."""
        with self.reporting():
            result = self.select(sql)
        batches = (
            list(zip(*(within_calendar(a).to_pylist() for a in arrays), strict=True))
            for arrays in self.arrays(result)
        )
        yield Result(result.columns, batches, result.types)

    def close(self) -> None:
        super().close()
        self._folder = None


class DuckDbRelation(Relation):
    dialect, engine = "duckdb", "DuckDB"
    # A row's number, and the clause that can filter on it.
    row_number, clause = "row_number() OVER ()", "QUALIFY"

    def __init__(self, database: DuckDbDatabase, sql: str, name: str) -> None:
        super().__init__(sql, name)
        self.database = database

    def describe(self) -> list[Field]:
        with self.database.reporting():
            result = self.database.select(f"SELECT * FROM {self.sql} AS t")
            return list(map(_field, result.columns, result.types, strict=True))

    def batches(self, sql: str) -> Batches:
        with self.database.reporting():
            return self.database.arrays(self.database.select(sql))

    def draw(self, items: Sequence[str], chance: str, seed: int) -> Batches:
        uniform = f"hash(hash({self.row_number}), {seed}) / 18446744073709551616e0"
        return self.batches(self.select(items, f"{self.clause} {uniform} < {chance}"))


class _ParquetRelation(DuckDbRelation):
    def __init__(
        self, database: DuckDbDatabase, paths: list[str], name: str, columns: list[str]
    ) -> None:
        files = (str(Path(path).absolute()) for path in paths)
        listed = ", ".join(
            quote_text(DIALECTS["duckdb"], glob.escape(f)) for f in files
        )
        # Without can_have_nan, DuckDB trusts a minimum and maximum that leave NaN out.
        options = "can_have_nan = true, hive_partitioning = false, union_by_name = true"
        super().__init__(database, f"read_parquet([{listed}], {options})", name)
        self.columns = set(columns)
        if not {"file_index", "file_row_number"} & set(map(str.lower, columns)):
            # Unlike row_number(), these can be computed on all threads.
            self.row_number = f"file_index * {2**40} + file_row_number"
            self.clause = "WHERE"

    def describe(self) -> list[Field]:
        return [field for field in super().describe() if field.name in self.columns]


def _field(name: str, type_: Any) -> Field:
    if type_.id.startswith("timestamp"):
        return Field(name, ColumnType.DATE)
    if str(type_) == "JSON":
        return Field(name, ColumnType.OTHER)
    members = dict(type_.children)["values"] if type_.id == "enum" else ()
    return Field(name, _TYPES.get(type_.id, ColumnType.OTHER), tuple(members))
