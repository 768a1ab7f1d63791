"""Growing *segments*: leaves that differ in their probabilities.

Each answers its own likeliest class. Most share the label of their neighbours, and code
for labels merges those again.
"""

import math

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn import settings
from treegen.learn.compact.binned import NO_LIMIT, BinnedExamples
from treegen.learn.compact.grow import grow
from treegen.learn.compact.prune import limit_leaves
from treegen.learn.compact.trees import TreeBatch


def with_segments(
    data: BinnedExamples, tree: TreeBatch, mixed: Array, price: float
) -> TreeBatch:
    """Grow below the leaves in `mixed`. The splits of `tree` stay."""
    kept, leaves = np.concatenate([tree.roots[:0], *tree.levels()]), tree.leaves()
    tree.objective = data.objective
    if tree.binned is data.binned:
        tree.partition(leaves)
    else:
        tree = data.recounted(tree)
    if len(leaves) < data.max_leaves:
        tree.loss[kept] = np.inf
        room, n_rows = data.room - len(kept), data.totals.sum() / data.unit
        if data.max_leaves == NO_LIMIT:
            room = most_segments(n_rows) + 1
        grow(data, tree, mixed, leaf_price=price / 2, max_leaves=room)
        _prune(tree, price * data.unit, settings.LABEL_PRICE * price * data.unit)
        limit_leaves(tree, data.max_leaves)
    return tree


def _prune(tree: TreeBatch, segment_price: float, label_price: float) -> None:
    """Keep the splits that pay for their segments, and for any change of label.

    A subtree whose leaves all share a label is one leaf in the code for labels, so it
    pays `label_price` once.
    """
    # By node: the least cost of a subtree with one label, and of any subtree.
    uniform = tree.loss[: tree.size] + segment_price
    best = uniform + label_price
    splits_uniformly, splits_freely = np.zeros((2, tree.size), bool)
    for splits in reversed(list(tree.levels())):
        children = tree.children(splits).reshape(-1, 2)
        agree = (tree.answer[children] == tree.answer[splits, None]).all(axis=1)
        as_split = np.where(agree, uniform[children].sum(axis=1), np.inf)
        splits_uniformly[splits] = as_split < uniform[splits]
        uniform[splits] = np.minimum(uniform[splits], as_split)
        as_split = best[children].sum(axis=1)
        splits_freely[splits] = as_split < uniform[splits] + label_price
        best[splits] = np.minimum(uniform[splits] + label_price, as_split)
    for splits in tree.levels():
        tree.column[splits[~(splits_freely | splits_uniformly)[splits]]] = -1
        splits_freely[tree.children(splits)] &= splits_freely[splits].repeat(2)


def mixed_leaves(data: BinnedExamples, tree: TreeBatch) -> Array:
    """The leaves whose rows may differ in their probabilities, by the real labels."""
    leaves = tree.leaves()
    large = leaves[tree.loss[leaves] >= settings.ERRORS_TO_SHOW_A_SPLIT * data.unit]
    gains = data.best_gains(tree, large)
    return np.setdiff1d(leaves, large[gains < math.log2(data.n_columns)])


def most_segments(n_rows: float) -> int:
    """The leaves that may join those for labels, if the user sets no limit."""
    growth = math.pow(max(n_rows / settings.MEDIUM_TABLE, 1), 0.25)
    return round(settings.MOST_SEGMENTS * growth)
