"""The best two-way split of each of many nodes.

A split is a column and one bit for each of its codes, set for those that go right.
Thresholds, subsets and the route of a missing value all take that one form.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.kernels import jit
from treegen.learn.kernels.entropy import Cuts, group_weight, sweep, x_log_x
from treegen.learn.kernels.histograms import (
    Histogram,
    Scratch,
    count_classes,
    count_column,
    uncompiled_steps,
)
from treegen.learn.kernels.jit import kernel
from treegen.learn.kernels.rows import BinnedColumns, Rows, Spans, span

# The measures by which a column's cut is chosen. ERRORS counts the weight outside each
# side's heaviest class, and BALANCE halves the weight. ROUTING reads label 0 as "go
# left" and 1 as "go right", and counts the weight that does so.
ENTROPY, GAIN_RATIO, ERRORS, VARIANCE, BALANCE, ROUTING = range(6)

_TIE = 1e-9
_LN_2 = 0.6931471805599453
# Categories are sorted by their share of one class, for each of this many classes.
_CLASSES_THAT_ORDER = 4


class Criterion(NamedTuple):
    measure: int = ENTROPY
    # Gain must pay this much for each bit that describes a cut, or a set of categories.
    cut_price: float = 0.0
    subset_price: float = 0.0
    # Columns are compared by gain over this power of the split information.
    ratio_power: float = 0.0
    # Stop after this many columns that can be cut.
    n_tried: int = 1 << 30
    # By class: the weight of `--min-leaf` rows. Empty where a leaf may be any size.
    min_leaf_weights: Floats = np.empty(0)
    # By column: 1 if the share of label 1 may only rise with it, -1 if only fall, else
    # 0. Empty where no column is constrained.
    directions: Array = np.empty(0, np.int64)
    # Above 0 where labels are levels: the factor of their squared error.
    scale: float = 0.0


class Splits(NamedTuple):
    column: Array  # -1 where no column can be cut
    bits: Array
    # What the split achieves, less the cost of describing it.
    gain: Floats

    @classmethod
    def joined(cls, parts: Sequence[Splits]) -> Splits:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def pick(self, nodes: Array) -> Splits:
        return Splits(*(array[nodes] for array in self))


def bytes_per_split(binned: BinnedColumns) -> int:
    return int(binned.n_codes.max() + 7) // 8


def find_splits(
    binned: BinnedColumns,
    n_classes: int,
    spans: Spans,
    criterion: Criterion,
    columns: Array | None = None,
    gains: Floats | None = None,
) -> Splits:
    """The best split of each node. The first column wins a tie.

    Node `i` tries the columns in row `i % len(columns)`, by default all. If given,
    `gains[i]` gets the gain of each.
    """
    if columns is None:
        columns = np.arange(len(binned.codes))[None]
    sizes, n_nodes = spans.sizes, len(spans.starts)
    bits = np.zeros((n_nodes, bytes_per_split(binned)), np.uint8)
    found = Splits(np.empty(n_nodes, np.int64), bits, np.empty(n_nodes))

    def arguments(job: slice) -> tuple[object, ...]:
        room = int(sizes[job].max(initial=0)), bits.shape[1] * 8, n_classes
        histogram = Histogram.with_room(*room, criterion.scale > 0)
        return (
            *(binned, criterion, spans.rows, spans.starts, spans.stops, columns),
            *(job.start, job.stop, histogram, Scratch.with_room(*room)),
            *(Cuts.with_room(histogram), found),
            np.empty((1, columns.shape[1])) if gains is None else gains,
        )

    tried = binned.n_codes[columns[0, : criterion.n_tried]] if n_nodes else np.empty(0)
    cells = 2 * len(tried) * (sizes + 30)
    jit.run(_find_splits, arguments, cells, uncompiled_steps(sizes, tried, n_classes))
    return found


@kernel
def _find_splits(
    binned: BinnedColumns,
    criterion: Criterion,
    all_rows: Rows,
    starts: Array,
    stops: Array,
    columns: Array,
    first_node: int,
    stop_node: int,
    histogram: Histogram,
    scratch: Scratch,
    cuts: Cuts,
    found: Splits,
    all_gains: Floats,
) -> None:
    for node in range(first_node, stop_node):
        rows = span(all_rows, starts[node], stops[node])
        n_present, squared_error = count_classes(rows, histogram)
        # Under normal noise, a bit is worth 2 ln 2 times the node's variance.
        bit = 1.0
        if histogram.of_levels and squared_error > 0:
            variance = squared_error / (histogram.totals[0] + histogram.totals[1])
            bit = 2 * _LN_2 * criterion.scale * variance
        gains = all_gains[node % len(all_gains)]
        found.column[node], found.gain[node] = -1, -math.inf
        best, n_tried, lane = -math.inf, 0, 0
        tried = columns[node % len(columns)]
        for place, column in enumerate(tried):
            if n_tried == criterion.n_tried:
                break
            gains[place] = -math.inf
            n_codes, ordered = binned.n_codes[column], binned.ordered[column]
            n_groups, lane = count_column(
                binned.codes,
                binned.n_codes,
                tried[place:],
                rows,
                n_present,
                histogram,
                scratch,
                lane,
            )
            if n_groups < 2:
                continue
            n_tried += 1
            if ordered:
                n_orders = 2 if histogram.codes[0] == 0 and n_groups > 2 else 1
            elif n_present <= 2 or n_groups == 2:
                n_orders = 1
            else:
                n_orders = min(n_present, _CLASSES_THAT_ORDER)
            direction = criterion.directions[column] if len(criterion.directions) else 0
            for attempt in range(n_orders):
                if ordered or n_groups == 2:
                    # The second attempt puts missing values last, not first.
                    for group in range(n_groups):
                        cuts.order[group] = group + attempt
                    cuts.order[n_groups - 1] %= n_groups
                else:
                    _order_by_class(histogram, n_present, attempt, n_groups, cuts)
                cut, gain, weight, flip = _best_cut(
                    histogram, n_present, n_groups, criterion, direction, cuts
                )
                if cut < 0:
                    continue
                price = criterion.cut_price * math.log2((n_groups - 1) * n_orders + 1)
                if not ordered:
                    n_bits = _subset_bits(n_groups, cut + 1)
                    price = max(price, criterion.subset_price * n_bits)
                gain -= price * bit
                left, score = cuts.left_weight[cut], gain
                if criterion.ratio_power and gain > 0:
                    score /= _split_entropy(left, weight) ** criterion.ratio_power
                gains[place] = max(gains[place], gain)
                if score > best + _TIE * weight:
                    best, found.column[node], found.gain[node] = score, column, gain
                    layout = (n_codes, ordered, 2 * left < weight, flip)
                    _write_bits(
                        histogram, n_groups, cuts.order, cut, layout, found.bits[node]
                    )


@kernel
def _split_entropy(left: float, weight: float) -> float:
    parts = x_log_x(left) + x_log_x(weight - left)
    return max((x_log_x(weight) - parts) / weight, _TIE)


@kernel
def _subset_bits(n_values: int, n_chosen: int) -> float:
    """About the bits that it takes to name these values among those."""
    share = n_chosen / n_values
    entropy = -share * math.log2(share) - (1 - share) * math.log2(1 - share)
    return n_values * entropy - 2


@kernel
def _order_by_class(
    histogram: Histogram, n_present: int, rank: int, n_groups: int, cuts: Cuts
) -> None:
    """Order categories by their share of the class that is `rank`th by weight."""
    weights, chosen, total = histogram.totals, 0, 0.0
    present = histogram.classes[:n_present]
    for label in present:
        total += weights[label]
        n_ahead = 0
        for other in present:
            level = weights[other] == weights[label] and other < label
            n_ahead += int(weights[other] > weights[label] or level)
            if n_ahead > rank:
                break
        if n_ahead == rank:
            chosen = label
    shares, order = cuts.impurity, cuts.order
    for group in range(n_groups):
        own = 0.0
        for entry in range(histogram.starts[group], histogram.starts[group + 1]):
            if histogram.entry_classes[entry] == chosen:
                own += histogram.entry_weights[entry]
        # Slight smoothing breaks ties: of two categories with the same share, the one
        # with more rows sorts further from the node's own share.
        own += 1e-3 * weights[chosen] / total
        shares[group], order[group] = (
            own / (group_weight(histogram, group) + 1e-3),
            group,
        )
    gap = n_groups
    while gap > 1:  # Shell's sort
        gap = gap // 3 + 1 if gap > 2 else 1
        for at in range(gap, n_groups):
            group, hole = order[at], at
            while hole >= gap and shares[order[hole - gap]] > shares[group]:
                order[hole] = order[hole - gap]
                hole -= gap
            order[hole] = group


@kernel
def _best_cut(
    histogram: Histogram,
    n_present: int,
    n_groups: int,
    criterion: Criterion,
    direction: int,
    cuts: Cuts,
) -> tuple[int, float, float, bool]:
    """The cut or -1, its gain, the node's weight, and whether to swap the sides."""
    if histogram.of_levels:
        weight, uncut = _sweep_levels(histogram, n_groups, criterion.scale, cuts), 0.0
    else:
        weight, uncut = sweep(histogram, n_present, histogram.totals, n_groups, cuts)
    if criterion.measure == ERRORS:
        uncut = _sweep_errors(histogram, n_present, n_groups, cuts)
    best, best_merit, best_gain, flip = -1, -math.inf, 0.0, False
    # `filled` and `fillable` count the rows on the left and in all, in minimum leaves.
    # `lean` is the weight of label 0 on the left, less that of label 1.
    lean = filled = fillable = 0.0
    overall_lean = 2 * histogram.totals[0] - weight
    for label in range(len(criterion.min_leaf_weights)):
        fillable += histogram.totals[label] / criterion.min_leaf_weights[label]
    for cut in range(n_groups - 1):
        left, swapped = cuts.left_weight[cut], False
        group = cuts.order[cut]
        if direction or criterion.measure == ROUTING:
            for entry in range(histogram.starts[group], histogram.starts[group + 1]):
                sign = 1 - 2.0 * histogram.entry_classes[entry]
                lean += sign * histogram.entry_weights[entry]
        if fillable:
            for entry in range(histogram.starts[group], histogram.starts[group + 1]):
                full = criterion.min_leaf_weights[histogram.entry_classes[entry]]
                filled += histogram.entry_weights[entry] / full
            if min(filled, fillable - filled) < 1 - _TIE:
                continue
        if direction and direction * (lean * weight - left * overall_lean) < 0:
            continue
        if criterion.measure == ROUTING:
            gain = histogram.totals[1] + lean
            swapped = 2 * gain < weight
            gain = max(gain, weight - gain)
        elif criterion.measure == BALANCE:
            gain = min(left, weight - left)
        else:
            gain = uncut - cuts.impurity[cut]
        merit = gain
        if criterion.measure == GAIN_RATIO:
            merit -= criterion.cut_price * math.log2(n_groups - 1)
            merit /= _split_entropy(left, weight)
        if merit > best_merit + _TIE * weight:
            best, best_merit, best_gain, flip = cut, merit, gain, swapped
    return best, best_gain, weight, flip


