"""Placing a threshold exactly, where the bins around it hold several values."""

from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn import thresholds
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.examples import weight_of_a_row
from treegen.learn.kernels.rows import Rows
from treegen.tables.examples import Examples
from treegen.tree.draft import Draft


class Boundary(NamedTuple):
    """The rows in the two bins that meet at a threshold, the lower bin's first."""

    draft: Draft
    children: list[int]
    rows: Array
    n_lower: int

    @classmethod
    def of(
        cls, tree: TreeBatch, draft: Draft, children: list[int], bins: list[int]
    ) -> Boundary:
        codes = tree.binned.codes[draft.column]
        lower, upper = (
            ids[codes.take(ids) == code]
            for ids, code in zip(map(tree.ids, children), bins, strict=True)
        )
        return cls(draft, children, np.concatenate([lower, upper]), len(lower))


def place_thresholds(
    examples: Examples,
    rows: Rows,
    tree: TreeBatch,
    boundaries: list[Boundary],
    *,
    may_move: bool,
) -> Array:
    """Put each threshold at the best gap in its bins. Returns the rows that move."""
    moved = [np.empty(0, np.uint32)]
    if not boundaries:
        return moved[0]
    near = rows.pick(np.concatenate([boundary.rows for boundary in boundaries]))
    sizes = [len(boundary.rows) for boundary in boundaries]
    starts = np.repeat([boundary.children for boundary in boundaries], sizes, axis=0)
    row_losses = tree.objective.row_losses(tree)
    if_lower, if_upper = (
        row_losses(tree.route(tree.binned.codes, near.ids, side), near)
        for side in starts.T
    )
    # What each row saves by going below the threshold.
    savings = (if_upper - if_lower) * may_move
    tie = 1e-9 * weight_of_a_row(examples)
    for boundary, stop in zip(boundaries, np.cumsum(sizes).tolist(), strict=True):
        draft, _, ids, cut = boundary
        values = examples.arrays[draft.column].take(ids)
        saving = savings[stop - len(ids) : stop]
        if saving[:cut].min() < 0 or saving[cut:].max() > 0:
            order = np.argsort(values)
            ids, values = ids[order], values[order]
            gaps = np.flatnonzero(values[1:] > values[:-1]) + 1
            saved = np.cumsum(saving[order])[gaps - 1]
            best = gaps[saved >= saved.max() - tie]
            before, cut = cut, int(best[np.abs(best - cut).argmin()])
            moved.append(ids[min(before, cut) : max(before, cut)])
        low, high = float(values[:cut].max()), float(values[cut:].min())
        draft.threshold = thresholds.between(examples.columns[draft.column], low, high)
    return np.concatenate(moved)
