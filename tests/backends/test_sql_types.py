"""Columns stored in other types and collations than the plainest ones."""

from datetime import datetime

import numpy as np
import pytest

import treegen
from tests.engines.runners import RUNNER_PARAMS
from tests.trees import leaf, tree_of
from treegen.columns.dates import to_seconds
from treegen.columns.schema import BOOLEAN_VALUES, Column, Kind
from treegen.tree.draft import Draft
from treegen.verify.engines.staging import Staged

pytestmark = pytest.mark.parametrize(
    "runner",
    [param for param in RUNNER_PARAMS if param.values[0].target == "sql"],
    indirect=True,
)

DAYS = [datetime(2024, 1, day) for day in (14, 15, 16)]


def casts(*types):
    return [f"CAST(v AS {name})" for name in types]


# By engine, expressions that give the column another type.
INTEGERS = {
    "sqlite": casts("INTEGER", "REAL"),
    "duckdb": casts("UTINYINT", "BIGINT", "DECIMAL(9, 2)", "FLOAT"),
    "postgres": casts("SMALLINT", "BIGINT", "NUMERIC(9, 2)", "REAL"),
    "mariadb": casts("SIGNED", "UNSIGNED", "FLOAT", "DECIMAL(3, 1)"),
    "clickhouse": casts("Nullable(UInt8)", "Nullable(Int64)", "Nullable(Float32)"),
    "spark": casts("TINYINT", "DECIMAL(9, 2)", "FLOAT"),
    "mysql": casts("SIGNED", "UNSIGNED", "FLOAT", "DECIMAL(3, 1)"),
    "trino": casts("TINYINT", "BIGINT", "DECIMAL(9, 2)", "REAL", "DOUBLE"),
    "googlesql": casts("INT64", "NUMERIC", "BIGNUMERIC"),
}
DATES = {
    "sqlite": ["DATE(v)", "STRFTIME('%Y-%m-%dT%H:%M', v)"],
    "duckdb": casts("DATE", "TIMESTAMP_NS", "TIMESTAMP_S"),
    "postgres": casts("DATE", "TIMESTAMPTZ"),
    "mariadb": casts("DATE"),
    "clickhouse": casts("Nullable(Date)", "Nullable(Date32)", "Nullable(DateTime)"),
    "spark": casts("DATE", "TIMESTAMP"),
    "mysql": casts("DATE"),
    "trino": casts("DATE", "TIMESTAMP(0)", "TIMESTAMP(6) WITH TIME ZONE"),
    "googlesql": casts("DATE", "TIMESTAMP"),
}
CARELESS_COLLATIONS = {
    "sqlite": ["v COLLATE NOCASE", "v COLLATE RTRIM"],
    "duckdb": ["v COLLATE NOCASE.NOACCENT", *casts("ENUM('a', 'A', 'á', 'a ', 'b')")],
    "postgres": casts("VARCHAR(9)"),
    "mariadb": ["CONVERT(v USING latin1)", "v COLLATE utf8mb4_unicode_ci"],
    "clickhouse": casts("LowCardinality(Nullable(String))"),
    "spark": ["v COLLATE UNICODE_CI_AI"],
    "mysql": ["CONVERT(v USING latin1)", "v COLLATE utf8mb4_0900_ai_ci"],
    "trino": casts("VARCHAR(9)"),
    "googlesql": ["COLLATE(v, 'und:ci')"],
}


def check(runner, column, tests, staged, expressions, expected=None):
    """`staged` is converted by each expression, and stands for `column`."""
    for test in tests:
        for missing in (0, 1):
            root = Draft(column=0, children=[leaf(0), leaf(1)], missing=missing, **test)
            tree = tree_of(root, [column])
            case = treegen.generate(tree, "sql", dialect=runner.spec.dialect)
            wanted = expected or list(tree.predict({"x": staged.values}))
            for expression in expressions[runner.spec.engine]:
                inner = f"SELECT treegen_row, {expression} AS x FROM"
                query = f"SELECT treegen_row, {case} FROM ({inner} <rows> AS s) AS t"
                rows = runner.engine.run(
                    lambda source, query=query: query.replace("<rows>", source),
                    [staged],
                    len(wanted),
                )
                assert [label for _, label in sorted(rows)] == wanted, query


def test_numbers(runner):
    staged = Staged("v", Kind.NUMBER, [0.0, 1.0, 2.0, 3.0, None])
    tests = [{"threshold": at} for at in (-1.5, 1.5, 2.0, float("inf"))]
    check(runner, Column("x", Kind.NUMBER), tests, staged, INTEGERS)


def test_categories_stored_as_numbers(runner):
    staged = Staged("v", Kind.NUMBER, [0.0, 1.0, 2.0, 3.0, None])
    column = Column("x", Kind.CATEGORY, ("1", "2", "3"))
    check(runner, column, [{"groups": [(0,), (1, 2)]}], staged, INTEGERS)


