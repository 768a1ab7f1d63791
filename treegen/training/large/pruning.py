"""Labelling and pruning a tree by the counts of all rows."""

from typing import Any, NamedTuple

import numpy as np

from treegen.columns.arrays import Floats
from treegen.learn.compact.segments import most_segments
from treegen.learn.compact.sizing import middle_of_least, size_cost
from treegen.learn.objective import ErrorRate, LogLoss
from treegen.learn.options import LearningOptions
from treegen.learn.probabilities import estimate_probabilities
from treegen.learn.pruning.leaf_limit import best_cuts
from treegen.learn.pruning.price_path import levels_of, price_path
from treegen.training.large.editing import errors_at, thaw, with_root
from treegen.tree.draft import Draft
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.per_class import (
    Entries,
    per_class,
)
from treegen.tree.statistics import ClassCounts

Children = list[tuple[int, ...]]


class Pruned(NamedTuple):
    tree: Tree
    # Lower is better.
    cost: float
    # The weight of errors that one more leaf must save.
    price: float


class Pruner:
    def __init__(self, objective: ErrorRate, options: LearningOptions) -> None:
        self.objective, self.options = objective, options
        self.n_rows = float(objective.class_rows.sum())
        self.total = float(objective.class_rows @ objective.class_weights)
        self.unit = self.total / self.n_rows
        self.is_limited = (options.max_leaves, options.max_depth) != (None, None)
        self.chooses_size = chooses_size(options)

    def prune(self, tree: Tree, counts: Floats) -> Pruned:
        """`counts` is by node and class, and is filled in at the splits too."""
        totals = counts * self.objective.class_weights
        labels = totals.argmax(axis=1)
        errors = errors_at(totals, labels)
        children = self._children(tree, counts.sum(axis=1))
        if not self.chooses_size:
            cuts = {at for at, below in enumerate(children) if not below}
            leaves = _reached(children, cuts)
            root = self._cut(tree, counts, cuts)[0]
            return Pruned(
                with_root(tree, root, tree.columns), errors[leaves].sum(), 0.0
            )

        prices = self.unit * 1.2 ** np.arange(np.log(self.n_rows) / np.log(1.2))
        path = price_path(levels_of(children), errors, prices, [errors])
        step = middle_of_least(self._costs(path.sums[0, 0], path.leaves[0]))
        cuts = set(np.flatnonzero(path.is_leaf[:, step]).tolist())
        limit = self.options.max_leaves
        if limit and len(_reached(children, cuts)) > limit:
            costs = errors + prices[step]
            cuts = set(
                best_cuts(children, labels.tolist(), lambda at, _: costs[at], limit)
            )
        leaves = _reached(children, cuts)
        wrong, n_leaves = errors[leaves].sum(), len(leaves)
        cost = float(self._costs(wrong, np.array([n_leaves]))[0])
        tree = self._with_segments(tree, counts, children, leaves)
        return Pruned(tree, cost, self._price(wrong, n_leaves))

    def _with_segments(
        self, tree: Tree, counts: Floats, children: Children, label_leaves: list[int]
    ) -> Tree:
        """Keep the splits below `label_leaves` that pay for themselves in log loss."""
        objective = self.objective
        most = len(label_leaves) + most_segments(self.n_rows)
        limit = self.options.max_leaves or most
        totals = counts * objective.class_weights
        losses, labels = objective.impurity(totals) / self.unit, totals.argmax(axis=1)
        labels_first = self.options.objective == "accuracy"
        above, pending = set(label_leaves), [0] * labels_first
        while pending:
            if (at := pending.pop()) not in above:
                losses[at] = np.inf
                pending += children[at]
        if self.options.split_first is not None:
            losses[0] = np.inf
        log_loss = LogLoss(objective.class_weights, objective.class_rows)
        prices = np.array([log_loss.leaf_price(distilled=False)])
        path = price_path(levels_of(children), losses, prices)
        cuts = set(np.flatnonzero(path.is_leaf).tolist())
        if path.leaves.item() > limit:
            cuts = set(
                best_cuts(children, labels.tolist(), lambda at, _: losses[at], limit)
            )
        drafts = self._cut(tree, counts, cuts)
        estimate_probabilities(drafts[0], objective, {})
        return with_root(tree, drafts[0], tree.columns)

    def _costs(self, errors: Any, leaves: Floats) -> Floats:
        """The cost of trees, if each leaf makes one more error on new rows."""
        rates = (errors + self.unit * leaves) / self.total
        return size_cost(rates, leaves, self.n_rows, limited=self.is_limited)

    def _price(self, errors: float, n_leaves: int) -> float:
        """The errors that cost as much as one more leaf does."""
        leaves = max(n_leaves, 4) + np.array([0, 1, 0])
        now, larger, worse = self._costs(
            errors + self.unit * np.array([0, 0, 1]), leaves
        )
        return float(self.unit * (larger - now) / (worse - now))

    def _children(self, tree: Tree, rows: Floats) -> Children:
        """Each node's children. A split whose branches have too few rows gets none."""
        least = self.options.min_leaf or 0
        return [
            ()
            if isinstance(node, Leaf)
            or (least and np.count_nonzero(rows[list(node.children)] >= least) < 2)
            else node.children
            for node in tree.nodes
        ]

    def _cut(self, tree: Tree, counts: Floats, cuts: set[int]) -> list[Draft]:
        drafts = thaw(tree, tree.columns)
        weights = counts * self.objective.class_weights
        filled = np.flatnonzero(weights.any(axis=1))
        self.objective.fill_leaves(
            [drafts[at] for at in filled], Entries.of(weights[filled])
        )
        for at, draft in enumerate(drafts):
            # A branch that no row takes answers as its parent would.
            for child in getattr(tree.nodes[at], "children", ()):
                if not counts[child].any():
                    empty = drafts[child]
                    empty.stats = ClassCounts(per_class(counts.shape[1], {}))
                    empty.answer = draft.answer
            if at in cuts:
                draft.children, draft.groups = [], []
        return drafts


def chooses_size(options: LearningOptions) -> bool:
    """Whether exact counts prune the tree. ID3, C4.5 and `--no-prune` keep theirs."""
    return options.algorithm == "compact" and options.prune


def _reached(children: Children, cuts: set[int]) -> list[int]:
    leaves, pending = [], [0]
    while pending:
        at = pending.pop()
        if at in cuts or not children[at]:
            leaves.append(at)
        else:
            pending += children[at]
    return leaves
