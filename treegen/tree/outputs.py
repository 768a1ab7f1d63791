"""What any model gives for a row, in one form for trees and ensembles."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

from treegen.columns.arrays import Array, Floats, Indices

Kind = Literal[
    "prediction",
    "probability",
    "score",
    "segment",
    "rule",
    "base",
    "contribution",
    "reason",
]


class Output(NamedTuple):
    """One value for each row: a column of `predict`, or of generated SQL."""

    kind: Kind
    # Which class's probability, raw score, column's contribution or reason.
    position: int = 0


class Answers(ABC):
    """A model's answers for some *groups* of rows.

    All rows of a group get the same answer. A tree has a group for each node, at which
    its rows end. An ensemble has one for each row.
    """

    @property
    @abstractmethod
    def answered(self) -> Array:
        """By group: False where the model abstains."""

    @property
    @abstractmethod
    def predictions(self) -> Array:
        """By group: the label or number. None or NaN where there is no answer."""

    @property
    @abstractmethod
    def class_positions(self) -> Indices:
        """By group: the label's position among the classes, or -1."""

    @abstractmethod
    def probabilities(self, groups: Indices) -> Floats:
        """For each of `groups`, by class."""

    @abstractmethod
    def values(self, output: Output) -> list[Any]:
        """By group: the value of one of the model's `outputs`."""

    def with_outputs(self, outputs: Sequence[Output], arrays: Sequence[Array]) -> Self:
        """Ready to give `outputs`, some of which may need the rows' typed columns."""
        return self

    @classmethod
    @abstractmethod
    def joined(cls, parts: Sequence[Self]) -> tuple[Self, list[int]]:
        """One model's answers for several batches, and where each's groups start."""
