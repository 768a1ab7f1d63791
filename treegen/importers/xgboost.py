"""Importing XGBoost's models, from the document that it saves as JSON or UBJSON."""

import ctypes
import json
import math
import sys
from functools import partial
from typing import Any

import numpy as np

from treegen.errors import TreegenError
from treegen.importers import ubjson
from treegen.importers.building import (
    CodedColumn,
    Document,
    as_binary_classifier,
    assemble,
    check_fields,
    check_single_target,
    check_size,
    coded_rows,
    leaf,
    link_children,
    not_fitted,
    thresholds_for_32_bits,
    unknown_part,
)
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle, Predictions
from treegen.importers.xgboost_columns import (
    category_sets,
    mark_missing,
    missing_number,
    read_features,
    refuse_if_sparse,
)
from treegen.tree.draft import Draft
from treegen.tree.ensemble import Cutoff, Ensemble
from treegen.tree.links import Link
from treegen.tree.predictor import Origin

_CLASSIFIERS = {
    "binary:logistic": Link.SIGMOID,
    "binary:hinge": Link.IDENTITY,
    "multi:softprob": Link.SOFTMAX,
    "multi:softmax": Link.SOFTMAX,
}
_WITHOUT_LINK = """
reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror reg:absoluteerror
reg:quantileerror reg:expectileerror binary:logitraw rank:pairwise rank:ndcg rank:map
"""
_REGRESSORS = {
    **dict.fromkeys(_WITHOUT_LINK.split(), Link.IDENTITY),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), Link.EXP),
    **dict.fromkeys(("survival:cox", "survival:aft"), Link.EXP),
    "reg:logistic": Link.SIGMOID,
}
_FIELDS = {
    "document": "learner version",
    "learner": """attributes feature_names feature_types gradient_booster
        learner_model_param objective""",
    "learner_model_param": """base_score boost_from_average num_class num_feature
        num_target""",
    "gradient_booster": "name model gbtree weight_drop",
    "gbtree": "name model",
    "model": "cats gbtree_model_param iteration_indptr tree_info trees weight_drop",
    "gbtree_model_param": "num_parallel_tree num_trees size_leaf_vector",
    "cats": "enc feature_segments sorted_idx",
    "enc": "offsets type utf8_bytes values",
    "trees": """base_weights categories categories_nodes categories_segments
        categories_sizes default_left id leaf_weights left_children loss_changes
        parents right_children split_conditions split_indices split_type sum_hessian
        tree_param leaf_child_counts""",
    "tree_param": "num_deleted num_feature num_nodes size_leaf_vector",
}
# The versions that first had these.
_TARGETS, _CLIPPED_BASE_SCORE = [1, 6], [3, 2]


def from_object(model: Any, options: ImportOptions) -> tuple[Ensemble, Oracle]:
    from xgboost import DMatrix

    estimator = None
    if hasattr(model, "get_booster"):
        if not model.__sklearn_is_fitted__():
            raise not_fitted()
        kind = "classifier" if hasattr(model, "predict_proba") else "regressor"
        estimator = {"_estimator_type": kind, "missing": model.missing}
    booster = model.get_booster() if estimator else model
    document = ubjson.loads(bytes(booster.save_raw("ubj")))
    ensemble, features = _read(document, options, estimator)

    def predict(rows: Any) -> Predictions:
        if (missing := options.missing_number) is not None:
            rows[rows.astype(np.float32) == np.float32(missing)] = np.nan
        if not estimator:
            rows = DMatrix(rows)
        output = model.predict(rows, validate_features=False)
        if not ensemble.classes:
            return Predictions(output)
        if estimator and ensemble.link is not Link.IDENTITY:
            return Predictions(
                model.predict_proba(rows, validate_features=False), output
            )
        objective = document["learner"]["objective"]["name"]
        gives_labels = estimator or objective in ("binary:hinge", "multi:softmax")
        return Predictions(labels=output) if gives_labels else Predictions(output)

    return ensemble, Oracle(
        partial(coded_rows, features),
        predict,
        features,
        absent_is_missing=True,
        cuts_at_values=True,
    )


