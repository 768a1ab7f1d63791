"""--where: the condition for one class."""

import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import assume, given

import treegen
from tests.backends import shapes
from tests.backends.strategies import cases, seeded
from tests.backends.test_sql_forms import body, sql_runners
from tests.importers.libraries import example
from tests.support import DATA, run
from tests.trees import random_tree
from treegen import TreegenError
from treegen.columns.cells import spell
from treegen.columns.schema import Kind
from treegen.tree.class_rules import class_rules
from treegen.tree.regions import Interval


def where(tree, label, **options):
    return body(treegen.generate(tree, "sql", where=label, **options))


@sql_runners
def test_it_is_true_for_just_the_rows_with_the_label(runner):
    @seeded(runner.spec.examples)
    @given(cases(runner.spec.dialect))
    def check(case):
        tree, rows = case
        assume(tree.classes)
        rows = [row for row in rows if all(row[name] != name for name in row)]
        label = tree.classes[tree.n_leaves % len(tree.classes)]
        runner.assert_agrees(tree, rows, where=spell(label))

    check()


def test_the_mushrooms_need_four_short_rules():
    tree = treegen.train(DATA / "mushrooms.csv")
    rules = re.split(r"\n  OR ", where(tree, "poisonous", dialect="duckdb", plain=True))
    assert [rule.count(" AND ") + 1 for rule in rules] == [1, 1, 2, 2]


def every_row(tree):
    """A row for each combination of values that the tests can tell apart."""
    values = {}
    for at, column in enumerate(tree.columns):
        splits = [node for node in tree.nodes if getattr(node, "column", -1) == at]
        if column.kind.is_ordered:
            values[at] = {*(split.threshold for split in splits), 1e30, None} - {
                float("inf")
            }
        else:
            unseen = ["unseen"] * (column.kind is Kind.CATEGORY)
            values[at] = [*range(len(column.values)), None, *unseen]
    rows = [{}]
    for at, own in values.items():
        rows = [row | {at: value} for row in rows for value in own]
    return rows


def admits(allowed, value):
    if value is None:
        return allowed.missing
    if isinstance(allowed, Interval):
        return allowed.low < value <= allowed.high
    return allowed.unseen if value == "unseen" else value in allowed.codes


@pytest.mark.parametrize("seed", range(25))
def test_no_rule_and_no_test_can_be_dropped(seed):
    tree = random_tree(seed, unseen=("fallback", "abstain")[seed % 2]).for_labels
    rows, rules = every_row(tree), class_rules(tree, 1)

    def matched(rule):
        fits = (all(admits(rule[at], row[at]) for at in rule) for row in rows)
        return {number for number, is_match in enumerate(fits) if is_match}

    each = list(map(matched, rules))
    for at, rule in enumerate(rules):
        assert each[at].difference(*each[:at], *each[at + 1 :])
        for column in rule:
            shorter = {other: rule[other] for other in rule if other != column}
            assert matched(shorter).difference(*each)


@pytest.mark.slow
def test_more_rules_than_sqlite_nests():
    tree = shapes.bushy(4000)
    frame = pd.DataFrame(shapes.number_rows(tree, 200))
    query = treegen.generate(
        tree, "sql", where=tree.classes[0], select_from="t", plain=True
    )
    assert query.count(" OR (") > 1000
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("t", connection)
        found = [row[0] for row in connection.execute(query)]
    assert found == list(frame.index[tree.predict(frame) == tree.classes[0]])


@pytest.mark.parametrize("decision", ["--threshold", "--recall"])
def test_it_follows_a_decision(tmp_path, decision):
    frame = pd.DataFrame({"x": [1, 2, 3] * 100})
    frame["y"] = [int(x == 3 or (x == 2 and at < 90)) for at, x in enumerate(frame.x)]
    treegen.save(treegen.train(frame, algorithm="id3"), tmp_path / "tree.json")
    share = "1=0.2" if decision == "--threshold" else "1=0.95"
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("t", connection)
        for options, expected in [([], [3]), ([decision, share], [2, 3])]:
            code = ["--target", "sql", "--where", "1", *options]
            sql = run("compile", tmp_path / "tree.json", *code).stdout
            found = connection.execute(f"SELECT DISTINCT x FROM t WHERE {sql}")
            assert sorted(x for (x,) in found) == expected
            assert run("verify", tmp_path / "tree.json", *code).exit_code == 0


def test_what_has_no_condition_is_refused():
    tree = treegen.train(DATA / "tennis.csv")
    for model, options, words in [
        (tree, {"where": "Maybe"}, "Maybe"),
        (tree, {"where": "Yes", "proba": True}, "takes no --proba"),
        (treegen.train(DATA / "diabetes.csv"), {"where": "1"}, "is for classes"),
        (treegen.import_model(example("binary")[0]), {"where": 1}, "single tree"),
    ]:
        with pytest.raises(TreegenError, match=words):
            treegen.generate(model, "sql", **options)
