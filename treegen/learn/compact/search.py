"""Improving on the greedy tree. docs/learning.md gives the reasons for each step."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from treegen.learn.compact.beam import beam_search
from treegen.learn.compact.effort import Effort
from treegen.learn.compact.evidence import (
    is_clearly_better,
    is_noise,
    is_rule,
    is_tiny,
    may_hide_rule,
)
from treegen.learn.compact.grove import Grove
from treegen.learn.compact.growth import grow
from treegen.learn.compact.lookahead import look_ahead
from treegen.learn.compact.pruning import cut_to, prune, pruning_path
from treegen.learn.compact.rare import with_rare_rules
from treegen.learn.compact.refinement import refine
from treegen.learn.compact.sizing import measure_sizes
from treegen.learn.compact.task import Task
from treegen.learn.compact.teacher import with_taught_rows

_MOST_LEAVES = 20_000
# With fewer rows, looking ahead finds more accidents than rules.
_ROWS_TO_LOOK_AHEAD = 1_500
# With fewer rows, the price of a split can hide the first step of a clean rule.
_ROWS_TO_TRUST_PRICES = 300
# A wider search fits more noise, so its leaves must cost more.
_LOOKAHEAD_SURCHARGE = 1.3
# A beam search is tried up to the first size, and is enough up to the second.
_BEAM_LEAVES, _BEAM_SUFFICES = 16, 7
# Real rows must pay to move a split; taught rows are many enough not to.
_CUT_PRICE = 0.2


@dataclass(frozen=True)
class Search:
    task: Task
    effort: Effort
    max_leaves: int | None
    progress: Callable[[float], None]

    @property
    def room(self) -> int:
        """Growing past the limit gives pruning something to choose from."""
        if self.max_leaves is None:
            return _MOST_LEAVES
        return 2 * self.max_leaves + 16

    def greedy(self, room: float) -> Grove:
        tree = self.task.seedling()
        return grow(
            self.task,
            tree,
            tree.roots,
            max_leaves=room,
            pairs=self.effort.cells > 0,
            progress=lambda share: self.progress(0.5 * share),
        )

    def improve(self, greedy: Grove) -> Grove:
        task = self.task
        if is_tiny(task):
            return self._fewest_errors(greedy)
        if rule := self._clean_rule(greedy):
            return rule
        self.effort.announce(task, greedy)
        sizes = measure_sizes(task, greedy, self.effort.trials_for(greedy), self.room)
        if is_noise(task, greedy, sizes):
            cut_to(greedy, 1)
            return greedy
        best = sizes.best(task.n_rows, limited=self.max_leaves is not None)
        if self.max_leaves and sizes.leaves[best] > self.max_leaves:
            overfull = np.flatnonzero(sizes.leaves >= self.max_leaves)[-1]
            return self._best_within(greedy, sizes.prices[overfull], self.max_leaves)

        price, tree = sizes.prices[best], greedy.copy()
        prune(task, tree, price)
        if greedy.depth[greedy.leaves()].max() == task.max_depth:
            within = self._best_within(greedy, price, self.max_leaves or _MOST_LEAVES)
            binds = tree.depth[tree.leaves()].max() == task.max_depth
            if binds or is_clearly_better(task, within, tree, price):
                return within
            greedy = tree = tree.on_rows(task.grid, task.rows)
        if task.n_rows >= _ROWS_TO_LOOK_AHEAD:
            tree = self._looking_ahead(greedy, price, tree.n_leaves) or tree
        tree = self._polish(tree)
        ruled = with_rare_rules(task, tree, price)
        return ruled if ruled.n_leaves <= (self.max_leaves or math.inf) else tree

    def _clean_rule(self, greedy: Grove) -> Grove | None:
        """The smallest tree without errors, if there is one and it is not luck."""
        search = self
        if greedy.n_errors and self.task.n_rows < _ROWS_TO_TRUST_PRICES:
            search = replace(self, task=self.task.with_free_splits())
            greedy = search.greedy(self.room)
        if not may_hide_rule(self.task, greedy):
            return None
        tree = search._fewest_errors(greedy.on_rows(self.task.grid, self.task.rows))
        return tree if is_rule(self.task, tree) else None

    def _fewest_errors(self, greedy: Grove) -> Grove:
        """Only between trees with equal errors do the leaves count."""
        task, price = replace(self.task, unit=self.task.unit / 1024), 16.0
        prune(task, greedy, price)
        limit = min(greedy.n_leaves, self.max_leaves or greedy.size)
        if greedy.n_errors or limit < greedy.n_leaves:
            return replace(self, task=task)._best_within(greedy, price, limit)
        best = min(greedy, self._by_beam(greedy, limit - 1), key=_errors_then_leaves)
        n_rivals = self.effort.rivals_for(task, greedy, price)
        if n_rivals < 2 or best.n_leaves <= _BEAM_SUFFICES:
            return best
        other = look_ahead(task, price, n_rivals, self._searching)
        return min(best, other, key=_errors_then_leaves)

    def _best_within(self, greedy: Grove, price: float, max_leaves: int) -> Grove:
        """Where a limit binds, the fewest training errors are the aim."""
        task, trees = self.task, [greedy]
        n_rivals = self.effort.rivals_for(task, greedy, price) // 2
        for factor in (1, 0.25) if n_rivals >= 2 else ():
            trees.append(look_ahead(task, factor * price, n_rivals, self._searching))
        prune(task, greedy, price / 2)
        trees.append(self._by_beam(greedy, min(max_leaves, 2 * greedy.n_leaves)))
        for tree in dict.fromkeys(trees):
            prune(task, tree, price / 2)
            cut_to(tree, max_leaves)
            refine(task, tree, 0.0, self.effort.passes_for(tree))
        return min(trees, key=_errors_then_leaves)

    def _by_beam(self, greedy: Grove, max_leaves: int) -> Grove:
        width = self.effort.beam_width_for(greedy)
        if width < 2 or not 2 <= max_leaves <= _BEAM_LEAVES:
            return greedy
        return beam_search(self.task, max_leaves, width)

    def _looking_ahead(
        self, greedy: Grove, price: float, n_leaves: int
    ) -> Grove | None:
        price *= _LOOKAHEAD_SURCHARGE
        n_rivals = self.effort.rivals_for(self.task, greedy, price)
        if n_rivals < 2 or n_leaves == 1:
            return None
        tree = look_ahead(self.task, price, n_rivals, self._searching)
        prices = price * 1.05 ** np.arange(60)
        fits = pruning_path(self.task, tree, prices).leaves[0] <= n_leaves
        prune(self.task, tree, prices[fits.argmax() if fits.any() else -1])
        cut_to(tree, self.max_leaves or tree.size)
        return tree

    def _polish(self, tree: Grove) -> Grove:
        task, effort = self.task, self.effort
        n_taught = effort.taught_rows_for(task)
        if not n_taught or tree.n_leaves == 1:
            refine(task, tree, _CUT_PRICE, effort.passes_for(tree))
            return tree
        task = with_taught_rows(task, effort.forest_size, n_taught)
        trees = [tree.on_rows(task.grid, task.rows)]
        if tree.n_leaves <= _BEAM_LEAVES:
            trees.append(beam_search(task, tree.n_leaves, effort.rivals // 2))
        for each in trees:
            refine(task, each, 0.0, effort.passes)
        return min(trees, key=_errors_then_leaves)

    def _searching(self, share: float) -> None:
        self.progress(0.5 + 0.45 * share)


def _errors_then_leaves(tree: Grove) -> tuple[float, int]:
    return tree.n_errors, tree.n_leaves
