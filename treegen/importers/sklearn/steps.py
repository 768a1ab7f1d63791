"""Following each feature of a fitted pipeline back to its raw column."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)

from treegen.columns.arrays import Array
from treegen.columns.cells import is_null
from treegen.errors import TreegenError

_SUPPORTED = (
    "ColumnTransformer, OneHotEncoder, OrdinalEncoder, SimpleImputer, StandardScaler "
    "and passthrough"
)


@dataclass(frozen=True, eq=False)
class Feature:
    """What the steps so far have done to the raw column at position `source`."""

    source: int
    # The imputer that filled its gaps, and the value that it filled them with.
    imputer: SimpleImputer | None = None
    fill: Any = None
    # The encoder that read it, and the categories that the encoder knows.
    encoder: Any = None
    categories: Array | None = None
    scaled: bool = False
    # It only says whether the value is missing.
    is_indicator: bool = False

    @property
    def is_raw(self) -> bool:
        return self.encoder is None and not self.scaled and not self.is_indicator

    @property
    def marker(self) -> Any:
        """The value, such as -999, that the imputer takes as missing; else None."""
        marker = None if self.imputer is None else self.imputer.missing_values
        return None if is_null(marker) else marker


def trace(step: Any, features: list[Feature], seen: list[Feature]) -> list[Feature]:
    """The features that `step` makes of these. `seen` gathers those of every step."""
    # A subclass may transform in its own way, so types must match exactly.
    kind = type(step)
    if step in (None, "passthrough") or (kind is FunctionTransformer and not step.func):
        return features
    if step == "drop" or not features:
        return []
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            features = trace(inner, features, seen)
        return features
    if kind is ColumnTransformer and not step.transformer_weights:
        made = [
            feature
            for _, inner, chosen in step.transformers_
            for feature in trace(inner, _select(step, chosen, features), seen)
        ]
    elif kind is StandardScaler:
        made = [replace(feature, scaled=True) for feature in features]
    elif kind is SimpleImputer:
        made = _impute(step, features)
    elif kind in (OneHotEncoder, OrdinalEncoder):
        made = _encode(step, features, seen)
    else:
        name = kind.__name__ + " with weights" * (kind is ColumnTransformer)
        raise TreegenError(
            f"treegen cannot fold away the step {name}. It takes {_SUPPORTED}."
        )
    seen += made
    return made


def _select(step: Any, chosen: Any, features: list[Feature]) -> list[Feature]:
    """`chosen` is a name, a position, a slice, or a list of those or of booleans."""
    names = getattr(step, "feature_names_in_", None)
    positions = pd.Series(range(len(features)), index=names)
    keys = (
        (chosen.start, chosen.stop) if isinstance(chosen, slice) else np.ravel(chosen)
    )
    by_name = any(isinstance(key, str) for key in keys)
    wanted = chosen if isinstance(chosen, slice) else list(keys)
    return [
        features[at] for at in (positions.loc if by_name else positions.iloc)[wanted]
    ]


def _impute(imputer: SimpleImputer, features: list[Feature]) -> list[Feature]:
    made = []
    for feature, fill in zip(features, imputer.statistics_, strict=True):
        if not is_null(imputer.missing_values) and (
            not feature.is_raw or feature.imputer is not None
        ):
            raise TreegenError(
                "treegen takes a SimpleImputer with missing_values="
                f"{imputer.missing_values!r} only as a column's first step."
            )
        if feature.is_raw and feature.imputer is None:
            feature = replace(feature, imputer=imputer, fill=fill)
        made.append(feature)
    flagged = [] if imputer.indicator_ is None else imputer.indicator_.features_
    indicators = [replace(made[at], is_indicator=True) for at in flagged]
    # A column that was empty in training is dropped.
    kept = [imputer.keep_empty_features or not is_null(s) for s in imputer.statistics_]
    return [f for f, keep in zip(made, kept, strict=True) if keep] + indicators


def _encode(
    encoder: Any, features: list[Feature], seen: list[Feature]
) -> list[Feature]:
    made = []
    for at, feature in enumerate(features):
        categories, width = encoder.categories_[at], 1
        if feature.is_raw:
            feature = replace(feature, encoder=encoder, categories=categories)
        elif feature.encoder is None and not feature.is_indicator:
            raise TreegenError(
                f"treegen cannot fold away {type(encoder).__name__} after "
                "StandardScaler. Encode the column first."
            )
        if isinstance(encoder, OneHotEncoder):
            rare = getattr(encoder, "infrequent_categories_", None)
            merged = 0 if rare is None or rare[at] is None else len(rare[at]) - 1
            drops = encoder.drop_idx_ is not None and encoder.drop_idx_[at] is not None
            width = len(categories) - merged - drops
        # A column of one category may leave no feature, but must still be given one.
        seen.append(feature)
        made += [feature] * width
    return made