@kernel
def _sweep_levels(
    histogram: Histogram, n_groups: int, scale: float, cuts: Cuts
) -> float:
    """As `sweep`, for the change in squared error. Returns the node's weight."""
    weight = histogram.totals[0] + histogram.totals[1]
    mean, left, upper = histogram.totals[1] / weight, 0.0, 0.0
    for cut in range(n_groups - 1):
        group = cuts.order[cut]
        for entry in range(histogram.starts[group], histogram.starts[group + 1]):
            left += histogram.entry_weights[entry]
            upper += histogram.entry_weights[entry] * histogram.entry_classes[entry]
        excess, spread = upper - mean * left, max(left * (weight - left), _TIE)
        cuts.left_weight[cut] = left
        cuts.impurity[cut] = -scale * excess * excess * weight / spread
    return weight  # type: ignore[no-any-return]


@kernel
def _sweep_errors(
    histogram: Histogram, n_present: int, n_groups: int, cuts: Cuts
) -> float:
    """As `sweep`, but each cut's impurity is its errors. Returns the errors uncut."""
    on_left, totals = cuts.on_left, histogram.totals
    present = histogram.classes[:n_present]
    weight = most = 0.0
    for label in present:
        on_left[label] = 0.0
        weight, most = weight + totals[label], max(most, totals[label])
    for cut in range(n_groups - 1):
        group = cuts.order[cut]
        for entry in range(histogram.starts[group], histogram.starts[group + 1]):
            on_left[histogram.entry_classes[entry]] += histogram.entry_weights[entry]
        left = right = 0.0
        for label in present:
            left = max(left, on_left[label])
            right = max(right, totals[label] - on_left[label])
        cuts.impurity[cut] = weight - left - right
    return weight - most


