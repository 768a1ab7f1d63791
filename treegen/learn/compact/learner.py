"""The plan of the search. docs/learning.md gives the reasons for each step."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.learn.compact.beam import beam_search
from treegen.learn.compact.bins import NUMBER_BINS, bin_columns
from treegen.learn.compact.finishing import to_draft
from treegen.learn.compact.grove import Grove
from treegen.learn.compact.growth import grow
from treegen.learn.compact.lookahead import cells_per_rival, look_ahead
from treegen.learn.compact.pruning import cut_to, prune, pruning_path
from treegen.learn.compact.refinement import refine
from treegen.learn.compact.sizing import Sizes, measure_sizes
from treegen.learn.compact.splits import find_splits
from treegen.learn.compact.task import Task
from treegen.learn.compact.teacher import with_taught_rows
from treegen.learn.core.counting import Rows
from treegen.learn.core.problem import Problem
from treegen.tree.draft import Draft, preorder

Progress = Callable[[float], None]


class Effort(NamedTuple):
    """Work is counted in cells (a row of a column at a node), never by the clock."""

    # The cells that each step of the search may count.
    cells: float
    trials: int
    rivals: int
    passes: int
    forest_size: int
    taught_rows: int


_EFFORTS = {
    "fast": Effort(0, 0, 0, 0, 0, 0),
    "normal": Effort(6e7, 10, 8, 2, 40, 6_000),
    "thorough": Effort(2e9, 25, 16, 4, 150, 30_000),
}

_MOST_LEAVES = 20_000
# So few rows cannot tell noise from a rule, and are fitted as they stand.
_TINY_TABLE = 25
# With fewer rows, looking ahead finds more accidents than rules.
_ROWS_TO_LOOK_AHEAD = 1_500
# A flawless tree is a rule, not luck, if it has this much behind it.
_ROWS_IN_EACH_LEAF, _ROWS_FOR_EACH_LEAF = 3, 5
_LARGE_LEAF = 0.01
# A beam search is tried up to the first size, and is enough up to the second.
_BEAM_LEAVES, _BEAM_SUFFICES = 16, 7
# Real rows must pay to move a split; taught rows are many enough not to.
_CUT_PRICE = 0.2


def learn(problem: Problem, progress: Progress) -> Draft:
    options, effort = problem.options, _EFFORTS[problem.options.effort]
    grid, bins = bin_columns(problem)
    pooled = 0 < grid.codes.size <= effort.cells / 2
    task = Task.of(problem, grid, pooled=pooled)
    if not options.prune or task.n_rows <= _TINY_TABLE:
        free = task.criterion._replace(cut_price=0.0, subset_price=0.0)
        task = replace(task, criterion=free)

    def finish(tree: Grove) -> Draft:
        if tree.grid is not grid:
            ids = np.arange(len(problem.labels), dtype=np.uint32)
            tree = tree.on_rows(grid, Rows(ids, problem.labels, problem.weights))
        return to_draft(problem, bins, tree)

    search = _Search(task, effort, options.max_leaves, progress)
    tree = search.greedy(options.prune)
    if not options.prune:
        cut_to(tree, options.max_leaves or tree.size)
        return finish(tree)
    # Bins blur a clean boundary, and growth then patches the blur with more leaves.
    if not all(column.exact for column in bins) and (outline := search.outline(tree)):
        root = finish(outline)
        leaves = (draft for draft in preorder(root) if not draft.children)
        if all(np.count_nonzero(leaf.weights) == 1 for leaf in leaves):
            return root
    return finish(search.improved(tree))


class _Search:
    def __init__(
        self, task: Task, effort: Effort, max_leaves: int | None, progress: Progress
    ) -> None:
        self.task, self.effort, self.progress = task, effort, progress
        self.max_leaves = max_leaves
        # Growing past the limit gives pruning something to choose from.
        self.room = (
            min(_MOST_LEAVES, 2 * max_leaves + 16) if max_leaves else _MOST_LEAVES
        )

    def greedy(self, prunes: bool) -> Grove:
        task = self.task
        tree = task.seedling()
        grow(
            task,
            tree,
            tree.roots,
            max_leaves=self.room if prunes else math.inf,
            pairs=self.effort.cells > 0,
            progress=lambda share: self.progress(0.4 * share),
        )
        self.pass_cells = max(task.n_columns * _rows_counted(tree), 1)
        return tree

    def outline(self, tree: Grove) -> Grove | None:
        """The tree's large leaves, if their errors may all lie in blurred bins."""
        total, outline = tree.weight[0], tree.copy()
        prune(self.task, outline, _LARGE_LEAF * total / self.task.unit)
        errors, n_leaves = _errors_then_leaves(outline)
        blur = (n_leaves - 1) * total / NUMBER_BINS
        if errors > min(2 * blur, tree.errors[0] / 10) or n_leaves > (
            self.max_leaves or n_leaves
        ):
            return None
        if self.effort.passes and errors:
            outline = outline.on_rows(self.task.grid, self.task.rows)
            refine(outline, self.task.unit, 0.0, self.effort.passes)
        return outline if _errors_then_leaves(outline)[0] <= blur / 2 else None

    def improved(self, tree: Grove) -> Grove:
        task = self.task
        if task.n_rows <= _TINY_TABLE:
            return self._smallest_exact(tree)
        if self._may_be_a_rule(tree):
            exact = self._smallest_exact(tree.copy())
            if self._lightest_leaf(exact) >= _ROWS_IN_EACH_LEAF:
                return exact

        affordable = int(4 * self.effort.cells / self.pass_cells)
        sizes = measure_sizes(
            task, tree, min(self.effort.trials, affordable), self.room
        )
        if self._is_noise(tree, sizes):
            cut_to(tree, 1)
            return tree
        # A user who sets a limit has said what size will do.
        best = sizes.best(task.n_rows, 1 / 8 if self.max_leaves else 1)
        if self.max_leaves and sizes.leaves[best] > self.max_leaves:
            overfull = np.flatnonzero(sizes.leaves >= self.max_leaves)[-1]
            return self._best_within_limits(
                tree, sizes.prices[overfull], self.max_leaves
            )
        price, n_leaves = sizes.prices[best], int(sizes.leaves[best])
        prune(task, tree, price)
        if tree.depth[tree.leaves()].max() == task.max_depth:
            return self._best_within_limits(tree, price, self.max_leaves or tree.size)
        if task.n_rows >= _ROWS_TO_LOOK_AHEAD:
            tree = self._looking_ahead(tree, 1.3 * price, n_leaves)
        return self._polished(tree)

    def _may_be_a_rule(self, tree: Grove) -> bool:
        errors, n_leaves = _errors_then_leaves(tree)
        if errors or n_leaves > (self.max_leaves or n_leaves):
            return False
        mended = tree.errors[0] / self.task.unit
        if self._lightest_leaf(tree) >= _ROWS_IN_EACH_LEAF:
            return bool(mended >= _ROWS_FOR_EACH_LEAF * (n_leaves - 2))
        # Greed's stray leaves may vanish in a better search.
        return bool(mended >= _ROWS_FOR_EACH_LEAF * n_leaves**2)

    def _lightest_leaf(self, tree: Grove) -> float:
        leaves = tree.leaves()
        return float(
            (tree.weight[leaves] / self.task.class_weights[tree.label[leaves]]).min()
        )

    def _is_noise(self, tree: Grove, sizes: Sizes) -> bool:
        """Neither the first split nor the folds do better than chance allows."""
        task = self.task
        if sizes.held_out_rates is None:
            return False
        first = find_splits(
            task.grid, task.n_classes, tree.spans(tree.roots), task.criterion
        )
        errors = tree.errors[0] / task.unit
        saved = errors - sizes.held_out_rates.min() * tree.weight[0] / task.unit
        chance_bits = math.log2(task.n_columns) + 5
        return bool(first.gain[0] < chance_bits * task.unit and saved < 2 * errors**0.5)

    def _smallest_exact(self, tree: Grove) -> Grove:
        # An error costs as much as a great many leaves.
        task, price = replace(self.task, unit=self.task.unit / 1024), 16.0
        prune(task, tree, price)
        n_leaves = min(len(tree.leaves()), self.max_leaves or tree.size)
        if n_leaves < len(tree.leaves()) or tree.errors[tree.leaves()].any():
            self.task = task
            return self._best_within_limits(tree, price, n_leaves)
        trees = [tree, *self._by_beam(task, n_leaves - 1)]
        n_rivals = self._affordable_rivals(tree)
        if n_rivals >= 2 and min(len(each.leaves()) for each in trees) > _BEAM_SUFFICES:
            trees.append(look_ahead(task, price, n_rivals, self._searching))
        return min(trees, key=_errors_then_leaves)

    def _by_beam(self, task: Task, n_leaves: int) -> list[Grove]:
        cells = 2 * task.n_columns * len(task.rows.ids) + 4 * self.pass_cells
        width = min(self.effort.rivals, int(2 * self.effort.cells / cells))
        if width < 2 or not 2 <= n_leaves <= _BEAM_LEAVES:
            return []
        return [beam_search(task, n_leaves, width)]

    def _best_within_limits(self, tree: Grove, price: float, n_leaves: int) -> Grove:
        """Where a limit binds, the fewest training errors are the aim."""
        task = self.task
        prune(task, tree, price / 2)
        cut_to(tree, n_leaves)
        trees = [tree, *self._by_beam(task, min(n_leaves, len(tree.leaves())))]
        n_rivals = self._affordable_rivals(tree)
        for factor in (1, 0.25) if n_rivals >= 4 else ():
            trees.append(look_ahead(task, factor * price, n_rivals, self._searching))
            cut_to(trees[-1], n_leaves)
        for each in trees:
            self._refine(each, 0.0)
        return min(trees, key=_errors_then_leaves)

    def _looking_ahead(self, tree: Grove, price: float, n_leaves: int) -> Grove:
        n_rivals = self._affordable_rivals(tree)
        if n_rivals < 2:
            return tree
        other = look_ahead(self.task, price, n_rivals, self._searching)
        prices = price * 1.05 ** np.arange(60)
        fits = pruning_path(self.task, other, prices).leaves[0] <= n_leaves
        prune(self.task, other, prices[fits.argmax() if fits.any() else -1])
        return other

    def _polished(self, tree: Grove) -> Grove:
        task, effort = self.task, self.effort
        n_new = int(min(effort.taught_rows, 40 * task.n_rows))
        forest_cells = effort.forest_size * self.pass_cells / task.n_columns**0.5
        teaches = (
            task.n_rows * 2 <= n_new
            and forest_cells + 10 * n_new * task.n_columns <= effort.cells
        )
        if teaches and tree.column[0] >= 0:
            tree = tree.on_rows(*with_taught_rows(task, effort.forest_size, n_new))
            unit = task.unit * tree.weight[0] / task.class_totals.sum()
            refine(tree, unit, 0.0, effort.passes)
        else:
            self._refine(tree, _CUT_PRICE)
        return tree

    def _refine(self, tree: Grove, cut_price: float) -> None:
        cells = max(self.task.n_columns * _rows_counted(tree), 1)
        passes = min(self.effort.passes, int(self.effort.cells / cells))
        refine(tree, self.task.unit, cut_price, passes)

    def _affordable_rivals(self, tree: Grove) -> int:
        cells = max(cells_per_rival(self.task, tree), self.pass_cells)
        return min(
            self.effort.rivals, self.task.n_columns, int(self.effort.cells / cells)
        )

    def _searching(self, share: float) -> None:
        self.progress(0.5 + 0.45 * share)


def _rows_counted(tree: Grove) -> int:
    return sum(int(tree.spans(splits).sizes.sum()) for splits in tree.levels())


def _errors_then_leaves(tree: Grove) -> tuple[float, int]:
    leaves = tree.leaves()
    return round(float(tree.errors[leaves].sum()), 6), len(leaves)
