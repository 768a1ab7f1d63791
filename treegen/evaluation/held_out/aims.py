"""The figure by which trees of different sizes are compared."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats
from treegen.columns.names import find_class
from treegen.evaluation.held_out.figures import Figures
from treegen.evaluation.measures.estimates import Estimate
from treegen.learn.options import LearningOptions
from treegen.tree.class_weights import class_weights
from treegen.tree.scorecard import Scorecard
from treegen.views.outline import printable


class Aim(NamedTuple):
    name: str
    measure: Callable[[Figures], Estimate]
    # A share of right answers. Any other aim is an error, where less is better.
    is_share: bool = True

    def loss(self, result: Figures) -> float:
        value = self.measure(result).value
        return 1 - value if self.is_share else value

    def size(self, result: Figures) -> float:
        """Labels need only the merged leaves; probabilities need them all."""
        if isinstance(result.model, Scorecard):
            return result.tests
        return result.leaves if self.is_share else result.segments


def aim_of(options: LearningOptions, usual: Figures) -> Aim:
    """What the options ask of a tree. `usual` is the evaluation that they give."""
    if not usual.model.classes:
        return Aim("RMSE", lambda result: result.residuals.rmse, is_share=False)
    classes = usual.model.classes
    if options.recall:
        at = find_class(next(iter(options.recall)), classes, option("recall"))
        name = f"precision for {printable(classes[at])}"
        return Aim(name, lambda result: result.confusion.precision_of(at))
    for_odds = options.objective == "log-loss" or (
        options.algorithm == "scorecard" and not options.class_weight
    )
    if for_odds and not options.threshold:
        worst = Estimate(math.inf, 0.0)
        return Aim("log loss", lambda r: r.scores.log_loss or worst, is_share=False)
    costs = _costs(options, usual)
    name = "weighted accuracy" if np.ptp(costs) else "accuracy"
    return Aim(name, lambda result: result.confusion.weighted_accuracy(costs))


def _costs(options: LearningOptions, usual: Figures) -> Floats:
    """What a mistake costs, by the row's true class."""
    classes = usual.model.classes
    costs = np.ones(len(usual.confusion.classes))
    rows = usual.training_counts
    costs[: len(rows)] = class_weights(options.class_weight, classes, rows)
    for label, threshold in (options.threshold or {}).items():
        # A threshold of 0.2 is the best one where a miss costs four false alarms.
        odds = max(1 - threshold, 1e-9) / threshold
        costs[find_class(label, classes, option("threshold"))] *= odds
    return costs
