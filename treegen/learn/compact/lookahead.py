"""Choosing each split by the whole subtree that it leads to."""

from collections.abc import Callable

import numpy as np

from treegen.learn.compact.grove import Grove
from treegen.learn.compact.growth import grow, open_leaves
from treegen.learn.compact.pruning import prune
from treegen.learn.compact.rivals import find_rivals
from treegen.learn.compact.task import Task

_ROWS_AS_COSTLY_AS_A_NODE = 150


def cells_per_rival(task: Task, greedy: Grove, leaf_price: float) -> float:
    """The work of one rival at every node, judged by the tree that greed grew."""
    kept = greedy.copy()
    prune(task, kept, leaf_price)
    # Each level that stays finishes everything below it again.
    work = np.zeros(greedy.size)
    for splits in reversed(list(greedy.levels())):
        splits = open_leaves(task, greedy, splits, leaf_price)
        own = greedy.spans(splits).sizes + _ROWS_AS_COSTLY_AS_A_NODE
        work[splits] = own + work[greedy.left[splits]] + work[greedy.left[splits] + 1]
    return task.n_columns * sum(float(work[splits].sum()) for splits in kept.levels())


def look_ahead(
    task: Task,
    leaf_price: float,
    n_rivals: int,
    progress: Callable[[float], None],
) -> Grove:
    """At each node, finish the best few splits greedily and keep the best outcome."""
    tree = task.seedling()
    leaves = tree.roots
    while len(leaves := open_leaves(task, tree, leaves, leaf_price)):
        progress(1 - tree.weight[leaves].sum() / tree.weight[0])
        owners, rivals = find_rivals(task, tree, leaves, n_rivals)
        if not len(owners):
            break
        nodes = leaves[owners]
        trial = Grove(
            task.grid, task.n_classes, tree.spans(nodes).copy(), tree.depth[nodes]
        )
        children = trial.split(trial.roots, rivals.column, rivals.bits)
        grow(task, trial, children, leaf_price=leaf_price)
        # Of equal outcomes, the first is the one that greed prefers.
        order = np.lexsort((prune(task, trial, leaf_price).round(6), owners))
        winners = order[np.unique(owners[order], return_index=True)[1]]
        winners = winners[trial.column[winners] >= 0]
        leaves = tree.split(
            nodes[winners], rivals.column[winners], rivals.bits[winners]
        )
    return tree
