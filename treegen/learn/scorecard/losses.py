"""How a card's score is compared with a row's label, for each link."""

from dataclasses import dataclass

import numpy as np

from treegen.columns.arrays import Floats
from treegen.learn.scorecard import settings
from treegen.tree.links import Link

_NEWTON_STEPS = 25


@dataclass(frozen=True, eq=False)
class Targets:
    """What the scores of some rows should predict."""

    link: Link
    # A number, or the probability of the second class.
    values: Floats
    # In effective rows.
    weights: Floats

    @property
    def constant_score(self) -> float:
        mean = float(np.average(self.values, weights=self.weights))
        if self.link is Link.IDENTITY:
            return mean
        return float(np.log(mean if self.link is Link.EXP else mean / (1 - mean)))

    def base_for(self, scores: Floats) -> float:
        """What to add to the scores, so that the answers add up to the labels."""
        if self.link is Link.EXP:
            total = self.values @ self.weights
            return float(np.log(total / (np.exp(scores) @ self.weights)))
        base = self.constant_score
        for _ in range(_NEWTON_STEPS):
            slopes, curvatures = self.slopes(scores + base)
            change = float(slopes.sum() / curvatures.sum())
            if self.link is Link.IDENTITY or abs(change) < 1e-5:
                return base + change
            base += min(max(change, -1), 1)
        return base

    def slopes(self, scores: Floats) -> tuple[Floats, Floats]:
        """For each row: how fast its loss falls with its score, and the curvature."""
        means = self.link.apply(scores)
        errors = (self.values - means) * self.weights
        if self.link is Link.IDENTITY:
            return errors, self.weights
        if self.link is Link.SIGMOID:
            return errors, (means * (1 - means)).clip(min=1e-9) * self.weights
        factors = means ** (1 - settings.TWEEDIE_POWER)
        return errors * factors, means * factors * self.weights

    def loss(self, scores: Floats) -> float:
        """Half the deviance: the log likelihood that exact answers would gain."""
        y = self.values
        if self.link is Link.IDENTITY:
            losses = (y - scores) ** 2 / 2
        elif self.link is Link.SIGMOID:
            losses = np.logaddexp(0, scores) - y * scores
        else:
            low, high = 1 - settings.TWEEDIE_POWER, 2 - settings.TWEEDIE_POWER
            losses = np.exp(high * scores) / high - y * np.exp(low * scores) / low
            losses += y**high / (low * high)
        return float(losses @ self.weights)

    def dispersion(self, scores: Floats) -> float:
        """The variance of a row's noise, in the units of the loss."""
        if self.link is Link.SIGMOID:
            return 1.0
        return 2 * self.loss(scores) / float(self.weights.sum())
