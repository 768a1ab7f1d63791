"""Tables that fit the budget, wherever they are."""

import csv
import io
import json
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import treegen
from tests.engines.servers import library
from tests.support import DATA, on_engines, run
from tests.tables.databases.samples import SMALL, orders
from treegen import TreegenError
from treegen.columns.schema import Kind
from treegen.dialects.engines import DIALECTS
from treegen.tables.budget import parse_size
from treegen.tables.databases.postgres import PostgresRelation


def sqlite_file(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return f"sqlite:///{path}"


def test_a_table_gives_the_tree_of_its_csv_export(put, engine):
    table = orders(2000)
    if engine in ("sqlite", "mariadb", "mysql"):
        # Their booleans are the numbers 0 and 1.
        table = table.set_column(3, "gift", table["gift"].cast(pa.int64()))
    place = put(engine, table)
    tree = treegen.train(place.source, **place.options)
    exported = treegen.train(put("csv", table).source)
    assert tree.n_leaves > 4
    assert (tree.nodes, tree.columns) == (exported.nodes, exported.columns)
    assert f"For {DIALECTS[place.dialect].engines}." in treegen.generate(tree, "sql")


def test_every_command_takes_a_url(put, database, tmp_path):
    table = orders(500).drop_columns("gift")
    place, saved = put(database, table), tmp_path / "tree.json"
    assert run("train", *place.words, "-o", saved).exit_code == 0
    engines = DIALECTS[place.dialect].engines
    assert f"For {engines}." in run("compile", *place.words, "--target=sql").stdout
    assert f"For {engines}." in run("compile", saved, "--target=sql").stdout
    assert (
        "For Trino." in run("compile", saved, "--target=sql", "--dialect=trino").stdout
    )
    assert "Net amount" in run("show", *place.words).stdout
    assert "over 500 rows" in run("rank", *place.words).stdout
    assert "2-fold" in run("evaluate", *place.words, "--folds=2").stdout
    rows = list(csv.DictReader(io.StringIO(run("predict", saved, *place.words).stdout)))
    assert [row["prediction"] for row in rows] == list(
        treegen.load(saved).predict(table)
    )
    tested = run("evaluate", *place.words, "--test", put("csv", table).source, "--json")
    assert json.loads(tested.stdout)["test_rows"] == 500


def test_a_query(put, database):
    place = put(database, orders(500))
    quote = DIALECTS[place.dialect].quotes[0]
    query = (
        f"SELECT region, returned FROM {quote}{place.options['table']}{quote} "
        "WHERE id < 100 AND region NOT LIKE '%secret%'; -- the first ones"
    )
    table = treegen.read_table(place.source, query=query)
    assert table.names == ["region", "returned"]
    assert 90 < len(table) <= 100
    assert "secret" not in treegen.generate(treegen.train(place.source, query=query))


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM {t}",
        "WITH gone AS (DELETE FROM {t} RETURNING *) SELECT * FROM gone",
        "SELECT 1 AS a) AS t; COMMIT; DELETE FROM {t}; SELECT * FROM (SELECT 1",
    ],
)
def test_a_query_cannot_write(put, database, query):
    place = put(database, orders(50))
    quote = DIALECTS[place.dialect].quotes[0]
    with pytest.raises(TreegenError):
        treegen.read_table(
            place.source, query=query.format(t=quote + place.options["table"] + quote)
        )
    assert len(treegen.read_table(place.source, **place.options)) == 50


@pytest.mark.parametrize("kind", on_engines("postgres", "mariadb", "mysql", "duckdb"))
def test_kinds_come_from_the_schema(request, kind, tmp_path):
    size, moment, blob = "ENUM('s', 'm', 'L')", "TIMESTAMP WITH TIME ZONE", "BYTEA"
    written = "2024-03-01 12:00:00+02"
    if kind == "duckdb":
        connection = library("duckdb").connect(str(tmp_path / "d"))
        url, execute = f"duckdb:///{tmp_path / 'd'}", connection.execute
    else:
        server = request.getfixturevalue(kind)
        url, execute = server.url, server.execute
    if kind == "postgres":
        execute(f"CREATE TYPE size AS {size}")
        size = "size"
    if kind in ("mariadb", "mysql"):
        moment, blob, written = "DATETIME", "BLOB", "2024-03-01 10:00:00"
    execute(
        f"CREATE TABLE kinds (price DECIMAL(9, 2), ratio FLOAT4, size {size}, "
        f"zip TEXT, code CHAR(4), seen {moment}, photo {blob}, never INTEGER)"
    )
    execute(
        "INSERT INTO kinds VALUES "
        f"(1.10, 0.1, 'm', '10115', 'ab', '{written}', 'x', NULL),"
        "(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"
    )
    if kind == "duckdb":
        connection.close()
    table = treegen.read_table(url, table="kinds")
    assert {column.name: column.kind for column in table.schema} == {
        **dict.fromkeys(("price", "ratio", "never"), Kind.NUMBER),
        **dict.fromkeys(("size", "zip", "code"), Kind.CATEGORY),
        "seen": Kind.DATE,
    }
    assert table.schema[2].values == ("s", "m", "L")
    first = table.frame.iloc[0]
    # The engine compares a 32-bit float as this, whatever it prints.
    assert (first["price"], first["ratio"]) == (1.1, 0.10000000149011612)
    assert (first["code"], str(first["seen"])) == ("ab", "2024-03-01 10:00:00")
    assert table.frame.iloc[1].isna().all()
    assert "'photo'" in table.notes[0]


