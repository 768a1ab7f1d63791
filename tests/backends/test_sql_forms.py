"""SQL that a colleague will read: plain, typed, written once, and in dbt."""

import random
import re
import sqlite3
from contextlib import closing

import jinja2
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot

import treegen
from tests.backends import shapes
from tests.engines.runners import RUNNER_PARAMS
from tests.engines.servers import library
from tests.support import DATA, run
from tests.trees import random_tree

sql_runners = pytest.mark.parametrize(
    "runner", [p for p in RUNNER_PARAMS if p.values[0].target == "sql"], indirect=True
)
CUSTOMERS = {
    "tenure": [1.5, 5.0, 17.0, 18.0, 40.0, 60.0] * 4,
    "plan": ["basic"] * 12 + ["plus"] * 12,
    "churn": ["yes", "yes", "yes", "no", "no", "no"] * 2 + ["no"] * 12,
}


@pytest.fixture(scope="module")
def tree():
    return treegen.train(CUSTOMERS)


def body(sql):
    return "\n".join(line for line in sql.splitlines() if not line.startswith("--"))


@pytest.mark.parametrize("dialect", ["postgres", "spark", "snowflake", "trino"])
def test_a_typed_engine_gets_bare_numbers_and_no_guard(tree, dialect):
    sql = body(treegen.generate(tree, "sql", dialect=dialect))
    assert re.search(r"tenure. (<=|>) 17\.5 ", sql)
    assert sql.count("WHEN") == 2 and "NULL" not in sql


def test_the_readme_shows_the_mushrooms_as_they_are_written():
    tree = treegen.train(DATA / "mushrooms.csv")
    sql = body(treegen.generate(tree, "sql", dialect="duckdb"))
    assert f"```sql\n{sql}\n```" in (DATA.parent / "README.md").read_text("utf-8")


