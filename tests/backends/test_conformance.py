"""Every target, on every engine, gives the interpreter's answers."""

from dataclasses import replace
from functools import cache, partial

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import treegen
from tests.backends import shapes
from tests.backends.strategies import cases, chain, seeded
from tests.engines.runners import RUNNER_PARAMS
from tests.support import SLOW_COMPILERS, shared
from tests.trees import leaf, tree_of
from treegen import TreegenError
from treegen.tables.scoring.batches import raw_batches
from treegen.tree.predictor import Origin
from treegen.tree.simplify import simplify

# GoogleSQL's evaluator takes minutes on these, and does not have BigQuery's limits.
# Excel refuses them; test_excel.py runs the largest that it takes.
large_trees = pytest.mark.parametrize(
    "runner",
    [p for p in RUNNER_PARAMS if p.id != "excel" and p.values[0].engine != "googlesql"],
    indirect=True,
)


def largest(runner, shape, size):
    """`shape(size)` or, where the engine's limits refuse that, nearly the largest."""
    while runner.spec.dialect in ("clickhouse", "trino"):
        try:
            treegen.generate(shape(size), "sql", dialect=runner.spec.dialect)
            break
        except TreegenError as refusal:
            assert "--max-leaves" in str(refusal)
            size = int(size * 0.9)
    return shape(size)


def check_random_trees(runner, examples):
    @seeded(examples)
    @given(cases(runner.spec.dialect), st.booleans())
    def check(case, proba):
        tree, rows = case
        # Portable SQL takes a cell that repeats its column's name for an absent column.
        rows = [row for row in rows if all(row[name] != name for name in row)]
        explain = tree.n_leaves % 3 == 0
        proba = proba and bool(tree.classes)
        options = {"proba": proba, "explain": explain}
        if runner.spec.target == "excel":
            assume("\\r" not in repr(tree.columns))
            # Some of these names cannot head a table, so it reads them by place.
            names = tuple(column.name for column in tree.columns)
            tree, options["row"] = replace(tree, origin=Origin(columns=names)), 2
        runner.assert_agrees(tree, rows, **options)

    check()


def test_random_trees(runner):
    check_random_trees(runner, runner.spec.examples)


@pytest.mark.slow
def test_many_random_trees(runner):
    check_random_trees(runner, 3 * runner.spec.examples)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
@large_trees
def test_every_form_of_test_on_one_deep_path(runner, seed):
    tree = largest(runner, partial(chain, seed), 90)
    assert simplify(tree).depth > 50
    runner.assert_agrees(tree)


def test_a_single_leaf(runner):
    runner.assert_agrees(tree_of(leaf(1)), proba=True, explain=True)


@pytest.mark.parametrize("shape", ["deep", "large_subset"])
@large_trees
def test_extreme_shapes(runner, shape):
    deep = shape == "deep"
    runner.assert_agrees(
        largest(runner, shapes.deep, 500) if deep else shapes.large_subset()
    )


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "size"), [(shapes.ladder, 120), (shapes.fan, 1500)])
@large_trees
def test_extreme_category_shapes(runner, shape, size):
    slow_planner = runner.spec.dialect in ("spark", "clickhouse")
    runner.assert_agrees(largest(runner, shape, size // 3 if slow_planner else size))


@pytest.mark.slow
@large_trees
def test_ten_thousand_leaves(runner):
    if runner.spec.dialect in ("clickhouse", "trino"):
        with pytest.raises(TreegenError, match=r"--max-leaves \d+") as refusal:
            runner.assert_agrees(shapes.bushy(10_000))
        tree = shapes.bushy(int(str(refusal.value).split()[-1].rstrip(".")))
    else:
        tree = shapes.bushy(1000 if runner.spec.dialect == "spark" else 10_000)
    if runner.spec.engine in (None, "sqlite"):
        runner.assert_agrees(tree, proba=runner.spec.engine is None)
    else:
        # These engines plan the query again for each batch of probes.
        runner.assert_agrees(tree, shapes.number_rows(tree, 2000), probes=False)


@pytest.mark.slow
@large_trees
def test_trees_of_the_public_sets(runner):
    paths = sorted(shared("data/uci").glob("*.arff"))
    assert len(paths) == 50
    kind = runner.spec.dialect or runner.spec.target
    for path in paths[
        :: 7 if kind in ("spark", "trino", "java", *SLOW_COMPILERS) else 1
    ]:
        limit = {"max_leaves": 60} if runner.spec.dialect == "trino" else {}
        runner.assert_agrees(*learned(path, **limit))


@cache
def learned(path, **options):
    tree = treegen.train(path, algorithm="c45", **options)
    return tree, next(raw_batches(tree, path)).rows()[:1000]


@pytest.mark.slow
def test_titanic_with_each_column_blanked(runner):
    tree, rows = learned(shared("data/wild/titanic.csv"), label="Survived")
    rows = rows[:100] if runner.spec.target == "excel" else rows
    blanked = [{**row, column.name: ""} for column in tree.columns for row in rows]
    runner.assert_agrees(tree, blanked, proba=True)
