"""Importing scikit-learn's trees, forests and boosted models, and their pipelines."""

import copy
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.tree import BaseDecisionTree

from treegen.errors import TreegenError
from treegen.importers.building import assemble, check_size, leaf
from treegen.importers.naming import as_labels
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle, Predictions, Probes
from treegen.importers.sklearn.folding import NodeArrays, codes_in, fold_splits
from treegen.importers.sklearn.pipelines import check_fitted, prober_for, take_apart
from treegen.importers.sklearn.probing import Prober
from treegen.tree.answers import ClassAnswer, NumberAnswer
from treegen.tree.draft import Draft, freeze
from treegen.tree.ensemble import Cutoff, Model
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.per_class import compacted
from treegen.tree.predictor import Origin
from treegen.tree.statistics import ClassCounts, Moments

# Each tree with the draft of each of its nodes, and the rest of an `Ensemble`.
Parts = tuple[list[tuple[NodeArrays, list[Draft]]], dict[str, Any]]

_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_BOOSTED = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (
    ensemble.HistGradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
)


def from_object(model: Any, options: ImportOptions) -> tuple[Model, Oracle]:
    options.refuse("scikit-learn", "classes", "categories", "missing_number")
    steps, estimator = take_apart(model)
    name = type(estimator).__name__
    if isinstance(estimator, BaseDecisionTree):
        check_fitted(estimator, "tree_")
        trees = [(NodeArrays.of(estimator), _single_tree_nodes(estimator))]
    elif isinstance(estimator, _FORESTS):
        trees, fields = _forest(estimator)
    elif isinstance(estimator, _BOOSTED):
        trees, fields = _boosted(estimator)
    elif isinstance(estimator, _HISTOGRAM):
        trees, fields = _histogram(estimator)
    else:
        raise TreegenError(
            f"treegen cannot import {name}{' at the end of a pipeline' * bool(steps)}. "
            "Of scikit-learn, it takes decision trees, random forests, extra trees, "
            "gradient boosting and histogram gradient boosting."
        )
    precision = 64 if isinstance(estimator, _HISTOGRAM) else 32
    prober = prober_for(steps, estimator, options, precision)
    columns = fold_splits(trees, prober)
    roots = [drafts[0] for _, drafts in trees]
    classes = as_labels(estimator.classes_) if is_classifier(estimator) else ()
    origin, oracle = Origin(f"scikit-learn {name}"), _oracle(model, prober)
    if isinstance(estimator, BaseDecisionTree):
        origin = replace(origin, rows=int(estimator.tree_.n_node_samples[0]))
        nodes, tested = freeze(roots[0], columns)
        return Tree(nodes, tested, options.label, classes, origin=origin), oracle
    if len(classes) == 1:
        raise TreegenError("The model knows only one class, so it decides nothing.")
    # A forest's leaves hold every score. Boosted trees add to one score each, in turn.
    turns = 1 if isinstance(estimator, _FORESTS) else len(fields["start"])
    scored = [(root, at % turns) for at, root in enumerate(roots)]
    fields |= {"label": options.label, "classes": classes, "origin": origin}
    return assemble(scored, columns, **fields), oracle


def _oracle(model: Any, prober: Prober) -> Oracle:
    inputs = {source.column.name: source for source in prober.inputs}

    def predict(probes: Probes) -> Predictions:
        values = {
            at: source.raw_values(probes.arrays[name])
            for at, (name, source) in enumerate(inputs.items())
            if name in probes.arrays
        }
        rows = prober.rows(values, probes.n_rows)
        if is_classifier(model):
            return Predictions(model.predict_proba(rows), model.predict(rows))
        return Predictions(model.predict(rows))

    return Oracle(
        predict,
        len(inputs),
        rejects_missing=[name for name in inputs if not inputs[name].missing],
        rejects_unseen=[name for name in inputs if not inputs[name].unseen],
    )


def _single_tree_nodes(estimator: Any) -> list[Draft]:
    """Every node, with the answer that it would give as a leaf."""
    nodes = estimator.tree_
    values, rows = nodes.value[:, 0, :], nodes.weighted_n_node_samples
    if is_classifier(estimator):
        labels, counts = values.argmax(axis=1), (values * rows[:, None]).round(6)
        return [
            Draft(
                ClassAnswer(label, compacted(shares)), ClassCounts(compacted(weights))
            )
            for label, shares, weights in zip(
                labels.tolist(), values.tolist(), counts.tolist(), strict=True
            )
        ]
    # Under the other criteria, the impurity is not a variance.
    is_variance = estimator.criterion in ("squared_error", "friedman_mse")
    variances = np.maximum(nodes.impurity, 0) * is_variance
    moments = np.column_stack([rows, values[:, 0] + 0.0, variances]).tolist()
    return [Draft(NumberAnswer((m[1],)), Moments(*m)) for m in moments]


def _forest(model: Any) -> Parts:
    check_fitted(model, "estimators_")
    trees = _trees(model.estimators_, 1.0)
    width = model.n_classes_ if is_classifier(model) else 1
    return trees, {"start": (0.0,) * width, "divisor": float(len(trees))}


def _boosted(model: Any) -> Parts:
    check_fitted(model, "estimators_")
    if model.init not in (None, "zero"):
        raise TreegenError(
            f"The model starts from the predictions of {type(model.init).__name__}. "
            "Fit it with the default init."
        )
    # With a rate of zero, the trees add nothing to the start.
    bare = copy.copy(model).set_params(learning_rate=0.0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns that the row has no column names.
        score = bare.decision_function if is_classifier(model) else bare.predict
        start = score(np.zeros((1, model.n_features_in_)))
    fields = _link(model, start, Cutoff(0, math.nextafter(0, -1)))
    return _trees(model.estimators_.ravel(), model.learning_rate), fields


def _histogram(model: Any) -> Parts:
    """This reads private fields, since scikit-learn does not publish these trees."""
    check_fitted(model, "_predictors")
    predictors = [predictor for turn in model._predictors for predictor in turn]
    check_size(sum(len(predictor.nodes) // 2 + 1 for predictor in predictors))
    trees = []
    for predictor in predictors:
        nodes = predictor.nodes
        bitsets = predictor.raw_left_cat_bitsets
        arrays = NodeArrays(
            np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.intp)),
            nodes["right"],
            nodes["feature_idx"],
            nodes["num_threshold"],
            nodes["missing_go_to_left"],
            {
                node: codes_in(bitsets[nodes["bitset_idx"][node]])
                for node in np.flatnonzero(nodes["is_categorical"]).tolist()
            },
        )
        trees.append(
            (
                arrays,
                list(map(leaf, nodes["value"][:, None], nodes["count"], strict=True)),
            )
        )
    return trees, _link(model, model._baseline_prediction, Cutoff(0, 0.0))


def _trees(estimators: Any, rate: float) -> list[tuple[NodeArrays, list[Draft]]]:
    check_size(sum(estimator.tree_.n_leaves for estimator in estimators))
    trees = []
    for estimator in estimators:
        values = (rate * estimator.tree_.value[:, 0]).tolist()
        drafts = list(
            map(leaf, values, estimator.tree_.weighted_n_node_samples, strict=True)
        )
        trees.append((NodeArrays.of(estimator), drafts))
    return trees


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
