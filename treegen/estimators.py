"""treegen's learners as scikit-learn estimators."""

# ruff: noqa: E402

from dataclasses import replace
from typing import Any, Self

import numpy as np

from treegen.extras import require
from treegen.tree.predictor import Task

require("sklearn", "sklearn", "TreeClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from treegen.columns.arrays import Array, Floats, Indices
from treegen.columns.cells import spell
from treegen.columns.frames import numbered_names, raw_columns, read_rows
from treegen.columns.names import find_name, fold
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.importers.naming import as_labels
from treegen.learn.fitting import fit_model
from treegen.learn.options import LearningOptions
from treegen.tables.formats.source import unique_names
from treegen.tables.reader import read_table
from treegen.tables.roles.assignment import assign_roles
from treegen.tables.table import Table
from treegen.tree.outputs import Answers
from treegen.views.importance import importances


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    def _fit(self, X: Any, y: Any, sample_weight: Any, task: Task) -> Self:
        options, _ = LearningOptions.split(self.get_params(deep=False))
        label = str(getattr(y, "name", None) or "label")
        names, columns = self._columns(X, y, reset=True)
        y = check_array(column_or_1d(y, warn=True), dtype=None, ensure_2d=False)
        check_consistent_length(columns[0], y)

        self._names = unique_names(names) or numbered_names(len(columns))
        frame = dict(zip(self._names, columns, strict=True))
        table = read_table(frame, categorical=options.categorical)
        if sample_weight is not None:
            table = replace(table, weights=_weights(sample_weight, len(y)))
        if not names:
            # An array holds features that the user has chosen: none is an identifier.
            table = replace(table, kept=frozenset(table.names))
        while fold(label) in map(fold, table.names):
            label += "_"
        table = self._with_label(table, label, y)
        examples = assign_roles(table, label, options.ignore, options.keep, task=task)
        self.tree_ = fit_model(examples, options)
        self.notes_ = examples.notes[1:]
        return self

    def _with_label(self, table: Table, name: str, y: Array) -> Table:
        return _with_column(table, Column(name, Kind.NUMBER), y.astype(np.float64))

    def apply(self, X: Any) -> Indices:
        """The position in `tree_.nodes` at which each row ends."""
        _, groups = self._answer(X)
        self.tree_.require_segments("`apply`")
        return groups

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of what the splits gain."""
        check_is_fitted(self)
        shares = importances(*self.tree_.trees)
        found = np.zeros(len(self._names))
        found[[find_name(name, self._names) for name in shares]] = [*shares.values()]
        return found

    def _answer(self, X: Any) -> tuple[Answers, Indices]:
        check_is_fitted(self)
        _, columns = self._columns(X, reset=False)
        rows = dict(zip(self._names, columns, strict=True))
        return self.tree_.answer(*read_rows(self.tree_.columns, rows))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _columns(
        self, X: Any, y: Any = "no_validation", *, reset: bool
    ) -> tuple[list[str], list[Any]]:
        """A frame's names and columns; or no names, and an array's columns."""
        is_frame = hasattr(X, "columns") and len(X.columns) > 0
        if not is_frame:
            if isinstance(X, list):
                X = np.array(X, dtype=object)  # or a row's numbers would become text
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        if not is_frame:
            return [], list(X.T)
        pairs, _ = raw_columns(X)
        return [str(name) for name, _ in pairs], [column for _, column in pairs]


class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """A small decision tree that takes raw columns: text, dates and blanks too.

    The parameters are the options of `treegen.train`. After `fit`, `tree_` is the
    tree, for `treegen.generate`, `treegen.show` and `treegen.save`, and `notes_`
    says which columns were left out and why.
    """

    def __init__(
        self,
        *,
        algorithm: str = "compact",
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf: int | None = None,
        max_tests: int | None = None,
        interactions: bool = True,
        points: Any = None,
        class_weight: Any = None,
        unseen: str = "fallback",
        effort: str = "normal",
        objective: str = "accuracy",
        monotone: Any = None,
        split_first: str | None = None,
        prune: bool = True,
        ignore: Any = None,
        keep: Any = None,
        categorical: Any = None,
        threshold: Any = None,
        recall: Any = None,
        positive: Any = None,
    ) -> None:
        self.algorithm = algorithm
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.max_tests = max_tests
        self.interactions = interactions
        self.points = points
        self.class_weight = class_weight
        self.unseen = unseen
        self.effort = effort
        self.objective = objective
        self.monotone = monotone
        self.split_first = split_first
        self.prune = prune
        self.ignore = ignore
        self.keep = keep
        self.categorical = categorical
        self.threshold = threshold
        self.recall = recall
        self.positive = positive

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight, "classification")

    def _with_label(self, table: Table, name: str, y: Array) -> Table:
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        known, codes = as_labels(self.classes_), labels.astype(np.int32)
        column = Column(name, Kind.CATEGORY, tuple(map(spell, known)), declared=True)
        table = _with_column(table, column, codes)
        return replace(table, as_labels={name: (known, codes)})

    def predict(self, X: Any) -> Array:
        """One of `classes_` for each row, or None where the tree abstains."""
        answers, groups = self._answer(X)
        labels = answers.class_positions[groups]
        if labels.min(initial=0) < 0:
            return np.array([*self.classes_.tolist(), None], dtype=object)[labels]
        return self.classes_[labels]

    def predict_proba(self, X: Any) -> Floats:
        answers, groups = self._answer(X)
        return answers.probabilities(groups)


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """As `TreeClassifier`, for a label that is a number."""

    def __init__(
        self,
        *,
        algorithm: str = "compact",
        link: str | None = None,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf: int | None = None,
        max_tests: int | None = None,
        interactions: bool = True,
        unseen: str = "fallback",
        effort: str = "normal",
        monotone: Any = None,
        split_first: str | None = None,
        prune: bool = True,
        ignore: Any = None,
        keep: Any = None,
        categorical: Any = None,
    ) -> None:
        self.algorithm = algorithm
        self.link = link
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.max_tests = max_tests
        self.interactions = interactions
        self.unseen = unseen
        self.effort = effort
        self.monotone = monotone
        self.split_first = split_first
        self.prune = prune
        self.ignore = ignore
        self.keep = keep
        self.categorical = categorical

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight, "regression")

    def predict(self, X: Any) -> Array:
        """One number for each row, or NaN where the tree abstains."""
        answers, groups = self._answer(X)
        return answers.predictions[groups]


def _weights(sample_weight: Any, n_rows: int) -> Floats:
    given = (
        np.full(n_rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    )
    weights: Floats = check_array(
        given,
        dtype=np.float64,
        ensure_2d=False,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,):
        raise TreegenError(f"sample_weight needs one number for each of {n_rows} rows.")
    if not weights.any():
        raise TreegenError("sample_weight must hold at least one non-zero number.")
    return weights


def _with_column(table: Table, column: Column, array: Array) -> Table:
    return replace(table, schema=(*table.schema, column), arrays=(*table.arrays, array))
