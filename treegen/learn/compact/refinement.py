"""Improving each split of a finished tree while its subtrees stay as they are.

This is tree alternating optimisation (Carreira-Perpiñán and Tavallali). Only the rows
that one child gets right and the other wrong matter, which makes a two-class problem.
"""

import numpy as np

from treegen.learn.compact.grove import Grove, goes_right
from treegen.learn.compact.splits import AGREEMENT, Criterion, Spans, find_splits
from treegen.learn.compact.task import Task
from treegen.learn.core.counting import Rows

# In rows, for each bit. A value that one row has can mend at most one error.
_SUBSET_PRICE = 0.6


def refine(task: Task, tree: Grove, cut_price: float, passes: int) -> None:
    """`cut_price` is in rows for each bit."""
    unit = task.unit
    criterion = Criterion(AGREEMENT, cut_price * unit, _SUBSET_PRICE * task.stake)
    codes = tree.grid.codes
    for _ in range(passes):
        moved = False
        for splits in tree.levels():
            spans = tree.spans(splits)
            rows = tree.rows.pick(spans.positions())
            owners = np.repeat(np.arange(len(splits)), spans.sizes)
            lefts = tree.left[splits][owners]
            by_left, by_right = (
                tree.label[tree.route(codes, rows.ids, child)] == rows.labels
                for child in (lefts, lefts + 1)
            )
            caring = np.flatnonzero(by_left != by_right)
            owners, wishes = owners[caring], by_right[caring].astype(np.uint16)
            rows = Rows(rows.ids[caring], wishes, rows.weights[caring])

            tested = codes[tree.column[splits][owners], rows.ids]
            granted = goes_right(tree.bits[splits])[owners, tested] == wishes
            before = np.bincount(owners, rows.weights * granted, len(splits))
            found = find_splits(
                tree.grid, 2, Spans.of(rows, owners, len(splits)), criterion
            )
            better = found.gain > before + 1e-6 * unit
            tree.column[splits[better]] = found.column[better]
            tree.bits[splits[better]] = found.bits[better]
            moved |= bool(better.any())
            if moved:
                tree.recount(splits)
        if not moved:
            break
