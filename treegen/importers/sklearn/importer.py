"""Importing scikit-learn's trees and their ensembles."""

import copy
import math
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree

from treegen.columns.arrays import Array, Floats
from treegen.columns.frames import numbered_names
from treegen.errors import TreegenError
from treegen.importers.building import (
    CodedColumn,
    check_size,
    coded_rows,
    not_fitted,
    with_booleans,
)
from treegen.importers.loading import read_object
from treegen.importers.naming import as_labels
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle
from treegen.importers.sklearn.inputs import input_names
from treegen.importers.sklearn.pipelines import after_steps, from_pipeline
from treegen.importers.sklearn.predictions import predictions_of
from treegen.importers.sklearn.trees import NodeArrays, member, single_tree
from treegen.importers.sklearn.wrappers import from_calibrated, from_threshold
from treegen.tree.ensemble import Cutoff, Ensemble, Model
from treegen.tree.floats import last_passing
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Member
from treegen.tree.predictor import Origin

# The trees, and the rest of an `Ensemble`.
Parts = tuple[list[NodeArrays], dict[str, Any]]

_AVERAGED = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.BaggingClassifier,
    ensemble.BaggingRegressor,
)
_BOOSTED = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (
    ensemble.HistGradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
)


def from_object(estimator: Any, options: ImportOptions) -> tuple[Model, Oracle]:
    match estimator:
        case FrozenEstimator():
            return read_object(estimator.estimator, options)
        case Pipeline():
            return from_pipeline(estimator, options)
        case CalibratedClassifierCV():
            return from_calibrated(estimator, options)
        case FixedThresholdClassifier() | TunedThresholdClassifierCV():
            return from_threshold(estimator, options)
    options.refuse("scikit-learn", "classes", "categories", "missing_number")
    trees, fields = _parts(estimator)
    # A model with `categorical_features` encodes them itself, and puts them first.
    encoding = getattr(estimator, "_preprocessor", None)
    names = input_names(estimator, options)
    features = list(map(CodedColumn, numbered_names(len(names)) if encoding else names))
    if encoding:
        for at, categories in enumerate(encoding.transformers_[0][1].categories_):
            features[at] = CodedColumn.of_codes(names[at], range(len(categories)))
    model = _model(estimator, trees, fields, features, options.label)
    oracle = Oracle(
        partial(coded_rows, features), predictions_of(estimator, model), features
    )
    if encoding:
        return after_steps([encoding], estimator, model, oracle, options)
    return with_booleans(model), oracle


def _parts(estimator: Any) -> Parts:
    if isinstance(estimator, BaseDecisionTree):
        _check_fitted(estimator, "tree_")
        return [single_tree(estimator)], {}
    if isinstance(estimator, _AVERAGED):
        return _averaged(estimator)
    if isinstance(estimator, _BOOSTED):
        return _boosted(estimator)
    if isinstance(estimator, _HISTOGRAM):
        return _histogram(estimator)
    if isinstance(estimator, ensemble.IsolationForest):
        return _isolation(estimator)
    raise TreegenError(
        f"treegen cannot import {type(estimator).__name__}. Fit one decision tree, "
        "forest, bag of trees, gradient boosting model or IsolationForest instead. It "
        "may be in a pipeline, be calibrated, and have a threshold."
    )


def _model(
    estimator: Any,
    trees: list[NodeArrays],
    fields: dict[str, Any],
    features: list[CodedColumn],
    label: str,
) -> Model:
    tested = np.unique(np.hstack([tree.feature[tree.left >= 0] for tree in trees]))
    columns = tuple(features[at].column for at in tested)
    nodes = [tree.nodes(features, tested) for tree in trees]
    classes = as_labels(fields.pop("classes", getattr(estimator, "classes_", ())))
    source = f"scikit-learn {type(estimator).__name__}"
    if isinstance(estimator, BaseDecisionTree):
        origin = Origin(source, int(estimator.tree_.n_node_samples[0]))
        return Tree(nodes[0], columns, label, classes, origin=origin)
    if len(classes) == 1:
        raise TreegenError("The model knows only one class, so it decides nothing.")
    # A forest's leaves hold every score. Boosted trees add to one score each, in turn.
    turns = 1 if isinstance(estimator, _AVERAGED) else len(fields["start"])
    members = tuple(Member(own, at % turns) for at, own in enumerate(nodes))
    fields |= {"offset": (0.0,) * len(fields["start"]), "origin": Origin(source)}
    return Ensemble(members, columns, label, classes, **fields)