def test_sqlite_text_is_read_only_as_far_as_its_sql_can(tmp_path):
    rows = ", ".join(
        f"('{n}', '${n},000', '2024-01-{n:02}', '{n}/01/2024')" for n in range(1, 30)
    )
    url = sqlite_file(
        tmp_path / "d",
        "CREATE TABLE t (n TEXT, price TEXT, iso TEXT, local TEXT);"
        f"INSERT INTO t VALUES {rows}, ('', '', '', '');",
    )
    table = treegen.read_table(url)
    assert [c.kind for c in table.schema] == ["number", "category", "date", "category"]
    assert "'price' holds numbers as text" in table.notes[0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["URL"], "The tables are 'a', 'b'."),
        (["URL", "--table=c"], "no such table: c. The tables are 'a', 'b'."),
        (["URL", "--table=a"], "has column names but no rows"),
        (["URL", "--table=a", "--query=SELECT 1"], "not both"),
        (["URL", "--query=SELEC 1"], "The database says"),
        (["URL", "--table=a", "--delimiter=;"], "--delimiter is for files"),
        (["sqlite:///absent.db"], "There is no database file"),
        ([DATA / "tennis.csv", "--table=a"], "are for a database"),
        ([DATA / "tennis.csv", "--memory=4"], "such as 500MB"),
        (["absent/*.parquet"], "No file matches"),
    ],
)
def test_mistakes(tmp_path, words, message):
    url = sqlite_file(tmp_path / "d", "CREATE TABLE a (x, y); CREATE TABLE b (x, y);")
    result = run("compile", *(url if word == "URL" else word for word in words))
    assert result.exit_code == 2
    assert message in result.stderr


def test_sizes():
    sizes = ["500MB", "1.5 GiB", "2g", 300_000]
    assert list(map(parse_size, sizes)) == [5e8, 1.5 * 2**30, 2e9, 3e5]


def test_read_table_refuses_what_is_past_the_budget(put):
    place = put("sqlite", orders())
    with pytest.raises(TreegenError, match="past the memory budget of 300 kB"):
        treegen.read_table(place.source, memory=SMALL)


def test_no_output_replaces_a_database_or_one_of_several_files(put, tmp_path):
    file = put("csv", orders(50)).source
    url = put("sqlite", orders(50)).source
    for source, output in ((url, url[len("sqlite:///") :]), (tmp_path / "*.csv", file)):
        assert "is an input" in run("train", source, "-o", output).stderr


def test_no_password_is_shown_or_saved(put, tmp_path):
    place, saved = put("postgres", orders(100)), tmp_path / "tree.json"
    url, table = place.source.replace("@", ":hunter2@"), place.words[1]
    for code, *words in (
        (0, "train", url, table, "-o", saved),
        (0, "compile", url, table),
        (0, "show", url, table, "--format=html"),
        (2, "compile", url, "--table=absent"),
        (2, "compile", url.replace("/postgres?", "/absent?")),
        (2, "compile", f"jdbc:{url}"),
        (2, "compile", saved, url),
        (2, "predict", url, saved),
    ):
        result = run(*words)
        assert result.exit_code == code
        assert "hunter2" not in result.output + saved.read_text()


def test_a_lost_connection_leaves_no_file(put, postgres, tmp_path, monkeypatch):
    place, output = put("postgres", orders()), tmp_path / "out" / "tree.sql"
    output.parent.mkdir()
    draw = PostgresRelation.draw

    def lose_connection(self, *arguments, **keywords):
        own = self.database.connection.info.backend_pid
        postgres.execute(f"SELECT pg_terminate_backend({own}, 5000)")
        return draw(self, *arguments, **keywords)

    monkeypatch.setattr(PostgresRelation, "draw", lose_connection)
    result = run("compile", *place.words, "--memory", SMALL, "-o", output)
    assert result.exit_code == 2
    assert "connection" in result.stderr
    assert not list(output.parent.iterdir())


@pytest.mark.parametrize("memory", [None, SMALL])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_several_files_are_one_table(tmp_path, kind, memory):
    table, folder = orders(), tmp_path / "events [1]"
    write = pyarrow.csv.write_csv if kind == "csv" else pyarrow.parquet.write_table
    folder.mkdir()
    write(table[:5000], folder / f"a.{kind}")
    write(table[5000:].select(table.column_names[::-1]), folder / f"b.{kind}")
    source = folder if kind == "parquet" else tmp_path / "**" / "*.csv"
    tree = treegen.train(source, memory=memory)
    assert tree.origin.rows == len(table)
    assert treegen.evaluate(tree, source).accuracy > 0.93
    write(table.drop_columns("gift"), folder / f"c.{kind}")
    with pytest.raises(TreegenError, match="different columns: only one has 'gift'"):
        treegen.train(source, memory=memory)


@pytest.mark.slow
@pytest.mark.xdist_group("spark")
def test_spark_times_are_in_utc_whatever_the_session_uses(put):
    seconds = pa.array(range(0, 60_000, 60), pa.timestamp("s", "UTC"))
    table = pa.table({"at": seconds, "late": [row >= 400 for row in range(1000)]})
    frame = put("spark", table).source
    frame.sparkSession.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        tree = treegen.train(frame)
        assert treegen.evaluate(tree, frame).accuracy == 1
    finally:
        frame.sparkSession.conf.set("spark.sql.session.timeZone", "UTC")
    assert tree.nodes == treegen.train(table).nodes
