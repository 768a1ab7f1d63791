"""The scorecard: an ensemble of small trees that treegen learned itself."""

from dataclasses import dataclass, field

import numpy as np

from treegen.tree.ensemble import Ensemble
from treegen.tree.nodes import Leaf, Member
from treegen.tree.statistics import Stats
from treegen.wording import counted


@dataclass(frozen=True, repr=False)
class Scorecard(Ensemble):
    """It has one score. Each member is a *block* of the card, and each leaf a *bin*.

    A bin answers its points. Its statistics are those of the training rows' labels,
    where the second class counts as 1 and the first as 0.
    """

    # Of all training rows.
    labels: Stats = field(kw_only=True)

    noun = "scorecard"
    on_unseen = "It gets the points of rare values, or those nearest to the average."

    @property
    def training(self) -> Stats:
        return self.labels

    @property
    def in_points(self) -> bool:
        """Whether it scores in a lender's whole points, which fall with the risk."""
        return "points" in self.origin.options

    @property
    def size(self) -> str:
        return (
            f"{counted(self.n_tests, 'test')} in {counted(len(self.members), 'block')}"
        )


def spread_of_points(member: Member) -> float:
    """How far a block moves the score of a training row, on average."""
    rows = [node.stats.rows for node in member.nodes if isinstance(node, Leaf)]
    return float(np.abs(np.ravel(member.values)) @ rows / (sum(rows) or 1))
