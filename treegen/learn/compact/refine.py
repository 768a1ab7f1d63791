"""Improving each split of a finished tree while its subtrees stay as they are.

This is tree alternating optimisation (Carreira-Perpiñán and Tavallali). Each row at a
split prefers the child that gives it less loss, so finding the best split is a problem
of two classes, "left" and "right", in which a row weighs what it stands to save.
"""

from itertools import islice

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels.partition import goes_right
from treegen.learn.kernels.rows import Rows, Spans
from treegen.learn.kernels.splits import ROUTING, Criterion, find_splits


def refine(
    data: BinnedExamples, tree: TreeBatch, cut_price: float, passes: int
) -> None:
    """`cut_price` is what each bit that describes a new cut must save."""
    subset_price = settings.REFINE_SUBSET_PRICE * data.category_unit
    criterion = Criterion(ROUTING, cut_price * data.unit, subset_price)
    codes = tree.binned.codes
    for _ in range(passes):
        moved, row_losses = False, data.objective.row_losses(tree)
        for splits in islice(tree.levels(), int(bool(data.first_split)), None):
            every, all_owners = tree.spans(splits).gather()
            lefts = tree.left[splits][all_owners]
            ends = [tree.route(codes, every.ids, child) for child in (lefts, lefts + 1)]
            on_left, on_right = (row_losses(leaves, every) for leaves in ends)
            affected = np.flatnonzero(on_left != on_right)
            owners, savings = all_owners[affected], (on_left - on_right)[affected]
            sides = (savings > 0).astype(np.uint16)
            rows = Rows(every.ids[affected], sides, np.abs(savings))

            old = tree.column[splits], tree.bits[splits]
            served = _sides(codes, rows, owners, *old) == sides
            before = np.bincount(owners, rows.weights * served, len(splits))
            spans = Spans.of(rows, owners, len(splits))
            found = find_splits(tree.binned, 2, spans, criterion)
            better = found.gain > before + 1e-6 * data.unit
            if data.has_min_leaf and better.any():
                was, now = (
                    np.where(_sides(codes, every, all_owners, *tests), *ends[::-1])
                    for tests in (old, (found.column, found.bits))
                )
                better[all_owners[_leave_too_few(data, every, was, now)]] = False
            tree.column[splits[better]] = found.column[better]
            tree.bits[splits[better]] = found.bits[better]
            moved |= bool(better.any())
            if moved:
                tree.partition(splits)
        if not moved:
            break


def _sides(
    codes: Array, rows: Rows, owners: Array, columns: Array, bits: Array
) -> Array:
    """Whether each row goes right at its owner's split."""
    sides: Array = goes_right(bits)[owners, codes[columns[owners], rows.ids]]
    return sides


def _leave_too_few(data: BinnedExamples, rows: Rows, was: Array, now: Array) -> Array:
    """The rows that move out of a leaf, and leave it with less than the minimum."""
    least = data.criterion.min_leaf_weights[data.objective.strata(rows)]
    filled = np.bincount(now, rows.weights / least, was.max() + 1)
    return np.flatnonzero((was != now) & (filled[was] < 1 - 1e-9))
