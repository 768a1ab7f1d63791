"""The stages after growth, for a number: choose the size, distil, search."""

from treegen.learn import settings
from treegen.learn.compact import effort
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.distil import with_synthetic_rows
from treegen.learn.compact.grow import grow_tree
from treegen.learn.compact.search import least_loss
from treegen.learn.compact.sizing import (
    has_clear_split,
    size_for_distilled_numbers,
    size_for_numbers,
)
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.compact.unbin import Unbin
from treegen.learn.squared_error import SquaredError
from treegen.learn.values import shrink_values
from treegen.tree.draft import Draft


def learn_numbers(
    data: BinnedExamples,
    objective: SquaredError,
    greedy: TreeBatch,
    finish: Unbin,
    unit: float,
) -> Draft:
    """`unit` is the weight that counts as one row."""
    effort.announce(data, greedy)
    noise = greedy.total_loss / (greedy.loss[0] or 1)
    is_exact = noise < settings.LEAST_NOISE and 10 * greedy.n_leaves < data.n_rows
    n_synthetic = 0 if is_exact or data.is_tiny else effort.synthetic_rows(data)
    # On noisy numbers with no limit to meet, a wide search does worse on new rows.
    widely = data.is_limited or is_exact or data.is_tiny
    # Folds choose the size of a small table poorly, but they do tell it from noise.
    size = None
    if n_synthetic < 2 * data.n_rows or not has_clear_split(data, greedy):
        size = size_for_numbers(data, greedy)
        n_synthetic *= size.leaves > 1
    if n_synthetic:
        data = with_synthetic_rows(data, objective, n_synthetic)
        most = size.leaves if size else settings.MOST_DISTILLED_LEAVES
        greedy = grow_tree(data, min(data.room, 2 * most))
    size = size or size_for_distilled_numbers(data, greedy, noise)
    # The size is settled, so the search may spend its leaves at a low price.
    tree = least_loss(data, greedy, size.price / 4, size.leaves, widely=widely)
    leaves = tree.leaves()
    values = objective.value_of(tree.totals(leaves)) if n_synthetic else None
    root, nodes = finish(tree)
    if values is not None:
        smoothed = dict(zip(leaves.tolist(), values.tolist(), strict=True))
        priors = {draft: smoothed[node] for draft, node in nodes.items()}
        shrink_values(priors, unit, settings.VALUE_PRIOR_ROWS)
    return root
