"""The confusion matrix, from which every measure of accuracy follows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treegen.columns.arrays import Floats
from treegen.evaluation.measures.estimates import Estimate
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import SampleSize
from treegen.tree.intervals import wilson_interval
from treegen.tree.predictor import Label


@dataclass(frozen=True, eq=False)
class Confusion:
    classes: tuple[Label, ...]
    # The weight of rows by true class and answer. A last column holds abstentions.
    weights: Floats
    size: SampleSize

    @classmethod
    def of(cls, tallies: Sequence[Tally]) -> Confusion:
        classes = tallies[0].classes
        by_answer = np.zeros((len(classes) + 1, len(classes)))
        for tally in tallies:
            _, groups, labels, weights = tally.sums
            np.add.at(
                by_answer, (tally.answers.class_positions[groups], labels), weights
            )
        return cls(classes, by_answer.T, sum((t.size for t in tallies), SampleSize()))

    @property
    def rows(self) -> int:
        return self.size.rows

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    @property
    def right(self) -> float:
        return float(self.weights.trace())

    @property
    def abstained(self) -> float:
        return float(self.weights[:, -1].sum())

    @property
    def accuracy(self) -> float:
        """An abstention is not a right answer."""
        return min(self.right / self.total, 1.0)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        return wilson_interval(self.accuracy, self.size.effective_rows)

    def weighted_accuracy(self, class_weights: Floats) -> Estimate:
        rows, right = self.weights.sum(axis=1), self.weights.diagonal()
        total = float(class_weights @ rows)
        share = float(class_weights @ right) / total
        squares = right * (1 - share) ** 2 + (rows - right) * share**2
        variance = (
            max(float(class_weights**2 @ squares), 0) * self.size.squares / self.total
        )
        return Estimate(share, math.sqrt(variance) / total)

    def precision_of(self, label: int) -> Estimate:
        answered = float(self.weights[:, label].sum())
        if not answered:
            return Estimate(0.0, 0.0)
        share = float(self.weights[label, label]) / answered
        rows = self.size.effective_rows * answered / self.total
        return Estimate(share, math.sqrt(share * (1 - share) / rows))

    @property
    def support(self) -> dict[Label, float]:
        return dict(zip(self.classes, self.weights.sum(axis=1).tolist(), strict=True))

    @property
    def precision(self) -> dict[Label, float | None]:
        """None for a class that was never the answer."""
        return self._shares(self.weights[:, :-1].sum(axis=0))

    @property
    def recall(self) -> dict[Label, float | None]:
        """None for a class that no row has."""
        return self._shares(self.weights.sum(axis=1))

    def _shares(self, totals: Floats) -> dict[Label, float | None]:
        right = self.weights.diagonal().tolist()
        triples = zip(self.classes, right, totals.tolist(), strict=True)
        return {label: hit / total if total else None for label, hit, total in triples}
