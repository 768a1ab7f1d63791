"""Importing LightGBM's models, from the text that `save_model` writes."""

import json
import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.importers.building import (
    CodedColumn,
    as_binary_classifier,
    assemble,
    check_fields,
    check_size,
    coded_rows,
    leaf,
    link_children,
    not_fitted,
    unknown_part,
)
from treegen.importers.category_lists import pair_lists
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle, Predictions
from treegen.tree.draft import Draft
from treegen.tree.ensemble import Ensemble
from treegen.tree.links import Link
from treegen.tree.predictor import Origin

Fields = dict[str, str]

_CLASSIFIERS = {
    "binary": Link.SIGMOID,
    "multiclass": Link.SOFTMAX,
    "multiclassova": Link.SIGMOID,
}
_REGRESSORS = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair"), Link.IDENTITY),
    **dict.fromkeys(("quantile", "mape", "lambdarank", "rank_xendcg"), Link.IDENTITY),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), Link.EXP),
    "cross_entropy": Link.SIGMOID,
    "cross_entropy_lambda": Link.SOFTPLUS,
    # It writes no objective, and `predict` gives the raw score.
    "custom": Link.IDENTITY,
}
_HEADER_FIELDS = """
tree version num_class num_tree_per_iteration label_index max_feature_idx objective
average_output feature_names monotone_constraints feature_infos tree_sizes
"""
_TREE_FIELDS = """
num_leaves num_cat split_feature split_gain threshold decision_type left_child
right_child leaf_value leaf_weight leaf_count internal_value internal_weight
internal_count cat_boundaries cat_threshold is_linear shrinkage
"""
# LightGBM reads any number up to this size as zero.
_ZERO = 1.0000000180025095e-35
# The bits of `decision_type`, and the values of its next two.
_IS_CATEGORICAL, _DEFAULTS_LEFT = 1, 2
_NOTHING_IS_MISSING, _ZERO_IS_MISSING, _NAN_IS_MISSING = range(3)


def from_object(model: Any, options: ImportOptions) -> tuple[Ensemble, Oracle]:
    is_estimator = not hasattr(model, "model_to_string")
    if is_estimator and not model.__sklearn_is_fitted__():
        raise not_fitted()
    booster = model.booster_ if is_estimator else model
    # An estimator gives labels or numbers by its class, whatever its objective.
    classes = list(getattr(model, "classes_", ())) if is_estimator else None
    if classes and callable(model.objective):
        classes = None  # its predict gives the raw score
    ensemble, features = _read(booster.model_to_string(), options, classes)

    def predict(rows: Any) -> Predictions:
        if not classes:
            return Predictions(model.predict(rows))
        gives_shares = ensemble.link is not Link.IDENTITY
        shares = model.predict_proba(rows) if gives_shares else None
        return Predictions(shares, model.predict(rows))

    return ensemble, Oracle(partial(coded_rows, features), predict, features)


def from_text(text: str, options: ImportOptions) -> tuple[Ensemble, list[CodedColumn]]:
    return _read(text, options, None)


def _read(
    text: str, options: ImportOptions, classes: Sequence[Any] | None
) -> tuple[Ensemble, list[CodedColumn]]:
    """`classes` is empty for a regressor, and None where the objective decides."""
    options.refuse("LightGBM", "missing_number")
    header, trees, tail = _parse(text)
    n_scores = int(header["num_tree_per_iteration"])
    if not 0 < n_scores <= len(trees) or len(trees) % n_scores:
        raise ValueError("a tree is absent")
    objective, link, slope = _objective(header, tail, n_scores)
    is_classifier = objective in _CLASSIFIERS if classes is None else bool(classes)
    output: dict[str, Any] = {"link": link}
    if is_classifier and n_scores == 1:
        output = as_binary_classifier(link, slope, 64)
    is_classifier |= n_scores > 1

    features = _features(header, trees, tail, options)
    missing_rules: list[set[int]] = [set() for _ in features]
    roots = [
        (_root(t, features, missing_rules), at % n_scores) for at, t in enumerate(trees)
    ]
    for feature, kinds in zip(features, missing_rules, strict=True):
        if _ZERO_IS_MISSING in kinds and feature.column.kind.is_ordered:
            if _NAN_IS_MISSING in kinds:
                raise TreegenError(
                    f"Only some trees take zero as missing in {feature.column.name!r}. "
                    "Train them all with the same zero_as_missing."
                )
            feature.take_as_missing(0)
    ensemble = assemble(
        roots,
        [feature.column for feature in features],
        label=options.label,
        classes=options.own_classes(max(n_scores, 2) * is_classifier, classes or None),
        start=(0.0,) * n_scores,
        divisor=len(trees) / n_scores if "average_output" in header else 1.0,
        slope=slope,
        origin=Origin("LightGBM"),
        **output,
    )
    return ensemble, features


