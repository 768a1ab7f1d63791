"""Where a table's rows end in a tree, and what its tested columns lack."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from treegen.columns.arrays import Array, Floats, Indices, is_missing
from treegen.columns.cells import UNSEEN
from treegen.tables.weighing import RowWeights, SampleSize

if TYPE_CHECKING:
    from treegen.tables.scoring.batches import Batch


@dataclass(frozen=True, eq=False)
class Census:
    size: SampleSize
    # The weight of the rows that end at each node.
    ends: Floats
    # For each of the tree's columns.
    blanks: Floats
    unseen: Floats

    @classmethod
    def of(cls, batch: "Batch", ends: Indices, row_weights: RowWeights) -> "Census":
        weights = row_weights.weights

        def weigh(rows: Array) -> float:
            return float(np.count_nonzero(rows) if weights is None else weights @ rows)

        pairs = list(zip(batch.tree.columns, batch.arrays, strict=True))
        return cls(
            SampleSize.of(len(batch), row_weights),
            np.bincount(ends, weights, len(batch.tree.nodes)).astype(np.float64),
            np.array([weigh(is_missing(*pair)) for pair in pairs]),
            np.array(
                [0 if c.kind.is_ordered else weigh(a == UNSEEN) for c, a in pairs]
            ),
        )

    def __add__(self, other: "Census | None") -> "Census":
        if other is None:
            return self
        return Census(
            self.size + other.size,
            self.ends + other.ends,
            self.blanks + other.blanks,
            self.unseen + other.unseen,
        )

    @property
    def weight(self) -> float:
        return self.size.weight
