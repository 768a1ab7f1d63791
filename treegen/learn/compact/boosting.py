"""Gradient boosting, whose smooth scores show a single tree where to cut.

The usual kernels grow its trees. For a number they are regression trees on the
residuals. For classes, a row's label is the sign of its gradient and its weight is the
size, which makes a problem of two classes.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.grow import grow
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels.rows import LEVELS, Rows, Spans
from treegen.learn.kernels.splits import ENTROPY, VARIANCE, Criterion
from treegen.learn.objective import ErrorRate, LogLoss
from treegen.learn.squared_error import SquaredError

_SIGNS = ErrorRate(np.ones(2), np.ones(2))
# Consecutive nodes take their columns from this many random orders in turn.
_N_ORDERS = 101
# Rows times trees. Arrays of this length stay in the processor's cache.
_ROUTED_AT_ONCE = 30_000


class _Round(NamedTuple):
    # The same number of trees for each score, and each leaf's addition to its score.
    trees: TreeBatch
    steps: Floats

    def add_to(self, scores: Floats, codes: Array) -> None:
        n_rows, roots = codes.shape[1], self.trees.roots.reshape(len(scores), -1)
        step = _ROUTED_AT_ONCE // (n_rows * roots.shape[1]) + 1
        ids = np.tile(np.arange(n_rows, dtype=np.uint32), roots[:step].size)
        for first in range(0, len(scores), step):
            some = roots[first : first + step]
            starts = some.repeat(n_rows)
            ends = self.trees.route(codes, ids[: len(starts)], starts)
            steps = self.steps.take(ends).reshape(*some.shape, n_rows)
            scores[first : first + step] += steps.mean(axis=1)


def boosted_scores(
    data: BinnedExamples,
    objective: LogLoss | SquaredError,
    codes: Array,
    random: np.random.Generator,
) -> Floats:
    """Boost on the rows of `data`. Returns the scores of `codes`, by score and row."""
    if isinstance(objective, LogLoss):
        start, next_round = objective.initial_scores(), partial(_for_classes, objective)
    else:
        start, next_round = (
            data.totals[1:] / data.totals.sum(),
            partial(_for_numbers, objective),
        )
    own, scores = (
        start[:, None].repeat(n, 1) for n in (len(data.rows.ids), codes.shape[1])
    )
    for _ in range(data.effort.rounds):
        fitted = next_round(data, own, random)
        fitted.add_to(own, data.binned.codes)
        fitted.add_to(scores, codes)
    return scores


def _for_classes(
    objective: LogLoss,
    data: BinnedExamples,
    scores: Floats,
    random: np.random.Generator,
) -> _Round:
    # Whole weights are scored from a table of logarithms, and the smallest round to 0.
    row = settings.GRADIENT_STEPS
    gradients = objective.gradients(scores, data.rows) * (row / data.unit)
    sizes = np.floor(np.abs(gradients) + random.random(gradients.shape))
    prices = settings.BOOSTING_CUT_PRICE * row, row * data.category_unit / data.unit
    signs = replace(
        data,
        objective=_SIGNS,
        criterion=Criterion(ENTROPY, *prices),
        max_depth=settings.BOOSTING_DEPTH,
    )
    trees = _grow_round(data, signs, gradients > 0, sizes, random)
    return _Round(trees, _steps(trees, row))


def _for_numbers(
    objective: SquaredError,
    data: BinnedExamples,
    scores: Floats,
    random: np.random.Generator,
) -> _Round:
    rows, unit = data.rows, data.unit
    # A residual from -1 to 1 becomes a level.
    levels = np.rint(((rows.labels / LEVELS - scores).clip(-1, 1) + 1) * (LEVELS / 2))
    criterion = Criterion(
        VARIANCE,
        settings.NUMBER_CUT_PRICE * unit,
        unit,
        min_leaf_weights=np.full(2, settings.NUMBER_BOOSTING_ROWS * unit),
        scale=objective.scale,
    )
    residuals = replace(data, criterion=criterion, max_depth=settings.NUMBER_DEPTH)
    trees = _grow_round(data, residuals, levels, rows.weights[None], random)
    means, weights = (
        2 * trees.answer[: trees.size] / LEVELS - 1,
        trees.weight[: trees.size],
    )
    return _Round(
        trees,
        settings.NUMBER_RATE
        * means
        * weights
        / (weights + settings.NUMBER_BOOSTING_ROWS * unit),
    )


def _grow_round(
    data: BinnedExamples,
    problem: BinnedExamples,
    labels: Array,
    weights: Floats,
    random: np.random.Generator,
) -> TreeBatch:
    """Some trees for each score, on random halves of the rows and random columns."""
    n_scores, n_rows = weights.shape
    n_trees = max(settings.TREES_IN_A_ROUND // n_scores, settings.LEAST_TREES)
    drawn = random.integers(2, size=(n_scores, n_trees, n_rows), dtype=np.bool_)
    # A row that stands for many gives each tree half of them, not all or none.
    if (many := data.copies >= settings.COPIES_TO_HALVE).any():
        drawn[:, :, many], weights = True, np.where(many, weights / 2, weights)
    owners, at = np.divmod(np.flatnonzero(drawn & (weights > 0)[:, None]), n_rows)
    cells = owners // n_trees * n_rows + at
    rows = Rows(
        data.rows.ids[at], labels.astype(np.uint16).take(cells), weights.take(cells)
    )
    trees = TreeBatch(
        data.binned, problem.objective, Spans.of(rows, owners, n_scores * n_trees)
    )

    n_columns, share = data.n_columns, settings.BOOSTING_COLUMN_SHARE
    criterion = problem.criterion._replace(
        n_tried=max(2, round(max(math.sqrt(n_columns), share * n_columns))),
        directions=data.criterion.directions,
    )
    orders = random.permuted(np.tile(np.arange(n_columns), (_N_ORDERS, 1)), axis=1)
    problem = replace(problem, criterion=criterion, first_split=None)
    return grow(problem, trees, trees.roots, columns=orders)


def _steps(trees: TreeBatch, scale: float) -> Floats:
    """By node: the log of its smoothed ratio of gradients up to gradients down."""
    used = slice(trees.size)
    most, rest = trees.weight[used] - trees.loss[used], trees.loss[used]
    smoothing = np.zeros(trees.size)
    smoothing[trees.roots] = np.sqrt(trees.weight[trees.roots] * scale) + 1
    for splits in trees.levels():
        smoothing[trees.children(splits)] = smoothing[splits].repeat(2)
    smoothing *= settings.BOOSTING_SMOOTHING
    steps: Floats = np.log((most + smoothing) / (rest + smoothing))
    return np.where(trees.answer[used] == 1, steps, -steps)
