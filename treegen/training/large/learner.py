"""The plan: learn from a sample, count every row, and go back for what was missed.

Where the sample was too thin to show what a leaf hides, the leaf gets a sample of its
own, and the tree learned from that is grafted on.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.learn.fitting import Progress, finished
from treegen.learn.monotone import check_monotone
from treegen.learn.objective import ErrorRate
from treegen.learn.options import LearningOptions
from treegen.learn.values import LabelRanges
from treegen.tables.budget import spell_size
from treegen.tables.examples import Examples
from treegen.tables.vocabulary import MOST_TEXTS
from treegen.training.large import settings
from treegen.training.large.editing import errors_at, thaw, with_root
from treegen.training.large.numbers import learn_numbers
from treegen.training.large.passes import Chances
from treegen.training.large.pruning import Pruned, Pruner
from treegen.training.large.sample_learner import (
    SampleLearner,
    held_by_class,
    stands_for,
)
from treegen.training.large.sampling import Sampled, share_out
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf


class _Counted(NamedTuple):
    # As it was learned, and with the sample's counts.
    grown: Tree
    # By node and class, over all rows.
    counts: Floats
    pruned: Pruned


def learn_large(sampled: Sampled, options: LearningOptions, progress: Progress) -> Tree:
    empty = sampled.decoder.empty
    options = check_monotone(options, empty, sampled.totals if empty.classes else None)
    if empty.classes:
        tree = _Rounds(sampled, options, progress).run()
        ranges = LabelRanges.empty(tree)
    else:
        tree, ranges = learn_numbers(sampled, options, progress)
    return finished(_described(tree, sampled, options), options, ranges)


class _Rounds:
    def __init__(
        self, sampled: Sampled, options: LearningOptions, progress: Progress
    ) -> None:
        self.sampled, self.options, self.progress = sampled, options, progress
        self.table, self.decoder = sampled.table, sampled.decoder
        objective = ErrorRate.of(self.decoder.empty.classes, sampled.totals, options)
        self.class_weights = objective.class_weights
        self.pruner = Pruner(objective, options)
        self.learner = SampleLearner(
            options, self.class_weights, lambda share: self._report(0.2 + share / 2)
        )
        self.round, self.n_rounds = 0, settings.ROUNDS[options.effort]

    def run(self) -> Tree:
        best = self._count(self._first_tree(self.sampled.take_examples()))
        while self.pruner.chooses_size and self.round < self.n_rounds:
            grafted = self._with_grafts(best)
            if grafted is None or grafted.pruned.cost >= best.pruned.cost:
                break
            tree = grafted.pruned.tree
            best = _Counted(tree, tree.node_counts, grafted.pruned)
        return best.pruned.tree

    def _first_tree(self, sample: Examples) -> Tree:
        each = stands_for(self.sampled.totals, held_by_class(sample))
        return self.learner.fit(sample, each)

    def _with_grafts(self, counted: _Counted) -> _Counted | None:
        tree, counts = counted.grown, counted.counts
        values = self._graft_values(counted)
        if not values.any():
            return None
        rows, wrong = counts.sum(axis=1), errors_at(counts, tree.node_classes)
        size = self.sampled.size
        most = np.minimum(rows, size * settings.ROWS_IN_ONE_GRAFT)
        quotas = share_out(size * settings.ROWS_IN_ALL_GRAFTS, values, most)
        # A leaf's errors are the rarer kind of row, so they get a quarter or more.
        of_wrong = np.minimum(
            wrong, quotas * np.maximum(wrong / np.maximum(rows, 1), 0.25)
        )
        right = (quotas - of_wrong) / np.maximum(rows - wrong, 1)
        examples = self._sample(tree, Chances(right, of_wrong / np.maximum(wrong, 1)))
        return self._count(self.learner.graft_by_leaf(tree, examples, counts))

    def _graft_values(self, counted: _Counted) -> Floats:
        """By node: the errors that a graft could save, or 0 if it is not worth one."""
        tree, price = counted.grown, counted.pruned.price
        weights = counted.counts * self.class_weights
        errors = errors_at(weights, weights.argmax(axis=1))
        rate = self.sampled.size / self.pruner.total
        is_thin = price * rate < settings.STANDARD_ERRORS_TO_SHOW * np.sqrt(
            errors * rate
        )
        values: Floats = errors * is_thin
        values[(values < 2 * price) | (tree.node_classes < 0)] = 0
        if self.options.max_depth is not None:
            values[tree.node_depths >= self.options.max_depth] = 0
        values[np.argsort(-values, kind="stable")[settings.MOST_GRAFTS :]] = 0
        return values

    def _sample(self, tree: Tree, chances: Chances) -> Examples:
        self.round += 1
        self._report(0)
        blocks = self.table.sample(tree, self.decoder, chances, self.round)
        return self.decoder.examples(blocks)

    def _count(self, tree: Tree) -> _Counted:
        self._report(0.7)
        counts = np.zeros((len(tree.nodes), len(tree.classes)))
        for leaves, raw, rows in self.table.count(tree, self.decoder):
            labels = self.decoder.labels(raw)
            rows = (labels >= 0) * (1.0 if rows is None else rows)
            np.add.at(counts, (leaves, labels), rows)
        for at, node in reversed(list(enumerate(tree.nodes))):
            if not isinstance(node, Leaf):
                counts[at] = counts[list(node.children)].sum(axis=0)
        if not counts[0].any():
            raise TreegenError("The table lost its rows while treegen learned from it.")
        pruned = self.pruner.prune(tree, counts)
        return _Counted(tree, counts, pruned)

    def _report(self, share: float) -> None:
        self.progress((self.round + share) / (self.n_rounds + 1))


def _described(tree: Tree, sampled: Sampled, options: LearningOptions) -> Tree:
    empty, memory = sampled.decoder.empty, sampled.reading.memory
    changed = options.changed()
    if memory is not None:
        changed["memory"] = spell_size(memory).replace(" ", "")
    rows = round(tree.nodes[0].stats.rows)
    for column in tree.columns:
        _require_all_values(column, sampled)
    if options.unseen == "abstain":
        columns = tuple(_as_seen(column, sampled) for column in tree.columns)
        tree = with_root(tree, thaw(tree, columns)[0], columns)
    origin = replace(empty.origin, rows=rows, options=changed)
    return replace(tree, unseen=options.unseen, origin=origin)


def _require_all_values(column: Column, sampled: Sampled) -> None:
    """A spelling that was not listed would be answered as an unseen value."""
    vocabulary = sampled.vocabularies.get(column.name)
    if column.kind is Kind.CATEGORY and vocabulary and not vocabulary.is_complete:
        raise TreegenError(
            f"Column {column.name!r} has more than {MOST_TEXTS:,} different values, "
            "which is the most that a tree can test past the memory budget. Raise "
            f"{option('memory')}, or give {option('ignore', [column.name])}."
        )


def _as_seen(column: Column, sampled: Sampled) -> Column:
    """The column with exactly the categories that some row has."""
    vocabulary = sampled.vocabularies.get(column.name)
    if not column.declared or vocabulary is None:
        return column
    seen = tuple(value for value in column.values if value in vocabulary.counts)
    return replace(column, values=seen)
