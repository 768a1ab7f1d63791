"""A beam search for the best tree of a few leaves.

Each round gives every tree in the beam one more leaf, in several ways, and keeps the
trees that have the least impurity.
"""

from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.candidates import find_candidates
from treegen.learn.compact.memo import recalled
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels.rows import Rows, Spans, span

# A tree's splits in the order in which they are made: each one's node, column and bits.
_Steps = tuple[tuple[int, int, Array], ...]


class _Leaf(NamedTuple):
    impurity: float
    loss: float
    # The node's number, once the tree's splits are made in their order.
    node: int
    depth: int
    rows: Rows


class _Partial(NamedTuple):
    splits: _Steps
    leaves: tuple[_Leaf, ...]

    @property
    def impurity(self) -> float:
        return round(sum(leaf.impurity for leaf in self.leaves), 6)

    @property
    def loss(self) -> float:
        return round(sum(leaf.loss for leaf in self.leaves), 6)


def beam_search(data: BinnedExamples, max_leaves: int, width: int) -> TreeBatch:
    """The least loss found within `max_leaves`, and then the fewest leaves."""
    # A longer search passes through the same rounds, and serves larger limits too.
    most = max_leaves
    if data.memo is not None and max_leaves > settings.NESTED_DEPTH:
        most = settings.BEAM_LEAVES
    best = recalled(
        data, ("beam", most, width), lambda: _best_by_size(data, most, width)
    )
    tree = data.new_tree()
    for node, column, bits in best[:max_leaves][-1]:
        tree.split(np.array([node]), np.array([column]), bits[None])
    return tree


def _best_by_size(data: BinnedExamples, max_leaves: int, width: int) -> list[_Steps]:
    """The best tree within one leaf, within two, and so on while there is a better."""
    best = _Partial((), (_leaf(data.new_tree(), 0, 0),))
    beam, found = [best], [best.splits]
    while len(found) < max_leaves and beam and best.loss:
        grown = _successors(data, beam, width)
        best = min([best, *grown], key=lambda partial: partial.loss)
        found.append(best.splits)
        # Trees that have the same impurity are nearly always the same tree.
        distinct = {partial.impurity: partial for partial in reversed(grown)}
        beam = [distinct[key] for key in sorted(distinct)[:width]]
    return found


def _successors(
    data: BinnedExamples, beam: list[_Partial], n_candidates: int
) -> list[_Partial]:
    """Split the most mixed leaf of each tree."""
    chosen = []
    for partial in beam:
        mixed = [f for f in partial.leaves if f.loss and f.depth < data.max_depth]
        if mixed:
            chosen.append((partial, max(mixed, key=lambda leaf: leaf.impurity)))
    if not chosen:
        return []
    leaves = [leaf for _, leaf in chosen]
    rows = Rows(*map(np.concatenate, zip(*(f.rows for f in leaves), strict=True)))
    owners = np.repeat(np.arange(len(leaves)), [len(f.rows.ids) for f in leaves])
    spans, depths = (
        Spans.of(rows, owners, len(leaves)),
        np.array([f.depth for f in leaves]),
    )
    parents = TreeBatch(data.binned, data.objective, spans, depths)
    whose, candidates = find_candidates(data, parents, parents.roots, n_candidates)
    trial = parents.branch_off(whose)
    trial.split(trial.roots, candidates.column, candidates.bits)

    grown = []
    for root, owner in enumerate(whose.tolist()):
        partial, parent = chosen[owner]
        left, number = trial.left[root], 2 * len(partial.splits) + 1
        children = _leaf(trial, left, number), _leaf(trial, left + 1, number + 1)
        others = (leaf for leaf in partial.leaves if leaf is not parent)
        split = parent.node, candidates.column[root], candidates.bits[root]
        grown.append(_Partial((*partial.splits, split), (*others, *children)))
    return grown


def _leaf(trees: TreeBatch, node: int, number: int) -> _Leaf:
    rows = span(trees.rows, trees.start[node], trees.stop[node])
    impurity = trees.objective.impurity(trees.objective.add_up(rows)).item()
    return _Leaf(impurity, trees.loss[node], number, trees.depth[node], rows)
