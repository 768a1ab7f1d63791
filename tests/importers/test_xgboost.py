"""XGBoost's own answers are the oracle."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from tests.backends.strategies import seeded
from tests.importers.libraries import (
    NUMBERS,
    answers,
    assert_matches,
    classes_of,
    table,
    xgboost_model,
)
from treegen import TreegenError, import_model

FRAME, TARGET = table()
TWO, THREE = classes_of(TARGET, 2), classes_of(TARGET, 3)


@seeded(12)
@given(
    st.integers(0, 99),
    st.fixed_dictionaries(
        {
            "max_depth": st.integers(1, 7),
            "num_parallel_tree": st.integers(1, 2),
            "max_cat_to_onehot": st.sampled_from([1, 10]),
            "objective": st.sampled_from(["binary:logistic", "count:poisson"]),
        }
    ),
)
def test_random_models(seed, settings):
    frame, target = table(seed=seed)
    model = xgboost_model(frame, target > 2 + seed / 50, 4, **settings)
    assert_matches(import_model(model), model, FRAME)


@pytest.mark.parametrize(
    "settings",
    [
        *({"objective": f"reg:{name}"} for name in ("logistic", "gamma", "tweedie")),
        *({"objective": f"reg:{name}error"} for name in ("absolute", "squaredlog")),
        {"objective": "reg:quantileerror", "quantile_alpha": 0.3},
        {"objective": "survival:cox"},
        {"objective": "binary:logitraw"},
        {"objective": "count:poisson", "base_score": 3000},
        {"objective": "reg:logistic", "base_score": 1e-7},
        {"booster": "dart", "rate_drop": 0.5},
    ],
    ids=str,
)
def test_each_objective_for_numbers(settings):
    model = xgboost_model(FRAME, TARGET / TARGET.max(), 4, **settings)
    assert_matches(import_model(model), model, FRAME)


@pytest.mark.parametrize("suffix", ["json", "ubj", "model"])
@pytest.mark.filterwarnings("ignore:.*UBJSON")
def test_parallel_trees_of_many_classes_from_a_file(suffix, tmp_path):
    settings = {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}
    model = xgboost_model(FRAME, THREE, 3, subsample=0.7, **settings)
    model.save_model(path := tmp_path / f"model.{suffix}")
    assert_matches(import_model(path), model, FRAME)


def test_leaves_that_hold_every_class():
    settings = {"objective": "multi:softprob", "multi_strategy": "multi_output_tree"}
    model = xgboost_model(FRAME[NUMBERS], THREE, num_class=3, **settings)
    assert_matches(import_model(model), model, FRAME[NUMBERS])


def test_pruned_nodes_are_left_out():
    model = xgboost_model(
        FRAME[NUMBERS], TARGET, tree_method="exact", gamma=8, max_depth=5
    )
    trees = json.loads(model.save_raw("json"))["learner"]["gradient_booster"]["model"]
    assert any(tree["tree_param"]["num_deleted"] != "0" for tree in trees["trees"])
    assert_matches(import_model(model), model, FRAME[NUMBERS])


def test_objectives_that_give_labels():
    hinge = xgboost_model(FRAME, TWO, objective="binary:hinge")
    softmax = xgboost_model(FRAME, THREE, objective="multi:softmax", num_class=3)
    for model in (hinge, softmax):
        assert (import_model(model).predict(FRAME) == answers(model, FRAME)[1]).all()
    with pytest.raises(TreegenError, match="only labels"):
        import_model(hinge).predict_proba(FRAME)


@pytest.mark.parametrize("margin", [0, 8e-8, 8.9e-8, 9e-8, 2e-7])
def test_a_margin_whose_probability_rounds_to_one_half(margin, tmp_path):
    model = xgboost_model(FRAME, TWO, 1, objective="binary:logistic", base_score=0.5)
    document = json.loads(model.save_raw("json"))
    (tree,) = document["learner"]["gradient_booster"]["model"]["trees"]
    for node in np.flatnonzero(np.array(tree["left_children"]) < 0):
        tree["split_conditions"][node] = float(margin)
    (path := tmp_path / "model.json").write_text(json.dumps(document))
    assert_matches(import_model(path), xgboost.Booster(model_file=path), FRAME)


def test_early_stopping_cuts_at_the_best_round():
    model = xgboost.XGBClassifier(
        early_stopping_rounds=5, enable_categorical=True, n_jobs=1
    )
    model.fit(
        FRAME[:300], TWO[:300], eval_set=[(FRAME[300:], TWO[300:])], verbose=False
    )
    notes = []
    raw = import_model(model, on_note=notes.append).predict_raw(FRAME)
    np.testing.assert_array_equal(raw, model.predict(FRAME, output_margin=True))
    assert (raw != answers(model.get_booster(), FRAME)[0]).any()
    assert "stopped early" in notes[0]


def test_a_number_that_means_missing():
    frame = FRAME[NUMBERS].fillna(-999)
    model = xgboost.XGBRegressor(n_estimators=5, missing=-999, n_jobs=1).fit(
        frame, TARGET
    )
    np.testing.assert_array_equal(
        import_model(model).predict(frame), model.predict(frame)
    )


def test_zeros_of_a_sparse_matrix_are_missing():
    frame = FRAME[NUMBERS].fillna(0)
    model = xgboost_model(matrix := sparse.csr_matrix(frame), TARGET)
    ensemble = import_model(model, feature_names=NUMBERS, missing_number=0)
    np.testing.assert_array_equal(ensemble.predict(frame), answers(model, matrix)[1])


def test_booleans_are_read_from_text_too():
    frame = pd.DataFrame({"old": FRAME.age > 50})
    model = xgboost_model(frame, TARGET)
    found = import_model(model).predict(frame.astype(str))
    np.testing.assert_array_equal(found, answers(model, frame)[1])


def test_garbled_categories_must_be_given():
    names = ["é", "b", "日本", "zz"]
    frame = pd.DataFrame({"word": pd.Categorical(names * 30, names)})
    model = xgboost_model(frame, [0, 1, 5, 9] * 30)
    if document_of(model)["version"] >= [3, 4]:
        assert_matches(import_model(model), model, frame)
    else:
        with pytest.raises(TreegenError, match=r"garbles.*'word'.*--categories"):
            import_model(model)
    found = import_model(model, categories={"word": names}).predict(frame[:4])
    assert (np.diff(found) > 0.5).all()


def test_an_older_file_has_no_names_for_categories(tmp_path):
    model = xgboost_model(FRAME, TARGET)
    document = json.loads(model.save_raw("json")) | {"version": [2, 1, 0]}
    del document["learner"]["gradient_booster"]["model"]["cats"]
    counts = document["learner"]["learner_model_param"]
    counts["base_score"] = counts["base_score"].strip("[]")
    (path := tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(TreegenError, match=r"'city'.*--categories"):
        import_model(path)
    categories = {name: FRAME[name].cat.categories for name in ("city", "plan")}
    assert_matches(import_model(path, categories=categories), model, FRAME)


def test_what_is_not_one_label_from_trees_is_refused():
    with pytest.raises(TreegenError, match="2 targets"):
        import_model(xgboost_model(FRAME, np.column_stack([TARGET, TWO])))
    with pytest.raises(TreegenError, match="gblinear"):
        import_model(
            xgboost_model(FRAME[NUMBERS], TARGET, booster="gblinear", max_depth=None)
        )


def document_of(model):
    return json.loads(model.save_raw("json"))


def written(document, folder):
    (path := folder / "model.json").write_text(json.dumps(document))
    return path


def test_categories_in_the_field_that_held_them_before_3_5(tmp_path):
    model = xgboost_model(FRAME, TARGET)
    document = document_of(model) | {"version": [3, 4, 0]}
    for entry in document["learner"]["gradient_booster"]["model"]["cats"]["enc"]:
        if "utf8_bytes" in entry:
            entry["values"] = entry.pop("utf8_bytes")
    assert_matches(import_model(written(document, tmp_path)), model, FRAME)


def test_dart_weights_in_either_place(tmp_path):
    model = xgboost_model(FRAME, TARGET, booster="dart", rate_drop=0.5)
    document = document_of(model)
    booster = document["learner"]["gradient_booster"]
    trees = booster.get("gbtree", booster)["model"]
    weights = booster.get("weight_drop") or trees.pop("weight_drop")
    assert min(weights) < 1
    older = {"name": "gbtree", "model": trees}
    for layout in (
        {"name": "dart", "gbtree": older, "weight_drop": weights},
        {"name": "gbtree", "model": trees | {"weight_drop": weights}},
    ):
        document["learner"]["gradient_booster"] = layout
        assert_matches(import_model(written(document, tmp_path)), model, FRAME)


@pytest.mark.parametrize(
    ("version", "margin"),
    [([1, 7, 6], -18.420681), ([3, 1, 3], -18.420681), ([3, 2, 0], -13.81551)],
)
def test_only_later_versions_clip_a_tiny_base_score(version, margin, tmp_path):
    """Each margin is what that version of XGBoost predicts."""
    settings = {"objective": "binary:logistic", "base_score": 1e-8, "eta": 0}
    document = document_of(xgboost_model(FRAME[NUMBERS], TWO, 1, **settings))
    ensemble = import_model(written(document | {"version": version}, tmp_path))
    assert ensemble.predict_raw(FRAME[:1]) == np.float32(margin)


def test_a_booster_uses_every_tree_and_an_estimator_s_file_stops_early(tmp_path):
    model = xgboost.XGBRegressor(early_stopping_rounds=2, learning_rate=1, n_jobs=1)
    frame, path = FRAME[NUMBERS], tmp_path / "model.json"
    model.fit(
        frame[:300], TARGET[:300], eval_set=[(frame[300:], TARGET[300:])], verbose=False
    )
    model.save_model(path)
    np.testing.assert_array_equal(
        import_model(path).predict(frame), model.predict(frame)
    )
    longer = xgboost.train(
        {"nthread": 1}, xgboost.DMatrix(frame, TARGET), 5, xgb_model=model.get_booster()
    )
    assert longer.attr("best_iteration") is not None
    longer.save_model(path)
    for source in (longer, path):
        assert_matches(import_model(source), longer, frame)


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("most", [1, 4])
def test_a_model_that_may_be_sparse_asks_and_a_dense_one_does_not(method, most):
    counts = np.random.default_rng(0).integers(0, most + 1, (300, 3)).astype(float)
    target, rows = counts @ [1, -2, 3], pd.DataFrame(counts, columns=NUMBERS)
    dense = xgboost_model(counts, target, tree_method=method)
    found = import_model(dense, feature_names=NUMBERS).predict(rows)
    np.testing.assert_array_equal(found, answers(dense, counts)[1])
    signed = sparse.csr_matrix(counts * [1, 1, -1 if most > 1 else 1])
    with pytest.raises(TreegenError, match=r"sparse.*--missing-number 0.*number nan"):
        import_model(xgboost_model(signed, target, tree_method=method))


def test_an_array_with_gaps_is_imported_once_they_are_named():
    model = xgboost_model(array := FRAME[NUMBERS].to_numpy(), TARGET)
    ensemble = import_model(model, feature_names=NUMBERS, missing_number=np.nan)
    np.testing.assert_array_equal(ensemble.predict(FRAME), answers(model, array)[1])


def test_a_missing_number_as_a_32_bit_column_holds_it():
    frame = FRAME[NUMBERS].fillna(-99.9).astype("float32")
    model = xgboost.XGBRegressor(n_estimators=5, missing=-99.9, n_jobs=1)
    found = import_model(model.fit(frame, TARGET)).predict(frame.astype(float))
    np.testing.assert_array_equal(found, model.predict(frame))


def test_an_unseen_category_is_missing():
    model = xgboost_model(
        FRAME, TARGET - 3 * FRAME.city.isna().to_numpy() * FRAME.rate.fillna(0)
    )
    blank = FRAME.assign(city=pd.Categorical([None] * 400, FRAME.city.cat.categories))
    found = import_model(model).predict(FRAME.assign(city="Bern"))
    np.testing.assert_array_equal(found, answers(model, blank)[1])


@pytest.mark.parametrize(
    ("kind", "objective"),
    [
        ("XGBClassifier", "reg:logistic"),
        ("XGBClassifier", "binary:logitraw"),
        ("XGBClassifier", "reg:squarederror"),
        ("XGBClassifier", "binary:hinge"),
        ("XGBRegressor", "binary:logistic"),
    ],
)
def test_an_estimator_answers_by_its_class(kind, objective, tmp_path):
    model = getattr(xgboost, kind)(objective=objective, n_estimators=5, n_jobs=1)
    model.fit(frame := FRAME[NUMBERS], TWO).save_model(tmp_path / "model.json")
    for source in (model, tmp_path / "model.json"):
        found = import_model(source).predict(frame)
        np.testing.assert_allclose(found, model.predict(frame), rtol=1e-6)


def test_integers_of_the_type_i():
    frame = FRAME[["age"]].fillna(20)
    data = xgboost.DMatrix(
        frame.to_numpy(), TARGET, feature_names=["age"], feature_types=["i"]
    )
    model = xgboost.train({"nthread": 1}, data, 3)
    np.testing.assert_array_equal(
        import_model(model).predict(frame), model.predict(data)
    )


def parts_of(part):
    """Every object in a document whose fields can bear on its answers."""
    if isinstance(part, list):
        yield from parts_of(part[0]) if part else ()
    elif isinstance(part, dict):
        yield part
        for name in part.keys() - {"attributes", "objective"}:
            yield from parts_of(part[name])


def test_no_field_is_ignored_if_new_or_guessed_if_absent(tmp_path):
    model = xgboost_model(FRAME, TWO, objective="binary:logistic")
    document, expected = document_of(model), answers(model, FRAME)[0]
    for part in list(parts_of(document)):
        part["novelty"] = 1
        with pytest.raises(TreegenError, match="field 'novelty'"):
            import_model(written(document, tmp_path))
        del part["novelty"]
        for name in list(part):
            value = part.pop(name)
            with suppress(TreegenError):
                found = import_model(written(document, tmp_path)).predict_raw(FRAME)
                np.testing.assert_array_equal(found, expected, name)
            part[name] = value
