"""The scorecard: an ensemble of small trees that treegen learned itself."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from treegen import notebook
from treegen.tree.ensemble import Cutoff, Ensemble
from treegen.tree.nodes import Leaf, Member
from treegen.tree.statistics import Stats
from treegen.wording import counted

_MOST_DECIMALS = 9


@dataclass(frozen=True)
class Bands:
    """The training rows of two classes, by their score."""

    # The highest score of each band, rising.
    tops: tuple[float, ...]
    # The rows of the first class in each band, and of the second.
    first: tuple[float, ...]
    second: tuple[float, ...]

    @property
    def is_sound(self) -> bool:
        return (
            len(self.tops) == len(self.first) == len(self.second)
            and bool(np.isfinite([self.tops, self.first, self.second]).all())
            and all(low < high for low, high in pairwise(self.tops))
            and all(sum(rows) > 0 <= min(rows) for rows in (self.first, self.second))
        )


@dataclass(frozen=True, repr=False)
class Scorecard(Ensemble):
    """It has one score. Each member is a *block* of the card, and each leaf a *bin*.

    A bin answers its points. Its statistics are those of the training rows' labels,
    where the second class counts as 1 and the first as 0.
    """

    # Of all training rows.
    labels: Stats = field(kw_only=True)
    # For two classes. `--recall` chooses its cutoff among them.
    bands: Bands | None = None

    noun = "scorecard"
    on_unseen = "It gets the points of rare values, or those nearest to the average."

    def __post_init__(self) -> None:
        if self.cutoff and self.decimals:
            value = self._between_scores(self.cutoff.value, 10.0**-self.decimals)
            object.__setattr__(self, "cutoff", Cutoff(0, value))

    def _between_scores(self, cutoff: float, step: float) -> float:
        """A short cutoff with the same effect, which no sum of points can equal.

        Otherwise the last bit of a sum would decide the label of a row that ties.
        """
        steps = (cutoff - self.start[0]) / step
        if not abs(steps) < 1e9 or (
            cutoff == round(cutoff, 6) and 0.05 < steps % 1 < 0.95
        ):
            return cutoff
        nearest = round(self.start[0] + round(steps) * step, 12)
        return round(nearest + math.copysign(step / 2, cutoff - nearest), 12)

    @cached_property
    def decimals(self) -> int | None:
        points = np.array(
            [x for member in self.members for leaf in member.values for x in leaf]
        )
        places = (
            n for n in range(_MOST_DECIMALS + 1) if (points.round(n) == points).all()
        )
        return next(places, None)

    @property
    def training(self) -> Stats:
        return self.labels

    @property
    def in_points(self) -> bool:
        """Whether it scores in a lender's whole points, which fall with the risk."""
        return "points" in self.origin.options

    def _repr_svg_(self) -> str:
        """What a notebook shows."""
        return notebook.draw(self)

    @property
    def size(self) -> str:
        return (
            f"{counted(self.n_tests, 'test')} in {counted(len(self.members), 'block')}"
        )


def spread_of_points(member: Member) -> float:
    """How far a block moves the score of a training row, on average."""
    rows = [node.stats.rows for node in member.nodes if isinstance(node, Leaf)]
    return float(np.abs(np.ravel(member.values)) @ rows / (sum(rows) or 1))
