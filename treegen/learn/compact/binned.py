"""The training set in the form that every stage works on."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn import settings
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.examples import weight_of_a_row
from treegen.learn.kernels.rows import BinnedColumns, Rows, Spans
from treegen.learn.kernels.splits import Criterion, Splits, find_splits
from treegen.learn.monotone import directions_of
from treegen.learn.objective import Objective
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples

NO_LIMIT = 1 << 30

Memo = dict[Hashable, Any]


@dataclass(frozen=True, eq=False)
class BinnedExamples:
    binned: BinnedColumns
    rows: Rows
    # How many of the table's rows each real row stands for, with duplicates merged.
    copies: Floats
    objective: Objective
    totals: Floats
    # The mean weight of a row. Prices are in rows, and are multiplied by this.
    unit: float
    # The same for sets of categories. It is higher under class weights, since a set
    # can be chosen to pick out the heavy rows.
    category_unit: float
    criterion: Criterion
    max_depth: int
    max_leaves: int
    effort: settings.Effort
    # Whether the user gave `--min-leaf`. The default minimum only guides growth.
    has_min_leaf: bool
    # For the splits just above `max_depth`, if it is not `criterion`.
    last_criterion: Criterion | None = None
    # With `--split-first`: the split of every root.
    first_split: Splits | None = None
    # Results that trees of other sizes on these rows can reuse. See memo.py.
    memo: Memo | None = None

    @classmethod
    def of(
        cls,
        examples: Examples,
        binned: BinnedColumns,
        rows: Rows,
        objective: Objective,
        options: LearningOptions,
    ) -> BinnedExamples:
        scale = 1 / weight_of_a_row(examples)
        if scale != 1:
            rows = rows._replace(weights=rows.weights * scale)
        effort = settings.EFFORTS[options.effort]
        copies = examples.counts
        if copies is None:
            copies = np.broadcast_to(1.0, len(examples))
        if effort.merges_duplicates(binned.codes.size):
            binned, rows, copies = _merge_duplicates(binned, rows, copies)
        (totals,) = objective.add_up(rows)
        unit = float(totals.sum() / objective.count(totals))
        category_unit = float(totals @ objective.row_weights / totals.sum())
        depth = NO_LIMIT if options.max_depth is None else options.max_depth
        if (options.max_leaves or NO_LIMIT) <= settings.NESTED_DEPTH:
            depth = min(depth, (options.max_leaves or 0) - 1)
        # Gain ratio cuts off small parts, which wastes levels when there are few.
        is_shallow = (options.max_depth or NO_LIMIT) < math.log2(totals.sum() / unit)
        criterion = Criterion(
            objective.measure,
            settings.BIT_PRICE * unit,
            settings.BIT_PRICE * category_unit,
            0.0 if is_shallow or objective.scale else settings.RATIO_POWER,
            directions=directions_of(examples.columns, examples.classes, options),
            scale=objective.scale,
        )
        if options.min_leaf:
            least = options.min_leaf * scale * objective.row_weights
            criterion = criterion._replace(min_leaf_weights=least)
        limits = depth, options.max_leaves or NO_LIMIT
        data = cls(
            binned,
            rows,
            copies,
            objective,
            totals,
            unit,
            category_unit,
            criterion,
            *limits,
            effort,
            bool(options.min_leaf),
        )
        return data if options.prune and not data.is_tiny else data.with_free_splits()

    @property
    def n_columns(self) -> int:
        return len(self.binned.codes)

    @property
    def n_rows(self) -> float:
        """The rows that the weights stand for."""
        return float(self.objective.count(self.totals))

    @property
    def is_tiny(self) -> bool:
        return self.n_rows <= settings.TINY_TABLE

    @property
    def is_limited(self) -> bool:
        return min(self.max_depth, self.max_leaves) < NO_LIMIT

    @property
    def room(self) -> int:
        """How many leaves to grow. It is above any limit, to give pruning a choice."""
        if self.max_leaves == NO_LIMIT:
            return settings.MOST_LEAVES
        room = 2 * self.max_leaves + 16
        if self.effort.cells:
            return int(settings.RUNG ** math.ceil(math.log(room, settings.RUNG)))
        return room

    def with_free_splits(self) -> BinnedExamples:
        """The same rows, where a split pays nothing for the bits that describe it."""
        free = self.criterion._replace(cut_price=0.0, subset_price=0.0)
        return replace(self, criterion=free)

    def for_objective(self, objective: Objective, min_rows: float) -> BinnedExamples:
        """The same rows, to be split by plain gain in another objective."""
        least = self.criterion.min_leaf_weights
        if not len(least):
            least = np.full(objective.n_totals, min_rows * self.unit)
        criterion = self.criterion._replace(
            measure=objective.measure, ratio_power=0.0, min_leaf_weights=least
        )
        return replace(self, objective=objective, criterion=criterion)

    def for_least_loss(self) -> BinnedExamples:
        """The same rows, where splits at the depth limit are chosen by their loss."""
        if self.objective.loss_measure == self.criterion.measure:
            return self
        last = self.criterion._replace(
            measure=self.objective.loss_measure,
            cut_price=0.0,
            subset_price=settings.REFINE_SUBSET_PRICE * self.category_unit,
            ratio_power=0.0,
        )
        return replace(self, last_criterion=last)

    def best_splits(
        self, trees: TreeBatch, nodes: Array, columns: Array | None = None
    ) -> Splits:
        if self.first_split and not trees.depth[nodes].any():
            return self.first_split.pick(np.zeros(len(nodes), np.intp))
        criterion, n_totals = self.criterion, self.objective.n_totals
        if self.last_criterion and (trees.depth[nodes] + 1 == self.max_depth).all():
            criterion = self.last_criterion
        spans = trees.spans(nodes)
        return find_splits(trees.binned, n_totals, spans, criterion, columns)

    def best_gains(self, tree: TreeBatch, nodes: Array) -> Floats:
        """The most that any split of each node gains, in bits.

        The split that growth takes may gain far less, as gain ratio prefers one that
        sets a few rows apart.
        """
        return self.by_gain().best_splits(tree, nodes).gain / self.unit

    def by_gain(self) -> BinnedExamples:
        """The same rows, where any node takes the split that gains most."""
        plain = self.criterion._replace(ratio_power=0.0)
        return replace(self, criterion=plain, first_split=None)

    def new_tree(self) -> TreeBatch:
        """One leaf that holds every row."""
        rows = self.rows.copy()
        whole = Spans(rows, np.zeros(1, np.int64), np.full(1, len(rows.ids)))
        return TreeBatch(self.binned, self.objective, whole)

    def new_trees(self, weights: Floats) -> TreeBatch:
        """One single-leaf tree for each row of `weights`, which reweighs the rows."""
        trees, at = np.nonzero(weights > 1e-9)
        rows = Rows(self.rows.ids[at], self.rows.labels[at], weights[trees, at])
        roots = Spans.of(rows, trees, len(weights))
        return TreeBatch(self.binned, self.objective, roots)

    def recounted(self, tree: TreeBatch) -> TreeBatch:
        """A copy of `tree` on these rows."""
        return tree.on_rows(self.binned, self.rows)


def _merge_duplicates(
    binned: BinnedColumns, rows: Rows, copies: Floats
) -> tuple[BinnedColumns, Rows, Floats]:
    """Merge equal rows into one. They are sorted by a hash, not in file order."""
    factors = np.random.PCG64(0).random_raw(len(binned.codes) + 1) | np.uint64(1)
    keys: Array = rows.labels * factors[-1]
    for codes, factor in zip(binned.codes, factors, strict=False):
        keys += codes * factor
    keys ^= keys >> np.uint64(31)
    keys *= factors[0]
    order = np.argsort(keys)
    keys = keys[order]
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    kept = order[starts]
    weights = np.add.reduceat(rows.weights[order], starts)
    merged = Rows(rows.ids[: len(kept)], rows.labels[kept], weights)
    copies = np.add.reduceat(copies[order], starts)
    return binned._replace(codes=binned.codes.take(kept, axis=1)), merged, copies
