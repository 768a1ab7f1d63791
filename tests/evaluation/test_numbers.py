"""Figures for a tree that predicts a number."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeRegressor

import treegen
from tests.support import DATA, run
from tests.trees import COLUMNS, number_leaf, random_rows, random_tree, tree_of
from treegen.tree.draft import Draft

approx = pytest.approx
DIABETES = DATA / "diabetes.csv"


def by_scikit_learn(labels, predictions, weights=None):
    given = {"y_true": labels, "y_pred": predictions, "sample_weight": weights}
    return (
        metrics.root_mean_squared_error(**given),
        metrics.mean_absolute_error(**given),
        metrics.r2_score(**given),
    )


def figures(found):
    own = tuple(found[key] for key in ("rmse", "mae", "r2"))
    return own, tuple(found[key] for key in ("baseline", "baseline_mae", "baseline_r2"))


@pytest.mark.parametrize("seed", range(12))
def test_errors_agree_with_scikit_learn(seed):
    tree = random_tree(seed, COLUMNS[:3], (), "abstain")
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(random_rows(seed, 200, COLUMNS[:3]))
    rows = rows.assign(label=rng.normal(2, 4, 200), w=rng.random(200))
    rows.loc[::9, "label"] = np.nan
    found = treegen.evaluate(tree, rows, weight="w").as_dict()
    rows = rows.assign(answer=tree.predict(rows)).dropna(subset="label")
    assert found["abstained"] == approx(rows.w[rows.answer.isna()].sum())
    rows = rows.dropna(subset="answer")
    own, baseline = figures(found)
    assert own == approx(by_scikit_learn(rows.label, rows.answer, rows.w))
    means = np.full(len(rows), tree.nodes[0].stats.mean)
    assert baseline == approx(by_scikit_learn(rows.label, means, rows.w))


@pytest.mark.parametrize(("start", "step"), [(1e9, 1.0), (0.0, 1e-9)])
def test_large_and_tiny_labels_lose_no_digits(start, step):
    leaves = [number_leaf(start), number_leaf(start + 2 * step)]
    tree = tree_of(Draft(column=0, threshold=0.5, children=leaves), classes=())
    x = np.arange(1000) % 2
    labels = start + step * (2 * x + np.random.default_rng(0).normal(size=1000))
    found = treegen.evaluate(tree, pd.DataFrame({"x": x, "label": labels}))
    expected = by_scikit_learn(labels, start + 2 * step * x)
    assert (found.rmse, found.mae, found.r2) == approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("label", [0.1, 7.0, 1e9 + 0.3])
def test_equal_labels_leave_nothing_to_explain(label):
    leaves = [number_leaf(0.1), number_leaf(7.0)]
    tree = tree_of(Draft(column=0, threshold=0.5, children=leaves), classes=())
    rows = pd.DataFrame({"x": np.arange(30) % 2, "label": label})
    assert treegen.evaluate(tree, rows).r2 is None


def test_an_imported_tree_from_the_command_line(tmp_path):
    frame = pd.read_csv(DIABETES)
    labels = frame.pop("progression")
    model = DecisionTreeRegressor(max_leaf_nodes=5).fit(frame[:200], labels[:200])
    tree, saved = treegen.from_sklearn(model, label="progression"), tmp_path / "t.json"
    treegen.save(tree, saved)
    expected = by_scikit_learn(labels, model.predict(frame))
    found = json.loads(run("evaluate", saved, DIABETES, "--json").stdout)
    assert figures(found)[0] == approx(expected)
    text = run("evaluate", saved, DIABETES, "-o", tmp_path / "plot.svg").stdout
    assert f"{expected[2]:.4f}" in text
    assert "Predicted" in (tmp_path / "plot.svg").read_text()
    assert "is for classes" in run("evaluate", saved, DIABETES, "--positive=1").stderr
    with pytest.raises(treegen.TreegenError, match="Accuracy is for classes"):
        _ = treegen.evaluate(tree, DIABETES).accuracy


@pytest.mark.parametrize("seed", range(4))
def test_a_number_explains_what_a_stump_does(seed):
    table = treegen.read_table(DIABETES)
    weights = np.random.default_rng(seed).integers(0, 4, len(table)) * 1.0
    frame, weights = table.frame, weights if seed else None
    ranking = treegen.rank(replace(table, weights=weights))
    shares = [column.variance_explained for column in ranking.columns]
    assert shares == sorted(shares, reverse=True)
    assert len(shares) == 10
    for column in ranking.columns:
        given = frame[[column.name]], frame.progression, weights
        stump = DecisionTreeRegressor(max_depth=1).fit(*given)
        assert column.variance_explained == approx(stump.score(*given))


def test_categories_and_blanks_are_groups(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"c": rng.choice(["a", "b", "c", None], 90)})
    frame["x"] = rng.choice([1, 2, np.nan], 90)
    frame["y"] = 1e9 + rng.normal(size=90) + frame.c.isna() + frame.x.isna()
    frame.to_csv(tmp_path / "t.csv", index=False)
    found = json.loads(run("rank", tmp_path / "t.csv", "--json").stdout)
    assert found["variance"] == approx(frame.y.var(ddof=0))
    for column in found["columns"]:
        groups = frame.groupby(column["name"], dropna=False).y
        expected = metrics.r2_score(frame.y, groups.transform("mean"))
        assert column["variance_explained"] == approx(expected, rel=1e-5)
        assert column["groups"] == groups.ngroups
    assert "Variance explained" in run("rank", tmp_path / "t.csv").stdout


def test_folds_and_sizes_agree_with_scikit_learn_s_own(monkeypatch):
    def model(max_leaves):
        return DecisionTreeRegressor(max_leaf_nodes=max_leaves or 12, random_state=0)

    def fit(examples, options, progress, memo):
        names = [column.name for column in examples.columns]
        frame = pd.DataFrame(dict(zip(names, examples.arrays, strict=True)))
        return treegen.from_sklearn(
            model(options.max_leaves).fit(frame, examples.labels)
        )

    monkeypatch.setattr("treegen.evaluation.held_out.evaluate.fit_model", fit)
    frame = pd.read_csv(DIABETES)[:440]
    found = treegen.evaluate(frame, folds=2, shuffle=False, sizes=True)
    labels, squares = frame.pop("progression"), {}
    for size in found.sizes:
        predictions = cross_val_predict(model(size.max_leaves), frame, labels, cv=2)
        assert figures(size.as_dict())[0] == approx(
            by_scikit_learn(labels, predictions)
        )
        squares[size.max_leaves] = (predictions - labels) ** 2
    best = min(squares.values(), key=np.mean)
    most = best.mean() + best.std(ddof=0) / np.sqrt(440)
    near = [limit for limit, own in squares.items() if own.mean() <= most]
    assert 0 < len(near) < len(squares)
    assert found.suggested.max_leaves == near[0]
    means = cross_val_predict(DummyRegressor(), frame, labels, cv=2)
    assert figures(found.as_dict())[1] == approx(by_scikit_learn(labels, means))
    assert "The best RMSE is" in repr(found)
