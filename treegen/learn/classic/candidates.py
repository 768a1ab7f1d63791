"""Scoring each column at a node, and choosing one, by the rules of ID3 or C4.5."""

import math
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.classic.ranks import Ranks
from treegen.learn.kernels import jit
from treegen.learn.kernels.entropy import EPSILON, Cuts, information_of, sweep, x_log_x
from treegen.learn.kernels.histograms import (
    Histogram,
    Scratch,
    count_classes,
    count_column,
    uncompiled_steps,
)
from treegen.learn.kernels.jit import kernel
from treegen.learn.kernels.rows import Rows, span

# The fields of a candidate. A threshold lies between the codes LOW and HIGH.
GAIN, SPLIT_INFORMATION, LOW, HIGH = range(4)
_NO_CANDIDATE = -1.0
_SMALLEST_GAP = 1e-5
_LARGEST_MINIMUM = 25.0


class Rules(NamedTuple):
    is_c45: bool
    min_weight: float
    # The columns whose gains C4.5 averages: not those with very many categories.
    averaged: Array


def choose_splits(
    ranks: Ranks, rules: Rules, rows: Rows, starts: Array, n_classes: int
) -> Array:
    """For each node: the column to test or -1, then LOW and HIGH.

    The rows of node `i` lie from `starts[i]` to `starts[i + 1]`.
    """
    return _score_nodes(ranks, rules, rows, starts, n_classes)[0]


def score_root(ranks: Ranks, rows: Rows, n_classes: int) -> Floats:
    """Each column's candidate as ID3 scores it. Its gain is negative if it has none."""
    rules, whole = Rules(False, 0.0, ranks.ordered), np.array([0, len(rows.ids)])
    return _score_nodes(ranks, rules, rows.copy(), whole, n_classes)[1][-1]


def _score_nodes(
    ranks: Ranks, rules: Rules, rows: Rows, starts: Array, n_classes: int
) -> tuple[Array, list[Floats]]:
    """The choices, and the candidates at the last node of each job."""
    chosen, last = np.empty((len(starts) - 1, 3), np.int64), []
    sizes, columns = np.diff(starts), np.arange(len(ranks.codes))

    def arguments(job: slice) -> tuple[object, ...]:
        size = int(sizes[job].max(initial=0)), int(ranks.n_codes.max()), n_classes
        histogram = Histogram.with_room(*size)
        room = (
            histogram,
            Scratch.with_room(*size),
            Cuts.with_room(histogram),
            np.empty(n_classes),
        )
        last.append(candidates := np.empty((len(ranks.codes), 4)))
        bounds = starts[job.start : job.stop + 1]
        return (ranks, rules, rows, bounds, columns, *room, candidates, chosen[job])

    steps = uncompiled_steps(sizes, ranks.n_codes, n_classes)
    jit.run(_choose_splits, arguments, 4 * sizes * len(ranks.codes), steps)
    return chosen, last


@kernel
def _choose_splits(
    ranks: Ranks,
    rules: Rules,
    all_rows: Rows,
    starts: Array,
    columns: Array,
    histogram: Histogram,
    scratch: Scratch,
    cuts: Cuts,
    known: Floats,
    candidates: Floats,
    chosen: Array,
) -> None:
    for node in range(len(chosen)):
        rows = span(all_rows, starts[node], starts[node + 1])
        n_present, _ = count_classes(rows, histogram)
        weight, lane = 0.0, 0
        for class_weight in histogram.totals:
            weight += class_weight
        for column in range(len(candidates)):
            codes, found = ranks.codes[column], candidates[column]
            n_groups, lane = count_column(
                ranks.codes,
                ranks.n_codes,
                columns[column:],
                rows,
                n_present,
                histogram,
                scratch,
                lane,
            )
            found[GAIN], found[LOW], found[HIGH] = _NO_CANDIDATE, 0.0, 0.0
            if n_groups < 2:
                continue
            if ranks.ordered[column]:
                values = ranks.values[ranks.offsets[column] :]
                n_known = _count_known(codes, rows.ids)
                count = (histogram, n_present, n_groups, weight)
                _score_threshold(count, rules, values, n_known, cuts, known, found)
            else:
                _score_categories(
                    histogram, n_present, n_groups, weight, rules, cuts, found
                )
        best = (
            _best_ratio(candidates, rules) if rules.is_c45 else _best_gain(candidates)
        )
        chosen[node, 0] = best
        chosen[node, 1] = candidates[best, LOW]
        chosen[node, 2] = candidates[best, HIGH]


