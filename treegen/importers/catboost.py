"""Importing CatBoost's models, from the JSON that `save_model` writes."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from treegen.columns.cells import spell
from treegen.errors import TreegenError
from treegen.importers.building import (
    CodedColumn,
    Document,
    assemble,
    check_fields,
    check_single_target,
    check_size,
    leaf,
    not_fitted,
    thresholds_for_32_bits,
    unknown_part,
)
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle, Predictions, Probes, unseen_text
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
_HASHES = 2**32
_FIELDS = "ctr_data features_info model_info oblivious_trees scale_and_bias trees"
_FEATURE_KINDS = """
float_features categorical_features cat_features_hash ctrs text_features
embedding_features estimated_features
"""
_FEATURE_FIELDS = """
feature_id feature_index feature_name flat_feature_index borders has_nans
nan_value_treatment values
"""
_SPLIT_FIELDS = (
    "split_type split_index float_feature_index border cat_feature_index value"
)
_NAN_BRANCHES = {"AsIs": 0, "AsFalse": 0, "AsTrue": 1}
# CatBoost hashes a boolean as 0 or 1.
_BOOLEAN_SPELLINGS = (("False", "0"), ("FALSE", "0"), ("True", "1"), ("TRUE", "1"))


def from_object(model: Any, options: ImportOptions) -> tuple[Ensemble, Oracle]:
    from catboost import CatBoostRegressor

    if not model.is_fitted():
        raise not_fitted()
    with tempfile.TemporaryDirectory(prefix="treegen-") as folder:
        path = Path(folder) / "model.json"
        model.save_model(str(path), format="json", pool=_pool(model, options))
        document = json.loads(path.read_bytes())
    ensemble, features = _read(document, replace(options, categories={}))
    if not ensemble.classes and not isinstance(model, CatBoostRegressor):
        # Only that class's predict applies the link.
        ensemble = replace(ensemble, link=Link.IDENTITY)

    def predict(probes: Probes) -> Predictions:
        rows = np.zeros((probes.n_rows, len(features)), object)
        for at, column in enumerate(feature.column for feature in features):
            if (values := probes.arrays.get(column.name)) is not None:
                texts = np.array([*column.values, unseen_text(column), None], object)
                rows[:, at] = values if column.kind.is_ordered else texts[values]
        if not ensemble.classes:
            return Predictions(model.predict(rows))
        shares = model.predict(rows, prediction_type="Probability")
        if shares.shape[1] > len(ensemble.classes):
            shares = shares[:, np.isin(model.classes_, ensemble.classes)]
        return Predictions(shares, model.predict(rows, prediction_type="Class"))

    categorical = [c.name for c in ensemble.columns if not c.kind.is_ordered]
    return ensemble, Oracle(predict, len(features), rejects_missing=categorical)


def _column_names(recorded: list[str], options: ImportOptions) -> list[str]:
    """A model that was trained on an array has blanks or numbers for names."""
    is_named = all(recorded) and recorded != list(map(str, range(len(recorded))))
    return options.column_names(recorded if is_named else [], len(recorded))


def _as_hashed(category: Any) -> str:
    return spell(int(category) if isinstance(category, bool | np.bool_) else category)


def _pool(model: Any, options: ImportOptions) -> Any:
    """Rows that hold the given categories. CatBoost takes their names from these."""
    if not options.categories:
        return None
    from catboost import Pool

    recorded, coded = model.feature_names_, model.get_cat_feature_indices()
    names = _column_names(recorded, options.quiet)
    texts = [
        _as_hashed(category)
        for own in options.given_categories(names).values()
        for category in own
    ]
    rows = [[text if at in coded else 0 for at in range(len(names))] for text in texts]
    return Pool(rows, cat_features=coded, feature_names=recorded)


def from_document(document: Document, options: ImportOptions) -> Ensemble:
    return _read(document, options)[0]


def _read(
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

    splits = _SplitReader(document["features_info"], options)
    if "oblivious_trees" in document:
        trees = document["oblivious_trees"]
        check_size(sum(2 ** len(tree["splits"] or ()) for tree in trees))
        roots = [_symmetric(tree, splits) for tree in trees]
    else:
        roots = [_nested(tree, splits) for tree in document["trees"]]
        check_size(splits.count)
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


class _SplitReader:
    """Holds the features of a model, and turns its splits into tests on them."""

    def __init__(self, info: Document, options: ImportOptions) -> None:
        for kind, advice in (
            (
                "ctrs",
                "target statistics of categories. Train with one_hot_max_size=255",
            ),
            ("text_features", "text features. Train without them"),
            ("embedding_features", "embedding features. Train without them"),
        ):
            if info.get(kind):
                raise TreegenError(f"treegen cannot compute CatBoost's {advice}.")
        check_fields("CatBoost", info, _FEATURE_KINDS)
        self.numbers = info.get("float_features") or []
        self.categories = info.get("categorical_features") or []
        self.count = 0
        entries = sorted(
            (*self.numbers, *self.categories), key=lambda e: e["flat_feature_index"]
        )
        check_fields("CatBoost", set().union(*entries), _FEATURE_FIELDS)
        names = _column_names(
            [entry.get("feature_id", "") for entry in entries], options
        )
        self.features = [CodedColumn(name) for name in names]
        for entry in self.numbers:
            if (treatment := entry["nan_value_treatment"]) not in _NAN_BRANCHES:
                raise unknown_part("CatBoost", f"the rule {treatment!r} for NaN")
            if entry["borders"] == [0.5]:
                self.features[entry["flat_feature_index"]].take_booleans()
        texts = {
            entry["hash"] % _HASHES: entry["value"]
            for entry in info.get("cat_features_hash") or ()
        }
        for entry in self.categories:
            at = entry["flat_feature_index"]
            hashes = {value % _HASHES for value in entry.get("values", ())}
            if not hashes <= texts.keys() or options.categories:
                raise TreegenError(
                    f"CatBoost records the categories of {names[at]!r} as hashes. Save "
                    "it with save_model(path, format='json', pool=training_pool), or "
                    "give import_model the model itself and its categories."
                )
            # The file does not say which column a name is from. One that no split
            # tests goes the way of an unseen one.
            feature = CodedColumn(names[at], sorted(texts[h] for h in hashes))
            feature.codes = sorted(hashes, key=texts.__getitem__)
            values = feature.column.values
            if {*values} <= {"0", "1"}:
                spellings = tuple(s for s in _BOOLEAN_SPELLINGS if s[1] in values)
                feature.column = replace(feature.column, spellings=spellings)
            self.features[at] = feature
        borders = [border for e in self.numbers for border in e["borders"] or ()]
        found = thresholds_for_32_bits(borders, strict=False).tolist()
        self.thresholds = dict(zip(borders, found, strict=True))

    def fill(self, draft: Draft, split: Document) -> None:
        """Give `draft` the test. A row that passes it takes the second child."""
        self.count += 1
        if split["split_type"] == "FloatFeature":
            entry = self.numbers[split["float_feature_index"]]
            draft.column = entry["flat_feature_index"]
            draft.missing = _NAN_BRANCHES[entry["nan_value_treatment"]]
            draft.threshold = self.thresholds[split["border"]]
        elif split["split_type"] == "OneHotFeature":
            entry = self.categories[split["cat_feature_index"]]
            draft.column = entry["flat_feature_index"]
            self.features[draft.column].divide(draft, {split["value"] % _HASHES}, 1, 0)
        else:
            raise TreegenError(
                f"treegen cannot compute CatBoost's {split['split_type']} splits. "
                "Train with one_hot_max_size=255, and no text or embedding features."
            )
        check_fields("CatBoost", split, _SPLIT_FIELDS)


def _symmetric(tree: Document, splits: _SplitReader) -> Draft:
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
        pattern = Draft()
        splits.fill(pattern, test)
        pairs = zip(level[::2], level[1::2], strict=True)
        level = [replace(pattern, children=list(pair)) for pair in pairs]
    return level[0]


def _nested(tree: Document, splits: _SplitReader) -> Draft:
    holder = Draft()
    pending = [(holder, tree)]
    while pending:
        parent, node = pending.pop()
        check_fields("CatBoost", node, "split left right value weight")
        if "split" in node:
            draft = Draft()
            splits.fill(draft, node["split"])
            pending += (draft, node["right"]), (draft, node["left"])
        else:
            value = node["value"]
            draft = leaf(value if isinstance(value, list) else [value], node["weight"])
        parent.children.append(draft)
    return holder.children[0]
