"""Entropy, and the sweep that scores every cut of a histogram by it.

*Information* is entropy times weight, in bits. It adds up over branches.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.kernels.histograms import Histogram
from treegen.learn.kernels.jit import kernel

# C4.5's slack in comparisons, below which a weight also counts as none.
EPSILON = 1e-6
# x log x of whole numbers. Rounding hides the last bit, in which processors' logarithms
# can differ. As a global it is a constant, whose references Numba need not count.
_COUNTS = np.arange(1 << 16, dtype=np.float64)
_WHOLE_LOGS = _COUNTS * np.round(np.log2(np.maximum(_COUNTS, 1)), 12)


class Cuts(NamedTuple):
    """The ways to cut a sequence of groups in two. Cut `i` follows `order[i]`."""

    order: Array
    left_weight: Floats
    impurity: Floats  # of both sides together
    # By class: the weight on the left, and x log x of both sides.
    on_left: Floats
    parts: Floats

    @classmethod
    def with_room(cls, histogram: Histogram) -> Cuts:
        size = len(histogram.codes)
        return cls(
            np.empty(size, np.uint32),
            np.empty(size),
            np.empty(size),
            np.empty(len(histogram.classes)),
            np.empty(len(histogram.classes)),
        )


def information(weights: Floats) -> Floats:
    """Entropy times weight, in bits, for each row of class weights."""
    totals = weights.sum(axis=-1, keepdims=True)
    rarity = np.divide(totals, weights, out=np.ones_like(weights), where=weights > 0)
    return np.asarray((weights * np.log2(rarity)).sum(axis=-1))


@kernel
def x_log_x(weight: float) -> float:
    whole = int(weight)
    if whole == weight and 0 <= whole < len(_WHOLE_LOGS):
        return _WHOLE_LOGS[whole]  # type: ignore[no-any-return]
    return weight * math.log2(weight) if weight >= EPSILON else 0.0


@kernel
def group_weight(histogram: Histogram, group: int) -> float:
    weight = 0.0
    for entry in range(histogram.starts[group], histogram.starts[group + 1]):
        weight += histogram.entry_weights[entry]
    return weight


@kernel
def information_of(
    histogram: Histogram, n_present: int, first: int, stop: int, cuts: Cuts
) -> tuple[float, float]:
    """The weight and information of the groups from `first` to `stop`, together."""
    sums, classes = cuts.on_left, histogram.classes
    for at in range(n_present):
        sums[classes[at]] = 0.0
    for entry in range(histogram.starts[first], histogram.starts[stop]):
        sums[histogram.entry_classes[entry]] += histogram.entry_weights[entry]
    weight = parts = 0.0
    for at in range(n_present):
        weight += sums[classes[at]]
        parts += x_log_x(sums[classes[at]])
    return weight, x_log_x(weight) - parts


@kernel
def sweep(
    histogram: Histogram, n_present: int, totals: Floats, n_groups: int, cuts: Cuts
) -> tuple[float, float]:
    """Score each cut of the first `n_groups` of `cuts.order`.

    `totals` is their weight by class. Returns their weight and information uncut.
    """
    order, left_weight, impurity, on_left, own_parts = cuts
    starts, classes = histogram.starts, histogram.entry_classes
    weights = histogram.entry_weights
    weight = parts = left = 0.0
    for at in range(n_present):
        label = histogram.classes[at]
        on_left[label], own_parts[label] = 0.0, x_log_x(totals[label])
        weight += totals[label]
        parts += own_parts[label]
    uncut = x_log_x(weight) - parts
    for cut in range(n_groups - 1):
        group = order[cut]
        for entry in range(starts[group], starts[group + 1]):
            label, moved = classes[entry], weights[entry]
            own = on_left[label] = on_left[label] + moved
            part = x_log_x(own) + x_log_x(totals[label] - own)
            parts += part - own_parts[label]
            own_parts[label] = part
            left += moved
        left_weight[cut] = left
        impurity[cut] = x_log_x(left) + x_log_x(weight - left) - parts
    return weight, uncut
