"""CatBoost's own answers are the oracle."""

import catboost
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.backends.strategies import seeded
from tests.importers.libraries import (
    NUMBERS,
    assert_matches,
    catboost_model,
    classes_of,
    table,
    with_text,
)
from treegen import TreegenError, import_model
from treegen.importers import building
from treegen.importers import catboost as catboost_importer

FRAME, TARGET = table()
FRAME = with_text(FRAME)


@seeded(10)
@given(
    st.sampled_from(["Logloss", "MultiClass", "MultiClassOneVsAll"]),
    st.fixed_dictionaries(
        {
            "depth": st.integers(1, 7),
            "grow_policy": st.sampled_from(["SymmetricTree", "Depthwise", "Lossguide"]),
            "nan_mode": st.sampled_from(["Min", "Max"]),
        }
    ),
)
def test_random_classifiers_from_a_file(tmp_path_factory, loss, settings):
    labels = np.array(["low", "high", "top"])[
        classes_of(TARGET, 3 - (loss == "Logloss"))
    ]
    model, pool = catboost_model(
        FRAME, labels, "Classifier", loss_function=loss, **settings
    )
    path = tmp_path_factory.mktemp("catboost") / "model.json"
    model.save_model(path, format="json", pool=pool)
    assert_matches(import_model(path), model, FRAME)


@pytest.mark.parametrize(
    "loss", ["RMSE", "MAE", "Poisson", "Tweedie:variance_power=1.5"]
)
def test_each_loss_for_numbers(loss):
    model, _ = catboost_model(FRAME[NUMBERS], TARGET, loss_function=loss)
    model.set_scale_and_bias(0.3, 0.7)
    assert_matches(import_model(model), model, FRAME[NUMBERS])


@pytest.mark.parametrize("labels", [[False, True], [3, 8], [2, 5, 9]])
def test_labels_and_a_changed_threshold(labels):
    target = np.array(labels)[classes_of(TARGET, len(labels))]
    model, _ = catboost_model(FRAME[NUMBERS], target, "Classifier")
    if len(labels) == 2:
        model.set_probability_threshold(0.3)
    assert_matches(import_model(model), model, FRAME[NUMBERS])


def test_a_score_of_zero_gives_the_first_class():
    model, _ = catboost_model(FRAME[NUMBERS], classes_of(TARGET, 2), "Classifier")
    model.set_scale_and_bias(0.0, [0.0])
    assert_matches(import_model(model), model, FRAME[NUMBERS])


def test_hashes_need_their_names():
    model, _ = catboost_model(FRAME, TARGET, iterations=20)
    with pytest.raises(TreegenError, match=r"hashes.*pool="):
        import_model(model)
    categories = {name: FRAME[name].unique() for name in ("city", "plan")}
    rows = FRAME.replace({"city": {"Lima": "Bern"}})
    assert_matches(import_model(model, categories=categories), model, rows)


def statistics_model(target=TARGET, kind="Regressor", **settings):
    """With categories of text and integers, and one of two values that is one-hot."""
    frame = FRAME.assign(
        plan=FRAME.plan.astype(float).fillna(1).astype(int),
        old=np.where(FRAME.age > 50, "old", "young"),
    )
    plain = {"one_hot_max_size": 2, "iterations": 40, "depth": 4}
    model, pool = catboost_model(frame, target, kind, **plain | settings)
    # Pairs that training lacked, and categories that it lacked.
    mixed = frame.apply(np.random.default_rng(0).permutation).astype(frame.dtypes)
    unseen = mixed.replace(
        {"city": {"Lima": "Bern"}, "plan": {7: 8}, "old": {"old": "x"}}
    )
    return model, pool, frame, pd.concat([frame, mixed, unseen])


@pytest.mark.parametrize("complexity", [1, 4])
@pytest.mark.parametrize(
    ("n_classes", "settings"),
    [
        (0, {}),
        (2, {"nan_mode": "Max"}),
        (3, {}),
        (2, {"grow_policy": "Depthwise"}),
        (2, {"simple_ctr": "Counter:Prior=0.5", "combinations_ctr": "Counter"}),
        (0, {"simple_ctr": "Borders:TargetBorderCount=3"}),
        (0, {"simple_ctr": "Buckets:TargetBorderCount=3:Prior=-0.3"}),
        (0, {"simple_ctr": "BinarizedTargetMeanValue:TargetBorderCount=3"}),
    ],
)
def test_target_statistics(n_classes, settings, complexity, tmp_path):
    task = (classes_of(TARGET, n_classes), "Classifier") if n_classes else ()
    model, pool, frame, rows = statistics_model(
        *task, max_ctr_complexity=complexity, **settings
    )
    model.save_model(path := tmp_path / "model.json", format="json", pool=pool)
    assert "OnlineCtr" in path.read_text()
    assert_matches(import_model(path), model, rows)
    assert_matches(import_model(model, table=frame), model, rows)


