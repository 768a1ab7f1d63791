"""Regression trees."""

import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import treegen
from tests.learn.test_compact import noise
from tests.learn.test_monotone import VALUES, WAYS, wavy_table
from tests.learn.test_options import awkward_table
from tests.support import DATA, run
from treegen.learn.kernels import jit
from treegen.tree.storage import dumps, loads


def train(source, **options):
    return treegen.train(source, task="regression", **options)


def prices(seed, n_rows, spread=0.3):
    """A table, and each row's label without its noise."""
    random = np.random.default_rng(seed)
    frame = noise(random, n_rows, 4).assign(c=random.choice(list("abcde"), n_rows))
    frame.loc[random.random(n_rows) < 0.1, "x1"] = np.nan
    truth = 2 * frame.x0 + frame.c.isin(["a", "d"]) + frame.x1.isna()
    return frame.assign(y=truth + random.normal(0, spread, n_rows)), truth.to_numpy()


def explained(answers_for):
    frame, truth = prices(99, 5000)
    return 1 - np.mean((answers_for(frame) - truth) ** 2) / truth.var()


def test_refining_takes_no_leaf_below_the_minimum():
    # Such a leaf is dropped at the end, and its rows get a neighbour's answer.
    trees = [train(prices(seed, 12_000)[0], min_leaf=300) for seed in range(5)]
    assert np.mean([explained(tree.predict) for tree in trees]) > 0.95


@pytest.mark.parametrize("effort", ["fast", "normal"])
@pytest.mark.parametrize("n_rows", [500, 20_000])
def test_the_truth_is_found_and_leaves_describe_their_rows(n_rows, effort):
    frame, _ = prices(0, n_rows)
    tree = train(frame, effort=effort)
    assert explained(tree.predict) > 0.88
    assert tree.n_leaves < 60
    for at, labels in frame.y.groupby(tree.apply(frame)):
        stats = tree.nodes[at].stats
        expected = len(labels), labels.mean(), labels.var(ddof=0)
        assert (stats.rows, stats.mean, stats.variance) == pytest.approx(expected)


@pytest.mark.parametrize("ordered", [True, False])
def test_one_split_is_the_best_of_all(ordered):
    for seed in range(20):
        random = np.random.default_rng(seed)
        x, y = random.integers(6, size=40), random.normal(size=40)
        frame = pd.DataFrame({"x": x if ordered else np.take([*"abcdef"], x), "y": y})
        sides = [range(n) for n in range(1, 6)]
        if not ordered:
            sides = [s for n in (1, 2, 3) for s in itertools.combinations(range(6), n)]
        means = (frame.y.groupby(np.isin(x, s)).transform("mean") for s in sides)
        least = min(((y - mean) ** 2).sum() for mean in means)
        tree = train(frame, max_depth=1, prune=False)
        found = sum(node.stats.impurity for node in tree.nodes[1:])
        assert found == pytest.approx(least, rel=1e-4), seed


@pytest.mark.parametrize("n_rows", [200, 30_000])
def test_steps_without_noise_come_out_exact(n_rows):
    frame = noise(np.random.default_rng(0), n_rows, 3)
    frame["y"] = np.where(frame.x0 > 0.6123, 19.99, np.where(frame.x1 > 0.3, 0.1, 7.25))
    tree = train(frame)
    assert tree.n_leaves == 3
    assert np.array_equal(tree.predict(frame), frame.y)


@pytest.mark.parametrize(("offset", "factor"), [(1e9, 1), (0, 1e-9), (-5, 1e12)])
def test_the_size_of_the_labels_does_not_matter(offset, factor):
    frame, _ = prices(0, 500)
    tree = train(frame.assign(y=offset + factor * frame.y))
    assert explained(lambda rows: (tree.predict(rows) - offset) / factor) > 0.88


def test_a_few_huge_outliers_count_in_full_but_do_not_decide_the_splits():
    frame, notes = prices(0, 1000)[0], []
    frame.loc[:2, "y"] = 1e9, -1e7, 1e5
    tree = train(frame, on_note=notes.append)
    answers, rest = tree.predict(frame), frame[3:]
    residuals = rest.y - rest.y.groupby(tree.apply(rest)).transform("mean")
    assert residuals.var() < 0.3 * rest.y.var()
    assert answers.sum() == pytest.approx(frame.y.sum(), rel=0.01)
    assert "3 labels lie far outside the rest, such as 1000000000." in notes[-1]


def test_a_few_large_labels_that_a_column_explains_get_their_own_answer():
    random = np.random.default_rng(0)
    frame = noise(random, 3000, 2).assign(plan="basic", y=random.normal(80, 9, 3000))
    frame.loc[:3, ["plan", "y"]] = [["top", y] for y in (7900, 8000, 8000, 8100)]
    assert train(frame).predict(frame)[:4].tolist() == [8000] * 4