def _parse(text: str) -> tuple[Fields, list[Fields], str]:
    """The header, the trees, and the text that follows them."""
    lines = (line.rstrip(" \r") for line in text.split("\n"))
    body, ended, tail = "\n".join(lines).partition("\nend of trees\n")
    if not ended or ("\nparameters:" in tail and "\nend of parameters" not in tail):
        raise ValueError("it is cut short")
    header, *trees = map(_fields, re.split(r"\nTree=\d+\n", body))
    if header["version"] not in ("v2", "v3", "v4"):
        raise unknown_part("LightGBM", f"the format {header['version'][:9]!r}")
    if len(header["tree_sizes"].split()) != len(trees):
        raise ValueError("a tree is absent")
    check_size(sum(int(tree["num_leaves"]) for tree in trees))
    if any(tree.get("is_linear") == "1" for tree in trees):
        raise TreegenError(
            "The model has a linear model in each leaf. Train it without linear_tree."
        )
    check_fields("LightGBM", header, _HEADER_FIELDS)
    check_fields("LightGBM", set().union(*trees), _TREE_FIELDS)
    return header, trees, tail


def _objective(header: Fields, tail: str, n_scores: int) -> tuple[str, Link, float]:
    """The objective's name, its link, and the slope of a sigmoid."""
    # Only a custom objective has no line in the header.
    is_custom = re.search(r"^\[objective: (custom|none)\]$", tail, re.MULTILINE)
    line = header.get("objective", "custom") if is_custom else header["objective"]
    objective, *words = line.split(" ")
    settings = dict(word.partition(":")[::2] for word in words)
    check_fields("LightGBM", settings, "sigmoid num_class sqrt")
    link = (_CLASSIFIERS | _REGRESSORS).get(objective)
    if link is None or (n_scores > 1 and objective not in _CLASSIFIERS):
        raise TreegenError(
            f"treegen cannot tell what the scores of LightGBM's {objective} objective "
            "mean. Train with a built-in one, such as multiclass."
        )
    has_slope = objective in ("binary", "multiclassova")
    slope = float(settings["sigmoid"]) if has_slope else 1.0
    return objective, Link.SQUARE if "sqrt" in settings else link, slope


def _fields(block: str) -> Fields:
    return {
        key: value
        for key, _, value in (s.partition("=") for s in block.split("\n"))
        if key
    }


def _integers(tree: Fields, name: str) -> list[int]:
    return list(map(int, tree[name].split()))


