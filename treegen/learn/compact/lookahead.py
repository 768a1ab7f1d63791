"""Choosing each split by the whole subtree that it leads to."""

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.candidates import find_candidates
from treegen.learn.compact.grow import grow, open_leaves
from treegen.learn.compact.memo import recalled_tree
from treegen.learn.compact.prune import prune
from treegen.learn.compact.trees import TreeBatch


def look_ahead(data: BinnedExamples, leaf_price: float, *widths: int) -> TreeBatch:
    """At each node, finish `widths[0]` splits and keep the one with the best outcome.

    They are finished greedily, or by looking ahead again with the further widths.
    """

    def grown() -> TreeBatch:
        tree = data.new_tree()
        _finish(data, tree, tree.roots, leaf_price, widths)
        return tree

    return recalled_tree(data, ("look ahead", leaf_price, widths), grown)


def _finish(
    data: BinnedExamples,
    tree: TreeBatch,
    leaves: Array,
    leaf_price: float,
    widths: tuple[int, ...],
) -> None:
    while len(leaves := open_leaves(data, tree, leaves, leaf_price)):
        if not widths or tree.depth[leaves[0]] + 1 == data.max_depth:
            grow(data, tree, leaves, leaf_price=leaf_price)
            return
        owners, candidates = find_candidates(data, tree, leaves, widths[0])
        if not len(owners):
            return
        nodes = leaves[owners]
        trial = tree.branch_off(nodes)
        children = trial.split(trial.roots, candidates.column, candidates.bits)
        _finish(data, trial, children, leaf_price, widths[1:])
        # Of equal outcomes, the first is the greedy split.
        order = np.lexsort((prune(data, trial, leaf_price).round(6), owners))
        winners = order[np.unique(owners[order], return_index=True)[1]]
        winners = winners[trial.column[winners] >= 0]
        leaves = tree.split(
            nodes[winners], candidates.column[winners], candidates.bits[winners]
        )
