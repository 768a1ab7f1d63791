"""Importing a classifier that is calibrated, or has a threshold of its own."""

import math
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.columns.arrays import Floats
from treegen.errors import TreegenError
from treegen.importers.building import not_fitted
from treegen.importers.loading import read_object
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle, compare_with_library
from treegen.importers.sklearn.predictions import predictions_of
from treegen.tree.answers import ClassAnswer, NumberAnswer, as_numbers
from treegen.tree.calibration import Calibration, Curve, Sigmoid
from treegen.tree.decisions import decide
from treegen.tree.ensemble import Cutoff, Ensemble, Model
from treegen.tree.floats import last_passing
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf, Member


def from_calibrated(wrapper: Any, options: ImportOptions) -> tuple[Model, Oracle]:
    """scikit-learn documents these pairs, but not the names of their parts."""
    if not (pairs := getattr(wrapper, "calibrated_classifiers_", None)):
        raise not_fitted()
    if len(pairs) > 1:
        raise TreegenError(
            f"The model averages {len(pairs)} calibrated models. Fit it with "
            "ensemble=False, or calibrate one FrozenEstimator."
        )
    if len(wrapper.classes_) != 2 or wrapper.method not in ("sigmoid", "isotonic"):
        raise TreegenError(
            "treegen takes the sigmoid or isotonic calibration of two classes. Import "
            "the model without its calibration, and calibrate what the code gives."
        )
    (calibrator,) = pairs[0].calibrators
    model, oracle = read_object(pairs[0].estimator, options)
    if wrapper.method == "sigmoid":
        curve: Calibration = Sigmoid(float(calibrator.a_), float(calibrator.b_))
    else:
        points = calibrator.X_thresholds_, calibrator.y_thresholds_
        curve = Curve(*(tuple(part.tolist()) for part in points))
    if isinstance(model, Tree):
        model = _calibrated_tree(model, curve)
    else:
        model = _calibrated(model, curve)
    return model, oracle._replace(predict=predictions_of(wrapper, model))


def _of_shares(curve: Calibration, shares: Floats) -> Floats:
    """scikit-learn gives a sigmoid the log odds of a probability."""
    if isinstance(curve, Curve):
        return curve.apply(shares)
    least = sys.float_info.epsilon
    shares = shares.clip(least, 1 - least)
    return curve.apply(np.log(shares / (1 - shares)))


def _calibrated_tree(tree: Tree, curve: Calibration) -> Tree:
    shares = _of_shares(curve, tree.node_probabilities[:, 1]).tolist()

    def calibrated(at: int, leaf: Leaf) -> Leaf:
        share = shares[at]
        return Leaf(ClassAnswer(int(share > 0.5), (1 - share, share)), leaf.stats)

    return tree.with_leaves(calibrated)


def _calibrated(model: Ensemble, curve: Calibration) -> Ensemble:
    if model.calibration or (model.n_scores > 1 and model.link is not Link.IDENTITY):
        raise TreegenError(
            "treegen calibrates a model once, and only if it has one score. Train it "
            "with a binary objective."
        )
    if model.n_scores > 1:
        model = _second_share(model)
        if isinstance(curve, Sigmoid):
            curve = _at_each_vote(model, curve)
    elif isinstance(curve, Sigmoid):
        model = replace(model, link=Link.IDENTITY)  # which gives the log odds
    if isinstance(curve, Sigmoid) and curve.a > 0:
        # A calibration must rise, so the score falls instead.
        model, curve = replace(model, slope=-model.slope), Sigmoid(-curve.a, curve.b)
    model = replace(model, calibration=curve)
    (even,) = last_passing(lambda raw: (model.linked(raw) > 0.5) == (model.slope < 0))
    return replace(model, cutoff=Cutoff(0, min(float(even), sys.float_info.max)))


def _second_share(forest: Ensemble) -> Ensemble:
    """A forest of two classes, with only the score of the second."""

    def narrowed(_: int, leaf: Leaf) -> Leaf:
        return Leaf(NumberAnswer(as_numbers(leaf.answer)[1:]), leaf.stats)

    members = tuple(Member(tree.with_leaves(narrowed).nodes) for tree in forest.trees)
    return replace(forest, members=members, start=(0.0,), offset=(0.0,))


def _at_each_vote(forest: Ensemble, sigmoid: Sigmoid) -> Curve:
    """A forest has no log odds, but one with pure leaves has only a few shares."""
    if sigmoid.a > 0 or any({*m.values} - {(0.0,), (1.0,)} for m in forest.members):
        raise TreegenError(
            "The sigmoid takes the log odds of a forest's share, which an ensemble "
            "cannot compute. Calibrate with method='isotonic'."
        )
    shares = np.arange(len(forest.members) + 1) / forest.divisor
    return Curve(tuple(shares.tolist()), tuple(_of_shares(sigmoid, shares).tolist()))


def from_threshold(wrapper: Any, options: ImportOptions) -> tuple[Model, Oracle]:
    is_fixed = hasattr(wrapper, "threshold")
    if not is_fixed and not hasattr(wrapper, "best_threshold_"):
        raise not_fitted()
    estimator = getattr(wrapper, "estimator_", wrapper.estimator)
    model, oracle = read_object(estimator, options)
    oracle = oracle._replace(predict=predictions_of(wrapper, model))
    takes_raw = wrapper.response_method == "decision_function"
    least = wrapper.threshold if is_fixed else wrapper.best_threshold_
    least = 0.5 * (not takes_raw) if isinstance(least, str) else float(least)
    # Only a private field says which class a tuned threshold is for, so try both.
    with suppress(TreegenError):
        decided = _with_threshold(model, 1, least, takes_raw)
        compare_with_library(decided, oracle, "")
        return decided, oracle
    return _with_threshold(model, 0, least, takes_raw), oracle


def _with_threshold(model: Model, label: int, least: float, takes_raw: bool) -> Model:
    if takes_raw:
        assert isinstance(model, Ensemble)
        value = math.nextafter(least, -math.inf) if label else -least
        return replace(model, cutoff=Cutoff(0, value))
    if not 0 < least <= 1:
        raise TreegenError(
            f"A threshold of {least:g} gives every row one label. Choose another."
        )
    return decide(model, {model.classes[label]: least})
