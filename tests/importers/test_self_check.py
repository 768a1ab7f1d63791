"""An import that differs from its library's own predictions is refused."""

import lightgbm
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from tests.importers.libraries import (
    NUMBERS,
    example,
    lightgbm_model,
    table,
    xgboost_model,
)
from treegen import TreegenError, import_model
from treegen.importers import building, catboost_splits, xgboost

FRAME, TARGET = table()
REFUSAL = "differs from the model's own predictions"


def test_a_setting_that_the_model_s_text_lacks():
    """With pred_early_stop, LightGBM leaves out the later trees for clear rows."""
    model = lightgbm.LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1)
    import_model(model.fit(FRAME, TARGET > 3))
    model.set_params(pred_early_stop=True, pred_early_stop_margin=0.5)
    with pytest.raises(TreegenError, match=REFUSAL):
        import_model(model)


def test_a_subclass_with_its_own_rule_for_labels():
    class Cautious(DecisionTreeClassifier):
        def predict(self, X):
            return self.predict_proba(X)[:, 1] > 0.9

    with pytest.raises(TreegenError, match=REFUSAL):
        import_model(Cautious(max_depth=3).fit(FRAME[NUMBERS], TARGET > 3))


@pytest.mark.parametrize(
    ("name", "importer"), [("xgboost", xgboost), ("catboost", catboost_splits)]
)
@pytest.mark.parametrize("way", [-np.inf, np.inf])
def test_thresholds_that_are_one_float_off(name, importer, way, monkeypatch):
    def moved(limits, strict):
        return np.nextafter(building.thresholds_for_32_bits(limits, strict=strict), way)

    monkeypatch.setattr(importer, "thresholds_for_32_bits", moved)
    with pytest.raises(TreegenError, match=REFUSAL):
        import_model(example(name)[0])


@pytest.mark.parametrize("learn", [lightgbm_model, xgboost_model])
@pytest.mark.parametrize("route", ["missing", "fallback"])
def test_a_wrong_route_for_blanks_or_unseen_categories(learn, route, monkeypatch):
    def divide(self, draft, *arguments, right=building.CodedColumn.divide):
        right(self, draft, *arguments)
        setattr(draft, route, 1 - getattr(draft, route))

    monkeypatch.setattr(building.CodedColumn, "divide", divide)
    with pytest.raises(TreegenError, match=REFUSAL):
        import_model(learn(FRAME[["city"]], TARGET))
