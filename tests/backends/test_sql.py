"""SQL against tables as people really store them."""

import csv
import re
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import pytest
import sqlglot
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.backends import shapes
from tests.backends.strategies import cases, seeded
from tests.engines.servers import library, program
from tests.trees import COLUMNS, leaf, random_rows, random_tree, tree_of
from treegen import TreegenError
from treegen.columns.schema import Column, Kind
from treegen.dialects.engines import DIALECTS
from treegen.dialects.keywords import KEYWORDS
from treegen.dialects.quoting import quote_number, quote_table
from treegen.tables.databases.connection import DatabaseError
from treegen.tree.draft import Draft

LONG_TWINS = ("x" * 63 + "1", "x" * 63 + "2")
SQLGLOT_NAMES = {
    "bigquery": "bigquery",
    "snowflake": "snowflake",
    "sqlserver": "tsql",
    "trino": "trino",
}


def sql(tree, dialect=None, **options):
    return treegen.generate(tree, "sql", dialect=dialect, **options)


def stump(column, **test):
    return tree_of(Draft(column=0, children=[leaf(0), leaf(1)], **test), [column])


@pytest.fixture
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


@pytest.mark.parametrize("dialect", ["portable", "sqlite"])
def test_a_table_from_the_sqlite_shell_where_everything_is_text(tmp_path, dialect):
    def as_text(at, value):
        if value is None or value in (float("inf"), float("-inf")):
            return ["", "?", "", "NA", "-", "null"][at % 6]
        if isinstance(value, datetime):
            return value.isoformat("T" if at % 2 else " ").removesuffix(" 00:00:00")
        return str(value - 2 if isinstance(value, float) else value)

    rows = [
        {name: as_text(at, value) for name, value in row.items()}
        for at, row in enumerate(random_rows(1, 400))
    ]
    with (tmp_path / "rows.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    load = [program("sqlite3"), "rows.db", ".import --csv rows.csv t"]
    subprocess.run(load, cwd=tmp_path, check=True)
    with closing(sqlite3.connect(tmp_path / "rows.db")) as connection:
        for seed in range(200):
            tree = shifted(random_tree(seed, unseen=("fallback", "abstain")[seed % 2]))
            found = connection.execute(f"SELECT {sql(tree, dialect)} FROM t").fetchall()
            assert [label for (label,) in found] == list(tree.predict(rows)), seed


def shifted(tree):
    """With thresholds on both sides of zero and of midnight."""
    shifts = {Kind.NUMBER: -2.0, Kind.DATE: 0.0}

    def shift(at, node):
        if not hasattr(node, "threshold"):
            return node
        kind = tree.columns[node.column].kind
        noon = 43200 * (at % 2) * (kind is Kind.DATE)
        return replace(node, threshold=node.threshold + shifts[kind] + noon)

    return replace(tree, nodes=tuple(shift(*pair) for pair in enumerate(tree.nodes)))


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("name", ["age", "Age", "unit price", "order", "2019"])
def test_an_absent_column_gets_no_answer_in_sqlite(sqlite, name, kind):
    column = replace(next(c for c in COLUMNS if c.kind is kind), name=name)
    test = {"threshold": 86399.0} if kind.is_ordered else {"groups": [(0,), (1,)]}
    tree = stump(column, **test)
    sqlite.execute("CREATE TABLE t AS SELECT 1 AS other")
    queries = [f"SELECT {sql(tree, 'sqlite')} FROM t", sql(tree, select_from="t")]
    if name == "age":
        queries.append(f"SELECT {sql(tree)} FROM t")
    else:
        assert sqlite.execute(f"SELECT {sql(tree)} FROM t").fetchall() == [(None,)]
    for query in queries:
        with pytest.raises(sqlite3.OperationalError, match=f"no such column: .*{name}"):
            sqlite.execute(query)


@pytest.mark.parametrize("declared", ["INTEGER", "TEXT"])
def test_a_number_may_equal_the_name_of_its_column(sqlite, declared):
    sqlite.execute(f'CREATE TABLE t ("0" {declared})')
    sqlite.execute("INSERT INTO t VALUES (0)")
    case = sql(stump(Column("0", Kind.NUMBER), threshold=1.0))
    assert sqlite.execute(f"SELECT {case} FROM t").fetchall() == [("no",)]


def test_every_keyword_that_needs_quotes_is_listed(sqlite, postgres):
    duckdb = library("duckdb")
    words = {w for (w,) in postgres.execute("SELECT word FROM pg_get_keywords()")}
    words |= {
        w
        for (w,) in duckdb.sql("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    }
    for word in sorted(words - KEYWORDS):
        tree = stump(Column(word, Kind.NUMBER), threshold=1.0)
        query = f'SELECT {sql(tree)} FROM (SELECT 3 AS "{word}") AS scored'
        found = [sqlite.execute(query).fetchall(), duckdb.sql(query).fetchall()]
        assert [*found, postgres.execute(query)] == [[("yes",)]] * 3, word


@pytest.mark.parametrize("shape", [lambda: shapes.bushy(3000), shapes.deep])
def test_a_large_tree_fits_in_a_view_and_keeps_each_leaf_once(sqlite, shape):
    tree = shape()
    expression = sql(tree)
    assert expression.count(" rows, ") + expression.count(" row, ") == tree.n_leaves
    sqlite.execute(f"CREATE TABLE t ({', '.join(c.name for c in tree.columns)})")
    inner = f"SELECT * FROM (SELECT {expression} AS label FROM t)"
    sqlite.execute(f"CREATE VIEW v AS WITH c AS ({inner}) SELECT * FROM c")
    assert sqlite.execute("SELECT * FROM v").fetchall() == []


def test_sqlite_reads_every_threshold_exactly(sqlite):
    numbers = [5.154779, *(5 + step / 1e6 for step in range(0, 10**6, 23))]
    for number in (round(number, 6) for number in numbers):
        literal = quote_number(DIALECTS["sqlite"], number)
        assert sqlite.execute(f"SELECT {literal}").fetchone() == (number,)


def test_guards_stand_only_where_a_missing_value_could_go_astray():
    assert "AND SIGN" not in sql(stump(COLUMNS[0], threshold=1.0, missing=1))
    assert "IS NULL" not in sql(stump(COLUMNS[1], groups=[(0,), (1,)]))
    inner = Draft(column=0, threshold=2.0, children=[leaf(1), leaf(0)])
    root = Draft(column=0, threshold=1.0, children=[leaf(0), inner])
    assert sql(tree_of(root)).count("AND SIGN(x)") == 1


@pytest.mark.parametrize(
    "tree",
    [
        stump(Column("unit price", Kind.NUMBER), threshold=1.0),
        stump(Column("cap-color", Kind.CATEGORY, ("a", "b")), groups=[(0,), (1,)]),
        stump(Column("Class", Kind.CATEGORY, ("1", "2")), groups=[(0,), (1,)]),
        stump(Column("Day", Kind.DATE), threshold=86399.0),
        stump(Column("c", Kind.CATEGORY, ("a", "A")), groups=[(0,), (1,)]),
        stump(Column("grade", Kind.CATEGORY, ("A", "B")), groups=[(0,), (1,)]),
        stump(Column("c", Kind.CATEGORY, ("a", "C:\\new")), groups=[(0,), (1,)]),
    ],
    ids=lambda tree: tree.columns[0].name,
)
def test_mariadb_refuses_portable_sql_that_it_would_misread(mariadb_engine, tree):
    query = f"SELECT {sql(tree)} FROM (SELECT 1 AS `{tree.columns[0].name}`) AS t"
    with pytest.raises(DatabaseError, match=r"syntax|parsing"):
        mariadb_engine.database.rows(query)


@pytest.mark.parametrize("dialect", SQLGLOT_NAMES)
def test_dialects_that_cannot_be_run_here_parse(dialect):
    @seeded(25)
    @given(cases(dialect), st.booleans())
    def check(case, proba):
        code = sql(
            case[0],
            dialect,
            select_from="sales.orders",
            proba=proba and bool(case[0].classes),
        )
        query = sqlglot.parse_one(code, SQLGLOT_NAMES[dialect])
        columns = query.find_all(sqlglot.exp.Column)
        named = {column.name for column in columns} - {"*", "prediction_leaf"}
        assert named <= {column.name for column in case[0].columns}
        printable = [
            c for c in case[0].classes if isinstance(c, str) and c.isprintable()
        ]
        texts = {
            literal.this
            for literal in query.find_all(sqlglot.exp.Literal, sqlglot.exp.National)
        }
        assert texts >= set(printable) & set(case[0].predict(case[1]) if named else ())

    check()


def test_sql_server_gets_at_most_ten_levels():
    code = sql(shapes.bushy(3000), "sqlserver")
    assert max(len(indent) for indent in re.findall(r"^( *)ELSE", code, re.M)) == 2 * 10


@pytest.mark.parametrize(
    ("typed", "quoted"),
    [
        ("orders", "orders"),
        ("Sales.order", '"Sales"."order"'),
        ('sales."v1.2"', 'sales."v1.2"'),
        ("[a b].`c`", '"a b".c'),
        ("x; DROP TABLE y", '"x; DROP TABLE y"'),
    ],
)
def test_a_table_name_stays_a_name(typed, quoted):
    assert quote_table(DIALECTS["portable"], typed) == quoted


def test_the_select_names_its_columns(sqlite):
    root = Draft(column=0, threshold=1.0, children=[leaf(0, 3), leaf(2, 3)])
    tree = tree_of(root, classes=("yes", "Yes", "no way"))
    sqlite.execute("CREATE TABLE orders (id, x)")
    cursor = sqlite.execute(
        sql(tree, select_from="orders", output_column="risk", proba=True)
    )
    names = [column[0] for column in cursor.description]
    shares = ["proba_yes", "proba_Yes_2", "proba_no way"]
    assert names == ["id", "x", "risk_leaf", "risk", *shares]


def on_two(*names):
    inner = Draft(column=1, threshold=1.0, children=[leaf(0), leaf(1)])
    root = Draft(column=0, threshold=1.0, children=[leaf(1), inner])
    return tree_of(root, [Column(name, Kind.NUMBER) for name in names])


def test_postgres_refuses_portable_sql_with_names_that_it_would_merge(sqlite, postgres):
    first, second = LONG_TWINS
    source = f'(SELECT 2 AS "{first}", 0 AS "{second}") AS t'
    query = f"SELECT {sql(on_two(first, second))} FROM {source}"
    assert "For SQLite and DuckDB." in query
    assert sqlite.execute(query).fetchall() == [("no",)]
    assert library("duckdb").sql(query).fetchall() == [("no",)]
    with pytest.raises(library("psycopg").errors.UndefinedFunction):
        postgres.execute(query.replace(f', 0 AS "{second}"', ""))


def test_what_an_engine_cannot_hold_is_refused():
    nul = stump(Column("c", Kind.CATEGORY, ("a", "\0")), groups=[(0,), (1,)])
    for tree, dialect, reason in [
        (on_two("a", "A"), None, "'a' and 'A' are one column"),
        (nul, None, "NUL"),
        (on_two(*LONG_TWINS), "postgres", "the end of a long name"),
        (stump(Column("x" * 65, Kind.NUMBER)), "mysql", "too long"),
        (stump(Column("${x}", Kind.NUMBER)), "spark", "cannot be a name"),
        (stump(Column("True", Kind.NUMBER)), "sqlite", "keyword TRUE"),
        (stump(Column("a.b", Kind.NUMBER)), "bigquery", "--rename"),
        (shapes.bushy(1000), "trino", r"comparisons.*--max-leaves \d+"),
        (shapes.bushy(5000), "clickhouse", r"--max-leaves \d+"),
    ]:
        with pytest.raises(TreegenError, match=reason):
            sql(tree, dialect)