@kernel
def _write_bits(
    histogram: Histogram,
    n_groups: int,
    order: Array,
    cut: int,
    layout: tuple[int, bool, bool, bool],
    bits: Array,
) -> None:
    """Write a cut as one bit for each code.

    A category that no row has takes the heavier side, and such a number the nearer one.
    """
    n_codes, ordered, right_is_heavier, flip = layout
    low, high = int(histogram.codes[order[cut]]), int(histogram.codes[order[cut + 1]])
    first_right = 0 if right_is_heavier else n_codes
    if ordered:
        first_right = n_codes if high == 0 else 0 if low == 0 else (low + high) // 2 + 1
    for byte in range((n_codes + 7) // 8):
        pattern = 255 << min(max(first_right - 8 * byte, 0), 8)
        bits[byte] = (~pattern if flip else pattern) & 255
    _set_bit(bits, 0, right_is_heavier != flip)
    for at in range(n_groups):
        if not ordered or order[at] == 0:
            _set_bit(bits, int(histogram.codes[order[at]]), (at > cut) != flip)


@kernel
def _set_bit(bits: Array, code: int, value: bool) -> None:
    mask = 1 << (code & 7)
    byte = int(bits[code >> 3])
    bits[code >> 3] = byte | mask if value else byte & ~mask