def _check_fitted(estimator: Any, attribute: str) -> None:
    if not hasattr(estimator, attribute):
        raise not_fitted()
    if getattr(estimator, "n_outputs_", 1) > 1:
        raise TreegenError(
            f"The model predicts {estimator.n_outputs_} labels, and a tree has one. "
            "Fit a model for each."
        )


def _estimators(model: Any) -> list[Any]:
    _check_fitted(model, "estimators_")
    trees = model.estimators_
    trees = list(trees.ravel() if isinstance(trees, np.ndarray) else trees)
    if not isinstance(trees[0], BaseDecisionTree):
        raise TreegenError(
            f"The model is a bag of {type(trees[0]).__name__}. Bag decision trees."
        )
    _check_fitted(trees[0], "tree_")
    check_size(sum(tree.tree_.n_leaves for tree in trees))
    return trees


def _averaged(model: Any) -> Parts:
    estimators, trees = _estimators(model), []
    width = len(getattr(model, "classes_", [0]))
    chosen = getattr(model, "estimators_features_", [None] * len(estimators))
    for estimator, features in zip(estimators, chosen, strict=True):
        values = np.zeros((estimator.tree_.node_count, width))
        # A bagged tree knows only the classes of its sample, by their positions.
        known = np.asarray(getattr(estimator, "classes_", [0]), int)
        values[:, known] = estimator.tree_.value[:, 0]
        trees.append(member(estimator, values, features))
    return trees, {"start": (0.0,) * width, "divisor": float(len(trees))}


def _boosted(model: Any) -> Parts:
    estimators = _estimators(model)
    if model.init not in (None, "zero"):
        raise TreegenError(
            f"The model starts from the predictions of {type(model.init).__name__}. "
            "Fit it with the default init."
        )
    # With a rate of zero, the trees add nothing to the start.
    bare = copy.copy(model).set_params(learning_rate=0.0)
    score = bare.decision_function if is_classifier(model) else bare.predict
    start = score(np.zeros((1, model.n_features_in_)))
    trees = [member(e, model.learning_rate * e.tree_.value[:, 0]) for e in estimators]
    return trees, _link(model, start, Cutoff(0, math.nextafter(0, -1)))


def _histogram(model: Any) -> Parts:
    """This reads private fields, since scikit-learn does not publish these trees."""
    _check_fitted(model, "_predictors")
    predictors = [predictor for turn in model._predictors for predictor in turn]
    check_size(sum(len(predictor.nodes) // 2 + 1 for predictor in predictors))
    trees = list(map(NodeArrays.of_histogram, predictors))
    return trees, _link(model, model._baseline_prediction, Cutoff(0, 0.0))


def _isolation(model: Any) -> Parts:
    """The raw score is a row's mean depth, relative to that of a random row.

    The link gives the anomaly score, `2 ** -depth`, so outliers are the second class.
    """
    trees = []
    for estimator, chosen in zip(
        _estimators(model), model.estimators_features_, strict=True
    ):
        tree = estimator.tree_
        depths = tree.compute_node_depths() + _mean_depth(tree.n_node_samples) - 1.0
        is_subset = len(chosen) < model.n_features_in_
        trees.append(member(estimator, depths[:, None], chosen if is_subset else None))
    (last_outlier,) = last_passing(lambda depth: -(2**-depth) < model.offset_)
    return trees, {
        "classes": (1, -1),
        "start": (0.0,),
        "divisor": len(trees) * float(_mean_depth(np.array([model.max_samples_]))[0]),
        "link": Link.EXP,
        "slope": -math.log(2),
        "cutoff": Cutoff(0, float(last_outlier)),
    }


def _mean_depth(rows: Array) -> Floats:
    """That at which a random tree isolates one of so many rows."""
    harmonic = np.log(np.maximum(rows - 1.0, 1)) + np.euler_gamma
    return np.where(rows > 2, 2 * harmonic - 2 * (rows - 1.0) / rows, rows - 1.0)


def _link(model: Any, start: Any, cutoff: Cutoff) -> dict[str, Any]:
    """The fields of a boosted model. `cutoff` is for two classes."""
    if not isinstance(model.loss, str):
        raise TreegenError("The model has a loss of its own. Fit it with a named one.")
    fields: dict[str, Any] = {"start": tuple((np.ravel(start) + 0.0).tolist())}
    if not is_classifier(model):
        is_exp = model.loss in ("poisson", "gamma")
        return fields | {"link": Link.EXP if is_exp else Link.IDENTITY}
    if len(fields["start"]) > 1:
        return fields | {"link": Link.SOFTMAX}
    slope = 2.0 if model.loss == "exponential" else 1.0
    return fields | {"link": Link.SIGMOID, "slope": slope, "cutoff": cutoff}
