"""Choosing the best leaves to keep when a tree has too many.

This is a knapsack over subtrees, solved exactly by dynamic programming.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from treegen.columns.arrays import Floats


@dataclass(frozen=True, slots=True)
class _CostTable:
    """The least cost for each number of leaves, and the choices that give it."""

    costs: Floats
    # For a number of leaves: the tables that they come from, and how many from each.
    parts: Callable[[int], Sequence[tuple[_CostTable, int]]] = lambda leaves: ()
    # The node that this table turns into a leaf, and the class that it then answers.
    cut: tuple[int, int] | None = None


def best_cuts(
    children: Sequence[Sequence[int]],
    labels: Sequence[int],
    errors: Callable[[int, int], float],
    max_leaves: int,
) -> dict[int, int]:
    """The nodes to turn into leaves, each with its class, for the fewest errors.

    Node 0 is the root, and children follow their parents. `errors` takes a node and
    a class: its own, or in a multiway split its parent's. There, sibling leaves of
    one class count once, as they do in generated code.
    """

    def as_leaf(node: int, label: int) -> _CostTable:
        return _CostTable(np.array([errors(node, label)]), cut=(node, label))

    def total(tables: Sequence[_CostTable]) -> _CostTable:
        return reduce(lambda a, b: _both(a, b, max_leaves), tables)

    one_leaf = _CostTable(np.array([np.inf, 1e-9]))
    as_split: dict[int, _CostTable] = {}

    def as_branch(node: int, label: int | None) -> _CostTable:
        """A child's choices, given the class of a sibling leaf that it may join."""
        split = as_split.get(node, _IMPOSSIBLE)
        return split if label is None else _either(as_leaf(node, label), split)

    def whole(node: int) -> _CostTable:
        cost = errors(node, labels[node]) + one_leaf.costs
        leaf = _CostTable(cost, cut=(node, labels[node]))
        return _either(leaf, as_split[node]) if node in as_split else leaf

    def multiway(node: int, rest: int | None) -> _CostTable:
        """Children may share a leaf by class, or fall to a leaf of class `rest`."""
        by_class: dict[int, list[int]] = {}
        for child in children[node]:
            by_class.setdefault(labels[child], []).append(child)
        tables = [] if rest is None else [one_leaf]
        for label, alike in by_class.items():
            shared = total([one_leaf, *(as_branch(child, label) for child in alike)])
            tables.append(_either(total([as_branch(c, rest) for c in alike]), shared))
        return total(tables)

    for node in reversed(range(len(children))):
        if len(children[node]) == 2:
            as_split[node] = total([whole(child) for child in children[node]])
        elif children[node]:
            as_split[node] = _either(multiway(node, None), multiway(node, labels[node]))
    root = whole(0)
    return dict(_choices(root, int(root.costs.argmin())))


_IMPOSSIBLE = _CostTable(np.array([np.inf]))


def _either(a: _CostTable, b: _CostTable) -> _CostTable:
    costs = np.full((2, max(len(a.costs), len(b.costs))), np.inf)
    costs[0, : len(a.costs)], costs[1, : len(b.costs)] = a.costs, b.costs
    second = costs[1] < costs[0]
    return _CostTable(costs.min(axis=0), lambda n: [(b if second[n] else a, n)])


def _both(a: _CostTable, b: _CostTable, most: int) -> _CostTable:
    if len(a.costs) > len(b.costs):
        a, b = b, a
    costs = np.full(len(a.costs) + len(b.costs) - 1, np.inf)
    for n, cost in enumerate(a.costs.tolist()):
        if cost < np.inf:
            window = costs[n : n + len(b.costs)]
            np.minimum(window, b.costs + cost, out=window)

    def parts(n: int) -> list[tuple[_CostTable, int]]:
        shares = np.arange(max(0, n - len(b.costs) + 1), min(n + 1, len(a.costs)))
        share = int(shares[(a.costs[shares] + b.costs[n - shares]).argmin()])
        return [(a, share), (b, n - share)]

    return _CostTable(costs[: most + 1], parts)


def _choices(table: _CostTable, leaves: int) -> Iterator[tuple[int, int]]:
    pending = [(table, leaves)]
    while pending:
        table, leaves = pending.pop()
        if table.cut is not None:
            yield table.cut
        pending += table.parts(leaves)
