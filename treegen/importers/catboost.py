"""Importing CatBoost's models, from the JSON that `save_model` writes."""

import json
import tempfile
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from treegen.columns.arrays import Array
from treegen.columns.cells import spell
from treegen.errors import TreegenError
from treegen.importers.building import (
    CodedColumn,
    Document,
    Probes,
    assemble,
    check_fields,
    check_single_target,
    check_size,
    leaf,
    not_fitted,
)
from treegen.importers.catboost_splits import SplitReader, column_names
from treegen.importers.grafting import graft
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle, Predictions, unseen_text
from treegen.tree.decisions import decide
from treegen.tree.draft import Draft
from treegen.tree.ensemble import Cutoff, Ensemble
from treegen.tree.links import Link
from treegen.tree.predictor import Origin

_CLASSIFIERS = {
    "Logloss": Link.SIGMOID,
    "CrossEntropy": Link.SIGMOID,
    "MultiClass": Link.SOFTMAX,
    "MultiClassOneVsAll": Link.SIGMOID,
}
_WITHOUT_LINK = """
RMSE MAE MAPE Quantile Huber Expectile Lq LogCosh LogLinQuantile MultiRMSE MultiQuantile
RMSEWithUncertainty YetiRank YetiRankPairwise PairLogit PairLogitPairwise QueryRMSE
"""
_REGRESSORS = dict.fromkeys(_WITHOUT_LINK.split(), Link.IDENTITY) | {
    "Poisson": Link.EXP,
    "Tweedie": Link.EXP,
}
_FIELDS = "ctr_data features_info model_info oblivious_trees scale_and_bias trees"


def from_object(model: Any, options: ImportOptions) -> tuple[Ensemble, Oracle]:
    from catboost import CatBoostRegressor

    if not model.is_fitted():
        raise not_fitted()
    with tempfile.TemporaryDirectory(prefix="treegen-") as folder:
        path = Path(folder) / "model.json"
        model.save_model(str(path), format="json", pool=_pool(model, options))
        document = json.loads(path.read_bytes())
    ensemble, features = from_document(document, replace(options, categories={}))
    if not ensemble.classes and not isinstance(model, CatBoostRegressor):
        # Only that class's predict applies the link.
        ensemble = replace(ensemble, link=Link.IDENTITY)

    def as_rows(probes: Probes) -> Array:
        rows = np.zeros((probes.n_rows, len(features)), object)
        for at, column in enumerate(feature.column for feature in features):
            if (values := probes.arrays.get(column.name)) is not None:
                texts = np.array([*column.values, unseen_text(column), None], object)
                rows[:, at] = values if column.kind.is_ordered else texts[values]
        return rows

    def predict(rows: Any) -> Predictions:
        if not ensemble.classes:
            return Predictions(model.predict(rows))
        shares = model.predict(rows, prediction_type="Probability")
        if shares.shape[1] > len(ensemble.classes):
            shares = shares[:, np.isin(model.classes_, ensemble.classes)]
        return Predictions(shares, model.predict(rows, prediction_type="Class"))

    categorical = [c.name for c in ensemble.columns if not c.kind.is_ordered]
    return ensemble, Oracle(as_rows, predict, features, rejects_missing=categorical)


def _as_hashed(category: Any) -> str:
    return spell(int(category) if isinstance(category, bool | np.bool_) else category)


def _pool(model: Any, options: ImportOptions) -> Any:
    """Rows that hold the given categories. CatBoost takes their names from these."""
    from catboost import Pool

    recorded, coded = model.feature_names_, model.get_cat_feature_indices()
    names = column_names(recorded, options.quiet)
    lists = [options.cells(names[at]) or [] for at in coded]
    lists += options.given_categories(names).values()
    if not (texts := {_as_hashed(category) for own in lists for category in own}):
        return None
    rows = [[text if at in coded else 0 for at in range(len(names))] for text in texts]
    return Pool(rows, cat_features=coded, feature_names=recorded)


