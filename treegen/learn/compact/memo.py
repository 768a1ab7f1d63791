"""Reusing work between trees of several sizes on one table, for `evaluate --sizes`.

A memo never changes a tree: it gives what the stage would have found again. It holds
none of the table's rows, so that one can be kept for every fold.
"""

from collections.abc import Callable, Hashable

from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.trees import TreeBatch


def recalled[Found](
    data: BinnedExamples, key: Hashable, find: Callable[[], Found]
) -> Found:
    """The result of `find`, from the memo if it is there.

    `key` names the stage, its arguments, and anything that it takes from `max_leaves`.
    """
    if data.memo is None:
        return find()
    prices = data.criterion.cut_price, data.criterion.subset_price, data.unit
    rows = type(data.objective), len(data.rows.ids), data.last_criterion is None
    key = key, prices, rows, data.max_depth
    if key not in data.memo:
        data.memo[key] = find()
    found: Found = data.memo[key]
    return found


def recalled_tree(
    data: BinnedExamples, key: Hashable, grow: Callable[[], TreeBatch]
) -> TreeBatch:
    if data.memo is None:
        return grow()
    grown: list[TreeBatch] = []

    def without_rows() -> TreeBatch:
        grown.append(grow())
        shape = grown[0].copy()
        del shape.binned, shape.rows, shape.objective
        return shape

    shape = recalled(data, key, without_rows).copy()
    shape.objective = data.objective
    return grown[0] if grown else data.recounted(shape)
