"""Pruning binned trees by the objective's expected loss plus a price for each leaf."""

from collections.abc import Sequence

import numpy as np

from treegen.columns.arrays import Floats
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.pruning.leaf_limit import best_cuts
from treegen.learn.pruning.price_path import Level, PricePath, price_path


def prune(data: BinnedExamples, trees: TreeBatch, leaf_price: float) -> Floats:
    """Keep the best subtree of each root. Returns its cost."""
    path = pruning_path(data, trees, np.array([leaf_price]))
    trees.column[np.flatnonzero(path.is_leaf[:, 0])] = -1
    return path.costs[:, 0]


def pruning_path(
    data: BinnedExamples,
    trees: TreeBatch,
    prices: Floats,
    amounts: Sequence[Floats] = (),
) -> PricePath:
    levels = [
        Level(nodes, 2 * (trees.column[nodes] >= 0))
        for nodes in (trees.roots, *map(trees.children, trees.levels()))
    ]
    used = slice(trees.size)
    weights, losses = trees.weight[used] / data.unit, trees.loss[used] / data.unit
    expected = data.objective.expected_losses(weights, losses)
    return price_path(levels, expected, prices, amounts)


def limit_leaves(tree: TreeBatch, max_leaves: int) -> None:
    """Keep the subtree with the least loss that has at most `max_leaves`."""
    if tree.n_leaves <= max_leaves:
        return
    nodes = tree.nodes()
    splits = tree.column[nodes] >= 0
    firsts = np.where(splits, 2 * np.cumsum(splits) - 1, 0).tolist()
    children = [(first, first + 1) if first else () for first in firsts]
    answers, losses = tree.answer[nodes].tolist(), tree.loss[nodes]
    cuts = best_cuts(children, answers, lambda node, _: losses[node], max_leaves)
    tree.column[nodes[list(cuts)]] = -1
