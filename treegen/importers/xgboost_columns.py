"""What an XGBoost model says of its columns: names, categories and missing values."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from treegen.advice import Placeholder, option
from treegen.errors import TreegenError
from treegen.importers.building import (
    CodedColumn,
    Document,
)
from treegen.importers.options import ImportOptions

# The versions that first had these.
_NAMED_COLUMNS, _CATEGORY_NAMES, _UNICODE_CATEGORIES = [1, 4], [3, 1], [3, 4]


def read_features(
    document: Document, model: Document, trees: list[Document], options: ImportOptions
) -> list[CodedColumn]:
    learner, version = document["learner"], document["version"]
    count = int(learner["learner_model_param"]["num_feature"])
    is_named = version >= _NAMED_COLUMNS
    names = options.column_names(learner["feature_names"] if is_named else [], count)
    types = (is_named and learner["feature_types"]) or ["float"] * count
    stored = model["cats"]["enc"] if version >= _CATEGORY_NAMES else []
    # From 3.5 on, text has a field of its own.
    stored = [
        {"values": own["utf8_bytes"]} | own if "utf8_bytes" in own else own
        for own in stored
    ]
    given = options.given_categories(names)
    codes: dict[int, set[int]] = {}
    for tree in trees:
        for node, own in category_sets(tree).items():
            codes.setdefault(tree["split_indices"][node], set()).update(own)
    # The type "i" is for booleans, but users also give it to integers.
    past_booleans = {
        column
        for column, limit, _ in _cuts(trees)
        if types[column] == "i"
        and not (-1e-4 < limit <= 1 or (limit < 3 and _tests_only_presence(limit)))
    }

    features = []
    for at, (name, kind) in enumerate(zip(names, types, strict=True)):
        if at in given:
            feature = CodedColumn(name, given[at])
        elif at not in codes and not (options.follows_steps and kind == "c"):
            is_boolean = kind == "i" and at not in past_booleans
            feature = CodedColumn(name, [False, True] if is_boolean else None)
        elif stored and stored[at]["values"]:
            feature = CodedColumn(name, _categories(name, stored[at], version))
        elif version >= _CATEGORY_NAMES:
            # It was trained on an array, and records only the codes that it tests.
            feature = CodedColumn.of_codes(
                name, range(max(codes.get(at, ()), default=0) + 1)
            )
        else:
            feature = CodedColumn(name, [])
        feature.needs_dtype = bool(kind == "c" and stored and stored[at]["values"])
        feature.require_names(codes.get(at, ()))
        features.append(feature)
    return features


def _categories(name: str, entry: Document, version: list[int]) -> list[Any]:
    if "offsets" not in entry:
        return list(entry["values"])
    text = bytes(byte % 256 for byte in entry["values"])
    if version < _UNICODE_CATEGORIES and not text.isascii():
        raise TreegenError(
            "XGBoost before 3.4 garbles categories that are not ASCII, as in "
            f"{name!r}. Give them with {option('categories')}, in the order of their "
            "codes."
        )
    return [text[start:end].decode() for start, end in pairwise(entry["offsets"])]


def missing_number(estimator: Document | None, options: ImportOptions) -> float | None:
    """The number that means missing besides NaN, if there is one."""
    number = options.missing_number
    if number is None and estimator:
        number = estimator.get("missing")
    return None if number is None or math.isnan(number) else float(number)


def mark_missing(features: list[CodedColumn], number: float) -> None:
    if math.isinf(number):
        raise TreegenError("treegen cannot take infinity as missing. Train with NaN.")
    for feature in features:
        if feature.column.kind.is_ordered:
            feature.take_as_missing(number)
        elif number in feature.codes:
            raise TreegenError(
                f"The missing number {number:g} is also a code of "
                f"{feature.column.name!r}. Train with NaN for missing values."
            )


def refuse_if_sparse(trees: list[Document]) -> None:
    """A sparse matrix's zeros are missing values, and a model does not record them.

    It was dense if training saw a zero, or saw no missing value.
    """
    cuts = {(limit, bool(left)) for _, limit, left in _cuts(trees)}
    saw_zero = any(limit == 0 for limit, _ in cuts)
    # Where training has no missing value, every split has the same default side.
    saw_missing = len({left for _, left in cuts}) > 1 or any(
        _tests_only_presence(limit) for limit, _ in cuts
    )
    zero_differs = any((limit > 0) != left for limit, left in cuts)
    if saw_missing and zero_differs and not saw_zero:
        raise TreegenError(
            "The model was trained on a matrix with missing values, and does not "
            "record what they were. If the matrix was sparse, XGBoost took its zeros "
            f"as missing: give {option('missing_number', 0)}. If they were NaN, give "
            f"{option('missing_number', Placeholder('nan'))}."
        )


def _cuts(trees: list[Document]) -> Iterator[tuple[int, float, int]]:
    """For each split of a number: its column, its limit, and whether NaN goes left."""
    for tree in trees:
        sets = category_sets(tree)
        for node, child in enumerate(tree["left_children"]):
            if child != -1 and node not in sets:
                yield (
                    tree["split_indices"][node],
                    tree["split_conditions"][node],
                    tree["default_left"][node],
                )


def _tests_only_presence(limit: float) -> bool:
    """Whether a limit only separates missing values from a column of whole numbers.

    XGBoost puts such a limit a tiny step from twice the greatest number or, for
    positive numbers, from zero.
    """
    even = 2 * round(limit / 2)
    steps = (even + 1e-5, even + 1e-6, -(2.0**-20))
    return limit != even and np.float32(limit) in np.array(steps, np.float32)


def category_sets(tree: Document) -> dict[int, set[int]]:
    """For each categorical split, the codes that go right."""
    parts = (
        tree.get(f"categories_{part}", ()) for part in ("nodes", "segments", "sizes")
    )
    return {
        node: set(tree["categories"][start : start + size])
        for node, start, size in zip(*parts, strict=True)
    }
