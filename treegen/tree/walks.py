"""Walk tables, which move many rows down many members at once, with no branches.

A row is a list of slots: each column's bin, then each again with `top` for a missing
value. A node has three numbers: the slot that it reads, its route for bin 0, and its
first child. The route of the slot's bin says whether to take the next node instead. A
leaf leads to itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.parallel import parallel_map
from treegen.tree.answers import as_numbers
from treegen.tree.bins import Bins, find_bins
from treegen.tree.interpreter import branches
from treegen.tree.nodes import Leaf, ThresholdSplit

if TYPE_CHECKING:
    from treegen.tree.ensemble import Ensemble

# Pairs of a row and a member. So few are walked at once that they stay in the cache.
_PAIRS_AT_ONCE = 1 << 15
# Dropping the pairs that are at their leaves costs about as much as a step.
_STEPS_BETWEEN_DROPS = 4


@dataclass(frozen=True, eq=False)
class Walk:
    bins: list[Bins]
    # A slot above every bin.
    top: int
    # Three rows, with a column for each node. The roots come first, as in `scores`.
    nodes: Array
    routes: Array
    # By node and score. A split has zeros.
    values: Floats
    # The first score that each member adds to, in rising order.
    scores: list[int]
    # By a member's position in the ensemble: the number of each of its nodes.
    numbers: dict[int, Array]

    def add(self, totals: Array, arrays: Sequence[Array]) -> None:
        """Add each row's leaves to `totals`, which is by score and row."""
        step, width = max(_PAIRS_AT_ONCE // len(self.scores), 1), self.values.shape[1]
        firsts, starts = np.unique(self.scores, return_index=True)

        def add_rows(start: int) -> None:
            rows = slice(start, start + step)
            slots = self._slots([a[rows] for a in arrays], totals[:, rows].shape[1])
            terms = self.values.take(self._leaves(slots), axis=0)
            for first, own in zip(firsts, np.split(terms, starts[1:]), strict=True):
                some = totals[first : first + width, rows]
                # Unlike `sum`, `accumulate` adds in order.
                every = np.concatenate([some.T[None], own], dtype=totals.dtype)
                some[:] = np.add.accumulate(every)[-1].T

        parallel_map(add_rows, range(0, totals.shape[1], step))

    def _slots(self, arrays: Sequence[Array], n_rows: int) -> Array:
        """By row and slot. A leaf reads slot 0, even where there is no column."""
        found = [bins.of(array) for bins, array in zip(self.bins, arrays, strict=True)]
        table = np.column_stack(found or [np.zeros(n_rows, np.intp)])
        return np.hstack([table, np.where(table, table, self.top)])

    def _leaves(self, slots: Array) -> Array:
        """The node at which each row ends, by member and row."""
        n_rows, n_slots = slots.shape
        leaves = np.arange(len(self.scores)).repeat(n_rows)
        pairs, nodes = np.arange(len(leaves)), leaves
        offsets = pairs % n_rows * n_slots
        while len(pairs):
            for _ in range(_STEPS_BETWEEN_DROPS):
                before = nodes
                slot, route, child = (_take(own, nodes) for own in self.nodes)
                nodes = child + _take(self.routes, route + _take(slots, offsets + slot))
            moving = np.flatnonzero(nodes != before)
            leaves[pairs] = nodes
            pairs, nodes, offsets = (a.take(moving) for a in (pairs, nodes, offsets))
        return leaves.reshape(-1, n_rows)


def _take(values: Array, positions: Array) -> Array:
    # No position is out of range, and NumPy wraps faster than it checks.
    return values.take(positions, mode="wrap")


def build_walk(ensemble: Ensemble) -> Walk:
    bins, zeros = find_bins(ensemble), (0.0,) * ensemble.width
    order = ensemble.order_of_terms
    numbers = {at: np.zeros(len(ensemble.members[at].nodes), int) for at in order}
    top = max((len(own.examples) for own in bins), default=0)
    # Leaves and thresholds share one run of zeros and ones, each at its own offset.
    runs = {b"\0" * (top + 1) + b"\1" * (top + 1): 0}
    n_routes = 2 * (top + 1)
    last_bins = [{x: at for at, x in enumerate(own.examples.tolist())} for own in bins]

    nodes: list[int] = []
    values: list[float] = []
    queue = [(member, 0) for member in order]
    for number, (member, index) in enumerate(queue):
        tree, numbers[member][index] = ensemble.trees[member], number
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            nodes += 0, 0, number
            values += as_numbers(node.answer)
            continue
        if isinstance(node, ThresholdSplit):
            slot = node.column + len(bins) * node.missing
            route = top - last_bins[node.column][node.threshold]
        else:
            slot, taken = node.column, branches(tree, node, bins[node.column].examples)
            route = runs.setdefault(taken.astype(np.uint8).tobytes(), n_routes)
            n_routes += len(taken) * (route == n_routes)
        nodes += slot, route, len(queue)
        values += zeros
        queue += [(member, child) for child in node.children]
    return Walk(
        bins,
        top,
        np.array(nodes).reshape(-1, 3).T.copy(),
        np.frombuffer(b"".join(runs), np.uint8),
        np.array(values).reshape(-1, ensemble.width),
        [ensemble.members[at].score for at in order],
        numbers,
    )
