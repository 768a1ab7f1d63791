"""What an evaluation found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats
from treegen.errors import TreegenError
from treegen.evaluation import fields, report
from treegen.evaluation.aims import Aim
from treegen.evaluation.confusion import Confusion
from treegen.evaluation.residuals import Residuals
from treegen.evaluation.scores import Band, Decile, Scores
from treegen.evaluation.tallies import Tally
from treegen.tables.weighing import SampleSize
from treegen.tree.ensemble import Ensemble
from treegen.tree.model import Label, Tree
from treegen.tree.statistics import as_counts
from treegen.tree.support import rarest


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Figures for classes or for numbers. Asking for the other sort is an error."""

    method: str
    # One for each tree.
    tallies: Sequence[Tally]
    # The class that lift and calibration are about, if the user named one.
    named_class: int | None = None
    max_leaves: int | None = None
    # With `sizes=True`: one for each `max_leaves` tried, from small to large.
    sizes: tuple["Evaluation", ...] = ()
    aim: Aim | None = None
    # If this was tested, the tally's tree only lists its answers.
    ensemble: Ensemble | None = None

    @property
    def tree(self) -> Tree:
        return self.tallies[0].tree

    @property
    def n_trees(self) -> int:
        return len(self.tallies)

    @cached_property
    def leaves(self) -> float:
        """Those of the code for labels. Like the next two, a mean over the trees."""
        if self.ensemble:
            return self.ensemble.n_leaves
        return fmean(tally.tree.label_tree.n_leaves for tally in self.tallies)

    @property
    def segments(self) -> float:
        if self.ensemble:
            return self.ensemble.n_leaves
        return fmean(tally.tree.n_leaves for tally in self.tallies)

    @property
    def train_rows(self) -> int:
        return round(fmean(tally.tree.origin.rows for tally in self.tallies))

    @property
    def training_counts(self) -> Floats:
        """By class: the training rows of all the trees together."""
        roots = [as_counts(tally.tree.nodes[0].stats).weights for tally in self.tallies]
        return np.asarray(np.sum(roots, axis=0))

    @property
    def tested(self) -> SampleSize:
        return sum((tally.size for tally in self.tallies), SampleSize())

    @property
    def test_rows(self) -> int:
        return self.tested.rows

    @property
    def abstained(self) -> float:
        return (self.confusion if self.tree.classes else self.residuals).abstained

    @property
    def baseline(self) -> float:
        """The accuracy of training's most frequent class, or the RMSE of its mean."""
        if not self.tree.classes:
            return self.residuals.baseline_rmse
        right = sum(
            tally.sums.column(as_counts(tally.tree.nodes[0].stats).majority).sum()
            for tally in self.tallies
        )
        return float(right / self.confusion.total)

    @cached_property
    def confusion(self) -> Confusion:
        self.tree.require_classes("Accuracy")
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
        self.tree.require_classes("A probability")
        if self.named_class is not None:
            return Scores(self.tallies, self.named_class)
        return Scores(self.tallies, rarest(self.training_counts.tolist()))

    @property
    def positive(self) -> Label:
        return self.tree.classes[self.scores.positive]

    @property
    def auc(self) -> float | None:
        return self.scores.auc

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
    def calibration(self) -> list[Band]:
        return self.scores.calibration

    @cached_property
    def residuals(self) -> Residuals:
        if self.tree.classes:
            raise TreegenError(
                "RMSE, MAE and R² are for numbers, and this tree predicts the class "
                f"{self.tree.label!r}."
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

    @property
    def suggested(self) -> "Evaluation":
        """The smallest of `sizes` within one standard error of the best."""
        if self.aim is None:
            raise TreegenError(
                f"A size is suggested only with {option('sizes', True)}."
            )
        best = min(self.sizes, key=self.aim.loss)
        most = self.aim.loss(best) + self.aim.measure(best).standard_error
        return next(size for size in self.sizes if self.aim.loss(size) <= most)

    def as_dict(self) -> dict[str, Any]:
        return fields.as_dict(self)

    def __repr__(self) -> str:
        return report.as_text(self)
