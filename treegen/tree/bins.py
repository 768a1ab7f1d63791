"""Bins: groups of a column's values that every tree of an ensemble treats alike.

Bin 0 is for a missing value. A number's bin is one more than the thresholds below it.
Bin 1 of a category is for an unseen one, and the codes follow.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from treegen.columns.arrays import Array
from treegen.columns.cells import MISSING, UNSEEN
from treegen.columns.schema import Column
from treegen.tree.nodes import ThresholdSplit

if TYPE_CHECKING:
    from treegen.tree.ensemble import Ensemble

MISSING_BIN, UNSEEN_BIN, FIRST_CODE_BIN = 0, 1, 2


class Bins(NamedTuple):
    column: Column
    # A typed value from each bin. For a number, it is the bin's upper bound.
    examples: Array

    @property
    def thresholds(self) -> Array:
        return self.examples[1:-1] if self.column.kind.is_ordered else np.empty(0)

    def of(self, values: Array) -> Array:
        """The bin of each typed value."""
        if self.column.kind.is_ordered:
            known = self.thresholds.searchsorted(values) + 1
            return np.where(np.isnan(values), MISSING_BIN, known)
        odd = np.where(values == MISSING, MISSING_BIN, UNSEEN_BIN)
        return np.where(values < 0, odd, values + FIRST_CODE_BIN)


def find_bins(ensemble: Ensemble) -> list[Bins]:
    """For each of the ensemble's columns."""
    cuts: list[set[float]] = [{np.inf} for _ in ensemble.columns]
    for member in ensemble.members:
        for node in member.nodes:
            if isinstance(node, ThresholdSplit):
                cuts[node.column].add(node.threshold)
    return [
        Bins(column, np.array([np.nan, *sorted(own)]))
        if column.kind.is_ordered
        else Bins(column, np.array([MISSING, UNSEEN, *range(len(column.values))]))
        for column, own in zip(ensemble.columns, cuts, strict=True)
    ]
