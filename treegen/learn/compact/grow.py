"""Greedy growth: each node takes the split that looks best by itself."""

import math
from collections.abc import Callable

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.memo import recalled_tree
from treegen.learn.compact.packing import packing
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels.splits import Splits

_NOTHING = 1e-9


def grow_tree(
    data: BinnedExamples,
    max_leaves: float,
    progress: Callable[[float], None] | None = None,
) -> TreeBatch:
    def grown() -> TreeBatch:
        tree = data.new_tree()
        return grow(data, tree, tree.roots, max_leaves=max_leaves, progress=progress)

    return recalled_tree(data, ("grow", max_leaves), grown)


def grow(
    data: BinnedExamples,
    trees: TreeBatch,
    leaves: Array,
    *,
    leaf_price: float = 0.0,
    max_leaves: float = math.inf,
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
