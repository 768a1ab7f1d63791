"""Following each feature of a fitted pipeline back to its raw column."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse  # type: ignore[import-untyped]
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import is_null
from treegen.errors import TreegenError

NO_SOURCE = -1
# A number that nearly any step takes.
SAMPLE = 1.0
_POSITIVE = (1e-9, 0.013, 0.37, 0.71, 2.0, 3.3, 17.9, 251.7, 5003.1, 1e6 + 0.3, 1e30)
_NUMBERS = (*_POSITIVE, 0.0, *(-number for number in _POSITIVE))
# A step whose results are all whole and below this puts numbers into bins.
MOST_BINS = 10_000
OUTSIDE = "Move that work before the pipeline, and fit again on its results."


@dataclass(frozen=True, eq=False)
class Feature:
    """What the steps so far have done to the raw column at position `source`."""

    source: int
    name: str = ""
    # The imputer that filled its gaps, and the value that it filled them with.
    imputer: SimpleImputer | None = None
    fill: Any = None
    # The encoder that read it, and the categories that the encoder knows.
    encoder: Any = None
    categories: Array | None = None
    # The last step that changed its numbers.
    changed_by: str = ""
    # Whether a step seems to have put them in bins, and an encoder then took those.
    is_binned: bool = False
    is_discrete: bool = False
    # A step that passed its numbers on, but may do anything to text.
    passed_by: str = ""
    # It only says whether the value is missing.
    is_indicator: bool = False

    @property
    def is_raw(self) -> bool:
        return self.encoder is None and not self.changed_by and not self.is_indicator

    @property
    def marker(self) -> Any:
        """The value, such as -999, that the imputer takes as missing; else None."""
        marker = None if self.imputer is None else self.imputer.missing_values
        return None if is_null(marker) else marker

    def encoded(self, encoder: Any, categories: Array) -> Feature:
        if self.is_raw:
            return replace(self, encoder=encoder, categories=categories)
        if self.encoder is None and not self.is_indicator and not self.is_binned:
            raise TreegenError(
                f"treegen cannot take the results of {self.changed_by} as categories. "
                "Encode the column first."
            )
        return replace(self, is_discrete=True)


def is_idle(step: Any) -> bool:
    """Whether it does nothing in `predict`, like a sampler of imbalanced-learn."""
    return (
        step in (None, "passthrough")
        or (type(step) is FunctionTransformer and not step.func)
        or hasattr(step, "fit_resample")
    )


def trace(step: Any, features: list[Feature], seen: list[Feature]) -> list[Feature]:
    """The features that `step` makes of these. `seen` gathers those of every step."""
    if is_idle(step):
        return features
    if step == "drop" or not features:
        return []
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            features = trace(inner, features, seen)
        return features
    # A subclass may transform in its own way, so types must match exactly.
    kind = type(step)
    if kind in (ColumnTransformer, FeatureUnion):
        made = _join(step, features, seen)
    elif kind is SimpleImputer:
        made = _impute(step, features)
    elif hasattr(step, "categories_"):
        made = _encode(step, features, seen)
    else:
        made = _probe(step, features)
    seen += made
    return made


def _join(step: Any, features: list[Feature], seen: list[Feature]) -> list[Feature]:
    if isinstance(step, FeatureUnion):
        parts = [(name, inner, features) for name, inner in step.transformer_list]
    else:
        parts = [(n, t, _select(step, c, features)) for n, t, c in step.transformers_]
    return [
        replace(feature, changed_by="a weight")
        if name in (step.transformer_weights or ())
        else feature
        for name, inner, chosen in parts
        for feature in trace(inner, chosen, seen)
    ]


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
    made, width = [], len(encoder.get_feature_names_out()) // len(features)
    for at, categories in enumerate(encoder.categories_):
        if isinstance(encoder, OneHotEncoder):
            rare = getattr(encoder, "infrequent_categories_", None)
            merged = 0 if rare is None or rare[at] is None else len(rare[at]) - 1
            drops = encoder.drop_idx_ is not None and encoder.drop_idx_[at] is not None
            width = len(categories) - merged - drops
        # A column of one category may leave no feature, but must still be given one.
        seen.append(features[at].encoded(encoder, categories))
        made += seen[-1:] * width
    return made


def _probe(step: Any, features: list[Feature]) -> list[Feature]:
    """Find the one input behind each output of any step, by trying it on numbers.

    For each bit of an input's position, one trial varies the inputs that have the bit
    and another varies the rest. The trials that move an output spell its input.
    """
    name, positions = type(step).__name__, np.arange(len(features))
    bits = np.arange(len(features).bit_length())[:, None]
    has_bit = (positions >> bits & 1).astype(bool)
    given, still, trials = _try(step, features, np.vstack([has_bit, ~has_bit]))
    moved = ~_same(trials, still).all(axis=1)
    with_bit, without = np.split(moved, 2)
    varied = np.take_along_axis(trials, moved.argmax(axis=0)[None, None], axis=0)[0]
    if (with_bit & without).any() or not (_same(trials, varied).all(1) >= moved).all():
        raise TreegenError(
            f"treegen cannot fold away the step {name}: it combines columns, and a "
            f"tree tests one at a time. {OUTSIDE}"
        )
    sources = np.where(moved.any(axis=0), (with_bit << bits).sum(axis=0), np.nan)
    # No trial may hit a narrow bin, but it lies between other bins of its column.
    before, after = pd.Series(sources).ffill(), pd.Series(sources).bfill()
    made = []
    for source, results in zip(before.where(before == after), varied.T, strict=True):
        if np.isnan(source):
            made.append(Feature(NO_SOURCE, changed_by=name))
            continue
        feature, numbers = features[int(source)], given[:, int(source)]
        known = ~np.isnan(numbers)
        if not np.array_equal(results[known], numbers[known]):
            is_binned = np.isin(results[known], np.arange(-1, MOST_BINS)).all()
            is_binned |= feature.is_binned
            feature = replace(feature, changed_by=name, is_binned=bool(is_binned))
        elif feature.is_raw and not hasattr(step, "get_support"):
            feature = replace(feature, passed_by=name)
        made.append(feature)
    return made


def _try(
    step: Any, features: list[Feature], varies: Array
) -> tuple[Floats, Floats, Floats]:
    """The numbers that each input takes, the outputs at rest, and those by trial."""
    # A user's own step may find columns by name, and not record the names.
    names, count = [feature.name for feature in features], len(features)
    as_frame = partial(pd.DataFrame, columns=getattr(step, "feature_names_in_", names))
    forms: tuple[Any, ...] = (as_frame, np.asarray, sparse.csr_matrix)
    for form, numbers in product(forms, ((*_NUMBERS, np.nan), _NUMBERS, _POSITIVE)):
        # Neighbours are out of step, so that a gap in one meets a number in the other.
        places = np.add.outer(np.arange(len(numbers)), np.arange(count))
        given = np.take(numbers, places, mode="wrap")
        rows = np.where(varies[:, None], given, SAMPLE).reshape(-1, count)
        with suppress(Exception):  # a user's own step may raise anything
            made = step.transform(form(np.vstack([np.full(count, SAMPLE), rows])))
            made = np.asarray(made.toarray() if sparse.issparse(made) else made, float)
            shape = len(varies), len(numbers), made.shape[1]
            return given, made[0], made[1:].reshape(shape)
    raise TreegenError(
        f"treegen cannot fold away the step {type(step).__name__}: it does not turn "
        "numbers into numbers, and has no categories_. Encode categories with "
        f"OneHotEncoder, OrdinalEncoder or TargetEncoder. Or: {OUTSIDE}"
    )


def _same(some: Floats, others: Floats) -> Array:
    return np.isclose(some, others, rtol=1e-12, atol=0, equal_nan=True)
