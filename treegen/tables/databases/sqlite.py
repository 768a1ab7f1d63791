"""A SQLite file."""

import random
import re
import sqlite3
from collections.abc import Sequence

from treegen.tables.databases.connection import Database, connecting
from treegen.tables.databases.dbapi import DbApiRelation
from treegen.tables.databases.relation import Batches, ColumnType, Field, Relation
from treegen.tables.databases.urls import DatabaseUrl


def open_database(url: DatabaseUrl) -> Database:
    with connecting():
        # SQLite takes no host in a URI, so the server of a share goes into the path.
        uri = re.sub("^file://(?!/)", "file:////", url.existing_file().as_uri())
        connection = sqlite3.connect(f"{uri}?mode=ro", uri=True)
        connection.execute("BEGIN")
    return SqliteDatabase(connection)


class SqliteDatabase(Database):
    dialect = "sqlite"
    list_tables = (
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
        "AND name NOT GLOB 'sqlite_*'"
    )

    def relation(self, sql: str, name: str) -> Relation:
        return SqliteRelation(self, sql, name)


class SqliteRelation(DbApiRelation):
    dialect, engine = "sqlite", "SQLite"
    has_grouping_sets = False

    def describe(self) -> list[Field]:
        return [Field(name, ColumnType.DYNAMIC) for name, _ in self.driver_types()]

    def draw(self, items: Sequence[str], chance: str, seed: int) -> Batches:
        # SQLite's own RANDOM takes no seed.
        name = f"treegen_random_{seed}"
        self.database.connection.create_function(name, 0, random.Random(seed).random)
        return self.batches(self.select(items, f"WHERE {name}() < {chance}"))
