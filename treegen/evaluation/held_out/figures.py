"""The figures of one or more models on their test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

import numpy as np

from treegen.columns.arrays import Floats
from treegen.errors import TreegenError
from treegen.evaluation.measures.confusion import Confusion
from treegen.evaluation.measures.residuals import Residuals
from treegen.evaluation.measures.scores import Band, Decile, Scores, Top
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import SampleSize
from treegen.tree.ensemble import Model
from treegen.tree.predictor import Label
from treegen.tree.scorecard import Scorecard
from treegen.tree.statistics import rarest


@dataclass(frozen=True, eq=False, repr=False)
class Figures:
    """Figures for classes or for numbers. Asking for the other sort is an error."""

    method: str
    # One for each model.
    tallies: Sequence[Tally]
    # The class that lift and calibration are about, if the user named one.
    named_class: int | None = None
    max_leaves: int | None = None
    max_tests: int | None = field(default=None, kw_only=True)

    @property
    def model(self) -> Model:
        return self.tallies[0].model

    @property
    def n_trees(self) -> int:
        return len(self.tallies)

    @cached_property
    def leaves(self) -> float:
        """Those of the code for labels. Like the next two, a mean over the models."""
        return fmean(tally.model.for_labels.n_leaves for tally in self.tallies)

    @property
    def segments(self) -> float:
        return fmean(tally.model.n_leaves for tally in self.tallies)

    @property
    def tests(self) -> float:
        return fmean(tally.model.n_tests for tally in self.tallies)

    @property
    def limit(self) -> tuple[str, int | None]:
        """The option that limits the models' size, and its value."""
        if isinstance(self.model, Scorecard):
            return "max_tests", self.max_tests
        return "max_leaves", self.max_leaves

    @property
    def train_rows(self) -> int:
        return round(fmean(tally.model.origin.rows for tally in self.tallies))

    @property
    def training_counts(self) -> Floats:
        """By class: the training rows of all the models together."""
        return np.asarray(np.sum([t.baseline_counts for t in self.tallies], axis=0))

    @property
    def tested(self) -> SampleSize:
        return sum((tally.size for tally in self.tallies), SampleSize())

    @property
    def test_rows(self) -> int:
        return self.tested.rows

    @property
    def abstained(self) -> float:
        return (self.confusion if self.model.classes else self.residuals).abstained

    @property
    def baseline(self) -> float:
        """The accuracy of training's most frequent class, or the RMSE of its mean."""
        if not self.model.classes:
            return self.residuals.baseline_rmse
        right = sum(
            tally.sums.column(int(tally.baseline_counts.argmax())).sum()
            for tally in self.tallies
        )
        return float(right / self.confusion.total)

    @property
    def predicted(self) -> float | None:
        """The mean probability of the positive class, or the mean prediction."""
        return (self.scores if self.model.classes else self.residuals).level[0]

    @property
    def observed(self) -> float | None:
        """That class's share of the rows, or their mean label."""
        return (self.scores if self.model.classes else self.residuals).level[1]

    @cached_property
    def confusion(self) -> Confusion:
        self.model.require_classes("Accuracy")
        return Confusion.of(self.tallies)

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def interval(self) -> tuple[float, float]:
        return self.confusion.interval

    @property
    def precision(self) -> dict[Label, float | None]:
        return self.confusion.precision

    @property
    def recall(self) -> dict[Label, float | None]:
        return self.confusion.recall

    @cached_property
    def scores(self) -> Scores:
        self.model.require_classes("A probability")
        if self.named_class is not None:
            return Scores(self.tallies, self.named_class)
        return Scores(self.tallies, rarest(self.training_counts.tolist()))

    @property
    def positive(self) -> Label:
        return self.model.classes[self.scores.positive]

    @property
    def auc(self) -> float | None:
        return self.scores.auc

    @property
    def ks(self) -> float | None:
        return self.scores.ks

    @property
    def average_precision(self) -> float | None:
        return self.scores.average_precision

    @property
    def brier(self) -> float | None:
        return self.scores.brier

    @property
    def log_loss(self) -> float | None:
        estimate = self.scores.log_loss
        return estimate and estimate.value

    @property
    def lift(self) -> list[Decile]:
        return self.scores.lift

    @property
    def top(self) -> list[Top]:
        return self.scores.top

    @property
    def calibration(self) -> list[Band]:
        return self.scores.calibration

    @cached_property
    def residuals(self) -> Residuals:
        if self.model.classes:
            raise TreegenError(
                "RMSE, MAE and R² are for numbers, and this "
                f"{self.model.noun} predicts the class {self.model.label!r}."
            )
        return Residuals(self.tallies)

    @property
    def rmse(self) -> float:
        return self.residuals.rmse.value

    @property
    def mae(self) -> float:
        return self.residuals.mae

    @property
    def r2(self) -> float | None:
        return self.residuals.r2
