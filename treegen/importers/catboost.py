"""Importing CatBoost's models, from the JSON that `save_model` writes."""

import json
import math
import tempfile
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from treegen.columns.arrays import Array
from treegen.columns.cells import spell
from treegen.columns.names import list_names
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
    thresholds_for_32_bits,
    unknown_part,
)
from treegen.importers.catboost_statistics import Counts
from treegen.importers.grafting import BRANCHES, Unfolder, graft, is_one_split
from treegen.importers.options import TRAINING_TABLE, ImportOptions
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
_SPLIT_FIELDS = """
split_type split_index float_feature_index border cat_feature_index value
ctr_target_border_idx combination_element
"""
# The kinds of element in a statistic: all of a column's categories, and two tests.
_CATEGORIES = "cat_feature_value"
_TESTS = {"float_feature": "FloatFeature", "cat_feature_exact_value": "OneHotFeature"}
_MOST_CELLS = 1 << 22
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


def _column_names(recorded: list[str], options: ImportOptions) -> list[str]:
    """A model that was trained on an array has blanks or numbers for names."""
    is_named = all(recorded) and recorded != list(map(str, range(len(recorded))))
    return options.column_names(recorded if is_named else [], len(recorded))


def _as_hashed(category: Any) -> str:
    return spell(int(category) if isinstance(category, bool | np.bool_) else category)


def _pool(model: Any, options: ImportOptions) -> Any:
    """Rows that hold the given categories. CatBoost takes their names from these."""
    from catboost import Pool

    recorded, coded = model.feature_names_, model.get_cat_feature_indices()
    names = _column_names(recorded, options.quiet)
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

    splits = _SplitReader(document, options)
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


