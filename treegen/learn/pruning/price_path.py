"""Cost-complexity pruning, for many trees and many prices at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats

_TIE = 1e-9


class Level(NamedTuple):
    """The nodes of one depth. Their children, in the same order, are the next level."""

    nodes: Array
    n_children: Array


class PricePath(NamedTuple):
    """The best subtree of each root at each price."""

    # By root and price.
    costs: Floats
    leaves: Floats
    # By amount, root and price: each of `amounts`, summed over the subtree's leaves.
    sums: Floats
    # By node and price: whether the node is best left as a leaf.
    is_leaf: Array


def price_path(
    levels: Sequence[Level],
    losses: Floats,
    prices: Floats,
    amounts: Sequence[Floats] = (),
) -> PricePath:
    """As a leaf, a node costs its loss plus the price."""
    is_leaf = np.ones((len(losses), len(prices)), np.bool_)
    below = np.empty((2 + len(amounts), 0, len(prices)))
    for nodes, n_children in reversed(levels):
        best = np.empty((len(below), len(nodes), len(prices)))
        best[0], best[1] = losses[nodes, None] + prices, 1
        for row, amount in enumerate(amounts, 2):
            best[row] = amount[nodes, None]
        if below.size:
            splits = np.flatnonzero(n_children)
            as_leaf, as_split = best[:, splits], _by_parent(below, n_children[splits])
            is_leaf[nodes[splits]] = cut = as_leaf[0] <= as_split[0] + _TIE
            best[:, splits] = np.where(cut, as_leaf, as_split)
        below = best
    return PricePath(below[0], below[1], below[2:], is_leaf)


def levels_of(children: Sequence[Sequence[int]]) -> list[Level]:
    """The levels of one tree whose root is node 0."""
    levels, nodes = [], [0]
    while nodes:
        counts = [len(children[node]) for node in nodes]
        levels.append(Level(np.array(nodes), np.array(counts)))
        nodes = [child for node in nodes for child in children[node]]
    return levels


def _by_parent(of_children: Floats, n_children: Array) -> Floats:
    if (n_children == 2).all():  # several times as fast as the general case
        return of_children[:, ::2] + of_children[:, 1::2]
    return np.add.reduceat(of_children, np.cumsum(n_children) - n_children, axis=1)