def test_integers_beyond_a_float(runner):
    staged = Staged("v", Kind.NUMBER, [2.0**53 - 2, 2.0**53, 2.0**53 + 4, None])
    whole = {"mariadb": "SIGNED", "mysql": "SIGNED", "clickhouse": "Nullable(Int64)"}
    whole["googlesql"] = "INT64"
    plus_one = f"CAST(v AS {whole.get(runner.spec.engine, 'BIGINT')}) + 1"
    expressions = {runner.spec.engine: [plus_one]}
    check(
        runner, Column("x", Kind.NUMBER), [{"threshold": 2.0**53}], staged, expressions
    )


def test_dates(runner):
    staged = Staged("v", Kind.DATE, [*DAYS, None])
    tests = [{"threshold": to_seconds(DAYS[1]) + shift} for shift in (-1, 43199)]
    check(runner, Column("x", Kind.DATE), tests, staged, DATES)


def test_booleans_that_a_query_computes(runner):
    staged = Staged("v", Kind.NUMBER, [0.0, 1.0, None])
    column = Column("x", Kind.BOOLEAN, BOOLEAN_VALUES)
    check(
        runner,
        column,
        [{"groups": [(0,), (1,)]}],
        staged,
        {runner.spec.engine: ["v > 0"]},
    )


def test_a_collation_never_merges_values_that_the_tree_tells_apart(runner):
    staged = Staged("v", Kind.CATEGORY, ["a", "A", "á", "a ", "b", None])
    column = Column("x", Kind.CATEGORY, ("a", "A", "c"))
    tests = [{"groups": [(0, 2), (1,)], "fallback": 1}]
    for expression in CARELESS_COLLATIONS[runner.spec.engine]:
        arguments = (runner, column, tests, staged, {runner.spec.engine: [expression]})
        if str(runner.spec) == "sql-portable-duckdb" and "COLLATE" in expression:
            staged = staged._replace(values=["a", "A"])
            check(*arguments[:3], staged, arguments[4], expected=[None, None])
        else:
            check(*arguments)


def test_the_default_collation_and_an_enum_compare_exactly(runner):
    staged = Staged("v", Kind.CATEGORY, ["a", "A", "á", "a ", "a\xa0", "b", None])
    column = Column("x", Kind.CATEGORY, ("a", "b", "c"))
    expressions = ["v"]
    if runner.spec.engine == "duckdb":
        expressions += casts("ENUM('a', 'A', 'á', 'a ', 'a\xa0', 'b')")
    tests = [{"groups": [(0, 2), (1,)], "fallback": 1}]
    check(runner, column, tests, staged, {runner.spec.engine: expressions})


def test_a_32_bit_float_is_compared_as_it_is_stored(runner):
    single = {"duckdb": "FLOAT", "postgres": "REAL", "trino": "REAL"}
    single |= {"mariadb": "FLOAT", "mysql": "FLOAT", "spark": "FLOAT"}
    staged = Staged("v", Kind.NUMBER, [float(np.float32(0.1)), 0.0])
    engine = runner.spec.engine
    expressions = {engine: casts(single[engine]) if engine in single else ["v"]}
    check(runner, Column("x", Kind.NUMBER), [{"threshold": 0.1}], staged, expressions)


def test_fractions_and_padded_zeros_stored_as_numbers(runner):
    staged = Staged("v", Kind.NUMBER, [0.0, 1.0, 2.0, 7.0, None])
    column = Column("x", Kind.CATEGORY, ("1.5", "007", "0.0", "1", "3+"))
    tests = [{"groups": [(0, 1), (2, 3, 4)], "fallback": at} for at in (0, 1)]
    if runner.spec.engine == "postgres" or runner.spec.dialect == "spark":
        # They refuse to compare an integer with '1.5'.
        check(
            runner, column, tests, staged, {runner.spec.engine: casts("DECIMAL(9, 2)")}
        )
    else:
        check(runner, column, tests, staged, INTEGERS)


@pytest.mark.parametrize("words", [("No", "Yes"), ("n", "y"), ("F", "T"), ("0", "1")])
def test_booleans_match_the_words_that_a_file_had(runner, words):
    staged = Staged("v", Kind.NUMBER, [0.0, 1.0, None])
    column = Column("x", Kind.CATEGORY, words)
    tests = [{"groups": [(0,), (1,)], "fallback": at} for at in (0, 1)]
    tree = tree_of(Draft(column=0, children=[leaf(0), leaf(1)], **tests[0]), [column])
    assert list(tree.predict({"x": [False, True]})) == ["no", "yes"]
    check(runner, column, tests, staged, {runner.spec.engine: ["v > 0"]})


def test_a_date_that_means_missing(runner):
    staged = Staged("v", Kind.DATE, [*DAYS, None])
    column = Column("x", Kind.DATE, markers=("", "2024-01-16"))
    tests = [{"threshold": at} for at in (to_seconds(DAYS[1]) - 1, float("inf"))]
    tree = tree_of(Draft(column=0, children=[leaf(0), leaf(1)], **tests[0]), [column])
    assert list(tree.predict({"x": DAYS})) == ["no", "yes", "no"]
    check(runner, column, tests, staged, DATES)
