"""The stages after growth, for classes: a tree for labels, and then its segments."""

from collections.abc import Callable

from treegen.learn import settings
from treegen.learn.compact import effort
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.distil import with_synthetic_rows
from treegen.learn.compact.grow import grow_tree
from treegen.learn.compact.refine import refine
from treegen.learn.compact.search import least_loss, search
from treegen.learn.compact.segments import mixed_leaves, most_segments, with_segments
from treegen.learn.compact.sizing import Size, choose_size
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.compact.unbin import Unbin
from treegen.learn.objective import ErrorRate, LogLoss
from treegen.learn.options import LearningOptions
from treegen.learn.probabilities import estimate_probabilities
from treegen.tree.draft import Draft


def learn_classes(
    data: BinnedExamples,
    objective: ErrorRate,
    greedy: TreeBatch,
    finish: Unbin,
    unit: float,
    options: LearningOptions,
    progress: Callable[[float], None],
) -> Draft:
    """`unit` is the weight that counts as one row."""
    effort.announce(data, greedy)
    size = choose_size(data, greedy)
    if size.is_noise:
        return objective.leaf(data.totals * unit)
    progress(0.7)
    log_loss = LogLoss(objective.class_weights, objective.class_rows)
    smooth = data
    if n_synthetic := effort.synthetic_rows(data):
        smooth = with_synthetic_rows(data, log_loss, n_synthetic)
    fine = smooth.for_objective(log_loss, settings.SEGMENT_MIN_ROWS)
    price = log_loss.leaf_price(distilled=smooth is not data)
    labels_first = options.objective == "accuracy"
    if labels_first:
        tree = _label_tree(data, smooth, greedy, size)
        if not tree.total_loss:
            return finish(tree)[0]
        mixed = mixed_leaves(data, tree) if n_synthetic else tree.leaves()
        tree = with_segments(fine, tree, mixed, price)
    else:
        most = options.max_leaves or size.leaves + most_segments(data.n_rows)
        tree = least_loss(fine, grow_tree(fine, 2 * most), 2 * price, most)
    progress(0.9)

    leaves = tree.leaves().tolist()
    smoothed = (
        dict(zip(leaves, tree.totals(tree.leaves()), strict=True))
        if n_synthetic
        else {}
    )
    tree.objective = objective
    root, nodes = finish(tree)
    priors = {draft: smoothed[node] for draft, node in nodes.items() if smoothed}
    estimate_probabilities(root, objective, priors, weight_of_a_row=unit)
    return root


def _label_tree(
    data: BinnedExamples,
    smooth: BinnedExamples,
    greedy: TreeBatch,
    size: Size,
) -> TreeBatch:
    tree, fits_a_limit = search(data, greedy, size)
    if fits_a_limit:
        return tree
    if smooth is data or data.n_rows > data.effort.synthetic_rows / 2:
        refine(data, tree, settings.REFINE_CUT_PRICE, effort.passes(data, tree))
    else:
        tree = smooth.recounted(tree)
        refine(smooth, tree, 0.0, data.effort.passes)
        tree = data.recounted(tree)
    return tree
