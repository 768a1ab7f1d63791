"""Real engines, each started once per process by the first test that asks for it."""

import pytest

from tests.engines.googlesql import googlesql_evaluator
from tests.engines.runners import RUNNER_PARAMS
from tests.engines.servers import (
    library,
    mariadb_server,
    mysql_server,
    postgres_server,
    program,
)
from tests.engines.trino import trino_server
from treegen.advice import naming_flags
from treegen.tables.databases.connection import connect
from treegen.verify.engines.embedded import embedded_engine
from treegen.verify.engines.servers import Server

pytest_plugins = ["tests.engines.databases"]


@pytest.fixture(autouse=True)
def _flags(request):
    """Tests match errors as they are written. test_errors.py covers the keywords."""
    if request.module.__name__.endswith(("test_advice", "test_errors")):
        yield
    else:
        with naming_flags():
            yield


def _once(start):
    @pytest.fixture(scope="session")
    def started():
        with start() as server:
            yield server

    return started


def _engine_of(server):
    # A connection sees only the rows that existed at its first query.
    @pytest.fixture
    def engine(request):
        with connect(request.getfixturevalue(server).url) as database:
            yield Server(database)

    return engine


def _embedded(dialect, module, *programs):
    @pytest.fixture(scope="session")
    def engine():
        library(module)
        for name in programs:
            program(name)
        with embedded_engine(dialect) as started:
            yield started

    return engine


postgres = _once(postgres_server)
mariadb = _once(mariadb_server)
mysql = _once(mysql_server)

postgres_engine = _engine_of("postgres")
mariadb_engine = _engine_of("mariadb")
mysql_engine = _engine_of("mysql")
trino_engine = _once(trino_server)
googlesql_engine = _once(googlesql_evaluator)
sqlite_engine = _embedded("sqlite", "sqlite3")
duckdb_engine = _embedded("duckdb", "duckdb")
clickhouse_engine = _embedded("clickhouse", "chdb")
spark_engine = _embedded("spark", "pyspark", "java")


@pytest.fixture(params=RUNNER_PARAMS)
def runner(request):
    """Each target in turn, and for SQL each dialect on each of its engines."""
    return request.param.bound(request)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