def _features(
    header: Fields, trees: list[Fields], tail: str, options: ImportOptions
) -> list[CodedColumn]:
    recorded = header["feature_names"].split(" ")
    numbered = recorded == [f"Column_{at}" for at in range(len(recorded))]
    names = options.column_names([] if numbered else recorded, len(recorded))
    codes: dict[int, set[int]] = {}
    # For each column of numbers: its least and greatest in training.
    ranges: dict[int, tuple[float, float]] = {}
    # A categorical feature lists its codes where a number has its range, unless it
    # was constant. Then only the parameters tell.
    if declared := re.search(r"(?m)^\[categorical_feature: ([\d,]+)\]$", tail):
        codes = {int(at): set() for at in declared[1].split(",")}
    for at, info in enumerate(header["feature_infos"].split(" ")):
        if info.startswith("["):
            low, high = map(float, info.strip("[]").split(":"))
            ranges[at] = low, high
        elif info != "none":
            codes[at] = {int(code) for code in info.split(":")} - {-1}
    cuts: dict[int, set[float]] = {}
    for tree in trees:
        columns = _integers(tree, "split_feature")
        for at, cut in zip(columns, tree["threshold"].split(), strict=True):
            cuts.setdefault(at, set()).add(float(cut))
        for node, own in _sets(tree).items():
            codes.setdefault(columns[node], set()).update(own)
    stored = re.search(r"(?m)^pandas_categorical:(.*)", tail)
    lists = (json.loads(stored[1]) if stored else None) or []
    named = pair_lists(lists, codes, ranges, cuts.keys(), names, options)
    features = []
    for at, name in enumerate(names):
        if at in named or at not in codes:
            features.append(CodedColumn(name, named.get(at)))
            features[-1].needs_dtype = at in named
            features[-1].require_names(codes.get(at, ()))
            is_cut_at_zero = cuts.get(at, set()) - {math.inf} == {_ZERO}
            if at not in named and ranges.get(at) == (0, 1) and is_cut_at_zero:
                features[-1].take_booleans()
        else:
            features.append(CodedColumn.of_codes(name, codes[at]))
            options.on_note(
                f"The model has no names for the categories of {name!r}, so the column "
                f"must hold their codes. {option('categories')} gives names."
            )
    return features


def _sets(tree: Fields) -> dict[int, set[int]]:
    """For each categorical split, the codes that go left."""
    if not int(tree["num_cat"]):
        return {}
    edges, words = _integers(tree, "cat_boundaries"), _integers(tree, "cat_threshold")
    tests = zip(
        _integers(tree, "decision_type"), tree["threshold"].split(), strict=True
    )
    return {
        node: {
            32 * at + bit
            for at, word in enumerate(words[edges[int(nth)] : edges[int(nth) + 1]])
            for bit in range(word.bit_length())
            if word >> bit & 1
        }
        for node, (kind, nth) in enumerate(tests)
        if kind & _IS_CATEGORICAL
    }


def _root(
    tree: Fields, features: list[CodedColumn], missing_rules: list[set[int]]
) -> Draft:
    """Adds to `missing_rules` what each feature's splits take as missing."""
    values = tree["leaf_value"].split()
    rows = tree.get("leaf_count", "").split() or ["0"] * len(values)
    leaves = [leaf([float(v)], float(n)) for v, n in zip(values, rows, strict=True)]
    columns, kinds = _integers(tree, "split_feature"), _integers(tree, "decision_type")
    if not len(leaves) == int(tree["num_leaves"]) == len(columns) + 1:
        raise ValueError("a tree has the wrong number of leaves")
    drafts = [*(Draft(column=column) for column in columns), *leaves]
    left, right = (
        [c if c >= 0 else len(columns) + ~c for c in _integers(tree, side)]
        + [-1] * len(leaves)
        for side in ("left_child", "right_child")
    )
    thresholds, sets = tree["threshold"].split(), _sets(tree)
    for node in link_children(drafts, left, right):
        draft, feature = drafts[node], features[columns[node]]
        if kinds[node] & _IS_CATEGORICAL:
            draft.missing = 1
            feature.divide(draft, sets[node], 0, 1)
            continue
        threshold, rule = float(thresholds[node]), kinds[node] >> 2
        if rule not in range(3):
            raise unknown_part("LightGBM", f"the decision type {kinds[node]}")
        missing_rules[draft.column].add(rule)
        if rule == _NOTHING_IS_MISSING:
            draft.missing = int(threshold < 0)
        else:
            draft.missing = int(not kinds[node] & _DEFAULTS_LEFT)
        if -_ZERO <= threshold < _ZERO:
            threshold = math.nextafter(-_ZERO, -1) if threshold < 0 else _ZERO
        if rule == _ZERO_IS_MISSING and not feature.column.kind.is_ordered:
            low = {
                c for c in feature.codes if (c <= threshold if c else not draft.missing)
            }
            feature.divide(draft, low, 0, draft.missing)
        else:
            feature.cut(draft, threshold)
    return drafts[0]
