"""How well probabilities rank rows, and how true they are.

Each model's rows are ranked apart from those of other models. Pooled, they would be
ranked partly by their fold, and a fold's tree learned from the rows that it lacks.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Floats
from treegen.evaluation.measures.estimates import (
    Estimate,
    listed,
    mean_of,
    running,
    up_to_shares,
)
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import SampleSize
from treegen.tree.per_class import Entries

# As in scikit-learn. A row whose class got a probability of 0 has a log loss of 36.
_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)
_TENTHS, _TOPS = np.linspace(0, 1, 11), np.array([0.01, 0.02, 0.05])
# Under this share of the rows, a class gets the lift of `_TOPS`.
_RARE_SHARE = 1 / 3


class Decile(NamedTuple):
    """A tenth of the rows. The first has the highest probabilities."""

    decile: int
    rows: float
    # The mean probability of the positive class, and its share of the rows.
    predicted: float
    observed: float
    lift: float
    # The share of the positive class that is in this decile or an earlier one.
    captured: float


class Top(NamedTuple):
    """The `share` of the rows with the highest probabilities. See `Decile`."""

    share: float
    rows: float
    predicted: float
    observed: float
    lift: float
    captured: float


class Band(NamedTuple):
    """The rows whose probability of the positive class is above `low`, up to `high`."""

    low: float
    high: float
    rows: float
    predicted: float
    observed: float


class Ranked(NamedTuple):
    """A tree's distinct probabilities of one class, highest first, with their rows."""

    probabilities: Floats
    positives: Floats
    negatives: Floats

    @classmethod
    def of(cls, probabilities: Floats, positives: Floats, negatives: Floats) -> Ranked:
        lowest_last, places = np.unique(-probabilities, return_inverse=True)
        sums = np.array([np.bincount(places, n) for n in (positives, negatives)], float)
        return cls(-lowest_last, sums[0], sums[1])

    @property
    def smaller_share(self) -> float:
        """The share of the rows that the smaller of the two sides has."""
        sides = self.positives.sum(), self.negatives.sum()
        return float(min(sides) / sum(sides))

    @property
    def has_both(self) -> bool:
        return bool(self.positives.any() and self.negatives.any())

    @property
    def roc(self) -> tuple[Floats, Floats]:
        false, true = running(self.negatives), running(self.positives)
        return false / false[-1], true / true[-1]

    @property
    def auc(self) -> float:
        false, true = self.roc
        return float(np.diff(false) @ (true[1:] + true[:-1])) / 2

    @property
    def ks(self) -> float:
        false, true = self.roc
        return float(np.abs(true - false).max())

    @property
    def precision_by_recall(self) -> tuple[Floats, Floats]:
        """Recall and precision, where the rows down to each probability are flagged."""
        hits = self.positives.cumsum()
        return hits / hits[-1], hits / (hits + self.negatives.cumsum())

    @property
    def average_precision(self) -> float:
        recall, precision = self.precision_by_recall
        return float(np.diff(recall, prepend=0) @ precision)


class _Segments(NamedTuple):
    """By leaf and class: a tree's probabilities, and the weight of its test rows."""

    probabilities: Floats  # of the classes that the tree knows
    weights: Entries
    totals: Floats  # by leaf

    @property
    def given(self) -> Floats:
        """For each of `weights`, the probability that its rows got for their class."""
        (_, leaves, labels, _), last = self.weights, self.probabilities.shape[1] - 1
        own = self.probabilities[leaves, labels.clip(max=last)]
        return np.where(labels <= last, own, 0.0)

    @property
    def squared_error(self) -> float:
        squares = np.einsum("ij,ij->i", self.probabilities, self.probabilities)
        return float(
            self.totals @ (squares + 1) - 2 * self.given @ self.weights.amounts
        )

    def ranked(self, label: int) -> Ranked:
        is_known = label < self.probabilities.shape[1]
        shares = self.probabilities[:, label] if is_known else 0 * self.totals
        own = self.weights.column(label)
        return Ranked.of(shares, own, self.totals - own)


