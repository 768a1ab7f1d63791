"""Choosing the price of a leaf for this table.

A noisy table is best served by few leaves and a clean one by many, so no one price
suits both. Each price is judged by the loss expected on new rows, and by the size.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Floats
from treegen.learn import settings
from treegen.learn.compact import effort
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.grow import grow
from treegen.learn.compact.memo import recalled
from treegen.learn.compact.prune import pruning_path
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels.rows import Rows


class Size(NamedTuple):
    # The loss that a leaf must save, in rows.
    price: float
    # What is left of the greedy tree at that price.
    leaves: int
    # Whether the tree would have more leaves but for `--max-leaves`.
    is_limited: bool = False
    is_noise: bool = False


def choose_size(data: BinnedExamples, greedy: TreeBatch) -> Size:
    prices, leaves, losses = _path(data, greedy, settings.LOWEST_PRICE)
    total = data.totals.sum()
    n_trials = effort.trials(data, greedy)
    # Training loss is too low by one or two rows for each leaf.
    rates = (losses + (1 if n_trials else 2) * data.unit * leaves) / total
    excess = np.zeros(len(prices))
    if n_trials:
        held_out = _cross_validate(data, prices, n_trials)
        least = held_out.min()
        if _is_noise(data, greedy, least):
            return Size(2 * prices[-1], 1, is_noise=True)
        rates += settings.HELD_OUT_SHARE * (held_out - rates)
        error = math.sqrt(least * (1 - least) / data.n_rows)
        excess = (held_out - least - max(settings.MOST_ERROR_FOR_SIZE, error)).clip(0)
    costs = size_cost(rates, leaves, data.n_rows, limited=data.is_limited)
    best = _steady_choice(costs + settings.EXCESS_ERROR_COST * excess, leaves)
    return _within_limit(data, prices, leaves, best)


def size_cost(rates: Floats, leaves: Floats, n_rows: float, *, limited: bool) -> Floats:
    """The cost of each tree, given its leaves and its error rate, which is above 0."""
    decay = min(1, (settings.SMALL_TABLE / n_rows) ** settings.SIZE_PENALTY_DECAY)
    penalty = settings.SIZE_PENALTY * decay
    penalty *= settings.SIZE_PENALTY_UNDER_A_LIMIT if limited else 1
    # The small term only breaks ties among the sizes that are free.
    sizes = np.log(np.maximum(leaves, settings.FREE_LEAVES) + 1e-3 * leaves + 1)
    costs: Floats = rates + settings.SMALL_ERROR_RATE * np.log(rates) + penalty * sizes
    return costs


def size_for_numbers(data: BinnedExamples, greedy: TreeBatch) -> Size:
    """As `choose_size`, by the share of the variance that is left unexplained."""
    prices, leaves, losses = _path(data, greedy, settings.NUMBER_LOWEST_PRICE)
    if n_trials := min(effort.trials(data, greedy), settings.FOLDS):
        rates = _cross_validate(data, prices, n_trials)
    else:
        optimism = 1 + settings.NUMBER_OPTIMISM * leaves / data.n_rows
        rates = optimism * losses / data.totals.sum()
    excess = (rates - rates.min() - settings.MOST_VARIANCE_FOR_SIZE).clip(0)
    rates += settings.EXCESS_ERROR_COST * excess
    return _least_cost(data, prices, leaves, rates, settings.NUMBER_SIZE_PENALTY)


def size_for_distilled_numbers(
    data: BinnedExamples, greedy: TreeBatch, noise: float
) -> Size:
    """Choose a size without folds, as the distilled labels are smooth.

    `noise` is the share of the real labels' variance that a full tree leaves.
    """
    prices, leaves, losses = _path(data, greedy, settings.NUMBER_LOWEST_PRICE)
    least, most = settings.DISTILLED_SIZE_PENALTY
    penalty = least + noise * (most - least)
    return _least_cost(data, prices, leaves, losses / data.totals.sum(), penalty)


def _least_cost(
    data: BinnedExamples, prices: Floats, leaves: Floats, rates: Floats, penalty: float
) -> Size:
    penalty *= settings.SIZE_PENALTY_UNDER_A_LIMIT if data.is_limited else 1
    costs = rates + penalty * np.log(leaves)
    return _within_limit(data, prices, leaves, middle_of_least(costs.round(9)))


def _path(
    data: BinnedExamples, tree: TreeBatch, lowest: float
) -> tuple[Floats, Floats, Floats]:
    """Rising prices, with the leaves and training loss left after pruning at each."""
    highest = max(tree.loss[0] / data.unit, 1.0)
    n_steps = math.log(highest / lowest, settings.PRICE_STEP) + 2
    prices = lowest * settings.PRICE_STEP ** np.arange(n_steps)
    path = pruning_path(data, tree, prices, [tree.loss])
    return prices, path.leaves[0], path.sums[0, 0]


def _within_limit(
    data: BinnedExamples, prices: Floats, leaves: Floats, best: int
) -> Size:
    if leaves[best] <= data.max_leaves:
        return Size(prices[best], int(leaves[best]))
    price = prices[np.flatnonzero(leaves >= data.max_leaves)[-1]]
    return Size(price, data.max_leaves, is_limited=True)


def _steady_choice(costs: Floats, leaves: Floats) -> int:
    """The size nearest to the mean of those whose costs are near the least.

    Taking the least cost alone would jump between far sizes on a few rows' evidence.
    """
    chances = np.exp((costs.min() - costs) / settings.SIZE_DOUBT)
    sizes = np.log(leaves)
    return middle_of_least(np.abs(sizes - np.average(sizes, weights=chances)).round(9))


def middle_of_least(costs: Floats) -> int:
    """The position of the least cost. Of several that tie, it is the middle one."""
    tied = np.flatnonzero(costs <= costs.min() + 1e-12)
    return int(tied[len(tied) // 2])


def has_clear_split(data: BinnedExamples, greedy: TreeBatch) -> bool:
    """Whether a first split gains more than the best useless column would."""
    gain = data.best_gains(greedy, greedy.roots)[0]
    return bool(gain >= math.log2(data.n_columns) + settings.BITS_OF_LUCK)


def _is_noise(data: BinnedExamples, greedy: TreeBatch, held_out_rate: float) -> bool:
    """Whether neither the first split nor the folds do better than chance."""
    loss = greedy.loss[0] / data.unit
    saved = loss - held_out_rate * greedy.weight[0] / data.unit
    return bool(saved < 2 * math.sqrt(loss)) and not has_clear_split(data, greedy)


def _cross_validate(data: BinnedExamples, prices: Floats, n_trials: int) -> Floats:
    """The loss per held-out row at each price, from `n_trials` greedy trees."""
    key = "folds", prices.tobytes(), n_trials, data.room
    return recalled(data, key, lambda: _held_out_rates(data, prices, n_trials)).copy()


def _held_out_rates(data: BinnedExamples, prices: Floats, n_trials: int) -> Floats:
    held = _held_out_weights(data, n_trials)
    trees = data.new_trees(data.rows.weights - held)
    grow(data, trees, trees.roots, max_leaves=data.room)
    parents = np.full(trees.size, -1)
    for splits in trees.levels():
        parents[trees.children(splits)] = np.repeat(splits, 2)

    # Each held-out row climbs from its leaf, and adds its loss at every node.
    trials, at = np.nonzero(held)
    rows = Rows(data.rows.ids[at], data.rows.labels[at], held[trials, at])
    nodes = trees.route(data.binned.codes, rows.ids, trials)
    losses, row_losses = np.zeros(trees.size), data.objective.row_losses(trees)
    while len(nodes):
        own = row_losses(nodes, rows)
        losses += np.bincount(nodes, own, trees.size)
        inner = np.flatnonzero(parents[nodes] >= 0)
        nodes, rows = parents[nodes[inner]], rows.pick(inner)
    rates: Floats = pruning_path(data, trees, prices, [losses]).sums[0].sum(axis=0)
    return rates / float(held.sum())


def _held_out_weights(data: BinnedExamples, n_trials: int) -> Floats:
    """The weight that each trial holds out of each row, stratified by label."""
    random, n_folds = np.random.default_rng(0), settings.FOLDS
    copies = data.copies.astype(np.int64)
    singles, merged = np.flatnonzero(copies == 1), np.flatnonzero(copies > 1)
    held = np.zeros((math.ceil(n_trials / n_folds), n_folds, len(copies)))
    for folds in held:
        order = random.permutation(singles)
        order = order[np.argsort(data.rows.labels[order], kind="stable")]
        folds[np.arange(len(order)) % n_folds, order] = 1
        # Spreading duplicates evenly would put a copy of each test row in training.
        folds[:, merged] = random.multinomial(copies[merged], [1 / n_folds] * n_folds).T
    return held.reshape(-1, len(copies))[:n_trials] * (data.rows.weights / copies)
