"""Work that one table's trees of several sizes have in common.

A memo never changes a tree: it gives what the stage would have found again. It holds
no rows, so that one can be kept for every fold.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.trees import TreeBatch

Found = TypeVar("Found")


def recalled(data: BinnedExamples, key: Hashable, find: Callable[[], Found]) -> Found:
    """`key` names the stage and its arguments. It must not depend on `max_leaves`."""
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
    grown = []

    def without_rows() -> Any:
        grown.append(grow())
        shape: Any = grown[0].copy()
        shape.binned = shape.rows = shape.objective = None
        return shape

    if data.memo is None:
        return grow()
    shape = recalled(data, key, without_rows).copy()
    shape.objective = data.objective
    return grown[0] if grown else data.recounted(shape)
