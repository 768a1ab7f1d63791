"""LightGBM's own answers are the oracle."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.backends.strategies import seeded
from tests.importers.libraries import (
    NUMBERS,
    assert_matches,
    classes_of,
    hard_rows,
    lightgbm_model,
    table,
)
from treegen import TreegenError, import_model
from treegen.tree.storage import dumps, loads

FRAME, TARGET = table()


@seeded(12)
@given(
    st.integers(0, 99),
    st.fixed_dictionaries(
        {
            "num_leaves": st.sampled_from([2, 9, 33, 70]),
            "boosting": st.sampled_from(["gbdt", "dart"]),
            "use_missing": st.booleans(),
            "zero_as_missing": st.booleans(),
            "max_cat_to_onehot": st.sampled_from([1, 10]),
        }
    ),
    st.booleans(),
)
def test_random_models(seed, settings, blanks):
    model = lightgbm_model(*table(seed=seed, blanks=blanks), **settings)
    assert_matches(import_model(model), model, FRAME)


@pytest.mark.parametrize(
    "objective",
    "l2 l1 huber fair quantile mape poisson gamma tweedie xentropy xentlambda".split(),  # noqa: SIM905
)
def test_each_objective_for_numbers(objective):
    model = lightgbm_model(FRAME, TARGET / TARGET.max(), 3, objective=objective)
    assert_matches(import_model(model), model, FRAME)


@pytest.mark.parametrize(
    ("count", "settings"),
    [
        (2, {"objective": "binary", "sigmoid": 2.5}),
        (3, {"objective": "multiclass", "num_class": 3}),
        (3, {"objective": "multiclassova", "num_class": 3, "sigmoid": 0.5}),
        # The absent class has trees of one leaf, which still take their turns.
        (2, {"objective": "multiclass", "num_class": 3}),
    ],
)
def test_classes_from_a_file(count, settings, tmp_path):
    labels = classes_of(TARGET, count) * (1 + (count < settings.get("num_class", 0)))
    model = lightgbm_model(FRAME, labels, **settings)
    model.save_model(tmp_path / "model.txt")
    assert_matches(import_model(tmp_path / "model.txt"), model, FRAME)


def test_a_square_root_and_a_custom_objective():
    def squared(scores, data):
        return scores - data.get_label(), np.ones(len(scores))

    for settings in ({"reg_sqrt": True}, {"objective": squared}):
        model = lightgbm_model(FRAME, TARGET - 3, **settings)
        assert_matches(import_model(model), model, FRAME)


def test_a_forest_is_averaged():
    model = lightgbm_model(FRAME, TARGET, boosting="rf", bagging_freq=1, subsample=0.6)
    rows = hard_rows(ensemble := import_model(model), FRAME)
    np.testing.assert_array_equal(ensemble.predict(rows), model.predict(rows))


def test_an_estimator_keeps_its_labels_and_its_best_round():
    labels = np.array(["no", "yes"])[classes_of(TARGET, 2)]
    model = lightgbm.LGBMClassifier(
        n_estimators=30, learning_rate=1, n_jobs=1, verbose=-1
    )
    stop = lightgbm.early_stopping(2, verbose=False)
    model.fit(
        FRAME[:300],
        labels[:300],
        eval_set=[(FRAME[300:], labels[300:])],
        callbacks=[stop],
    )
    ensemble = import_model(model)
    assert len(ensemble.members) == model.best_iteration_ < 30
    assert ensemble.predict(FRAME).tolist() == model.predict(FRAME).tolist()


def test_zero_as_missing_takes_the_default_side():
    frame = pd.DataFrame({"x": [-1.0, 0, 1, 2] * 20})
    model = lightgbm_model(frame, [0, 9, 0, 9] * 20, 1, zero_as_missing=True)
    assert import_model(model).predict([{"x": 0}]) == pytest.approx(4.95)


def test_a_gap_that_training_lacked_is_zero():
    frame, target = table(blanks=False)
    ensemble = import_model(lightgbm_model(frame, target))
    gaps, zeros = (ensemble.predict(frame.assign(debt=x)) for x in (np.nan, 0))
    np.testing.assert_array_equal(gaps, zeros)


def test_codes_without_names_and_nan_is_not_code_zero():
    codes = pd.DataFrame({"kind": [0.0, 1, 2, 40] * 30})
    model = lightgbm_model(codes, [9, 0, 0, 5] * 30, categorical_feature=["kind"])
    rows, notes = pd.DataFrame({"kind": [0, 1, 2, 40, 7, -1, np.nan]}), []
    found = import_model(model, on_note=notes.append).predict(rows)
    np.testing.assert_array_equal(found, model.predict(rows))
    assert found[0] != found[-1]
    assert "must hold their codes" in notes[0]


def test_an_ordered_category_is_found_by_its_range():
    sizes = pd.cut(FRAME.age, 3, labels=["S", "M", "L"])
    frame = FRAME.drop(columns="age").assign(size=sizes, paid=FRAME.debt > 0)
    model = lightgbm_model(frame, TARGET + frame.paid)
    ensemble = import_model(model)
    assert "size" in [column.name for column in ensemble.columns]
    unseen = frame.assign(size=sizes.cat.rename_categories({"S": "XS"}))
    assert_matches(
        ensemble, model, pd.concat([frame, unseen]).astype({"size": "category"})
    )


def test_an_ordered_category_beside_its_twin_needs_the_table_or_its_name():
    sizes = pd.cut(FRAME.age, 3, labels=["S", "M", "L"])
    frame = FRAME.drop(columns="age").assign(size=sizes, cars=np.arange(400) % 3)
    model = lightgbm_model(frame, TARGET)
    with pytest.raises(TreegenError, match=r"'S', 'M', 'L'.*--categories"):
        import_model(model)
    for known in {"categories": {"size": ["S", "M", "L"]}}, {"table": frame}:
        assert_matches(import_model(model, **known), model, frame)


def test_boolean_constant_and_unseen_categories():
    frame = FRAME.assign(
        old=pd.Categorical(FRAME.age > 50, [True, False]),
        same=pd.Categorical(["a"] * 400),
    ).drop(columns="age")
    model = lightgbm_model(frame, TARGET)
    rows = frame.assign(city=frame.city.cat.rename_categories({"Oslo": "Bern"}))
    assert_matches(import_model(model), model, rows)


def test_spaces_in_names_are_found_in_the_table_or_given_back():
    frame = FRAME.rename(columns={"age": "age in years"})
    model = lightgbm_model(frame, TARGET)
    np.testing.assert_array_equal(
        import_model(model).predict(frame), model.predict(frame)
    )
    assert_matches(import_model(model, feature_names=["age in years"]), model, frame)
    assert_matches(import_model(model, table=frame), model, frame)
    with pytest.raises(TreegenError, match="--rename"):
        import_model(model, feature_names=["years"])


def test_an_array_has_the_columns_of_training_in_their_order():
    frame = FRAME[NUMBERS].assign(same=1.0)[["debt", "same", "age", "rate"]]
    model = lightgbm_model(frame, TARGET)
    found = loads(dumps(import_model(model))).predict(frame.to_numpy())
    np.testing.assert_array_equal(found, model.predict(frame))


def test_an_array_needs_all_of_its_names():
    model = lightgbm_model(FRAME[NUMBERS].to_numpy(), TARGET)
    assert import_model(model).columns[0].name == "column_1"
    array = FRAME[NUMBERS].to_numpy()
    np.testing.assert_array_equal(
        import_model(model).predict(array), model.predict(array)
    )
    for wrong, words in (array[0], "two dimensions"), (array[:, :2], "do not fit"):
        with pytest.raises(TreegenError, match=words):
            import_model(model).predict(wrong)
    assert_matches(import_model(model, feature_names=NUMBERS), model, FRAME[NUMBERS])
    with pytest.raises(TreegenError, match="needs 3 different names"):
        import_model(model, feature_names=["age"])


def test_linear_leaves_are_refused():
    with pytest.raises(TreegenError, match="linear_tree"):
        import_model(lightgbm_model(FRAME[NUMBERS], TARGET, linear_tree=True))


@pytest.mark.parametrize(
    ("kind", "objective"),
    [
        ("LGBMClassifier", "cross_entropy"),
        ("LGBMClassifier", "cross_entropy_lambda"),
        ("LGBMClassifier", "regression"),
        ("LGBMRegressor", "binary"),
    ],
)
def test_an_estimator_answers_by_its_class(kind, objective):
    model = getattr(lightgbm, kind)(
        objective=objective, n_estimators=9, n_jobs=1, verbose=-1
    )
    model.fit(FRAME, classes_of(TARGET, 2) * (7 if kind == "LGBMClassifier" else 1))
    np.testing.assert_allclose(import_model(model).predict(FRAME), model.predict(FRAME))


@pytest.mark.parametrize("order", [["stars", "shop"], ["shop", "stars"]])
def test_a_list_that_fits_two_columns_must_be_placed(order):
    random = np.random.default_rng(0)
    stars, shop = random.integers(1, 5, 400), random.integers(0, 4, 400)
    frame = pd.DataFrame({"stars": pd.Categorical(stars), "shop": shop})[order]
    model = lightgbm_model(frame, stars + shop % 2, categorical_feature=["shop"])
    with pytest.raises(
        TreegenError, match=r"fits both 'shop' and 'stars'.*--categories"
    ):
        import_model(model)
    ensemble = import_model(model, categories={"stars": [1, 2, 3, 4]})
    np.testing.assert_array_equal(ensemble.predict(frame), model.predict(frame))


def test_two_columns_with_one_list_keep_their_places():
    sizes = pd.cut(FRAME.age, 2, labels=["S", "L"])
    fits = pd.Categorical(np.where(FRAME.rate > 0, "S", "L"), ["S", "L"])
    frame = pd.DataFrame({"fit": fits, "city": FRAME.city, "size": sizes})
    model = lightgbm_model(frame, TARGET)
    assert_matches(import_model(model, categories={"size": ["S", "L"]}), model, frame)


@pytest.mark.parametrize(
    ("pattern", "new", "words"),
    [
        (r"Tree=1\n.*?(?=Tree=2)", "", "damaged: a tree is absent.$"),
        (r"objective=[^\n]*\n", "", "lacks 'objective'"),
        (r" sigmoid:1", "", "lacks 'sigmoid'"),
        (r"sigmoid:1", "sigmoid:1 cube", "field 'cube'"),
        (r"label_index", "bias", "field 'bias'"),
        (r"shrinkage", "leaf_scale", "field 'leaf_scale'"),
        (r"version=v4", "version=v5", "format 'v5'"),
    ],
)
def test_what_is_absent_or_unknown_is_refused(pattern, new, words, tmp_path):
    text = lightgbm_model(FRAME, TARGET > 3, objective="binary").model_to_string()
    path = tmp_path / "model.txt"
    path.write_text(re.sub(pattern, new, text, count=1, flags=re.DOTALL))
    with pytest.raises(TreegenError, match=words):
        import_model(path)
