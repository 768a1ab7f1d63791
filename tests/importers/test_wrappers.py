"""Calibrations and thresholds. The wrapper's own answers are the oracle."""

from importlib import import_module

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from tests.importers.libraries import NUMBERS, classes_of, hard_rows, table
from treegen import TreegenError, import_model
from treegen.tree.calibration import Sigmoid
from treegen.tree.storage import dumps, loads

FRAME, TARGET = table()
FRAME, LABELS = FRAME[NUMBERS], classes_of(TARGET, 2)
MODELS = {
    "xgboost": lambda: XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1),
    "lightgbm": lambda: LGBMClassifier(
        n_estimators=8, sigmoid=0.7, n_jobs=1, verbose=-1
    ),
    "catboost": lambda: import_module("catboost").CatBoostClassifier(
        8, depth=3, thread_count=1, verbose=0, allow_writing_files=False
    ),
    "histogram": lambda: ensemble.HistGradientBoostingClassifier(max_iter=5),
    "forest": lambda: ensemble.RandomForestClassifier(6, random_state=0),
    "tree": lambda: DecisionTreeClassifier(max_depth=4, random_state=0),
    "pipeline": lambda: make_pipeline(MinMaxScaler(), MODELS["lightgbm"]()),
}


def check(wrapper, error=1e-12):
    model = loads(dumps(import_model(wrapper)))
    rows = hard_rows(model, FRAME)
    expected = wrapper.predict_proba(rows)
    np.testing.assert_allclose(model.predict_proba(rows), expected, atol=error, rtol=0)
    assert model.predict(rows).tolist() == wrapper.predict(rows).tolist()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_a_calibration(name, method):
    wrapper = CalibratedClassifierCV(
        MODELS[name](), method=method, cv=2, ensemble=False
    )
    check(wrapper.fit(FRAME, LABELS), 1e-4 if name == "xgboost" else 1e-12)


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_a_frozen_model_whose_scores_point_the_wrong_way(method):
    frozen = FrozenEstimator(MODELS["lightgbm"]().fit(FRAME, 1 - LABELS))
    check(CalibratedClassifierCV(frozen, method=method).fit(FRAME, LABELS))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("label", [0, 1])
def test_a_fixed_threshold(name, label):
    wrapper = FixedThresholdClassifier(MODELS[name](), threshold=1 / 3, pos_label=label)
    check(wrapper.fit(FRAME, LABELS), 1e-6)


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
@pytest.mark.parametrize("labels", [LABELS, LABELS + 1], ids=["second", "first"])
def test_a_tuned_threshold(method, labels):
    """The scorer's positive class is 1."""
    model = MODELS["histogram"]()
    wrapper = TunedThresholdClassifierCV(
        model, scoring="f1", response_method=method, cv=2
    )
    check(wrapper.fit(FRAME, labels))


def test_steps_then_a_threshold_on_a_calibration():
    calibrated = CalibratedClassifierCV(MODELS["lightgbm"](), cv=2, ensemble=False)
    wrapper = FixedThresholdClassifier(calibrated, threshold=0.2)
    check(make_pipeline(MinMaxScaler(), wrapper).fit(FRAME, LABELS))


@pytest.mark.parametrize("name", ["xgboost", "lightgbm"])
def test_the_self_check_sees_a_wrong_calibration(name, monkeypatch):
    wrapper = CalibratedClassifierCV(MODELS[name](), cv=2, ensemble=False)
    monkeypatch.setattr(
        Sigmoid, "apply", lambda s, x: 1 / (1 + np.exp(s.a * x + s.b + 1e-3))
    )
    with pytest.raises(TreegenError, match="differs from the model's own"):
        import_model(wrapper.fit(FRAME, LABELS))


@pytest.mark.parametrize(
    ("settings", "n_classes", "words"),
    [
        ({"ensemble": True}, 2, "ensemble=False"),
        ({"ensemble": False}, 3, "of two classes"),
        ({"ensemble": False, "method": "temperature"}, 2, "sigmoid or isotonic"),
        ({"ensemble": False}, 2, "method='isotonic'"),
    ],
)
def test_other_calibrations_are_refused(settings, n_classes, words):
    forest = ensemble.RandomForestClassifier(3, max_depth=2, random_state=0)
    wrapper = CalibratedClassifierCV(forest, cv=2, **settings)
    with pytest.raises(TreegenError, match=words):
        import_model(wrapper.fit(FRAME, classes_of(TARGET, n_classes)))
