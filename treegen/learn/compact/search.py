"""Searching for a better tree than the greedy one, at the size that was chosen."""

import math
from collections.abc import Iterator

import numpy as np

from treegen.learn import settings
from treegen.learn.compact import effort
from treegen.learn.compact.beam import beam_search
from treegen.learn.compact.binned import NO_LIMIT, BinnedExamples
from treegen.learn.compact.lookahead import look_ahead
from treegen.learn.compact.prune import limit_leaves, prune, pruning_path
from treegen.learn.compact.refine import refine
from treegen.learn.compact.sizing import Size
from treegen.learn.compact.trees import TreeBatch


def search(
    data: BinnedExamples, greedy: TreeBatch, size: Size
) -> tuple[TreeBatch, bool]:
    """The best tree found, and whether a limit on leaves or depth shaped it."""
    tree = greedy.copy()
    prune(data, tree, size.price)
    if size.is_limited or _is_deepest(data, greedy):
        binds = size.is_limited or _is_deepest(data, tree)
        # Searching reorders the rows, which the other trees then could not use.
        start = greedy if binds else data.recounted(greedy)
        within = least_loss(data, start, size.price, data.max_leaves)
        if binds or _is_clearly_better(data, within, tree, size.price):
            return within, True
    return _looked_ahead(data, greedy, tree, size.price), False


def least_loss(
    data: BinnedExamples,
    greedy: TreeBatch,
    price: float,
    max_leaves: int,
    *,
    widely: bool = True,
) -> TreeBatch:
    """The tree with the least training loss that is found, then the fewest leaves.

    Unless it searches `widely`, it only prunes and refines the greedy tree.
    """
    data, max_leaves = data.for_least_loss(), min(max_leaves, data.max_leaves)
    # Under a limit on leaves, refining them all gains nothing on new rows.
    refines_each = data.max_leaves == NO_LIMIT
    trees = []
    for tree in _searches(data, greedy, price, max_leaves) if widely else [greedy]:
        prune(data, tree, price / 2)
        limit_leaves(tree, max_leaves)
        if refines_each:
            _refine(data, tree)
        trees.append(tree)
        is_small = tree.n_leaves <= settings.BEAM_SUFFICES
        if tree is not greedy and is_small and not tree.total_loss:
            break
    best = min(trees, key=lambda tree: (tree.total_loss, tree.n_leaves))
    if not refines_each:
        _refine(data, best)
    return best


def _refine(data: BinnedExamples, tree: TreeBatch) -> None:
    if tree.total_loss:
        refine(data, tree, 0.0, effort.passes(data, tree))


def _searches(
    data: BinnedExamples,
    greedy: TreeBatch,
    price: float,
    max_leaves: int,
) -> Iterator[TreeBatch]:
    """Trees from each search, the cheapest first. The caller prunes each in place."""
    # Where loss remains, a lower price may find a tree that the limit suits better.
    prices = [price, price / 4] if greedy.total_loss else [price]
    if data.max_leaves < NO_LIMIT:
        prices = [settings.RUNG ** round(math.log(price / 2, settings.RUNG))]
    n_candidates = effort.candidates(data, greedy, prices[0]) // len(prices)
    width = effort.beam_width(data, greedy)
    yield greedy
    n_leaves = min(max_leaves, 2 * greedy.n_leaves)
    if width >= 2 and 2 <= n_leaves <= settings.BEAM_LEAVES:
        yield beam_search(data, n_leaves, width)
    if greedy.total_loss and (widths := effort.nested_widths(data)):
        yield look_ahead(data, price / 2, *widths)
    if n_candidates >= 2:
        for each in prices:
            yield look_ahead(data, each, n_candidates)


def _looked_ahead(
    data: BinnedExamples, greedy: TreeBatch, pruned: TreeBatch, price: float
) -> TreeBatch:
    """A tree of no more leaves than `pruned`, or `pruned` if there is no search."""
    if data.n_rows < settings.ROWS_TO_LOOK_AHEAD or pruned.n_leaves == 1:
        return pruned
    price *= settings.LOOKAHEAD_SURCHARGE
    n_candidates = effort.candidates(data, greedy, price)
    if n_candidates < 2:
        return pruned
    tree = look_ahead(data, price, n_candidates)
    prices = price * 1.05 ** np.arange(60)
    fits = pruning_path(data, tree, prices).leaves[0] <= pruned.n_leaves
    prune(data, tree, prices[fits.argmax() if fits.any() else -1])
    limit_leaves(tree, data.max_leaves)
    return tree


def _is_deepest(data: BinnedExamples, tree: TreeBatch) -> bool:
    return bool(tree.depth[tree.leaves()].max() == data.max_depth)


def _is_clearly_better(
    data: BinnedExamples, tree: TreeBatch, other: TreeBatch, price: float
) -> bool:
    """Whether `tree` pays for its extra leaves, by more than a search's luck."""
    saved = (other.total_loss - tree.total_loss) / data.unit
    owed = price * (tree.n_leaves - other.n_leaves)
    return saved > owed + 2 * math.sqrt(other.total_loss / data.unit)
