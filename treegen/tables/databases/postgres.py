"""PostgreSQL.

A pooler such as pgbouncer hands the server's session to other clients afterwards. So
nothing here outlasts the transaction: no SET, no setseed and no prepared statement.
"""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import islice
from typing import Any

from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_text
from treegen.extras import require
from treegen.tables.databases.connection import (
    SECONDS_TO_CONNECT,
    Database,
    DatabaseError,
    Row,
    connecting,
    rows_in_a_batch,
)
from treegen.tables.databases.dbapi import DbApiRelation
from treegen.tables.databases.relation import Batches, ColumnType, Field, Relation
from treegen.tables.databases.urls import DatabaseUrl

_TYPES = {
    **dict.fromkeys(("int2", "int4", "int8"), ColumnType.INTEGER),
    "float8": ColumnType.NUMBER,
    **dict.fromkeys(("date", "timestamp", "timestamptz"), ColumnType.DATE),
    **dict.fromkeys(("uuid", "time", "timetz", "char"), ColumnType.TEXT),
    "float4": ColumnType.FLOAT32,
    "numeric": ColumnType.DECIMAL,
    "bool": ColumnType.BOOLEAN,
}
# By pg_type.typcategory: strings, enums and network addresses.
_TYPE_CATEGORIES = dict.fromkeys("SEI", ColumnType.TEXT)
_ROWS_IN_A_CHUNK = 200
# Whether a table has parts. It gives no row for one that may hold foreign rows.
_OWN_TABLE = """
SELECT relhassubclass FROM pg_catalog.pg_class
WHERE oid = {name}::regclass AND relkind IN ('r', 'm', 'p') AND NOT (
  relhassubclass AND EXISTS (
    SELECT FROM pg_catalog.pg_foreign_table JOIN pg_catalog.pg_inherits
    ON ftrelid = inhrelid))
"""


def open_database(url: DatabaseUrl) -> Database:
    psycopg = require("psycopg", "postgres", "PostgreSQL")
    try:
        given = psycopg.conninfo.conninfo_to_dict(url.escaped())
    except psycopg.Error, UnicodeError:
        raise url.malformed() from None
    # A port that is no number is usually a password that lacks its @host.
    if not set(given.get("port", "")) <= set("0123456789,"):
        raise url.malformed()
    passwords = [value for key, value in given.items() if "password" in key]
    settings = {"connect_timeout": SECONDS_TO_CONNECT, **given}
    with connecting(passwords):
        connection = psycopg.connect(
            **settings | {"client_encoding": "utf8"}, prepare_threshold=None
        )
    connection.read_only = True
    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
    _load_every_date(psycopg, connection)
    database = PostgresDatabase(connection, passwords)
    database.set_locally(
        DateStyle="ISO",
        extra_float_digits="3",
        # The transaction is idle while a tree is learned between two passes.
        idle_in_transaction_session_timeout="0",
    )
    return database


def _load_every_date(psycopg: Any, connection: Any) -> None:
    """Python has no infinite date, nor a year outside 1 to 9999. Take the nearest."""

    def register(name: str, parse: Any, first: date, last: date) -> None:
        class Loader(psycopg.adapt.Loader):  # type: ignore[misc]
            def load(self, data: Any) -> Any:
                text = str(data, "ascii")
                try:
                    return parse(text)
                except ValueError, OverflowError:
                    early = text.startswith(("-", "0001")) or text.endswith("BC")
                    return first if early else last

        connection.adapters.register_loader(name, Loader)

    def in_utc(text: str) -> datetime:
        return datetime.fromisoformat(text).astimezone(UTC)

    ends = (datetime.min, datetime.max)
    register("date", date.fromisoformat, date.min, date.max)
    register("timestamp", datetime.fromisoformat, *ends)
    register("timestamptz", in_utc, *(end.replace(tzinfo=UTC) for end in ends))


