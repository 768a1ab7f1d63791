"""Each figure for classes, against scikit-learn's on the rows themselves."""

import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import treegen
from tests.support import run
from tests.trees import COLUMNS, mixed_leaf, random_rows, random_tree, tree_of
from tests.views.samples import card_for, loans, prices
from treegen.tree.draft import Draft

approx = pytest.approx
seeds = pytest.mark.parametrize("seed", range(12))


def scored(seed, classes, others=(), unseen="fallback"):
    """A tree's evaluation, and its rows with labels, weights and probabilities."""
    tree = random_tree(seed, COLUMNS[:3], classes, unseen)
    tree = tree.with_leaves(lambda at, leaf: reweighed(leaf, seed * 1000 + at))
    rows = pd.DataFrame(random_rows(seed, 150, COLUMNS[:3]))
    rng = np.random.default_rng(seed)
    rows["label"] = rng.choice([*classes, *others], len(rows))
    weights = rng.random(len(rows)) * 3 if seed % 2 else None
    found = treegen.evaluate(tree, replace(treegen.read_table(rows), weights=weights))
    rows["weight"] = 1.0 if weights is None else weights
    rows["answer"] = [answer or "" for answer in tree.predict(rows)]
    rows[list(classes)] = tree.predict_proba(rows)
    rows[list(others)] = 0.0
    return found, rows


def reweighed(leaf, seed):
    """Few different probabilities, some of them 0, so that leaves tie."""
    rng = random.Random(seed)
    weights = [rng.choice([0, 1, 1, 4]) for _ in leaf.stats.weights]
    weights[leaf.answer.label] += 1
    return replace(leaf, answer=mixed_leaf(weights, leaf.answer.label).answer)


@seeds
def test_the_figures_for_labels(seed):
    found, rows = scored(seed, ("a", "b", "c"), ("d",), "abstain")
    given = {"y_true": rows.label, "y_pred": rows.answer, "sample_weight": rows.weight}
    assert found.accuracy == approx(metrics.accuracy_score(**given))
    matrix = metrics.confusion_matrix(**given, labels=[*"abcd", ""])
    assert found.confusion.weights == approx(matrix[:-1])
    *theirs, _, _ = metrics.precision_recall_fscore_support(
        **given, labels=[*"abcd"], zero_division=np.nan
    )
    ours = np.array([[*found.precision.values()], [*found.recall.values()]], float)
    assert ours == approx(np.array(theirs), nan_ok=True)
    if not seed % 2:
        wilson = binomtest(int(matrix.trace()), 150).proportion_ci(method="wilson")
        assert found.interval == approx(tuple(wilson))


@seeds
@pytest.mark.parametrize("unseen", ["fallback", "abstain"])
def test_two_classes(seed, unseen):
    found, rows = scored(seed, ("no", "yes"), unseen=unseen)
    rows = rows[rows.answer != ""]
    given = rows.label == found.positive, rows[found.positive]
    weighted = {"sample_weight": rows.weight}
    assert found.auc == approx(metrics.roc_auc_score(*given, **weighted))
    false, true, _ = metrics.roc_curve(*given, **weighted)
    assert found.ks == approx(np.abs(true - false).max())
    assert found.average_precision == approx(
        metrics.average_precision_score(*given, **weighted)
    )
    assert found.brier == approx(metrics.brier_score_loss(*given, **weighted))
    assert found.log_loss == approx(metrics.log_loss(*given, **weighted))
    if not seed % 2:
        ours = [(band.observed, band.predicted) for band in found.calibration]
        assert np.transpose(ours) == approx(
            np.array(calibration_curve(*given, n_bins=10))
        )
    assert sum(band.rows for band in found.calibration) == approx(rows.weight.sum())


@seeds
@pytest.mark.parametrize("others", [(), ("d",)])
def test_many_classes_and_one_that_the_tree_lacks(seed, others):
    found, rows = scored(seed, ("a", "b", "c"), others)
    given = rows.label, rows[[*"abc", *others]]
    weighted = {"sample_weight": rows.weight}
    aucs = [metrics.roc_auc_score(rows.label == c, rows[c], **weighted) for c in "abc"]
    assert found.as_dict()["class_aucs"][:3] == approx(aucs)
    assert found.auc == approx(np.mean(aucs))
    assert found.brier == approx(metrics.brier_score_loss(*given, **weighted))
    assert found.log_loss == approx(metrics.log_loss(*given, **weighted))


@seeds
def test_lift_is_that_of_rows_that_carry_the_rate_of_their_ties(seed):
    found, rows = scored(2 * seed, ("no", "yes"))
    hits = rows.label == found.positive
    rows["rate"] = hits.groupby(rows[found.positive]).transform("mean")
    ranked = rows.sort_values(found.positive, ascending=False)
    rates = ranked.rate.to_numpy().reshape(10, 15).mean(axis=1)
    ours = pd.DataFrame(found.lift)
    assert ours.lift.tolist() == approx(rates / hits.mean())
    assert ours.captured.tolist() == approx(rates.cumsum() / rates.sum())
    shares = ranked[found.positive].to_numpy().reshape(10, 15)
    assert ours.predicted.tolist() == approx(shares.mean(axis=1))


