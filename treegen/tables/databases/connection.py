"""A read-only connection to a user's database. No message shows a password."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from treegen.errors import TreegenError
from treegen.tables.databases.urls import hide_passwords, parse_url

if TYPE_CHECKING:
    from treegen.tables.databases.relation import Relation

Row = tuple[Any, ...]

SECONDS_TO_CONNECT = 15
_CELLS_PER_BATCH = 200_000
_LONGEST_MESSAGE = 400


class DatabaseError(TreegenError):
    """The database refused a connection or a query."""


class Result(NamedTuple):
    names: list[str]
    # Read these before the next query.
    batches: Iterator[list[Row]]
    # The driver's code for each column's type.
    types: list[Any]


class Database(ABC):
    """One read-only transaction, so that all queries see the same rows."""

    # A key of the SQL target's dialects.
    dialect: str
    # A query for the names of the tables and views that need no schema name.
    list_tables: str

    def __init__(self, connection: Any, passwords: Iterable[str] = ()) -> None:
        """`connection` is the driver's own."""
        self.connection, self._passwords = connection, tuple(passwords)

    @abstractmethod
    def relation(self, sql: str, name: str) -> Relation:
        """The table or subquery that `sql` spells."""

    def prepare_to_scan(self, budget: int) -> None:  # noqa: B027
        """Set the engine up for treegen's passes over a table.

        `verify` does not call this, since it runs SQL under the user's own settings.
        """

    def open_cursor(self) -> Any:
        """A cursor that streams its rows."""
        return self.connection.cursor()

    def close_cursor(self, cursor: Any) -> None:
        cursor.close()

    @contextmanager
    def query(self, sql: str) -> Iterator[Result]:
        """Stream the rows of one SELECT."""
        with self.reporting():
            cursor = self.open_cursor()
        try:
            with self.reporting():
                cursor.execute(sql)
            columns = cursor.description or ()
            names, types = ([column[at] for column in columns] for at in (0, 1))
            yield Result(names, self._batches(cursor), types)
        finally:
            # An error here, as from a lost connection, would hide the first one.
            with suppress(Exception):
                self.close_cursor(cursor)

    def rows(self, sql: str) -> list[Row]:
        with self.query(sql) as result:
            return [row for batch in result.batches for row in batch]

    def column_names(self, quoted_table: str) -> list[str]:
        with self.query(f"SELECT * FROM {quoted_table} WHERE 1 = 0") as result:
            return result.names

    def reporting(self) -> AbstractContextManager[None]:
        return reporting("The database says", self._passwords)

    def close(self) -> None:
        self.connection.close()

    def _batches(self, cursor: Any) -> Iterator[list[Row]]:
        size = rows_in_a_batch(len(cursor.description or ()))
        with self.reporting():
            while batch := cursor.fetchmany(size):
                yield list(batch)


def rows_in_a_batch(n_columns: int) -> int:
    return _CELLS_PER_BATCH // max(n_columns, 4) + 1


@contextmanager
def connect(url: str) -> Iterator[Database]:
    parsed = parse_url(url)
    engine = import_module(f"treegen.tables.databases.{parsed.dialect}")
    database: Database = engine.open_database(parsed)
    try:
        yield database
    finally:
        # Some drivers refuse to close a connection that is already lost.
        with suppress(Exception):
            database.close()


def summary(error: object) -> str:
    """An engine's message on one line, without the long query that some quote."""
    text = " ".join(str(error).split())
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "..."


def connecting(passwords: Iterable[str] = ()) -> AbstractContextManager[None]:
    return reporting("Cannot open the database", passwords)


@contextmanager
def reporting(lead: str, passwords: Iterable[str] = ()) -> Iterator[None]:
    """Turn a driver's exception into a message that starts with `lead`."""
    try:
        yield
    except TreegenError:
        raise
    except Exception as error:  # the drivers share no base class
        message = str(error)
        for password in filter(None, passwords):
            message = message.replace(password, "***")
        raise DatabaseError(f"{lead}: {summary(hide_passwords(message))}") from None