@kernel
def _count_known(codes: Array, ids: Array) -> int:
    count = 0
    # Only a count below twice the largest minimum can matter.
    for row in ids:
        count += int(codes[row] > 0)
        if count > 2 * _LARGEST_MINIMUM:
            return len(ids)
    return count


@kernel
def _score_categories(
    histogram: Histogram,
    n_present: int,
    n_groups: int,
    weight: float,
    rules: Rules,
    cuts: Cuts,
    found: Floats,
) -> None:
    # For ID3 a missing value is one more category.
    first = int(rules.is_c45 and histogram.codes[0] == 0)
    known, gain = information_of(histogram, n_present, first, n_groups, cuts)
    parts = x_log_x(weight - known)
    n_heavy = 0
    for group in range(first, n_groups):
        branch, information = information_of(
            histogram, n_present, group, group + 1, cuts
        )
        gain -= information
        parts += x_log_x(branch)
        n_heavy += int(branch >= rules.min_weight - EPSILON)
    if n_heavy >= 2:
        found[GAIN] = gain / weight if gain * known / weight >= EPSILON else 0.0
        found[SPLIT_INFORMATION] = (x_log_x(weight) - parts) / weight


@kernel
def _score_threshold(
    count: tuple[Histogram, int, int, float],
    rules: Rules,
    values: Floats,
    n_known_rows: int,
    cuts: Cuts,
    known_by_class: Floats,
    found: Floats,
) -> None:
    histogram, n_present, n_groups, weight = count
    first = int(histogram.codes[0] == 0)
    for label in histogram.classes[:n_present]:
        known_by_class[label] = histogram.totals[label]
    for entry in range(histogram.starts[first]):
        known_by_class[histogram.entry_classes[entry]] -= histogram.entry_weights[entry]
    for group in range(first, n_groups):
        cuts.order[group - first] = group
    known, uncut = sweep(histogram, n_present, known_by_class, n_groups - first, cuts)

    least, gap = rules.min_weight, -1.0
    if rules.is_c45:
        gap = _SMALLEST_GAP
        least = max(least, min(0.1 * known / len(histogram.classes), _LARGEST_MINIMUM))
        if n_known_rows < 2 * least - EPSILON:
            return
    best, best_gain, n_admissible = -1, 0.0 if rules.is_c45 else -1.0, 0
    for cut in range(n_groups - first - 1):
        left = cuts.left_weight[cut]
        low, high = histogram.codes[first + cut], histogram.codes[first + cut + 1]
        apart = gap < 0 or values[low] + gap < values[high]
        if apart and min(left, known - left) >= least - EPSILON:
            n_admissible += 1
            gain = (uncut - cuts.impurity[cut]) / weight
            if gain - best_gain > (EPSILON if rules.is_c45 else 1e-11):
                best, best_gain = cut, gain
    if best < 0:
        return
    if rules.is_c45:
        best_gain -= math.log2(n_admissible) / weight
        if best_gain < EPSILON:
            return
    left = cuts.left_weight[best]
    parts = x_log_x(left) + x_log_x(known - left)
    parts += x_log_x(weight - known)
    found[GAIN] = max(best_gain, 0.0)
    found[SPLIT_INFORMATION] = (x_log_x(weight) - parts) / weight
    found[LOW], found[HIGH] = (
        histogram.codes[first + best],
        histogram.codes[first + best + 1],
    )


@kernel
def _best_gain(candidates: Floats) -> int:
    best, best_gain = -1, _NO_CANDIDATE
    for column in range(len(candidates)):
        if candidates[column, GAIN] - best_gain > 1e-11:
            best, best_gain = column, candidates[column, GAIN]
    return best


@kernel
def _best_ratio(candidates: Floats, rules: Rules) -> int:
    """The best gain ratio among the candidates whose gain is at least average."""
    total, count = 0.0, 0
    for column in range(len(candidates)):
        if candidates[column, GAIN] >= 0 and rules.averaged[column]:
            total += candidates[column, GAIN]
            count += 1
    best, best_ratio = -1, 0.0
    for column in range(len(candidates) if count else 0):
        gain, split = candidates[column, GAIN], candidates[column, SPLIT_INFORMATION]
        eligible = gain > 0 and gain >= total / count - 1e-3 and split > 0
        if eligible and gain / split - best_ratio > EPSILON:
            best, best_ratio = column, gain / split
    return best
