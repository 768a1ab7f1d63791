"""How far predicted numbers are from the labels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Floats
from treegen.errors import TreegenError
from treegen.evaluation.measures.estimates import Estimate, listed, up_to_shares
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import SampleSize
from treegen.tree.statistics import as_moments


class Slice(NamedTuple):
    """Rows with like predictions: their mean, and the moments of the rows' labels."""

    rows: float
    predicted: float
    observed: float
    deviation: float


class Residuals:
    """Over the rows that got an answer. Arrays have an entry for each group reached."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        sums = np.concatenate([tally.sums.table() for tally in tallies])
        answered = np.concatenate([tally.answers.answered for tally in tallies])
        reached = answered & (sums[:, 0] > 0)
        if not reached.any():
            raise TreegenError(
                "The tree abstains on every test row, so there is no error to measure."
            )
        self.size = sum((tally.size for tally in tallies), SampleSize())
        self.abstained = float(sums[~answered, 0].sum())
        self.weights: Floats = sums[reached, 0]
        self.predicted = np.concatenate([t.answers.predictions for t in tallies])[
            reached
        ]
        self._bias, self._squared, self._fourth, self._absolute, self._from_mean = (
            sums[reached, 1:].T / self.weights
        )
        self._baseline: Floats | float
        if tallies[0].model.training:
            means = [
                as_moments(t.model.training).mean for t in tallies if t.model.training
            ]
            self._baseline = np.repeat(means, [t.sums.shape[0] for t in tallies])[
                reached
            ]
        else:
            # The test rows stand in, and each is a group of its own.
            self._baseline = self._mean(self.actual)
            self._from_mean = np.abs(self.actual - self._baseline)

    @property
    def actual(self) -> Floats:
        """The mean label in each group."""
        return np.asarray(self.predicted + self._bias)

    @property
    def deviations(self) -> Floats:
        """The standard deviation of the labels in each group."""
        return np.asarray(np.sqrt(np.maximum(self._squared - self._bias**2, 0)))

    @property
    def level(self) -> tuple[float, float]:
        """The mean prediction, and the mean label."""
        return self._mean(self.predicted), self._mean(self.actual)

    def slices(self, count: int) -> list[Slice]:
        """So many equal shares of the rows, the highest predictions first."""
        _, ranks = np.unique(-self.predicted, return_inverse=True)
        centre = self.level[1]
        # Centred, so that large labels lose no digits.
        gaps = self.actual - centre
        values = 1, self.predicted - centre, gaps, gaps**2 + self.deviations**2
        amounts = (np.bincount(ranks, self.weights * each) for each in values)
        cuts = np.linspace(0, 1, count + 1)
        rows, *sums = np.diff(up_to_shares(cuts, *amounts))
        predicted, observed, squares = sums / rows
        deviations = np.sqrt(np.maximum(squares - observed**2, 0))
        table = [rows, predicted + centre, observed + centre, deviations]
        return [Slice(*row) for row in listed(table)]

    @property
    def rmse(self) -> Estimate:
        squared = self._mean(self._squared)
        variance = max(self._mean(self._fourth) - squared**2, 0)
        error = math.sqrt(variance / self.size.effective_rows)
        root = math.sqrt(squared)
        return Estimate(root, math.sqrt(squared + error) - root)

    @property
    def mae(self) -> float:
        return self._mean(self._absolute)

    @property
    def r2(self) -> float | None:
        return self._explained(self.rmse.value)

    @property
    def baseline_rmse(self) -> float:
        return math.sqrt(self._squared_error_of(self._baseline))

    @property
    def baseline_mae(self) -> float:
        return self._mean(self._from_mean)

    @property
    def baseline_r2(self) -> float | None:
        return self._explained(self.baseline_rmse)

    def _explained(self, rmse: float) -> float | None:
        """None where the labels are all equal, but for rounding."""
        variance = self._squared_error_of(self._mean(self.actual))
        varies = variance > 1e-12 * rmse**2 and (rmse or np.ptp(self.predicted))
        return 1 - rmse**2 / variance if varies else None

    def _squared_error_of(self, guesses: Floats | float) -> float:
        gaps = self.predicted - guesses + self._bias
        return self._mean(self.deviations**2 + gaps**2)

    def _mean(self, by_group: Floats) -> float:
        return float(np.average(by_group, weights=self.weights))


def correlation(
    answers: Floats, means: Floats, variances: Floats, weights: Floats
) -> float | None:
    """Over rows, from each group's answer and the moments of its labels."""
    if not np.ptp(answers):
        return None
    (own, shared), (_, between) = np.cov(answers, means, aweights=weights, ddof=0)
    spread = math.sqrt(own) * math.sqrt(
        between + np.average(variances, weights=weights)
    )
    return float(shared / spread) if spread else None
