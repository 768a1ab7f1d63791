"""What a tree is fitted for: the statistics of a row, a leaf's answer, and its loss.

The statistics of a node are its *totals*: one sum of row weights for each class.
The objective for numbers is in squared_error.py.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn import settings
from treegen.learn.examples import weight_of_a_row
from treegen.learn.kernels.entropy import information
from treegen.learn.kernels.rows import Rows
from treegen.learn.kernels.splits import ENTROPY, ERRORS
from treegen.learn.options import LearningOptions
from treegen.learn.pruning.pessimistic import estimated_errors
from treegen.tables.examples import Examples
from treegen.tree.answers import ClassAnswer
from treegen.tree.class_weights import class_weights
from treegen.tree.draft import Draft
from treegen.tree.per_class import Entries
from treegen.tree.predictor import Label
from treegen.tree.statistics import ClassCounts

# Takes a node for each row. Gives the loss of its answer on that row, times the weight.
RowLosses = Callable[[Array, Rows], Floats]


class Fitted(Protocol):
    """The part of a `TreeBatch` that an objective reads."""

    size: int
    answer: Array

    def leaves(self) -> Array: ...

    def totals(self, nodes: Array) -> Floats: ...


class Objective(ABC):
    """How the stages of `compact` score rows, splits and leaves for this label."""

    # The kernels' measures for the gain of a split and for the loss of a leaf.
    measure: ClassVar[int]
    loss_measure: ClassVar[int]
    # Above 0 where labels are levels, not classes: the factor of their squared error.
    scale: float = 0.0

    @property
    @abstractmethod
    def n_totals(self) -> int: ...

    @property
    @abstractmethod
    def row_weights(self) -> Floats:
        """For each total: what one row of weight 1 adds to it."""

    @abstractmethod
    def rows(self, examples: Examples) -> Rows:
        """What each example adds to the totals."""

    @abstractmethod
    def strata(self, rows: Rows) -> Array:
        """Each row's group, for sampling. It also picks the row's `row_weights`."""

    @abstractmethod
    def impurity(self, totals: Floats) -> Floats:
        """The impurity of each row of totals. A split's gain is the drop in it."""

    @abstractmethod
    def row_losses(self, trees: Fitted) -> RowLosses: ...

    def expected_losses(self, weights: Floats, losses: Floats) -> Floats:
        """What pruning takes to be the loss of leaves with these training losses."""
        return losses

    @abstractmethod
    def describe(self, leaves: Sequence[Draft], totals: Floats, homes: Array) -> None:
        """Give the leaves their answers and statistics.

        `homes` has each example's position in `leaves`.
        """

    @abstractmethod
    def add_up(self, rows: Rows, owners: Array | int = 0, n_nodes: int = 1) -> Floats:
        """The totals of each node. `owners` is each row's node."""

    def count(self, totals: Floats) -> Floats:
        """The number of rows behind each row of totals."""
        return np.asarray((totals / self.row_weights).sum(axis=-1))


@dataclass(frozen=True, eq=False)
class ClassObjective(Objective):
    class_weights: Floats
    # The rows of each class in the training set, before class weights.
    class_rows: Floats

    measure = ENTROPY

    @classmethod
    def of(
        cls, classes: tuple[Label, ...], class_rows: Floats, options: LearningOptions
    ) -> Self:
        return cls(class_weights(options.class_weight, classes, class_rows), class_rows)

    @property
    def n_totals(self) -> int:
        return len(self.class_weights)

    @property
    def row_weights(self) -> Floats:
        return self.class_weights

    def rows(self, examples: Examples) -> Rows:
        weights = np.broadcast_to(1.0, len(examples))
        if (self.class_weights != 1).any():
            weights = self.class_weights[examples.labels]
        if examples.weights is not None:
            weights = weights * examples.weights
        ids = np.arange(len(examples), dtype=np.uint32)
        return Rows(ids, examples.labels.astype(np.uint16), weights)

    def impurity(self, totals: Floats) -> Floats:
        return information(totals)

    def strata(self, rows: Rows) -> Array:
        return rows.labels

    def add_up(self, rows: Rows, owners: Array | int = 0, n_nodes: int = 1) -> Floats:
        cells = owners * np.intp(self.n_totals) + rows.labels
        totals = np.bincount(cells, rows.weights, n_nodes * self.n_totals)
        return totals.reshape(n_nodes, -1).astype(np.float64, copy=False)

    def describe(self, leaves: Sequence[Draft], totals: Floats, homes: Array) -> None:
        filled = np.flatnonzero(totals.any(axis=1))
        own = [leaves[at] for at in filled.tolist()]
        self.fill_leaves(own, Entries.of(totals[filled]))

    def leaf(self, totals: Floats) -> Draft:
        leaf = Draft()
        self.fill_leaves([leaf], Entries.of(totals[None]))
        return leaf

    def fill_leaves(self, leaves: Sequence[Draft], totals: Entries) -> None:
        rows = (totals.amounts / self.class_weights[totals.labels]).round(9)
        counts = totals._replace(amounts=rows).rows()
        for leaf, own, answer in zip(leaves, counts, answers_of(totals), strict=True):
            leaf.answer, leaf.stats = answer, ClassCounts(own)


