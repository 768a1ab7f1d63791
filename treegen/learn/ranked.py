"""`--monotone` on categories: they are learned as their ranks, and then named again."""

from dataclasses import replace

import numpy as np

from treegen.columns.schema import Column, Kind
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples
from treegen.tree.answers import as_numbers
from treegen.tree.draft import Draft, preorder


def as_ranks(examples: Examples, options: LearningOptions) -> Examples:
    """With numbers in place of the categories whose order is to be kept."""
    columns, arrays = list(examples.columns), list(examples.arrays)
    for at, column in enumerate(columns):
        if column.name in (options.monotone or ()) and not column.kind.is_ordered:
            columns[at] = Column(column.name, Kind.NUMBER)
            arrays[at] = np.where(arrays[at] < 0, np.nan, arrays[at])
    return replace(examples, columns=tuple(columns), arrays=tuple(arrays))


def with_groups(root: Draft, examples: Examples, *, in_card: bool = False) -> Draft:
    """Turn each threshold on ranks into two groups of the examples' own categories.

    An unseen value goes the way of most rows or, in a card, to the points nearest 0.
    """
    pulls: dict[Draft, float] = {}
    for draft in reversed(preorder(root)):
        if not draft.children:
            pulls[draft] = (
                -abs(as_numbers(draft.answer)[0]) if in_card else draft.stats.rows
            )
            continue
        below = [pulls[child] for child in draft.children]
        pulls[draft] = max(below) if in_card else sum(below)
        column = examples.columns[draft.column]
        if not (column.kind.is_ordered or draft.groups):
            codes = range(len(column.values))
            n_low = sum(code <= draft.threshold for code in codes)
            draft.groups = [tuple(codes[:n_low]), tuple(codes[n_low:])]
            draft.threshold, draft.fallback = 0.0, below.index(max(below))
    return root
