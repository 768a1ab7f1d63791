"""Clean rules: small trees that make no error, which no price should prune."""

import math
from collections.abc import Iterator
from dataclasses import replace

from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.grow import grow_tree
from treegen.learn.compact.prune import limit_leaves, prune
from treegen.learn.compact.refine import refine
from treegen.learn.compact.search import least_loss
from treegen.learn.compact.trees import TreeBatch
from treegen.tree.draft import Draft, preorder


def possible_clean_rules(
    data: BinnedExamples, greedy: TreeBatch, *, coarse: bool
) -> Iterator[TreeBatch]:
    """Trees for `is_clean_rule` to judge. `coarse` bins hold several values each."""
    if coarse:
        yield from _without_patches(data, greedy)
    if greedy.total_loss and data.n_rows < settings.ROWS_TO_TRUST_PRICES:
        data = data.with_free_splits()
        greedy = grow_tree(data, data.room)
    # In a table far larger than the tree, a search may remove the small leaves.
    is_large = _label_bits(data) > 10 * greedy.n_leaves**2
    leaves = greedy.leaves()
    rows = greedy.weight[leaves] / data.objective.row_weights[greedy.answer[leaves]]
    is_likely = is_large or _is_no_luck(data, len(leaves), rows.min())
    if data.is_tiny or (is_likely and not greedy.total_loss):
        # With so small a unit for prices, size only decides between equal losses.
        exact = replace(data, unit=data.unit / 1024)
        yield least_loss(exact, data.recounted(greedy), 16.0, greedy.n_leaves)


def is_clean_rule(data: BinnedExamples, root: Draft, weight_of_a_row: float) -> bool:
    leaves = [draft.stats for draft in preorder(root) if not draft.children]
    fewest_rows = min(leaf.rows for leaf in leaves) / weight_of_a_row
    is_pure = not any(leaf.impurity for leaf in leaves)
    return data.is_tiny or (is_pure and _is_no_luck(data, len(leaves), fewest_rows))


def _without_patches(data: BinnedExamples, greedy: TreeBatch) -> Iterator[TreeBatch]:
    """Growth patches a boundary that falls inside a bin with many small leaves.

    Yields the large leaves, if all their errors may lie in the bins at the thresholds.
    """
    total, tree = greedy.weight[0], greedy.copy()
    prune(data, tree, settings.PATCH_SHARE * total / data.unit)
    limit_leaves(tree, data.max_leaves)
    in_bins = (tree.n_leaves - 1) * total / settings.NUMBER_BINS
    if tree.total_loss > min(2 * in_bins, greedy.loss[0] / 10):
        return
    if data.effort.passes and tree.total_loss:
        tree = data.recounted(tree)
        refine(data, tree, 0.0, data.effort.passes)
    if tree.total_loss <= in_bins / 2:
        yield tree


def _is_no_luck(data: BinnedExamples, n_leaves: int, fewest_rows: float) -> bool:
    """Whether each leaf has a few rows and the tree is shorter than the labels."""
    tree_bits = (n_leaves - 1) * math.log2(data.binned.n_codes.sum())
    return (
        fewest_rows >= settings.RULE_MIN_LEAF - 1e-9
        and _label_bits(data) > tree_bits + settings.BITS_OF_LUCK
    )


def _label_bits(data: BinnedExamples) -> float:
    return float(data.objective.impurity(data.totals / data.objective.row_weights))