class _SplitReader:
    """Holds the features of a model, and turns its splits into tests on them."""

    def __init__(self, document: Document, options: ImportOptions) -> None:
        info = document["features_info"]
        for kind, advice in (
            ("text_features", "text features. Train without them"),
            ("embedding_features", "embedding features. Train without them"),
        ):
            if info.get(kind):
                raise TreegenError(f"treegen cannot compute CatBoost's {advice}.")
        check_fields("CatBoost", info, _FEATURE_KINDS)
        self.numbers = info.get("float_features") or []
        self.categories = info.get("categorical_features") or []
        self.statistics = info.get("ctrs") or []
        self.unfolder = Unfolder(
            "The model has target statistics of combinations of columns.",
            "train with max_ctr_complexity=1.",
        )
        self._is_shared = False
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
        grids = {each["identifier"]: each["elements"] for each in self.statistics}
        self.counts = {key: Counts(document["ctr_data"][key]) for key in grids}
        counted = self._counted_categories(grids, list(texts))
        for nth, entry in enumerate(self.categories):
            at = entry["flat_feature_index"]
            hashes = {value % _HASHES for value in entry.get("values", ())}
            hashes.update(counted.get(nth, ()))
            if not hashes <= texts.keys() or options.categories:
                raise _unnamed([names[at]])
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
        # A split names a statistic by the position of its border among all tests.
        n_plain = len(borders) + sum(len(e.get("values", ())) for e in self.categories)
        tests = ((each, cut) for each in self.statistics for cut in each["borders"])
        self.statistic_tests = dict(enumerate(tests, n_plain))
        self._patterns: dict[int, Draft] = {}

    def _counted_categories(
        self, grids: dict[str, list[Document]], named: list[int]
    ) -> dict[int, list[int]]:
        """The hashes that the statistics count, by categorical feature."""
        found: dict[int, list[int]] = {}
        for key in sorted(grids, key=lambda key: len(grids[key])):
            columns = list(map(_counted_column, grids[key]))
            axes = [[0, 1] if c is None else found.get(c, named) for c in columns]
            if len(axes) > 1 and math.prod(map(len, axes)) > _MOST_CELLS:
                raise self.unfolder.too_large()
            rows = self.counts[key].find(axes)
            if len(np.unique(rows[rows >= 0])) < len(self.counts[key].keys):
                entries = [self.categories[c] for c in columns if c is not None]
                raise _unnamed([self._feature(e).column.name for e in entries])
            for column, axis, seen in zip(
                columns, axes, np.nonzero(rows >= 0), strict=True
            ):
                if column is not None:
                    found.setdefault(column, [axis[at] for at in np.unique(seen)])
        return found

    def _feature(self, entry: Document) -> CodedColumn:
        return self.features[int(entry["flat_feature_index"])]

    def pattern(self, split: Document) -> Draft:
        """A row that passes the test takes the second branch."""
        check_fields("CatBoost", split, _SPLIT_FIELDS)
        if split["split_type"] != "OnlineCtr":
            return self._split(split, list(BRANCHES))
        if (index := split["split_index"]) not in self._patterns:
            statistic, border = self.statistic_tests[index]
            if border != split["border"]:
                raise ValueError("a split does not fit its statistic")
            elements, counts = (
                statistic["elements"],
                self.counts[statistic["identifier"]],
            )
            columns = list(map(_counted_column, elements))
            rows = counts.find(
                [
                    (0, 1) if c is None else self._feature(self.categories[c]).codes
                    for c in columns
                ]
            )
            # Each axis of categories ends with an unseen one.
            rows = np.pad(
                rows, [(0, c is not None) for c in columns], constant_values=-1
            )
            passes = (counts.values(statistic) > np.float32(border))[rows]
            order = np.argsort(passes.shape, stable=True).tolist()
            self._patterns[index] = self._on_grid(
                passes.transpose(order), [elements[at] for at in order]
            )
        self._is_shared |= not is_one_split(self._patterns[index])
        return self._patterns[index]

    def finished(self, root: Draft) -> Draft:
        """The tree of the patterns that were taken since the last call."""
        is_shared, self._is_shared = self._is_shared, False
        return self.unfolder.unfolded(root) if is_shared else root

    def _on_grid(self, passes: Array, elements: list[Document]) -> Draft:
        """The pattern for a grid of results, which has an axis for each element."""
        if passes.all() or not passes.any():
            return BRANCHES[int(passes.any())]
        element, *others = elements
        alike: dict[bytes, list[int]] = {}
        for at, part in enumerate(passes):
            alike.setdefault(part.tobytes(), []).append(at)
        parts = [(own, self._on_grid(passes[own[0]], others)) for own in alike.values()]
        while len(parts) > 1:
            (some, first), (more, second), *parts = parts
            if (column := _counted_column(element)) is None:
                kind = _TESTS[element["combination_element"]]
                return self._split(element | {"split_type": kind}, [first, second])
            feature = self._feature(entry := self.categories[column])
            unseen = int(len(feature.codes) in more)
            draft = Draft(
                column=entry["flat_feature_index"],
                children=[first, second],
                missing=unseen,
            )
            codes = {feature.codes[at] for at in more if at < len(feature.codes)}
            feature.divide(draft, codes, 1, unseen)
            parts.append((some + more, draft))
        return parts[0][1]

    def _split(self, split: Document, children: list[Draft]) -> Draft:
        draft = Draft(children=children)
        if split["split_type"] == "FloatFeature":
            entry = self.numbers[split["float_feature_index"]]
            draft.missing = _NAN_BRANCHES[entry["nan_value_treatment"]]
            draft.threshold = self.thresholds[split["border"]]
        elif split["split_type"] == "OneHotFeature":
            entry = self.categories[split["cat_feature_index"]]
            self._feature(entry).divide(draft, {split["value"] % _HASHES}, 1, 0)
        else:
            raise TreegenError(
                f"treegen cannot compute CatBoost's {split['split_type']} splits. "
                "Train with no text or embedding features."
            )
        draft.column = entry["flat_feature_index"]
        return draft


def _counted_column(element: Document) -> int | None:
    """The categorical feature whose values an element counts. None for a test."""
    check_fields("CatBoost", element, _SPLIT_FIELDS)
    is_counted = element["combination_element"] == _CATEGORIES
    return int(element["cat_feature_index"]) if is_counted else None


def _unnamed(columns: list[str]) -> TreegenError:
    return TreegenError(
        f"CatBoost records the categories of {list_names(columns)} as hashes, and some "
        "have no name. Save it with save_model(path, format='json', "
        f"pool=training_pool), or, with the model itself, give {TRAINING_TABLE}."
    )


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


def _nested(order: list[Document], splits: _SplitReader) -> Draft:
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
