"""XGBoost's document, which it saves as JSON or as UBJSON."""

import ctypes
import math
import sys
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from treegen.errors import TreegenError
from treegen.importers import ubjson
from treegen.importers.building import (
    Document,
    Feature,
    assemble,
    check_one_number,
    check_size,
    even_odds,
    leaf,
    link_children,
    thresholds_for_32_bits,
)
from treegen.importers.options import ImportOptions
from treegen.tree.draft import Draft
from treegen.tree.ensemble import Cutoff, Ensemble
from treegen.tree.links import Link
from treegen.tree.model import Origin

_CLASSIFIERS = {
    "binary:logistic": Link.SIGMOID,
    "binary:hinge": Link.IDENTITY,
    "multi:softprob": Link.SOFTMAX,
    "multi:softmax": Link.SOFTMAX,
}
_PLAIN = """
reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror reg:absoluteerror
reg:quantileerror binary:logitraw rank:pairwise rank:ndcg rank:map
"""
_REGRESSORS = {
    **dict.fromkeys(_PLAIN.split(), Link.IDENTITY),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), Link.EXP),
    **dict.fromkeys(("survival:cox", "survival:aft"), Link.EXP),
    "reg:logistic": Link.SIGMOID,
}
_FIRST_WITH_CATEGORY_NAMES = [3, 1]


def from_object(model: Any, options: ImportOptions) -> Ensemble:
    if hasattr(model, "get_booster"):
        if not model.__sklearn_is_fitted__():
            raise TreegenError("The model is not fitted yet. Call its fit first.")
        if options.missing_number is None:
            options = replace(options, missing_number=model.missing)
        model = model.get_booster()
    return from_document(ubjson.loads(bytes(model.save_raw("ubj"))), options)