@pytest.mark.parametrize("seed", range(12))
def test_answers_stay_within_their_rows_and_add_up_to_the_labels(seed):
    random, n_rows = np.random.default_rng(seed), (60, 400, 3000)[seed % 3]
    frame = noise(random, n_rows, 3).assign(w=random.lognormal(0, seed % 2, n_rows))
    frame["y"] = [
        (random.random(n_rows) < frame.x0 / 5) * random.pareto(1.1, n_rows) * 900,
        (frame.x0 > 0.4) * 1100.5 + (frame.x1 > 0.7) * random.integers(3, size=n_rows),
        np.exp(4 * frame.x0 + random.normal(size=n_rows)),
        0.001 + random.normal(frame.x0, 3),
    ][seed % 4]
    tree = treegen.train(frame, label="y", task="regression", weight="w")
    answers, labels = tree.predict(frame), frame.y.groupby(tree.apply(frame))
    assert (labels.transform("min") <= answers).all()
    assert (answers <= labels.transform("max")).all()
    assert answers @ frame.w == pytest.approx(frame.y @ frame.w, rel=0.01)


def test_a_label_too_large_to_work_with_is_refused():
    frame, _ = prices(0, 300)
    frame.loc[0, "y"] = 1e200
    with pytest.raises(treegen.TreegenError, match=r"holds 1e\+200"):
        train(frame)


def test_noise_gives_one_leaf():
    sizes = [train(noise(np.random.default_rng(s), 400, 9)).n_leaves for s in range(10)]
    assert sizes.count(1) >= 8


def test_answers_are_short():
    frame, _ = prices(0, 500)
    answers = train(frame.assign(y=100_000 * frame.y)).predict(frame)
    assert not (answers % 10).any()


def test_any_small_table_gives_a_valid_tree_within_its_limits():
    for seed in range(60):
        frame, random = awkward_table(seed), np.random.default_rng(seed)
        frame["y"] = random.choice([0.5, -3.0, 1e6][: 1 + seed % 3], len(frame))
        limit, depth = [None, 1, 3][seed % 3 - 1], [None, 0, 2, None][seed % 4]
        options = {"prune": seed % 5 > 0, "min_leaf": [None, 4][seed % 2]}
        tree = train(frame, max_leaves=limit, max_depth=depth, **options)
        assert loads(dumps(tree)) == tree
        assert tree.n_leaves <= (limit or np.inf), seed
        assert depth is None or tree.depth <= depth, seed
        assert tree.nodes[0].stats.rows == len(frame), seed


def test_compiling_and_the_order_of_rows_do_not_change_the_answers(monkeypatch):
    frame, _ = prices(1, 60)
    answers = [train(frame.sample(frac=1, random_state=0)).predict(frame)]
    for steps in (np.inf, -1):
        monkeypatch.setattr(jit, "UNCOMPILED_STEPS", steps)
        answers.append(train(frame).predict(frame))
    assert (answers == answers[0]).all()


def test_no_row_goes_against_a_constraint():
    axes = dict.fromkeys(("a", "b", "free"), VALUES) | {"kind": [*"pqr"]}
    grid = pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False)
    varied = 0
    for seed in range(5):
        frame = wavy_table(seed, 600)
        tree = train(
            frame.assign(y=frame.y * 10.0 + frame.free.fillna(0)), monotone=WAYS
        )
        cube = tree.predict(grid).reshape([len(axis) for axis in axes.values()])
        assert np.diff(cube, axis=0).min() >= 0 >= np.diff(cube, axis=1).max()
        varied += np.ptp(cube, axis=0).any()
    assert varied >= 3


@pytest.mark.parametrize("decimals", [1, 6])
def test_past_the_budget_the_leaves_have_every_row(put, anywhere, decimals):
    frame = prices(0, 12_000)[0].round(decimals)
    frame.loc[:9, "y"] = np.nan
    place = put(
        anywhere,
        pa.table(
            {name: pa.array(frame[name].to_numpy(), from_pandas=True) for name in frame}
        ),
    )
    tree = treegen.train(
        place.source, memory="600kB", label="y", min_leaf=300, **place.options
    )
    assert tree.origin.options["memory"] == "600kB"
    assert explained(tree.predict) > 0.85
    assert tree.origin.rows == 11_990
    for at, labels in frame.y.groupby(tree.apply(frame)):
        stats = tree.nodes[at].stats
        expected = labels.count(), labels.mean(), labels.var(ddof=0)
        assert (stats.rows, stats.mean, stats.variance) == pytest.approx(expected)
        assert stats.rows >= 300


def test_the_command_tells_the_error():
    result = run("compile", DATA / "diabetes.csv")
    assert "against 77.0057 for always answering the mean" in result.stderr


@pytest.mark.parametrize(
    "options", [{"class_weight": "balanced"}, {"objective": "log-loss"}], ids=str
)
def test_options_for_classes_are_refused(options):
    with pytest.raises(treegen.TreegenError, match="is for classes"):
        treegen.train(DATA / "diabetes.csv", **options)