def from_document(
    document: Document, options: ImportOptions
) -> tuple[Ensemble, list[CodedColumn]]:
    # An estimator's save_model leaves this note, and a Booster's does not.
    note = document["learner"]["attributes"].get("scikit_learn")
    return _read(document, options, None if note is None else json.loads(note))


def _read(
    document: Document, options: ImportOptions, estimator: Document | None
) -> tuple[Ensemble, list[CodedColumn]]:
    """`estimator` has the settings of a scikit-learn estimator, if the model is one."""
    learner, version = document["learner"], document["version"]
    booster, counts = learner["gradient_booster"], learner["learner_model_param"]
    if booster["name"] == "gblinear":
        raise TreegenError(
            "A gblinear model has no trees. Train with booster='gbtree'."
        )
    _check_fields("document", document)
    objective = learner["objective"]["name"]
    link = (_CLASSIFIERS | _REGRESSORS).get(objective)
    if link is None:
        raise TreegenError(
            f"treegen does not know XGBoost's objective {objective!r}. Train with "
            "another, such as reg:squarederror."
        )
    if version >= _TARGETS:
        check_single_target(int(counts["num_target"]))
    n_scores = max(int(counts["num_class"]), 1)
    if not objective.startswith("multi:"):
        check_single_target(n_scores)
    model, weights = _trees_and_weights(booster)
    used = _trees_used(learner, model, n_scores, options, estimator is not None)
    trees = model["trees"][:used]
    check_size(sum(len(tree["left_children"]) // 2 + 1 for tree in trees))
    if n_scores > sum(len(tree["base_weights"]) for tree in trees):
        raise ValueError("it has no tree for some of its scores")

    features = read_features(document, model, trees, options)
    if (missing := missing_number(estimator, options)) is not None:
        mark_missing(features, missing)
    elif options.missing_number is None and not (
        options.follows_steps or learner.get("feature_types")
    ):
        refuse_if_sparse(trees)  # Only a model from a matrix has no types.
    distinct = list({limit for tree in trees for limit in tree["split_conditions"]})
    found = thresholds_for_32_bits(distinct, strict=True).tolist()
    thresholds = dict(zip(distinct, found, strict=True))
    roots = [
        (_root(tree, weights[at], features, thresholds), int(model["tree_info"][at]))
        for at, tree in enumerate(trees)
    ]
    # An estimator gives labels or numbers by its class, whatever its objective.
    kind = (estimator or {}).get("_estimator_type")
    is_classifier = kind == "classifier" or (
        objective in _CLASSIFIERS and (kind is None or link is not Link.SIGMOID)
    )
    output: dict[str, Any] = {"link": link}
    if objective == "binary:hinge":
        output["cutoff"] = Cutoff(0, 0.0)
    elif is_classifier and n_scores == 1:
        output = as_binary_classifier(link, 1.0, 32)
    ensemble = assemble(
        roots,
        [feature.column for feature in features],
        label=options.label,
        classes=options.own_classes(max(n_scores, 2) * is_classifier, None),
        start=_start(counts["base_score"], link, n_scores, version),
        precision=32,
        origin=Origin("XGBoost"),
        **output,
    )
    return ensemble, features


def _check_fields(name: str, part: Document) -> None:
    """Check `part` and those within it, except those that concern only training."""
    check_fields("XGBoost", part, _FIELDS[name])
    for key in part.keys() & _FIELDS.keys():
        for inner in part[key] if isinstance(part[key], list) else [part[key]]:
            _check_fields(key, inner)


def _trees_and_weights(booster: Document) -> tuple[Document, list[float]]:
    """The part that holds the trees, and DART's weight for each."""
    if booster["name"] == "dart":
        model, weights = booster["gbtree"]["model"], booster["weight_drop"]
    elif booster["name"] == "gbtree":
        # Later versions keep the weights here, and only if a tree was dropped.
        model = booster["model"]
        weights = model.get("weight_drop") or [1.0] * len(model["trees"])
    else:
        raise unknown_part("XGBoost", f"the booster {booster['name']!r}")
    count = int(model["gbtree_model_param"]["num_trees"])
    if not count == len(model["trees"]) == len(weights):
        raise ValueError("a tree is absent")
    return model, weights


def _trees_used(
    learner: Document,
    model: Document,
    n_scores: int,
    options: ImportOptions,
    is_estimator: bool,
) -> int:
    """After early stopping, an estimator ends at the best round, unlike a Booster."""
    count, best = len(model["trees"]), learner["attributes"].get("best_iteration")
    if best is None:
        return count
    rounds = int(best) + 1
    if "iteration_indptr" in model:
        used = int(model["iteration_indptr"][: rounds + 1][-1])
    else:
        # A score's trees for one round are together, and then the next score's.
        parallel = model["gbtree_model_param"].get("num_parallel_tree")
        limit = learner["attributes"].get("best_ntree_limit")
        used = n_scores * (rounds * int(parallel) if parallel else int(limit))
    if used < count:
        options.on_note(
            f"Training stopped early, so only the first {used:,} of {count:,} trees "
            "count, as in XGBoost's estimators."
            if is_estimator
            else f"Training stopped early, but all {count:,} trees count, as in "
            f"Booster.predict. To stop at the best round, import booster[:{rounds}]."
        )
    return used if is_estimator else count


def _start(
    text: str, link: Link, n_scores: int, version: list[int]
) -> tuple[float, ...]:
    """The file has `base_score` as a prediction, and the sum starts at its margin."""
    one, margins = np.float32(1), []
    for score in map(np.float32, text.strip("[]").split(",")):
        if link is Link.SIGMOID:
            if version >= _CLIPPED_BASE_SCORE:
                score = np.clip(score, np.float32(1e-6), one - np.float32(1e-6))
            margins.append(-_logf(float(one / score - one)))
        else:
            margins.append(_logf(float(score)) if link is Link.EXP else float(score))
    return tuple(margin + 0.0 for margin in margins) * (n_scores // len(margins))


def _logf(number: float) -> float:
    """The C library's logf, as XGBoost calls it. NumPy's may round another way."""
    logf = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).logf
    logf.restype = ctypes.c_float
    return float(logf(ctypes.c_float(number)))


def _root(
    tree: Document,
    weight: float,
    features: list[CodedColumn],
    thresholds: dict[float, float],
) -> Draft:
    """`weight` is DART's. `thresholds` has the 64-bit form of each limit."""
    left, right, covers = (
        tree["left_children"],
        tree["right_children"],
        tree["sum_hessian"],
    )
    width = int(tree["tree_param"]["size_leaf_vector"])
    stored = tree["leaf_weights"] if width > 1 else tree["split_conditions"]
    values = np.array(stored, np.float32).reshape(-1, max(width, 1))
    rows = (values * np.float32(weight)).tolist()
    drafts = [
        leaf(rows[right[node] if width > 1 else node], np.float32(covers[node]))
        if child == -1
        else Draft(column=int(tree["split_indices"][node]))
        for node, child in enumerate(left)
    ]
    sets = category_sets(tree)
    for node in link_children(drafts, left, right):
        draft, feature = drafts[node], features[drafts[node].column]
        if "split_type" in tree and tree["split_type"][node] != (node in sets):
            raise unknown_part("XGBoost", f"the split type {tree['split_type'][node]}")
        draft.missing = int(not tree["default_left"][node])
        if node in sets:
            # A cast to the training dtype makes an unseen name missing.
            unseen = draft.missing if math.isnan(feature.unseen_code) else 0
            feature.divide(draft, sets[node], 1, unseen)
        else:
            feature.cut(draft, thresholds[tree["split_conditions"][node]])
    return drafts[0]