def from_document(document: Document, options: ImportOptions) -> Ensemble:
    learner = document["learner"]
    booster, counts = learner["gradient_booster"], learner["learner_model_param"]
    if booster["name"] == "gblinear":
        raise TreegenError(
            "A gblinear model has no trees. Train with booster='gbtree'."
        )
    objective = learner["objective"]["name"]
    link = (_CLASSIFIERS | _REGRESSORS).get(objective)
    if link is None:
        raise TreegenError(
            f"treegen does not know XGBoost's objective {objective!r}. Train with "
            "another, such as reg:squarederror."
        )
    check_one_number(int(counts.get("num_target", 1)))
    n_scores = max(int(counts["num_class"]), 1)
    if not objective.startswith("multi:"):
        check_one_number(n_scores)
    model = booster.get("gbtree", booster)["model"]
    trees = model["trees"][: _trees_used(learner, model, n_scores, options)]
    check_size(sum(len(tree["left_children"]) // 2 + 1 for tree in trees))
    if n_scores > sum(len(tree["base_weights"]) for tree in trees):
        raise ValueError("it has no tree for some of its scores")

    features = _features(document, model, trees, options)
    weights = booster.get("weight_drop", [1.0] * len(trees))
    limits = [limit for tree in trees for limit in tree["split_conditions"]]
    distinct = list(set(limits))
    found = thresholds_for_32_bits(distinct, strict=True).tolist()
    thresholds = dict(zip(distinct, found, strict=True))
    roots = [
        (_root(tree, weights[at], features, thresholds), int(model["tree_info"][at]))
        for at, tree in enumerate(trees)
    ]
    cutoffs = {
        "binary:logistic": even_odds(precision=32),
        "binary:hinge": Cutoff(0, 0.0),
    }
    return assemble(
        roots,
        [feature.column for feature in features],
        label=options.label,
        classes=options.labels(max(n_scores, 2) * (objective in _CLASSIFIERS), None),
        start=_start(counts["base_score"], link, n_scores),
        precision=32,
        link=link,
        cutoff=cutoffs.get(objective),
        origin=Origin("XGBoost"),
    )


def _trees_used(
    learner: Document, model: Document, n_scores: int, options: ImportOptions
) -> int:
    """Early stopping keeps the trees after the best round."""
    count, best = len(model["trees"]), learner["attributes"].get("best_iteration")
    if count != int(model["gbtree_model_param"]["num_trees"]):
        raise ValueError("a tree is absent")
    if best is None:
        return count
    if "iteration_indptr" in model:
        used = int(model["iteration_indptr"][int(best) + 1])
    else:
        parallel = int(model["gbtree_model_param"].get("num_parallel_tree", 1))
        used = (int(best) + 1) * n_scores * parallel
    if used < count:
        options.on_note(
            f"Training stopped early, so only the first {used:,} of {count:,} trees "
            "count, as in XGBoost's estimators. Booster.predict would use them all."
        )
    return used


def _start(text: str, link: Link, n_scores: int) -> tuple[float, ...]:
    """The file has `base_score` as a prediction, and the sum starts at its margin."""
    one, margins = np.float32(1), []
    for score in map(np.float32, text.strip("[]").split(",")):
        if link is Link.SIGMOID:
            score = np.clip(score, np.float32(1e-6), one - np.float32(1e-6))
            margins.append(-_logf(float(one / score - one)))
        else:
            margins.append(_logf(float(score)) if link is Link.EXP else float(score))
    return tuple(margin + 0.0 for margin in margins) * (n_scores // len(margins))


def _logf(number: float) -> float:
    """XGBoost calls the C library's, which is not always the nearest 32-bit float."""
    logf = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).logf
    logf.restype = ctypes.c_float
    return float(logf(ctypes.c_float(number)))


def _features(
    document: Document, model: Document, trees: list[Document], options: ImportOptions
) -> list[Feature]:
    learner = document["learner"]
    count = int(learner["learner_model_param"]["num_feature"])
    names = options.column_names(learner.get("feature_names", []), count)
    types = learner.get("feature_types") or ["float"] * count
    stored = model.get("cats", {}).get("enc") or [{"values": []}] * count
    given, missing = options.given_categories(names), options.missing_number
    codes: dict[int, set[int]] = {}
    for tree in trees:
        for node, own in _sets(tree).items():
            codes.setdefault(tree["split_indices"][node], set()).update(own)

    features = []
    for at, (name, kind, entry) in enumerate(zip(names, types, stored, strict=True)):
        if at in given:
            feature = Feature(name, given[at])
        elif at not in codes:
            feature = Feature(name, [False, True] if kind == "i" else None)
        elif entry["values"]:
            feature = Feature(name, _categories(name, entry))
        elif document["version"] >= _FIRST_WITH_CATEGORY_NAMES:
            # It was trained on an array, and records only the codes that it tests.
            feature = Feature.of_codes(name, range(max(codes[at], default=0) + 1))
        else:
            feature = Feature(name, [])
        feature.require_names(codes.get(at, ()))
        if missing is not None and not math.isnan(missing):
            if feature.column.kind.is_ordered:
                feature.take_as_missing(float(missing))
            elif missing in feature.codes:
                raise TreegenError(
                    f"The missing number {missing:g} is also a code of {name!r}. Train "
                    "with NaN for missing values."
                )
        features.append(feature)
    return features


def _categories(name: str, entry: Document) -> list[Any]:
    if "offsets" not in entry:
        return list(entry["values"])
    text = bytes(byte % 256 for byte in entry["values"])
    if not text.isascii():
        raise TreegenError(
            f"XGBoost garbles categories that are not ASCII, as in {name!r}. "
            "Give them with --categories, in the order of their codes."
        )
    return [text[start:end].decode() for start, end in pairwise(entry["offsets"])]


def _sets(tree: Document) -> dict[int, set[int]]:
    """For each categorical split, the codes that go right."""
    parts = (
        tree.get(f"categories_{part}", ()) for part in ("nodes", "segments", "sizes")
    )
    return {
        node: set(tree["categories"][start : start + size])
        for node, start, size in zip(*parts, strict=True)
    }


def _root(
    tree: Document,
    weight: float,
    features: list[Feature],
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
    sets = _sets(tree)
    for node in link_children(drafts, left, right):
        draft = drafts[node]
        draft.missing = int(not tree["default_left"][node])
        if node in sets:
            features[draft.column].divide(draft, sets[node], 1, 0)
        else:
            features[draft.column].cut(
                draft, thresholds[tree["split_conditions"][node]]
            )
    return drafts[0]