class PostgresDatabase(Database):
    dialect = "postgres"
    list_tables = (
        "SELECT table_name FROM information_schema.tables "
        "WHERE table_schema = ANY (current_schemas(false))"
    )

    # The rows of `stream`. While they are open, they hold the connection's lock.
    _streamed: Generator[Row] | None = None

    def relation(self, sql: str, name: str) -> Relation:
        return PostgresRelation(self, sql, name)

    def prepare_to_scan(self, budget: int) -> None:
        self.set_locally(
            TimeZone="UTC",
            # A seed gives the same sample only if each scan starts at the first row.
            synchronize_seqscans="off",
            # Plan for reading all of a cursor's rows, not only the first.
            cursor_tuple_fraction="1",
            # Compiling a large CASE takes longer than it saves.
            jit="off",
        )

    def set_locally(self, **settings: str) -> None:
        statements = [f"SET LOCAL {name} = '{to}'" for name, to in settings.items()]
        with self.reporting():
            self.connection.execute("; ".join([*statements, "SAVEPOINT treegen"]))

    def open_cursor(self) -> Any:
        self._end_stream()
        # Only a named cursor leaves the rows on the server.
        return self.connection.cursor(name="treegen")

    def close_cursor(self, cursor: Any) -> None:
        cursor.close()
        # After a failed query, the transaction and its snapshot go on from here.
        self.connection.execute("ROLLBACK TO treegen")

    def stream(self, sql: str) -> Generator[list[Row]]:
        """As `query`, without the server's cursor, which forbids a parallel plan."""
        import psycopg

        chunk = _ROWS_IN_A_CHUNK if psycopg.capabilities.has_stream_chunked() else 1
        self._end_stream()
        self._streamed = rows = self.connection.cursor().stream(sql, size=chunk)
        try:
            with self.reporting():
                for first in rows:
                    yield [first, *islice(rows, rows_in_a_batch(len(first)))]
            assert self._streamed is rows, "another query cut this one short"
        finally:
            if self._streamed is rows:
                self._end_stream()

    def _end_stream(self) -> None:
        """Close the streamed rows, which a reader that met an error has left open."""
        if rows := self._streamed:
            self._streamed = None
            # An error here, as from a lost connection, would hide the first one.
            with suppress(Exception):
                rows.close()
                self.connection.execute("ROLLBACK TO treegen")

    def close(self) -> None:
        self._end_stream()
        # A pooler would discard a session that was left inside a transaction.
        with closing(self.connection):
            self.connection.rollback()


class PostgresRelation(DbApiRelation):
    dialect, engine = "postgres", "PostgreSQL"
    database: PostgresDatabase

    def describe(self) -> list[Field]:
        columns = self.driver_types()
        listed = ", ".join(sorted({str(int(oid)) for _, oid in columns})) or "0"
        rows = self.database.rows(
            "SELECT t.oid, t.typname, t.typcategory, ARRAY(SELECT enumlabel::text FROM "
            "pg_catalog.pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) "
            f"FROM pg_catalog.pg_type AS t WHERE t.oid IN ({listed})"
        )
        types = {
            oid: (
                _TYPES.get(name) or _TYPE_CATEGORIES.get(category, ColumnType.OTHER),
                tuple(members),
            )
            for oid, name, category, members in rows
        }
        return [Field(name, *types[oid]) for name, oid in columns]

    def parallel_batches(self, sql: str) -> Batches:
        return map(self.columns, self.database.stream(sql))

    def select_to_group(self, items: Sequence[str], rest: str = "") -> str:
        # The planner expects a group for nearly every row of a large CASE, and would
        # sort them all. It has no estimate for a union, so each worker counts its rows.
        none = self.select(items, "WHERE FALSE")
        return f"{self.select(items, rest)} UNION ALL {none}"

    def draw(self, items: Sequence[str], chance: str, seed: int) -> Batches:
        # Each hash is a signed 64-bit integer.
        taken = f"/ 2 ^ 64 + 0.5 < {chance}"
        if self._address:
            # Unlike its number, a row's address is the same for every worker.
            part = " + t.tableoid::int8 * 1000003" * ("tableoid" in self._address)
            hashed = f"hashtidextended(t.ctid, {seed}{part})"
            rest = f"WHERE {hashed} {taken} ORDER BY {self._address}"
            return self.parallel_batches(self.select(items, rest))
        hashed = f"hashint8extended(row_number() OVER (), {seed})"
        rows = f"(SELECT t.*, {hashed} AS treegen_random FROM {self.sql} AS t)"
        return self.batches(self.select(items, f"WHERE treegen_random {taken}", rows))

    @cached_property
    def _address(self) -> str:
        """The columns that locate a row, if this is a table of the server's own."""
        name = quote_text(DIALECTS[self.dialect], self.sql)
        # It fails for a query or a view, and with rights to only some of the columns.
        with suppress(DatabaseError):
            self.database.rows(self.select(["hashtidextended(t.ctid, 0)"], "LIMIT 0"))
            for (has_parts,) in self.database.rows(_OWN_TABLE.format(name=name)):
                return "t.tableoid, t.ctid" if has_parts else "t.ctid"
        return ""
