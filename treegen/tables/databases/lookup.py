"""From a URL or a Spark DataFrame to the table that the user means."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from treegen.advice import option
from treegen.columns.names import list_names
from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_name, quote_table
from treegen.errors import TreegenError
from treegen.tables.budget import DEFAULT_BUDGET
from treegen.tables.databases.connection import Database, DatabaseError, connect
from treegen.tables.databases.relation import Relation
from treegen.tables.databases.spark import open_spark
from treegen.tables.locations import FOR_FILES, is_spark
from treegen.tables.options import ReadingOptions


@contextmanager
def open_relation(source: Any, options: ReadingOptions) -> Iterator[Relation]:
    for name in FOR_FILES:
        if getattr(options, name) is not None:
            raise TreegenError(
                f"{option(name)} is for files. In a database or in Spark, "
                "the schema says what each column holds."
            )
    if is_spark(source):
        options.refuse_table_and_query()
        with open_spark(source) as relation:
            yield relation
    else:
        with connect(source) as database:
            database.prepare_to_scan(options.memory or DEFAULT_BUDGET)
            yield _find(database, options)


def _find(database: Database, options: ReadingOptions) -> Relation:
    dialect, relation = DIALECTS[database.dialect], database.relation
    if options.query is not None:
        # A query may hold secrets, so its text is never shown as the table's name.
        # The line break ends any comment on its last line.
        query = re.sub(r";[;\s]*(--[^\n']*\s*)?\Z", "", options.query)
        return relation(f"({query}\n)", "a query")
    if options.table is None:
        tables = _tables(database)
        if len(tables) != 1:
            raise TreegenError(
                f"Name a table with {option('table')}, or give {option('query')}. "
                + _listing(tables)
            )
        return relation(quote_name(dialect, tables[0]), tables[0])
    found = relation(quote_table(dialect, options.table), options.table)
    try:
        _ = found.fields
    except DatabaseError as error:
        if options.table in (tables := _tables(database)):
            raise
        raise DatabaseError(f"{str(error).rstrip('.')}. {_listing(tables)}") from None
    return found


def _tables(database: Database) -> list[str]:
    return sorted(name for (name,) in database.rows(database.list_tables))


def _listing(tables: list[str]) -> str:
    return f"The tables are {list_names(tables)}." if tables else "No table is in view."
