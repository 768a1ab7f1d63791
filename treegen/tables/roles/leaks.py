"""Columns that alone nearly decide the label, often because they were made from it."""

from collections.abc import Sequence

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Indices, is_missing
from treegen.columns.names import list_names
from treegen.columns.schema import Column
from treegen.tree.predictor import Label

_FEWEST_ROWS, _ROWS, _ROWS_OF_A_CLASS = 20, 1000, 300
# A column is a leak if it leaves less than this share of the label's impurity or, for
# a number, of the variance of its ranks.
_LEFT_OF_CLASSES, _LEFT_OF_NUMBERS = 0.15, 0.03
_NAMED = 3
_FEWEST_OF_A_CLASS = 7

TypedColumns = Sequence[tuple[Column, Array]]


def leak_note(features: TypedColumns, labels: Array, classes: Sequence[Label]) -> str:
    """A hint, or "". Only the user knows whether a column comes before the label."""
    rows = _sample(labels)
    labels, is_number = labels[rows], labels.dtype.kind == "f"
    if is_number:
        labels = np.searchsorted(np.sort(labels), labels).astype(np.float64)
    shares = np.unique(labels, return_counts=True)[1] / len(rows)
    if len(rows) * (1 - shares.max()) < _FEWEST_ROWS / 3 or len(rows) < _FEWEST_ROWS:
        return ""
    by_chance = 2 * labels.var() if is_number else 1 - shares @ shares

    def unexplained_by(values: Array) -> float:
        """How often labels differ between rows that are neighbours by these values."""
        steps = np.diff(labels[np.argsort(values, kind="stable")])
        return float(np.mean(steps**2 if is_number else steps != 0) / by_chance)

    most = _LEFT_OF_NUMBERS if is_number else _LEFT_OF_CLASSES
    unexplained = [unexplained_by(array[rows]) for _, array in features]
    leaks = [
        features[at]
        for at in np.argsort(unexplained, kind="stable")
        if unexplained[at] < most
    ]
    if not leaks:
        return "" if is_number else _one_class_note(features, rows, labels, classes)
    names = [column.name for column, _ in leaks[:_NAMED]]
    column, array = leaks[0]
    blank = is_missing(column, array[rows])
    subject, them = f"{names[0]!r} alone nearly decides the label", "it"
    if len(leaks) > 1:
        more = f" and {len(leaks) - _NAMED:,} more" * (len(leaks) > _NAMED)
        subject, them = (
            f"{list_names(names)}{more} each nearly decide the label",
            "each",
        )
    elif unexplained_by(blank) < most:
        subject += ", by being blank or not"
    return _question(subject, them, names)


def _one_class_note(
    features: TypedColumns, rows: Indices, labels: Array, classes: Sequence[Label]
) -> str:
    """A column that is filled in for one class alone, such as a date of leaving."""
    sizes = np.bincount(labels)
    for column, array in features:
        filled = np.bincount(labels[~is_missing(column, array[rows])], minlength=1)
        at = int(filled.argmax())
        needed = (1 - _LEFT_OF_CLASSES) * max(filled.sum(), sizes[at])
        if filled[at] >= max(needed, _FEWEST_OF_A_CLASS) and sizes[at] < len(rows) / 2:
            subject = f"{column.name!r} is seldom filled in unless the label is"
            return _question(f"{subject} {classes[at]!r}", "it", [column.name])
    return ""


def _question(finding: str, them: str, names: list[str]) -> str:
    advice = option("ignore", names)
    return f"{finding}. Is {them} known when you predict? If not, try {advice}."


def _sample(labels: Array) -> Indices:
    """A sample that keeps rare classes, shuffled so that a file's order is no leak."""
    # RandomState is the generator whose stream NumPy promises to keep.
    random = np.random.RandomState(0)
    if labels.dtype.kind == "f":
        chances: Array | float = _ROWS / len(labels)
    else:
        counts = np.bincount(labels)
        each = max(min(_ROWS_OF_A_CLASS, _ROWS / np.count_nonzero(counts)), 10)
        chances = (each / np.maximum(counts, 1))[labels]
    return random.permutation(
        np.flatnonzero(random.random_sample(len(labels)) < chances)
    )
