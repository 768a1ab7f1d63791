"""A regression tree: its splits from a sample, and its numbers from every row."""

from dataclasses import replace

import numpy as np

from treegen.columns.arrays import read_array
from treegen.learn.fitting import Progress, fit
from treegen.learn.options import LearningOptions
from treegen.learn.values import LabelRanges
from treegen.tables.roles.quantities import require_finite
from treegen.training.large.editing import thaw, with_root
from treegen.training.large.sample_learner import scaled_min_leaf
from treegen.training.large.sampling import Sampled
from treegen.tree.answers import NumberAnswer
from treegen.tree.draft import Draft
from treegen.tree.model import Tree
from treegen.tree.statistics import Moments


def learn_numbers(
    sampled: Sampled, options: LearningOptions, progress: Progress
) -> tuple[Tree, LabelRanges]:
    examples = sampled.take_examples()
    least = scaled_min_leaf(options.min_leaf, len(examples) / sampled.n_rows)
    tree = fit(examples, replace(options, min_leaf=least, unseen="fallback"), progress)
    tree = with_root(tree, thaw(tree, examples.columns)[0], examples.columns)

    while True:
        drafts, ranges = _counted(tree, sampled)
        root, changed = _without_small_leaves(drafts, options.min_leaf or 0)
        tree = with_root(tree, root, tree.columns)
        if not changed:
            return tree, ranges


def _counted(tree: Tree, sampled: Sampled) -> tuple[list[Draft], LabelRanges]:
    """The nodes as drafts, whose leaves describe all rows. It takes one pass."""
    # Errors are summed around each leaf's present mean, which keeps them precise.
    centres = np.array([getattr(node.stats, "mean", 0.0) for node in tree.nodes])
    sums, ranges = np.zeros((3, len(tree.nodes))), LabelRanges.empty(tree)
    for leaves, raw, counts in sampled.table.count(tree, sampled.decoder):
        labels = read_array(sampled.decoder.label, raw)
        require_finite(tree.label, labels)
        known = ~np.isnan(labels)
        leaves, labels = leaves[known], labels[known]
        weights = np.ones(len(leaves)) if counts is None else counts[known]
        ranges.widen(leaves, labels)
        errors = labels - centres[leaves]
        for total, amounts in zip(sums, (1, errors, errors**2), strict=True):
            total += np.bincount(leaves, weights * amounts, len(total))

    drafts = thaw(tree, tree.columns)
    for at in np.flatnonzero(tree.node_is_leaf).tolist():
        rows = float(sums[0, at])
        shift, square = (sums[1:, at] / max(rows, 1)).tolist()
        variance = float(f"{max(square - shift * shift, 0):.9g}")
        mean = float(f"{centres[at] + shift:.13g}")
        drafts[at].stats = Moments(rows, mean, variance)
        drafts[at].answer = NumberAnswer((mean,))
    return drafts, ranges


def _without_small_leaves(drafts: list[Draft], least: int) -> tuple[Draft, bool]:
    """A small leaf's sibling takes its rows. Returns the root, and whether any did."""
    top, changed = Draft(children=[drafts[0]]), False
    for parent in reversed([top, *drafts]):
        for branch, split in enumerate(parent.children):
            for side, child in enumerate(split.children):
                if not child.children and child.stats.rows < least:
                    parent.children[branch], changed = split.children[1 - side], True
                    break
    return top.children[0], changed