def from_document(
    document: Document, options: ImportOptions
) -> tuple[Ensemble, list[CodedColumn]]:
    options.refuse("CatBoost", "missing_number")
    check_fields("CatBoost", document, _FIELDS)
    info = document["model_info"]
    objective = _loss(info)
    link = (_CLASSIFIERS | _REGRESSORS).get(objective)
    if link is None:
        raise TreegenError(
            f"treegen does not know CatBoost's loss function {objective!r}. Train with "
            "another, such as RMSE."
        )
    scale, bias = document["scale_and_bias"]
    offset = tuple(map(float, bias if isinstance(bias, list) else [bias]))
    if objective not in _CLASSIFIERS:
        check_single_target(len(offset))
    n_classes = max(len(offset), 2) * (objective in _CLASSIFIERS)

    splits = SplitReader(document, options)
    if is_symmetric := "oblivious_trees" in document:
        trees = document["oblivious_trees"]
        n_leaves = sum(2 ** len(tree["splits"] or ()) for tree in trees)
    else:
        trees = list(map(_preorder, document["trees"]))
        n_leaves = sum(len(nodes) // 2 + 1 for nodes in trees)
    check_size(n_leaves)
    read: Any = _symmetric if is_symmetric else _nested
    roots = [splits.finished(read(tree, splits)) for tree in trees]
    is_binary = bool(n_classes) and len(offset) == 1
    ensemble = assemble(
        [(root, 0) for root in roots],
        [feature.column for feature in splits.features],
        label=options.label,
        classes=options.own_classes(
            n_classes, _class_names(info) if n_classes else None
        ),
        start=(0.0,) * len(offset),
        scale=float(scale),
        offset=offset,
        link=link,
        cutoff=Cutoff(0, 0.0) if is_binary else None,
        origin=Origin("CatBoost"),
    )
    splits.unfolder.report(n_leaves, ensemble.n_leaves, options.on_note)
    share = float(info.get("binclass_probability_threshold", 0.5))
    if is_binary and share != 0.5:
        ensemble = decide(ensemble, {ensemble.classes[1]: share})
    return ensemble, splits.features


def _loss(info: Document) -> str:
    if not any(key.startswith("model0:") for key in info):
        return str(info["params"]["loss_function"]["type"])
    # `sum_models` records the loss only if all its models share it, and CatBoost
    # predicts the sum with no link, unless the loss is a classifier's.
    loss = json.loads(info["loss_function"])["type"] if "loss_function" in info else ""
    return loss if loss in _CLASSIFIERS else "RMSE"


def _class_names(info: Document) -> list[Any]:
    """The label of each score. A class that training lacked has no score."""
    stored = info["class_params"]
    names, positions = stored["class_names"], map(int, stored["class_to_label"])
    return [names[at] if names else at for at in positions]


def _symmetric(tree: Document, splits: SplitReader) -> Draft:
    """Split `d` sets bit `d` of the leaf's number."""
    check_fields("CatBoost", tree, "splits leaf_values leaf_weights")
    tests, values = tree["splits"] or [], tree["leaf_values"]
    width, extra = divmod(len(values), 2 ** len(tests))
    if extra:
        raise ValueError("a tree has the wrong number of leaves")
    rows = tree.get("leaf_weights") or [0] * 2 ** len(tests)
    level = [
        leaf(values[at * width : (at + 1) * width], rows[at])
        for at in range(2 ** len(tests))
    ]
    for test in tests:
        pattern = splits.pattern(test)
        level = [graft(pattern, pair) for pair in batched(level, 2, strict=True)]
    return level[0]


def _preorder(tree: Document) -> list[Document]:
    order, pending = [], [tree]
    while pending:
        order.append(node := pending.pop())
        check_fields("CatBoost", node, "split left right value weight")
        if "split" in node:
            pending += node["right"], node["left"]
    return order


def _nested(order: list[Document], splits: SplitReader) -> Draft:
    made: list[Draft] = []
    for node in reversed(order):
        if "split" in node:
            made.append(graft(splits.pattern(node["split"]), (made.pop(), made.pop())))
        else:
            value = node["value"]
            made.append(
                leaf(value if isinstance(value, list) else [value], node["weight"])
            )
    return made[0]
