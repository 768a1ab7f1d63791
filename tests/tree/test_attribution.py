"""Contributions add up to the raw score, and are those that XGBoost approximates."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgboost

import treegen
from tests.backends.test_ensembles import MODELS, imported
from tests.backends.test_scorecards import card_of, cut
from tests.importers.libraries import classes_of, table, xgboost_model
from tests.learn.test_scorecard import card, loans
from tests.support import run
from tests.trees import number_leaf, tree_of


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_they_are_the_approximate_contributions_of_xgboost(n_classes):
    frame, target = table()
    settings = {}
    if n_classes:
        target, settings = (
            classes_of(target, n_classes),
            {"objective": "binary:logistic"},
        )
    if n_classes > 2:
        settings = {"objective": "multi:softprob", "num_class": n_classes}
    booster = xgboost_model(frame, target, 20, **settings)
    matrix = xgboost.DMatrix(frame, enable_categorical=True)
    theirs = booster.predict(matrix, pred_contribs=True, approx_contribs=True)
    ensemble = treegen.import_model(booster)
    if n_classes > 2:
        ensemble, theirs = replace(ensemble, positive=2), theirs[:, 2]
    ours = ensemble.contributions(frame).reindex(columns=[*frame, "base"], fill_value=0)
    assert np.abs(theirs[:, :-1]).max() > 0.1
    np.testing.assert_allclose(ours, theirs, atol=2e-5 * np.abs(theirs).max())


@pytest.mark.parametrize("name", MODELS)
def test_they_add_up_to_the_raw_score(name):
    ensemble, rows = imported(name)
    raw = ensemble.predict_raw(rows)
    total = ensemble.contributions(rows).sum(axis=1)
    np.testing.assert_allclose(total, raw if raw.ndim == 1 else raw[:, 1], atol=1e-5)


def test_more_than_two_classes_need_a_positive_one():
    ensemble = replace(imported("multiclass")[0], positive=None)
    with pytest.raises(treegen.TreegenError, match="--positive LABEL"):
        treegen.generate(ensemble, explain=True)


@pytest.mark.parametrize("points", [None, "600:50:20"])
@pytest.mark.parametrize("positive", ["bad", "good"])
def test_the_reasons_are_what_raises_the_positive_class(tmp_path, points, positive):
    frame = loans(0, 2000)[0]
    model = card(frame, points=points, positive=positive)
    treegen.save(model, tmp_path / "card.json")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    result = run("predict", *sorted(tmp_path.iterdir()), "--proba", "--explain")
    scored = pd.read_csv(io.StringIO(result.stdout))
    parts = scored.filter(like="contribution_")
    np.testing.assert_allclose(parts.sum(axis=1) + scored.base, scored.score, atol=1e-9)
    assert (scored.base == model.start[0]).all()

    toward = parts * np.sign(scored.score.corr(scored[f"proba_{positive}"]))
    for at in range(0, len(frame), 20):
        ranked = toward.loc[at].sort_values(ascending=False, kind="stable")
        names = [name.partition("_")[2] for name in ranked[ranked > 0].index[:3]]
        assert scored.filter(like="reason_").loc[at].dropna().tolist() == names


def test_decimals_that_cancel_are_no_reason():
    stumps = [cut(1.0, number_leaf(x), number_leaf(-x), 0) for x in (0.1, 0.2, -0.3)]
    model = card_of(tree_of(root, classes=()) for root in stumps)
    exec(treegen.generate(model, explain=True), module := {})
    assert module["explain"]({"x": 0})["reasons"] == []
    assert model.contributions({"x": [0]}).x.tolist() == [0]
