"""Columns that alone nearly decide the label, often because they were made from it."""

from collections.abc import Sequence

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Indices
from treegen.columns.names import list_names
from treegen.columns.schema import Column

_FEWEST_ROWS, _ROWS, _ROWS_OF_A_CLASS = 20, 1000, 300
# The most of the label's impurity, or of the variance of its ranks, that a leak leaves.
_LEFT_OF_CLASSES, _LEFT_OF_NUMBERS = 0.15, 0.08
_NAMED = 3


def leak_note(features: Sequence[tuple[Column, Array]], labels: Array) -> str:
    """A question, as only the user knows whether a column comes before the label."""
    rows = _sample(labels)
    labels, is_number = labels[rows], labels.dtype.kind == "f"
    if is_number:
        labels = np.searchsorted(np.sort(labels), labels).astype(np.float64)
    shares = np.unique(labels, return_counts=True)[1] / len(rows)
    if len(rows) * (1 - shares.max()) < _FEWEST_ROWS / 3 or len(rows) < _FEWEST_ROWS:
        return ""
    by_chance = 2 * labels.var() if is_number else 1 - shares @ shares

    def left_by(values: Array) -> float:
        """How often labels differ between rows that are neighbours by these values."""
        steps = np.diff(labels[np.argsort(values, kind="stable")])
        return float(np.mean(steps**2 if is_number else steps != 0) / by_chance)

    most = _LEFT_OF_NUMBERS if is_number else _LEFT_OF_CLASSES
    left = [left_by(array[rows]) for _, array in features]
    leaks = [features[at] for at in np.argsort(left, kind="stable") if left[at] < most]
    if not leaks:
        return ""
    names = [column.name for column, _ in leaks[:_NAMED]]
    column, array = leaks[0]
    blank = np.isnan(array[rows]) if column.kind.is_ordered else array[rows] < 0
    subject, them = f"{names[0]!r} alone nearly decides the label", "it"
    if len(leaks) > 1:
        more = f" and {len(leaks) - _NAMED:,} more" * (len(leaks) > _NAMED)
        subject, them = (
            f"{list_names(names)}{more} each nearly decide the label",
            "each",
        )
    elif left_by(blank) < most:
        subject += ", by being blank or not"
    ignore = option("ignore", names)
    return f"{subject}. Is {them} known when you predict? If not, try {ignore}."


def _sample(labels: Array) -> Indices:
    """Rows in random order, so that a sorted file shows nothing. Rare classes stay."""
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