def test_the_lift_of_a_rare_class_starts_at_the_top_1_percent():
    card, rows = card_for(loans), loans(2000, 1)
    rows["risk"], hits = card.predict_proba(rows)[:, 0], rows.y == "bad"
    rates = hits.groupby(rows.risk).transform("mean")[rows.risk.argsort()[::-1]]
    found = treegen.evaluate(card, rows)
    for top, size in zip(found.top, (20, 40, 100), strict=True):
        own = rates.iloc[:size]
        assert (top.rows, top.lift) == approx((size, own.mean() / hits.mean()))
        assert top.captured == approx(own.sum() / hits.sum())
    assert treegen.evaluate(card, rows, positive="good").top == []


def test_the_calibration_of_numbers():
    card, rows = card_for(prices), prices(2000, 1)
    given = pd.Series(card.predict(rows)).sort_values(ascending=False)
    means = rows.y.groupby(given).transform("mean")[given.index]
    found = pd.DataFrame(treegen.evaluate(card, rows).as_dict()["calibration"])
    for name, values in (("predicted", given), ("observed", means)):
        assert found[name].tolist() == approx(values.to_numpy().reshape(10, -1).mean(1))


def test_folds_are_ranked_apart():
    # A fold with more of a class leaves less of it to train on, and gets a lower score.
    labels = [*"aaab" * 5, *"abbb" * 5]
    frame = pd.DataFrame({"x": "same", "y": labels})
    found = treegen.evaluate(frame, folds=2, shuffle=False)
    assert found.auc == 0.5
    assert [decile.lift for decile in found.lift] == approx([1] * 10)


def test_cross_validation_is_the_mean_of_the_folds():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300).round(1)})
    frame["y"] = frame.x + rng.normal(size=300) > 0.8
    figures = []
    for fold in np.split(frame.index, 3):
        training, truth = frame.drop(fold), frame.y[fold]
        scores = treegen.train(training, effort="fast").predict_proba(frame.loc[fold])
        base = np.full(100, training.y.mean())
        figures.append(
            {
                "auc": metrics.roc_auc_score(truth, scores[:, 1]),
                "brier": metrics.brier_score_loss(truth, scores[:, 1]),
                "log_loss": metrics.log_loss(truth, scores[:, 1]),
                "baseline_brier": metrics.brier_score_loss(truth, base),
                "baseline_log_loss": metrics.log_loss(truth, base),
            }
        )
    found = treegen.evaluate(frame, folds=3, shuffle=False, effort="fast").as_dict()
    expected = pd.DataFrame(figures).mean().to_dict()
    assert {key: found[key] for key in expected} == approx(expected)
    assert found["positive"] is True


@pytest.fixture
def risk(tmp_path):
    """A saved tree whose two leaves both answer `stay`, and rows for it."""
    leaves = [mixed_leaf([40.0, 60.0], 1), mixed_leaf([0.0, 300.0], 1)]
    root = Draft(column=0, threshold=1.5, children=leaves)
    treegen.save(tree_of(root, classes=("$leave_$", "stay")), tmp_path / "tree.json")
    rows = ["1,$leave_$"] * 4 + ["1,stay"] * 6 + ["2,stay"] * 29 + ["2,$leave_$"]
    (tmp_path / "rows.csv").write_text("\n".join(["x,label", *rows]))
    return tmp_path / "tree.json", tmp_path / "rows.csv"


def test_the_text_speaks_of_the_rare_class(risk):
    text = run("evaluate", *risk).stdout
    assert "Leaves         1\nSegments       2," in text
    assert "likeliest to be $leave_$ holds 32.0% of that class, a lift of 3.20" in text
    assert "1 row got a probability of 0" in text
    assert "Lift for stay\n" in run("evaluate", *risk, "--positive", "STAY").stdout


@pytest.mark.parametrize("option", ["--threshold", "--recall"])
def test_a_saved_tree_takes_a_threshold(risk, option):
    found = json.loads(run("evaluate", *risk, option, "$leave_$=0.3", "--json").stdout)
    assert found["confusion"] == [[4, 1], [6, 29]]
    assert found["auc"] == treegen.evaluate(*risk).auc


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_the_plot_takes_a_label_that_looks_like_maths(risk, tmp_path, kind):
    result = run("evaluate", *risk, "-o", tmp_path / f"plot.{kind}")
    assert "AUC" in result.stdout
    picture = (tmp_path / f"plot.{kind}").read_bytes()
    assert picture.startswith(b"\x89PNG" if kind == "png" else b"<?xml")
    assert kind == "png" or b"label = $leave_$." in picture


def test_figures_with_nothing_to_stand_on_are_null(risk, tmp_path):
    risk[1].write_text("x,label\n1,stay\n2,stay\n")
    result = run("evaluate", *risk, "--json", "-o", tmp_path / "plot.svg")
    found = json.loads(result.stdout)
    assert (found["auc"], found["lift"], found["accuracy"]) == (None, [], 1)
    assert found["brier"] == approx(0.08)
