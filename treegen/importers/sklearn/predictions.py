"""A scikit-learn estimator's side of the self-check."""

from collections.abc import Callable
from typing import Any

from treegen.errors import TreegenError
from treegen.importers.self_check import Predictions
from treegen.tree.ensemble import Model


def predictions_of(estimator: Any, model: Model) -> Callable[[Any], Predictions]:
    def predict(rows: Any) -> Predictions:
        answers = estimator.predict(rows)
        if not model.classes:
            return Predictions(answers)
        if hasattr(estimator, "score_samples"):
            return Predictions(-estimator.score_samples(rows), answers)
        try:
            model.require_probabilities("")
        except TreegenError:
            return Predictions(labels=answers)
        return Predictions(estimator.predict_proba(rows), answers)

    return predict