def test_databricks_is_a_name_for_spark(tree):
    spark, databricks = (
        body(treegen.generate(tree, "sql", dialect=name))
        for name in ("spark", "databricks")
    )
    assert spark == databricks


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A file with a rare class, and a column of each kind that decides some rows."""
    rng, rows = random.Random(0), []
    for _ in range(1500):
        age, paid, day = rng.randrange(90), rng.randrange(3000), rng.randrange(1, 29)
        plan, member = rng.choice(["basic", "plus"]), rng.random() < 0.5
        left = age > 84 or (paid > 2500 and plan == "plus") or (day > 26 and member)
        cells = [age or "NA", f"${paid:,}", f"2024-01-{day:02}", plan, member]
        rows.append([*cells, "left" if left else "stayed"])
    frame = pd.DataFrame(rows, columns=["Age", "paid", "day", "Plan", "member", "y"])
    path = tmp_path_factory.mktemp("awkward") / "rows.csv"
    frame.to_csv(path, index=False)
    tree = treegen.train(path)
    assert len(tree.for_labels.columns) == 5
    return tree, frame.assign(day=pd.to_datetime(frame["day"]).dt.date)


FORMS = [
    {"select_from": "people"},
    {"select_from": "people", "proba": True, "explain": True},
    {"select_from": "people", "where": "left"},
]


@pytest.mark.parametrize("options", FORMS, ids=lambda form: list(form)[-1])
def test_portable_sql_is_ansi(awkward, options):
    sql = treegen.generate(awkward[0], "sql", **options)
    assert isinstance(sqlglot.parse_one(sql), sqlglot.exp.Select)
    assert library("sqlfluff").parse(sql, dialect="ansi")


@pytest.mark.parametrize("dialect", ["portable", "postgres"])
def test_sql_survives_placeholders_and_the_loss_of_comments(awkward, postgres, dialect):
    tree, frame = awkward
    types = '"Age" text, paid text, day date, "Plan" text, member boolean, y text'
    postgres.execute(f"DROP TABLE IF EXISTS people; CREATE TABLE people ({types})")
    rows = frame.astype(str).to_numpy().tolist()
    postgres.execute(f"INSERT INTO people VALUES ({', '.join(['%s'] * 6)})", rows)
    sql = treegen.generate(tree, "sql", dialect=dialect, select_from="people")
    assert " percent left" in sql
    for text in (sql, library("sqlparse").format(sql, strip_comments=True)):
        # With parameters, even none, the driver looks for placeholders.
        found = postgres.connection.execute(text, {}).fetchall()
        assert [row[-1] for row in found] == list(tree.predict(frame))


@pytest.mark.parametrize("dialect", ["portable", "duckdb"])
def test_rows_keep_their_order_and_the_table_its_columns(tree, dialect):
    duckdb = library("duckdb")
    rows = "SELECT i, i % 60 AS tenure, ['plus', 'x'][1 + i % 2] AS plan, 1 AS segment"
    options = {"select_from": "leaves", "proba": True, "explain": True}
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE leaves AS {rows} FROM range(300000) AS r(i)")
        sql = treegen.generate(tree, "sql", dialect=dialect, **options)
        found = connection.sql(sql).df()
    assert found["i"].is_monotonic_increasing and (found["segment"] == 1).all()
    assert list(found["prediction"]) == list(tree.predict(found))
    assert ("prediction_leaf" in found) == (dialect == "portable")


def test_rules_are_brief(tree):
    sql = treegen.generate(tree, "sql", select_from="t", explain=True)
    assert "THEN 'tenure <= 17.5 and plan = basic'" in sql
    assert "Unless a test names it" in sql and "unseen or" not in body(sql)


def test_plain_sql_is_what_an_analyst_would_type(tree):
    sql = treegen.generate(tree, "sql", plain=True)
    assert re.search(r"WHEN tenure (<=|>) 17\.5 THEN", sql)
    assert re.search(r"WHEN plan = '\w+' THEN", sql)
    assert not re.search("CAST|TRIM|SIGN|guard", sql)
    assert "It assumes" in sql and "never NaN" in sql


@sql_runners
def test_plain_sql_agrees_on_clean_rows(runner):
    for seed in range(6 if runner.spec.examples > 10 else 2):
        tree = random_tree(seed + 20, unseen=("fallback", "abstain")[seed % 2])
        runner.assert_agrees(tree, plain=True)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ((3, "basic"), None),
        (("", "basic"), "is not stored as a number"),
        ((3, "plus "), "has spaces around it"),
        ((3, "?"), "is missing, but not NULL"),
    ],
)
def test_verify_checks_what_plain_sql_assumes(tree, tmp_path, row, problem):
    treegen.save(tree, tmp_path / "tree.json")
    run("compile", tmp_path / "tree.json", "--plain", "-o", tmp_path / "plain.sql")
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection, connection:
        connection.execute("CREATE TABLE t (tenure, plan)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", [(None, "plus"), row])
    check = ["verify", tmp_path / "tree.json", "--db", f"sqlite:///{tmp_path}/a.db"]
    for options in (["--plain"], ["--code", tmp_path / "plain.sql"]):
        result = run(*check, "--table", "t", *options)
        assert result.exit_code == bool(problem), result.output
        assert (problem or "Passed") in result.stdout


@pytest.mark.parametrize("kind", ["duckdb", "postgres", "mariadb"])
def test_types_from_a_database_leave_out_needless_guards(put, kind):
    months = [1, 5, 9, 30, 40, 60, 70, 80] * 3
    table = pa.table({"months": months, "churn": [str(m < 20) + "!" for m in months]})
    place = put(kind, table)
    sql = body(treegen.generate(treegen.train(place.source, **place.options), "sql"))
    assert re.search(r"""WHEN ["`]months["`] (<=|>) [\d.]+ THEN""", sql)
    assert sql.count("WHEN") == 1
    assert all(churn == answer for churn, answer in place.run(sql, "churn"))


def test_the_tests_stand_once_whatever_the_columns(tree):
    sql = treegen.generate(tree, "sql", select_from="t", proba=True, explain=True)
    assert len(re.findall(r"tenure (<=|>) CAST\(17.5 AS", sql)) == 1
    assert sql.index("CAST(17.5 AS") < sql.index("AS prediction,")


def test_the_probabilities_of_many_leaves():
    tree = shapes.bushy(700)
    rows = shapes.number_rows(tree, 50)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE r ({', '.join(rows[0])})")
        marks = ", ".join("?" * len(rows[0]))
        connection.executemany(
            f"INSERT INTO r VALUES ({marks})", [[*r.values()] for r in rows]
        )
        found = connection.execute(
            treegen.generate(tree, "sql", select_from="r", proba=True)
        )
        assert [list(row[-3:]) for row in found] == tree.predict_proba(rows).tolist()


def rendered(macro, call):
    def relation(*parts):
        return "_".join(parts)

    return jinja2.Template(macro + call).render(ref=relation, source=relation)


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("customers", "{{ ref('customers') }}"),
        ("crm.customers", "{{ source('crm', 'customers') }}"),
        ("ref('shared', 'customers')", "{{ ref('shared', 'customers') }}"),
        ('"customers"', "customers"),
    ],
)
def test_dbt_selects_from_a_model_or_a_source(tree, given, written):
    assert f"FROM {written} AS t" in treegen.generate(tree, "dbt", select_from=given)


def test_a_macro_takes_a_table_alias(tree):
    macro = treegen.generate(tree, "dbt", proba=True)
    call = (
        "SELECT {{ predict('b') }}, {{ predict_proba('b') }} "
        "FROM (SELECT 50 AS tenure, 'plus' AS plan) AS a, "
        "(SELECT 2 AS tenure, 'basic' AS plan) AS b"
    )
    with closing(sqlite3.connect(":memory:")) as connection:
        ((label, no, yes),) = connection.execute(rendered(macro, call))
    assert (label, yes > no) == ("yes", True)
