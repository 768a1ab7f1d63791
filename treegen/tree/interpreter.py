"""The interpreter, which defines the right answer for every row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from treegen.columns.arrays import Array, Indices
from treegen.columns.cells import MISSING, UNSEEN
from treegen.parallel import parallel_map
from treegen.tree.nodes import CategorySplit, Leaf, Split

if TYPE_CHECKING:
    from treegen.tree.model import Tree

ABSTAIN = -1
_ROWS_PER_THREAD = 1 << 18


def route(tree: Tree, arrays: Sequence[Array], n_rows: int) -> Indices:
    """The node at which each row ends, given the tree's columns as typed arrays."""
    ends = np.empty(n_rows, dtype=np.intp)

    def descend(start: int) -> None:
        pending = [(0, np.arange(start, min(start + _ROWS_PER_THREAD, n_rows)))]
        while pending:
            index, rows = pending.pop()
            node = tree.nodes[index]
            if isinstance(node, Leaf):
                ends[rows] = index
            elif len(rows):
                taken = branches(tree, node, arrays[node.column].take(rows))
                if tree.abstains:
                    ends[rows[taken == ABSTAIN]] = index
                for branch, child in enumerate(node.children):
                    pending.append((child, rows.compress(taken == branch)))

    parallel_map(descend, range(0, n_rows, _ROWS_PER_THREAD))
    return ends


def branches(tree: Tree, split: Split, values: Array) -> Array:
    """The position of the child that each typed value takes, or `ABSTAIN`."""
    if isinstance(split, CategorySplit):
        # MISSING and UNSEEN are negative, so they index the two spare places.
        routes = np.full(len(tree.columns[split.column].values) + 2, split.fallback)
        for branch, group in enumerate(split.groups):
            routes[list(group)] = branch
        routes[MISSING] = split.missing
        routes[UNSEEN] = ABSTAIN if tree.abstains else split.fallback
        return routes.take(values)
    # NaN fails either comparison.
    if split.missing == 0:
        return (values > split.threshold).view(np.int8)
    return (~(values <= split.threshold)).view(np.int8)
