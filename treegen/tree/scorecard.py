"""The scorecard: an ensemble of small trees that treegen learned itself."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from treegen import notebook
from treegen.tree.ensemble import Ensemble
from treegen.tree.nodes import Leaf, Member
from treegen.tree.statistics import Stats
from treegen.wording import counted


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