def test_combinations_repeat_leaves_and_share_their_rows(tmp_path, monkeypatch):
    sign = np.where(FRAME.city.isin(["Oslo", "Rome"]) ^ (FRAME.age > 50), 1, -1)
    model, pool, frame, rows = statistics_model(TARGET * sign, iterations=200, depth=6)
    model.save_model(path := tmp_path / "model.json", format="json", pool=pool)
    for element in ("float_feature", "cat_feature_exact_value"):
        assert f'"combination_element":"{element}"' in path.read_text()
    ensemble = import_model(path)
    assert_matches(ensemble, model, rows)
    assert max(tree.training.rows for tree in ensemble.trees) == pytest.approx(
        len(frame)
    )
    monkeypatch.setattr(catboost_importer, "check_size", lambda n_leaves: None)
    monkeypatch.setattr(building, "MOST_LEAVES", 100)
    with pytest.raises(TreegenError, match="max_ctr_complexity=1"):
        import_model(path)


def test_statistics_need_the_name_of_every_category():
    model, _, frame, _ = statistics_model()
    with pytest.raises(TreegenError, match="'city' as hashes"):
        import_model(model, table=frame[frame.city != "Lima"])


def test_what_cannot_be_computed_is_refused(tmp_path):
    model, _ = catboost_model(FRAME, TARGET)
    model.save_model(tmp_path / "model.cbm")
    with pytest.raises(TreegenError, match="format='json'"):
        import_model(tmp_path / "model.cbm")
    model, _ = catboost_model(
        FRAME[NUMBERS], TARGET, loss_function="RMSEWithUncertainty"
    )
    with pytest.raises(TreegenError, match="2 targets"):
        import_model(model)


def test_classes_that_training_lacked():
    frame = FRAME[NUMBERS]
    model, _ = catboost_model(
        frame, classes_of(TARGET, 3) * 2, "Classifier", classes_count=5
    )
    ensemble = import_model(model)
    assert ensemble.classes == (0, 2, 4)
    assert ensemble.predict(frame).tolist() == model.predict(frame).ravel().tolist()


@pytest.mark.parametrize(
    "losses",
    [("RMSE", "RMSE"), ("RMSE", "MAE"), ("Poisson", "Poisson"), ("Logloss", "Logloss")],
)
def test_a_sum_of_models(losses, tmp_path):
    frame, is_binary = FRAME[NUMBERS], "Logloss" in losses
    kind, target = ("Classifier", TARGET > 3) if is_binary else ("Regressor", TARGET)
    parts = [
        catboost_model(frame, target, kind, loss_function=loss, random_seed=seed)[0]
        for seed, loss in enumerate(losses)
    ]
    model = catboost.sum_models(parts, [0.3, 0.7])
    model.save_model(tmp_path / "model.json", format="json")
    expected = model.predict(frame, **{"prediction_type": "Class"} if is_binary else {})
    for source in (model, tmp_path / "model.json"):
        np.testing.assert_allclose(import_model(source).predict(frame), expected)


def test_boolean_categories_as_values_and_as_text():
    frame = FRAME[["rate"]].assign(old=FRAME.age > 50)
    model, _ = catboost_model(frame, TARGET)
    ensemble = import_model(model, categories={"old": [False, True]})
    assert "old" in [column.name for column in ensemble.columns]
    for rows in (frame, frame.assign(old=frame.old.astype(str))):
        np.testing.assert_array_equal(ensemble.predict(rows), model.predict(frame))


@pytest.mark.parametrize(
    "field",
    ["scale_and_bias", "float_features", "has_nans", "split_index", "leaf_weights"],
)
def test_a_field_that_is_unknown_is_refused(field, tmp_path):
    path = tmp_path / "model.json"
    catboost_model(FRAME[NUMBERS], TARGET)[0].save_model(path, format="json")
    path.write_text(path.read_text().replace(f'"{field}"', f'"novelty": 1, "{field}"'))
    with pytest.raises(TreegenError, match="field 'novelty'"):
        import_model(path)
