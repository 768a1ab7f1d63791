"""Greedy growth: each node takes the split that looks best by itself."""

import math
from collections.abc import Callable

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.memo import recalled_tree
from treegen.learn.compact.packing import packing
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels.rows import Spans
from treegen.learn.kernels.splits import BALANCE, Criterion, Splits, find_splits

_NOTHING = 1e-9


def grow_tree(
    data: BinnedExamples,
    max_leaves: float,
    progress: Callable[[float], None] | None = None,
) -> TreeBatch:
    def grown() -> TreeBatch:
        tree, pairs = data.new_tree(), data.effort.cells > 0
        return grow(
            data,
            tree,
            tree.roots,
            max_leaves=max_leaves,
            pairs=pairs,
            progress=progress,
        )

    return recalled_tree(data, ("grow", max_leaves), grown)


def grow(
    data: BinnedExamples,
    trees: TreeBatch,
    leaves: Array,
    *,
    leaf_price: float = 0.0,
    max_leaves: float = math.inf,
    pairs: bool = False,
    columns: Array | None = None,
    progress: Callable[[float], None] | None = None,
) -> TreeBatch:
    """Split `leaves`, then their children, while a split can pay for itself.

    `max_leaves` is for each root. Near it, the splits that gain most go first.
    `columns` holds orders in which to try the columns, which the nodes take in turn.
    """
    room = (max_leaves - 1) * len(trees.roots)
    waiting = np.empty(0, np.int64)
    found = Splits(waiting, trees.bits[:0], np.empty(0))
    with packing(trees) as pack_if_due:
        while room >= 1:
            pack_if_due()
            leaves = open_leaves(data, trees, leaves, leaf_price)
            if len(leaves):
                tried = (
                    None if columns is None else np.roll(columns, trees.size, axis=0)
                )
                new = data.best_splits(trees, leaves, tried)
                if pairs:
                    prefer_pairs(data, trees, leaves, new)
                good = np.flatnonzero(new.gain > leaf_price * data.unit + _NOTHING)
                waiting = np.append(waiting, leaves[good])
                found = Splits.joined([found, new.pick(good)])
            if not len(waiting):
                break
            if progress is not None:
                progress(
                    1 - trees.weight[waiting].sum() / trees.weight[trees.roots].sum()
                )
            count = len(waiting) if len(waiting) < room / 8 else math.ceil(room / 8)
            order = np.argsort(-found.gain, kind="stable")
            now, later = np.sort(order[:count]), order[count:]
            leaves = trees.split(waiting[now], found.column[now], found.bits[now])
            waiting, found, room = waiting[later], found.pick(later), room - len(now)
    return trees


def open_leaves(
    data: BinnedExamples, trees: TreeBatch, leaves: Array, leaf_price: float
) -> Array:
    """The leaves that may be split and have more loss than a leaf costs."""
    least = (leaf_price + _NOTHING) * data.unit
    return leaves[(trees.loss[leaves] > least) & (trees.depth[leaves] < data.max_depth)]


def prefer_pairs(
    data: BinnedExamples, trees: TreeBatch, leaves: Array, found: Splits
) -> None:
    """Replace weak splits in `found` with the first half of a strong pair, as in XOR.

    Each column in turn cuts a sample of the node in half. If a second split then gains
    much in one half, the node takes that second split, whose cut is the better placed.
    """
    weight = trees.weight[leaves]
    chance = data.unit * (2 * math.log2(data.n_columns) + 4)
    weak = np.flatnonzero(
        (found.gain < settings.WEAK_GAIN * weight + chance / 2)
        & (trees.loss[leaves] > 0.1 * weight)
        & (trees.depth[leaves] < min(settings.PAIR_DEPTH, data.max_depth - 1))
    )
    if not len(weak):
        return
    affordable = settings.PAIR_CELLS // (
        len(weak) * settings.PAIR_ROWS * data.n_columns
    )
    halvers = np.arange(min(data.n_columns, max(affordable, 2)))
    spans = trees.spans(np.repeat(leaves[weak], len(halvers)))
    stops = np.minimum(spans.stops, spans.starts + settings.PAIR_ROWS)
    samples = Spans(spans.rows, spans.starts, stops).copy()
    halving = find_splits(
        trees.binned,
        data.objective.n_totals,
        samples,
        Criterion(BALANCE, scale=data.objective.scale),
        halvers[:, None],
    )
    trial = TreeBatch(trees.binned, data.objective, samples)
    halved = np.flatnonzero(halving.column >= 0)
    halves = trial.split(halved, halving.column[halved], halving.bits[halved])
    partners = data.best_splits(trial, halves)
    owners = weak[np.repeat(halved // len(halvers), 2)]
    needed = np.maximum(settings.STRONG_GAIN * trial.weight[halves], chance)
    needed = np.maximum(
        needed, 2 * found.gain[owners] * trial.weight[halves] / weight[owners]
    )
    strong = np.flatnonzero(partners.gain > needed)
    for half in strong[np.argsort(partners.gain[strong], kind="stable")]:
        for ours, theirs in zip(found, partners, strict=True):
            ours[owners[half]] = theirs[half]