class ErrorRate(ClassObjective):
    """The weight of the rows that get the wrong class."""

    loss_measure = ERRORS

    def row_losses(self, trees: Fitted) -> RowLosses:
        return lambda nodes, rows: (trees.answer[nodes] != rows.labels) * rows.weights

    def expected_losses(self, weights: Floats, losses: Floats) -> Floats:
        return estimated_errors(weights, losses)


class LogLoss(ClassObjective):
    """The bits that it takes to name each row's class, given the probabilities."""

    loss_measure = ENTROPY

    def row_losses(self, trees: Fitted) -> RowLosses:
        leaves = trees.leaves()
        totals = trees.totals(leaves)
        # A class that a leaf lacks must not cost infinitely much there.
        totals += 1e-3 * totals.sum(axis=1, keepdims=True) + 1e-9
        bits = np.log2(totals.sum(axis=1, keepdims=True) / totals).round(9)
        places = np.zeros(trees.size, np.intp)
        places[leaves] = np.arange(len(leaves))
        return lambda nodes, rows: bits[places[nodes], rows.labels] * rows.weights

    def leaf_price(self, *, distilled: bool) -> float:
        """The bits that a leaf must save. More rows raise it, but far more slowly."""
        totals = self.class_rows * self.class_weights
        bits = float(information(totals) * self.class_rows.sum() / totals.sum())
        factor, power = (
            settings.DISTILLED_PRICE if distilled else settings.SEGMENT_PRICE
        )
        return round(factor * math.pow(bits, power), 6)

    def initial_scores(self) -> Floats:
        """For boosting: a log weight for each class with rows, or for two, log odds."""
        logs = np.log((self.class_rows * self.class_weights)[self.class_rows > 0])
        return logs[1:] - logs[0] if len(logs) == 2 else logs

    def shares(self, scores: Floats) -> Floats:
        """The probabilities for these scores. Both have a column for each example."""
        present = self.class_rows > 0
        odds = np.zeros((self.n_totals, scores.shape[1]))
        if len(scores) < present.sum():
            scores = np.vstack([np.zeros_like(scores), scores])
        odds[present] = np.exp(scores - scores.max(axis=0))
        return odds / odds.sum(axis=0)

    def gradients(self, scores: Floats, rows: Rows) -> Floats:
        """The direction in which each row's scores should move, times its weight."""
        gradients = -self.shares(scores)
        gradients[rows.labels, np.arange(len(rows.labels))] += 1
        return gradients[self.class_rows > 0][-len(scores) :] * rows.weights


def answers_of(totals: Entries) -> list[ClassAnswer]:
    """An answer for each node, from its totals. The first class wins a tie."""
    most = totals.maxima()[totals.nodes]
    leads = totals.amounts >= most * (1 - 1e-12)
    even = totals._replace(amounts=np.where(leads, most, totals.amounts))
    sums = even.sums()[totals.nodes]
    shares = even._replace(
        amounts=even.amounts / np.where(abs(sums - 1) < 1e-12, 1, sums)
    )
    labels = np.zeros(totals.shape[0], np.intp)
    nodes, firsts = np.unique(totals.nodes[leads], return_index=True)
    labels[nodes] = totals.labels[leads][firsts]
    return list(map(ClassAnswer, labels.tolist(), shares.rows(), strict=True))


def objective_for(examples: Examples, options: LearningOptions) -> ErrorRate:
    rows = np.bincount(examples.labels, examples.weights, len(examples.classes))
    return ErrorRate.of(examples.classes, rows / weight_of_a_row(examples), options)


def one_leaf(examples: Examples, objective: Objective) -> Draft:
    leaf, totals = Draft(), objective.add_up(objective.rows(examples))
    objective.describe([leaf], totals, np.zeros(len(examples), np.intp))
    return leaf
