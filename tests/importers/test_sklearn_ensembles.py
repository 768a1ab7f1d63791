"""scikit-learn's own answers are the oracle."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor
from threadpoolctl import threadpool_limits

from tests.backends.strategies import seeded
from tests.importers.libraries import (
    NUMBERS,
    assert_matches,
    classes_of,
    hard_rows,
    table,
)
from treegen import Tree, TreegenError, import_model
from treegen.tree.storage import dumps, loads

FRAME, TARGET = table()
FAMILIES = ["RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting"]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def fitted(family, n_classes, frame, *steps, **settings):
    kind = getattr(ensemble, family + ("Classifier" if n_classes else "Regressor"))
    rounds = "max_iter" if family.startswith("Hist") else "n_estimators"
    model = kind(**{rounds: 4, "random_state": 0} | settings)
    labels = np.array(["c", "a", "b"])[classes_of(TARGET, n_classes or 1)]
    model = make_pipeline(*steps, model) if steps else model
    return model.fit(frame, labels if n_classes else TARGET)


@pytest.mark.parametrize("family", FAMILIES)
def test_random_models(family):
    blanks = family != "GradientBoosting"
    frame = FRAME[NUMBERS] if blanks else FRAME[NUMBERS].fillna(0)

    @seeded(4)
    @given(st.sampled_from([0, 2, 3]), st.sampled_from([1, 4, None]))
    def check(n_classes, depth):
        model = fitted(family, n_classes, frame, max_depth=depth)
        assert_matches(import_model(model), model, frame, blanks)

    check()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_pipeline_is_folded_away(family):
    steps = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["city"]),
    )
    model = fitted(family, 3, FRAME, steps, max_depth=3)
    assert_matches(import_model(model), model, FRAME)


@pytest.mark.parametrize(
    ("family", "n_classes", "settings"),
    [
        ("GradientBoosting", 2, {"loss": "exponential"}),
        ("GradientBoosting", 3, {"init": "zero"}),
        ("GradientBoosting", 0, {"loss": "huber"}),
        # Every score is 0, which here gives the second class.
        ("GradientBoosting", 2, {"init": "zero", "learning_rate": 0}),
        ("HistGradientBoosting", 0, {"loss": "poisson"}),
        ("HistGradientBoosting", 2, {"early_stopping": True, "max_iter": 20}),
        # Trained without blanks, and with ties between the classes.
        ("RandomForest", 2, {"n_estimators": 2}),
    ],
)
def test_losses_starts_and_ties(family, n_classes, settings):
    frame = FRAME[NUMBERS].fillna(0)
    model = fitted(family, n_classes, frame, **settings)
    assert_matches(import_model(model), model, frame, family != "GradientBoosting")


def test_histogram_boosting_with_its_own_categories():
    model = fitted("HistGradientBoosting", 2, FRAME, max_iter=8)
    rows = FRAME.assign(city=FRAME.city.cat.rename_categories({"Oslo": "Bern"}))
    assert_matches(import_model(model), model, pd.concat([FRAME, rows]))
    steps = make_column_transformer(
        ("passthrough", NUMBERS), (OrdinalEncoder(), ["city"])
    )
    model = fitted("HistGradientBoosting", 0, FRAME, steps, categorical_features=[3])
    assert_matches(import_model(model), model, FRAME)


def test_a_single_tree_stays_one():
    model = DecisionTreeRegressor(max_depth=2).fit(FRAME[NUMBERS], TARGET)
    assert isinstance(import_model(model), Tree)


def test_other_models_are_refused_by_name():
    frame = FRAME[NUMBERS].fillna(0)
    for model, words in (
        (fitted("GradientBoosting", 0, frame, init=LinearRegression()), "default init"),
        (fitted("AdaBoost", 2, frame), "AdaBoostClassifier"),
        (ensemble.RandomForestRegressor(), "not fitted"),
        (FRAME, "not a DataFrame"),
    ):
        with pytest.raises(TreegenError, match=words):
            import_model(model)


@pytest.mark.parametrize("position", [0, 1])
def test_a_threshold_on_a_forest_includes_its_own_share(position):
    model = fitted("RandomForest", 2, FRAME[NUMBERS])
    label, shares = model.classes_[position], model.predict_proba(FRAME[NUMBERS])
    assert (shares[:, position] == 0.25).any()
    found = import_model(model).predict(FRAME, threshold={label: 0.25})
    assert ((found == label) == (shares[:, position] >= 0.25)).all()


@pytest.mark.parametrize(
    "kind",
    [
        DecisionTreeRegressor,
        ExtraTreeRegressor,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesRegressor,
    ],
)
def test_trees_with_their_own_categories(kind):
    if "categorical_features" not in (settings := kind().get_params()):
        pytest.skip("needs scikit-learn 1.10")
    few = {"n_estimators": 3} if "n_estimators" in settings else {}
    model = kind(categorical_features="from_dtype", max_depth=6, random_state=0, **few)
    imported = import_model(model.fit(FRAME, TARGET))
    assert {"city", "plan"} <= {column.name for column in imported.columns}
    unseen = FRAME.assign(city=FRAME.city.cat.rename_categories({"Oslo": "Bern"}))
    for rows in (FRAME, unseen):
        np.testing.assert_array_equal(imported.predict(rows), model.predict(rows))


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(
    "settings",
    [{}, {"max_features": 2}, {"bootstrap_features": True}, {"max_samples": 3}],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:Using the fractional value")
def test_bagged_trees(n_classes, settings):
    model = fitted("Bagging", n_classes, FRAME[NUMBERS], **settings)
    assert_matches(import_model(model), model, FRAME[NUMBERS])


@pytest.mark.parametrize(
    "settings",
    [{}, {"contamination": 0.1}, {"max_features": 2, "bootstrap": True}],
    ids=str,
)
@pytest.mark.parametrize("steps", [[], [SimpleImputer(), StandardScaler()]])
def test_an_isolation_forest(settings, steps):
    forest = ensemble.IsolationForest(n_estimators=5, random_state=0, **settings)
    model = make_pipeline(*steps, forest).fit(FRAME[NUMBERS])
    imported = loads(dumps(import_model(model)))
    rows = hard_rows(imported, FRAME[NUMBERS])
    assert imported.predict(rows).tolist() == model.predict(rows).tolist()
    scores = model.score_samples(rows)
    np.testing.assert_array_equal(-(2 ** -imported.predict_raw(rows)), scores)
    outlier = imported.classes.index(-1)
    np.testing.assert_allclose(imported.predict_proba(rows)[:, outlier], -scores)