class Scores:
    """Figures over the rows that got an answer. Each is None if it has no rows."""

    def __init__(
        self, tallies: Sequence[Tally], positive: int, *, baseline: bool = False
    ) -> None:
        """With `baseline`, every row gets the training rows' share of each class."""
        self.tallies, self.positive = tallies, positive
        self.by_model = [
            segments
            for tally in tallies
            if (segments := _segments(tally, baseline)).totals.size
        ]

    @property
    def baseline(self) -> Scores:
        return Scores(self.tallies, self.positive, baseline=True)

    @cached_property
    def class_aucs(self) -> list[float | None]:
        """Each class against the rest: the mean over the trees that were given both."""
        return [
            _mean([r.auc for r in self.ranked(label) if r.has_both])
            for label in range(len(self.tallies[0].classes))
        ]

    @property
    def auc(self) -> float | None:
        n_classes = len(self.tallies[0].model.classes)
        if n_classes == 2:
            return self.class_aucs[self.positive]
        return _mean([auc for auc in self.class_aucs[:n_classes] if auc is not None])

    @property
    def ks(self) -> float | None:
        return _mean([ranked.ks for ranked in self.rankings])

    @property
    def average_precision(self) -> float | None:
        return _mean([ranked.average_precision for ranked in self.rankings])

    @property
    def brier(self) -> float | None:
        """With two classes it counts one, since both have the same squared error."""
        if not self.by_model:
            return None
        total = sum(segments.squared_error for segments in self.by_model)
        halves = 2 if len(self.tallies[0].model.classes) == 2 else 1
        return max(float(total / self._given[1].sum() / halves), 0.0)

    @property
    def log_loss(self) -> Estimate | None:
        if not self.by_model:
            return None
        shares, weights = self._given
        size = sum((tally.size for tally in self.tallies), SampleSize())
        losses = np.abs(np.log(np.maximum(shares, _LEAST_PROBABILITY)))
        return mean_of(losses, weights, size.effective_rows)

    @property
    def ruled_out(self) -> float:
        """The weight of the rows whose class got a probability of 0."""
        return float(self._given[1] @ (self._given[0] == 0)) if self.by_model else 0.0

    @cached_property
    def lift(self) -> list[Decile]:
        sums = self._up_to(_TENTHS)
        rows, expected, found = np.diff(sums)
        if not found.any():
            return []
        rates, captured = found / rows, sums[2, 1:] / sums[2, -1]
        table = [rows, expected / rows, rates, rates / rates.mean(), captured]
        return [Decile(at, *row) for at, row in enumerate(listed(table), 1)]

    @cached_property
    def top(self) -> list[Top]:
        """For a rare class, most of whose lift lies within the first decile."""
        _, rate = self.level
        if not (rate and rate < _RARE_SHARE):
            return []
        (rows, expected, found), whole = self._up_to(_TOPS), self._up_to(_TENTHS[-1:])
        rates = found / rows
        table = [_TOPS, rows, expected / rows, rates, rates / rate, found / whole[2]]
        return [Top(*row) for row in listed(table)]

    @cached_property
    def level(self) -> tuple[float, float] | tuple[None, None]:
        """The mean probability of the positive class, and its share of the rows."""
        rows, expected, found = self._up_to(_TENTHS[-1:])[:, 0].tolist()
        return (expected / rows, found / rows) if rows else (None, None)

    @cached_property
    def calibration(self) -> list[Band]:
        """Ten bands of equal width, less those that hold no row."""
        sums = np.zeros((3, len(_TENTHS) - 1))
        for probabilities, positives, negatives in self.ranked(self.positive):
            weights = positives + negatives
            bands = np.searchsorted(_TENTHS[1:-1], probabilities)
            for at, part in enumerate((weights, weights * probabilities, positives)):
                np.add.at(sums[at], bands, part)
        filled = np.flatnonzero(sums[0])
        rows, expected, found = sums[:, filled]
        table = [filled / 10, (filled + 1) / 10, rows, expected / rows, found / rows]
        return [Band(*row) for row in listed(table)]

    @cached_property
    def rankings(self) -> list[Ranked]:
        """Those of the models that were given the positive class and another."""
        return [ranked for ranked in self.ranked(self.positive) if ranked.has_both]

    def ranked(self, label: int) -> list[Ranked]:
        return [segments.ranked(label) for segments in self.by_model]

    def _up_to(self, shares: Floats) -> Floats:
        """The likeliest rows, their probabilities and their positives, each summed."""
        sums = np.zeros((3, len(shares)))
        for probabilities, positives, negatives in self.ranked(self.positive):
            weights = positives + negatives
            sums += up_to_shares(shares, weights, weights * probabilities, positives)
        return sums

    @cached_property
    def _given(self) -> tuple[Floats, Floats]:
        """The probabilities that rows got for their own class, and how many did."""
        shares = [segments.given for segments in self.by_model]
        weights = [segments.weights.amounts for segments in self.by_model]
        return np.concatenate(shares), np.concatenate(weights)


def _segments(tally: Tally, baseline: bool) -> _Segments:
    shape, groups, labels, amounts = tally.sums
    answered = tally.answers.answered[groups]
    reached, places = np.unique(groups[answered], return_inverse=True)
    weights = Entries(
        (len(reached), shape[1]), places, labels[answered], amounts[answered]
    )
    if baseline:
        shares = tally.baseline_counts / (tally.baseline_counts.sum() or 1)
        probabilities = np.broadcast_to(shares, (len(reached), len(shares)))
    else:
        probabilities = tally.answers.probabilities(reached)
    return _Segments(probabilities, weights, weights.sums())


def _mean(values: list[float]) -> float | None:
    return sum(values) / len(values) if values else None
