"""Rows summed by the answer that a model gives them.

Every figure follows from these sums, so for a tree memory does not grow with the rows,
and an engine can return the sums in place of its table.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from treegen.columns.arrays import Array, Floats, is_missing
from treegen.columns.cells import UNSEEN
from treegen.tables.weighing import RowWeights, SampleSize
from treegen.tree.ensemble import Model
from treegen.tree.nodes import Leaf
from treegen.tree.outputs import Answers
from treegen.tree.per_class import Entries
from treegen.tree.predictor import Label
from treegen.tree.statistics import as_counts, as_moments


@dataclass(frozen=True, eq=False)
class Tally:
    model: Model
    answers: Answers
    # A row for each group of `answers`. It has the weight of each of `classes`, the
    # sums that `of_numbers` lists or, for rows without labels, only their weight.
    sums: Entries
    size: SampleSize
    # The model's classes, then any that only these rows have.
    classes: tuple[Label, ...] = ()
    # For rows without labels: the weight of those that are blank, and of those with an
    # unseen value, in each of the model's columns.
    blanks: Floats = field(default_factory=lambda: np.empty(0))
    unseen: Floats = field(default_factory=lambda: np.empty(0))
    # For `by_node` on a scorecard: by block and group, the node of the group's bin.
    bins: Array | None = None

    @classmethod
    def of_rows(
        cls,
        model: Model,
        answered: tuple[Answers, Array],
        arrays: Sequence[Array],
        row_weights: RowWeights,
    ) -> Tally:
        """`answered` is what `model.answer` gives for the typed `arrays`."""
        (answers, groups), weights = answered, row_weights.weights

        def weigh(rows: Array) -> float:
            return float(np.count_nonzero(rows) if weights is None else weights @ rows)

        pairs = list(zip(model.columns, arrays, strict=True))
        sums = np.bincount(groups, weights, len(answers.answered)).astype(np.float64)
        return cls(
            model,
            answers,
            Entries.of(sums[:, None]),
            SampleSize.of(len(groups), row_weights),
            blanks=np.array([weigh(is_missing(*pair)) for pair in pairs]),
            unseen=np.array(
                [0 if c.kind.is_ordered else weigh(a == UNSEEN) for c, a in pairs]
            ),
        )

    @classmethod
    def of_classes(
        cls,
        model: Model,
        answered: tuple[Answers, Array],
        classes: tuple[Label, ...],
        labels: Array,
        weights: RowWeights,
    ) -> Tally:
        """`labels` are positions in `classes`."""
        answers, groups = answered
        shape = len(answers.answered), len(classes)
        sums = Entries.summed(shape, groups, labels, weights.weights)
        return cls(model, answers, sums, SampleSize.of(len(groups), weights), classes)

    @classmethod
    def of_numbers(
        cls,
        model: Model,
        answered: tuple[Answers, Array],
        labels: Floats,
        weights: RowWeights,
    ) -> Tally:
        """It sums errors, which lose no digits where the labels are large."""
        answers, groups = answered
        errors = labels - np.nan_to_num(answers.predictions)[groups]
        mean = as_moments(model.training).mean if model.training else 0.0
        terms = [
            errors**0,
            errors,
            errors**2,
            errors**4,
            abs(errors),
            abs(labels - mean),
        ]
        each = np.ones(len(groups)) if weights.weights is None else weights.weights
        sums = [np.bincount(groups, each * t, len(answers.answered)) for t in terms]
        size = SampleSize.of(len(groups), weights)
        return cls(model, answers, Entries.of(np.column_stack(sums)), size)

    @classmethod
    def total(cls, parts: Sequence[Tally]) -> Tally:
        """Of one model's tallies for several batches. Classes are matched by value."""
        first = parts[0]
        answers, starts = first.answers.joined([part.answers for part in parts])
        classes = tuple(dict.fromkeys(c for part in parts for c in part.classes))
        position = {label: at for at, label in enumerate(classes)}

        def cells(part: Tally, start: int) -> tuple[Array, Array, Floats]:
            _, groups, labels, amounts = part.sums
            if classes:
                labels = np.take([position[label] for label in part.classes], labels)
            return groups + start, labels, amounts

        shape = len(answers.answered), len(classes) or first.sums.shape[1]
        columns = zip(*map(cells, parts, starts, strict=True), strict=True)
        return cls(
            first.model,
            answers,
            Entries.summed(shape, *map(np.concatenate, columns)),
            reduce(operator.add, (part.size for part in parts)),
            classes,
            np.sum([part.blanks for part in parts], axis=0),
            np.sum([part.unseen for part in parts], axis=0),
        )

    def by_node(self, amounts: Floats) -> list[Floats]:
        """For each of the model's trees: the groups' `amounts` that reach each node."""
        ends = [np.arange(len(amounts))] if self.bins is None else self.bins
        found = []
        for tree, own in zip(self.model.trees, ends, strict=True):
            sums = np.bincount(own, amounts, len(tree.nodes)).astype(np.float64)
            for at, node in reversed(list(enumerate(tree.nodes))):
                if not isinstance(node, Leaf):
                    sums[at] += sums[list(node.children)].sum()
            found.append(sums)
        return found

    @property
    def baseline_counts(self) -> Floats:
        """By class: the training rows or, if the model records none, these rows."""
        if self.model.training:
            return np.array(as_counts(self.model.training).weights)
        counts = np.bincount(self.sums.labels, self.sums.amounts, len(self.classes))
        return counts[: len(self.model.classes)].astype(np.float64)
