"""The objective of a regression tree.

The kernels see each label as a *level*: its place from 0 to `LEVELS` within the range
of the labels. So labels of any size or offset learn alike, and sums are exact. The
answers and statistics of the finished leaves come from the labels themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn import settings
from treegen.learn.kernels.rows import LEVELS, Rows
from treegen.learn.kernels.splits import VARIANCE
from treegen.learn.objective import Fitted, Objective, RowLosses
from treegen.tables.examples import Examples
from treegen.tree.answers import NumberAnswer
from treegen.tree.draft import Draft
from treegen.tree.statistics import Moments


@dataclass(frozen=True, eq=False)
class SquaredError(Objective):
    """A row's loss is its squared error over the variance of all labels.

    A node has two totals. A row adds to the second its level's share of its weight, and
    the rest to the first, so the second's share of both is the node's mean level.
    """

    # The labels to fit, with wild outliers pulled in; and as they were given.
    targets: Floats
    labels: Floats
    weights: Floats
    low: float
    width: float
    scale: float = 1.0

    measure = loss_measure = VARIANCE

    @classmethod
    def of(cls, labels: Floats, weights: Floats | None) -> SquaredError:
        weights = np.broadcast_to(1.0, len(labels)) if weights is None else weights
        targets = tamed(labels)
        low = float(targets.min())
        width = float(targets.max()) - low or 1.0
        shares = np.rint((targets - low) / width * LEVELS) / LEVELS
        mean = np.average(shares, weights=weights)
        variance = float(np.average((shares - mean) ** 2, weights=weights))
        # Rounding hides the order in which the rows were added up.
        scale = float(f"{1 / variance:.6g}") if variance > 0 else 1.0
        return cls(targets, labels, weights, low, width, scale)

    @property
    def n_totals(self) -> int:
        return 2

    @property
    def row_weights(self) -> Floats:
        return np.ones(2)

    def rows(self, examples: Examples) -> Rows:
        ids = np.arange(len(self.targets), dtype=np.uint32)
        levels = np.rint((self.targets - self.low) / self.width * LEVELS)
        return Rows(ids, levels.astype(np.uint16), self.weights)

    def strata(self, rows: Rows) -> Array:
        return np.zeros(len(rows.ids), np.uint16)

    def add_up(self, rows: Rows, owners: Array | int = 0, n_nodes: int = 1) -> Floats:
        owners = np.broadcast_to(owners, len(rows.ids))
        weights = np.bincount(owners, rows.weights, n_nodes)
        upper = np.bincount(owners, rows.weights * rows.labels, n_nodes) / LEVELS
        return np.column_stack([weights - upper, upper])

    def impurity(self, totals: Floats) -> Floats:
        """The squared error, plus a term that no split changes."""
        weights = np.maximum(totals.sum(axis=-1), 1e-12)
        return np.asarray(self.scale * totals.prod(axis=-1) / weights)

    def row_losses(self, trees: Fitted) -> RowLosses:
        def losses(nodes: Array, rows: Rows) -> Floats:
            errors = (trees.answer[nodes] - rows.labels) / LEVELS
            return np.asarray(self.scale * errors * errors * rows.weights)

        return losses

    def value_of(self, totals: Floats) -> Floats:
        """The mean label of each row of totals."""
        return np.asarray(
            self.low + self.width * totals[:, 1] / totals.sum(axis=1).clip(1e-300)
        )

    def describe(self, leaves: Sequence[Draft], totals: Floats, homes: Array) -> None:
        rows = np.bincount(homes, self.weights, len(leaves))
        shares = self.weights / rows[homes]

        # Measured from one of the leaf's own labels, equal labels stay exact.
        base = np.zeros(len(leaves))
        base[homes] = self.labels
        means = base + np.bincount(
            homes, (self.labels - base[homes]) * shares, len(leaves)
        )
        variances = np.bincount(
            homes, (self.labels - means[homes]) ** 2 * shares, len(rows)
        )
        figures = (array.tolist() for array in (rows, means, variances))
        for leaf, count, mean, variance in zip(leaves, *figures, strict=True):
            # Fewer digits hide the order in which the rows were added up.
            mean, variance = float(f"{mean:.15g}"), float(f"{variance:.12g}")
            leaf.answer = NumberAnswer((mean,))
            leaf.stats = Moments(round(count, 9), mean, variance)


def tamed(labels: Floats) -> Floats:
    """A few labels very far outside the range of the rest move nearer to it.

    They stay far enough out for a split to set them apart, but no longer squeeze all
    other labels into a few levels.
    """
    few = min(settings.MOST_OUTLIERS, len(labels) // 20)
    few = max(few, int(settings.OUTLIER_SHARE * len(labels)))
    low, high = np.partition(labels, [few, -1 - few])[[few, -1 - few]].tolist()
    reach = settings.OUTLIER_DISTANCE * (high - low)
    return labels.clip(low - reach, high + reach) if reach else labels
