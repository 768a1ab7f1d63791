"""Mask tables, which find the leaves of all members at once, with no branches.

Each leaf has a bit, and each bin of each column a row of such bits: set for the leaves
that a value of that bin can reach. The AND of one row from each column leaves a single
bit of each member. A member fills whole words, and a word with no bit left adds 0, so
the sum keeps its order and its value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.parallel import parallel_map
from treegen.tree.bins import Bins, find_bins
from treegen.tree.interpreter import branches
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf

if TYPE_CHECKING:
    from treegen.tree.ensemble import Ensemble

_MOST_WORDS = 1 << 24
# One step down a tree takes about as long as the AND of this many words.
_WORDS_PER_STEP = 12
# So few rows are taken at once that their words stay in the processor's cache.
_ROWS_AT_ONCE, _ROWS_PER_JOB = 128, 4096


@dataclass(frozen=True, eq=False)
class Masks:
    bins: list[Bins]
    # Each column's first row of `table`.
    first_rows: list[int]
    # By row and word.
    table: Array
    # The leaves' values, by word, bit and score. An extra bit holds zeros, for a word
    # with no bit left.
    values: Floats
    # The first score that each word adds to, in rising order.
    scores: list[int]

    def add(self, totals: Array, arrays: Sequence[Array]) -> None:
        """Add each row's leaves to `totals`, which is by score and row."""
        values = np.ascontiguousarray(self.values.transpose(0, 2, 1), totals.dtype)

        def add_rows(start: int) -> None:
            rows = slice(start, start + _ROWS_PER_JOB)
            some = totals[:, rows]
            found = self._bits([array[rows] for array in arrays], some.shape[1])
            for score, own, bits in zip(self.scores, values, found, strict=True):
                some[score : score + len(own)] += own.take(bits, axis=1)

        parallel_map(add_rows, range(0, totals.shape[1], _ROWS_PER_JOB))

    def _bits(self, arrays: Sequence[Array], n_rows: int) -> Array:
        """The position of the bit that is left, by word and row."""
        columns = zip(self.bins, self.first_rows, arrays, strict=True)
        first, *others = [bins.of(array) + row for bins, row, array in columns]
        bits = np.empty((n_rows, len(self.scores)), np.uint8)
        for start in range(0, n_rows, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            words = self.table.take(first[rows], axis=0)
            for other in others:
                words &= self.table.take(other[rows], axis=0)
            words -= 1
            np.bitwise_count(words, out=bits[rows])
        return np.ascontiguousarray(bits.T)


def masks_pay(ensemble: Ensemble, bits: int) -> bool:
    """Whether masks fit in memory, and are quicker than walking the members."""
    words = sum(-(-len(member.values) // bits) for member in ensemble.members)
    rows = sum(len(bins.examples) for bins in find_bins(ensemble))
    if not 0 < rows * words <= _MOST_WORDS:
        return False
    steps = sum(tree.depth for tree in ensemble.trees)
    return len(ensemble.columns) * words <= _WORDS_PER_STEP * steps


def build_masks(ensemble: Ensemble, bits: int, least_bits: int = 0) -> Masks:
    """A word has `bits` leaves, 64 at most. Each member gets `least_bits` or more."""
    bins = find_bins(ensemble)
    edges = [0, *accumulate(len(own.examples) for own in bins)]
    words, values, scores = [], [], []
    for at in ensemble.order_of_terms:
        member, tree = ensemble.members[at], ensemble.trees[at]
        starts = range(0, max(len(member.values), least_bits), bits)
        words.append(_reachable(tree, bins, edges, bits, len(starts)))
        for start in starts:
            some = member.values[start : start + bits]
            values.append(some + [(0.0,) * ensemble.width] * (bits + 1 - len(some)))
            scores.append(member.score)
    return Masks(bins, edges[:-1], np.hstack(words), np.array(values), scores)


def _reachable(
    tree: Tree, bins: list[Bins], edges: list[int], bits: int, n_words: int
) -> Array:
    """One member's words, for every row of the table."""
    dtype = np.uint32 if bits <= 32 else np.uint64
    under = np.zeros((len(tree.nodes), n_words), dtype)
    words, places = np.divmod(np.arange(tree.n_leaves), bits)
    under[tree.node_is_leaf, words] = np.left_shift(
        1, places.astype(dtype), dtype=dtype
    )
    ruled_out = np.zeros((edges[-1], under.shape[1]), dtype)
    for index in reversed(range(len(tree.nodes))):
        node = tree.nodes[index]
        if not isinstance(node, Leaf):
            first, second = node.children
            under[index] = under[first] | under[second]
            taken = branches(tree, node, bins[node.column].examples)
            rows = slice(edges[node.column], edges[node.column + 1])
            ruled_out[rows] |= under.take((second, first), axis=0).take(taken, axis=0)
    reachable: Array = under[0] & ~ruled_out
    return reachable
