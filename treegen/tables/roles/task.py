"""Whether a label of numbers is a quantity to predict, or codes for classes."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.schema import Column
from treegen.tables.kinds.numbers import units_of
from treegen.tables.roles.identifiers import words_of
from treegen.tree.predictor import Task

TypedColumns = Iterable[tuple[Column, Array]]

FEW_VALUES = 10
_MONEY = re.compile("(price|cost|amount|salary|wage|income|revenue|profit|sale|fare)s?")
_MANY_FRACTIONS, _MANY_WHOLE = 20, 50
# With fewer scattered values than this, codes may form a peak and tails by chance.
_ENOUGH_FOR_A_SHAPE = 20
# Codes may skip some numbers, but fill at least this share of their range.
_DENSE = 0.5
# Roughness is near 0 for a quantity, and near 1 for codes in any order.
_SMOOTH, _ROUGH = 0.4, 0.6
# In standard errors: how far a column must differ by value for that not to be chance.
_CLEAR = 5
# A tail has at most this share of the rows at the peak.
_THIN = 0.25
_ROWS, _CATEGORIES = 20_000, 12
# A value weighs as this many rows at most, so that a pile of zeros does not decide.
_ENOUGH_ROWS = 30


def choose_task(label: Column, numbers: Floats, features: TypedColumns) -> Task | None:
    """The task for a label of finite `numbers`, or None if the evidence is unclear."""
    values, counts = np.unique(numbers, return_counts=True)
    if not len(values):
        return "classification"
    is_whole = bool((values == np.floor(values)).all())
    is_dense = is_whole and len(values) >= _DENSE * (values[-1] - values[0] + 1)
    seldom_repeats = len(values) > max(len(numbers) / 2, 5)
    if seldom_repeats and (not is_dense or len(values) > _MANY_WHOLE):
        return "regression"
    if len(values) <= FEW_VALUES:
        return "classification"
    form = label.number_format
    # Codes have no currency, unit or thousands mark.
    if (
        units_of(form)
        or form.thousands
        or (not is_whole and len(values) > _MANY_FRACTIONS)
    ):
        return "regression"
    # Claims and sales are often 0, and otherwise seldom the same.
    if not is_dense and len(values) > np.count_nonzero(numbers) / 2:
        return "regression"
    is_money = any(map(_MONEY.fullmatch, words_of(label.name)[-1:]))
    undecided: Task | None = "regression" if is_money else None
    least, most = _roughness(numbers, features)
    if most < _SMOOTH:
        return "regression"
    has_shape = (is_dense or len(values) > _ENOUGH_FOR_A_SHAPE) and _has_tails(
        values, counts
    )
    if least > _ROUGH:
        # Scattered values might as well be the prices of a few products.
        return "classification" if is_dense and not has_shape else undecided
    is_scattered = not is_dense and np.count_nonzero(counts <= 2) > _MANY_WHOLE
    if has_shape or is_scattered or not is_whole:
        return "regression"
    return undecided


def _roughness(numbers: Floats, features: TypedColumns) -> tuple[float, float]:
    """How much the rows of neighbouring values differ, as a share of how much any do.

    This is von Neumann's ratio for each value's mean row, less the part that is
    sampling noise. The bounds are two standard errors away.
    """
    # RandomState is the generator whose stream NumPy promises to keep.
    rows = np.arange(len(numbers))
    if len(rows) > _ROWS:
        rows = np.random.RandomState(0).choice(rows, _ROWS, replace=False)
    _, groups, counts = np.unique(
        numbers[rows], return_inverse=True, return_counts=True
    )
    freedom = len(rows) - len(counts)
    if freedom < FEW_VALUES or len(counts) < FEW_VALUES:
        return 0.0, np.inf
    weights = np.minimum(counts, _ENOUGH_ROWS)
    steps, spread = np.zeros(len(counts) - 1), 0.0
    for scores in _scores(features, rows):
        means = np.bincount(groups, scores) / counts
        noise = np.sum((scores - means[groups]) ** 2) / freedom / counts
        centred = means - np.average(means, weights=weights)
        between = np.average(
            centred**2 - noise * (1 - weights / weights.sum()), weights=weights
        )
        chance = np.sqrt(2 * np.sum((noise * weights) ** 2)) / weights.sum()
        # Weigh a column by how much it varies with the label. Otherwise many unrelated
        # columns would drown the rest.
        if between > _CLEAR * chance:
            steps += between**0.5 * (np.diff(means) ** 2 - noise[1:] - noise[:-1]) / 2
            spread += between**1.5
    if not spread:
        return 0.0, np.inf
    pairs = 1 / (1 / weights[1:] + 1 / weights[:-1])
    pairs /= pairs.sum()
    step = float(pairs @ steps)
    error = float(np.sqrt(np.sum((pairs * (steps - step)) ** 2)))
    return (step - 2 * error) / spread, (max(step, 0) + 2 * error) / spread


def _scores(features: TypedColumns, rows: Array) -> Iterator[Floats]:
    """The columns on one scale: ranks, or whether a row has each common category."""
    for column, array in features:
        _, codes, counts = np.unique(
            array[rows], return_inverse=True, return_counts=True
        )
        if len(counts) < 2:
            continue
        if column.kind.is_ordered:
            ranks = (np.cumsum(counts) - counts / 2)[codes]
            yield ranks / ranks.std()
        else:
            scale = np.sqrt(1 - np.sum((counts / len(rows)) ** 2))
            for code in np.argsort(-counts, kind="stable")[:_CATEGORIES]:
                yield (codes == code) / scale


def _has_tails(values: Floats, counts: Array) -> bool:
    """Whether the rows thin out steadily from one peak, as measurements do."""
    # The ends may be outliers, or piles such as the zeros of those who missed an exam.
    values, counts = values[1:-1], counts[1:-1]
    # Capped, so that one common class makes no peak.
    capped = np.minimum(counts, np.quantile(counts, 0.85))
    heights, _ = np.histogram(values, 5, weights=capped)
    peak = int(heights.argmax())
    slopes = np.append(np.diff(heights[: peak + 1]), -np.diff(heights[peak:]))
    if not heights.all() or (slopes < -0.05 * heights[peak]).any():
        return False
    ends = heights[[0, -1]] / heights[peak]
    # Codes given by frequency have one tail too, but it skips no number.
    has_gaps = len(values) < 0.9 * (values[-1] - values[0] + 1)
    return bool(ends.min() < _THIN and (has_gaps or ends.max() < 2 * _THIN))
