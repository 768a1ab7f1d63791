"""CatBoost's features, and its splits as tests on them."""

import math
from dataclasses import replace

import numpy as np

from treegen.columns.arrays import Array
from treegen.columns.names import list_names
from treegen.errors import TreegenError
from treegen.importers.building import (
    CodedColumn,
    Document,
    check_fields,
    thresholds_for_32_bits,
    unknown_part,
)
from treegen.importers.catboost_statistics import Counts
from treegen.importers.grafting import BRANCHES, Unfolder, is_one_split
from treegen.importers.options import TRAINING_TABLE, ImportOptions
from treegen.tree.draft import Draft

_HASHES = 2**32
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


def column_names(recorded: list[str], options: ImportOptions) -> list[str]:
    """A model that was trained on an array has blanks or numbers for names."""
    is_named = all(recorded) and recorded != list(map(str, range(len(recorded))))
    return options.column_names(recorded if is_named else [], len(recorded))


class SplitReader:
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
        names = column_names(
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
