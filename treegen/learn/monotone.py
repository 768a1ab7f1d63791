"""Making a finished tree monotone in some of its columns, for every possible row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from treegen.columns.arrays import Array
from treegen.columns.names import find_name
from treegen.columns.schema import Column
from treegen.errors import TreegenError
from treegen.learn.objective import answers_of
from treegen.learn.options import LearningOptions
from treegen.learn.probabilities import rounded
from treegen.tables.examples import Examples
from treegen.tree.answers import Answer, NumberAnswer
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf, ThresholdSplit
from treegen.tree.per_class import (
    Entries,
)
from treegen.tree.regions import Interval, Region, divide, regions

_SIGNS = {"up": 1, "down": -1}
_ANY_VALUE = Interval(missing=False)


def with_exact_names(options: LearningOptions, examples: Examples) -> LearningOptions:
    """Check `--monotone` against the table, and spell its columns as the table does."""
    if not options.monotone:
        return options
    if len(examples.classes) > 2:
        raise TreegenError(
            f"--monotone needs a number or two classes, and {examples.label!r} has "
            f"{len(examples.classes):,}."
        )
    names, exact = [column.name for column in examples.columns], {}
    for name, way in options.monotone.items():
        column = examples.columns[find_name(name, names)]
        if not column.kind.is_ordered:
            raise TreegenError(
                f"--monotone needs a column of numbers or dates, and {column.name!r} "
                f"is a {column.kind}."
            )
        exact[column.name] = way
    return replace(options, monotone=exact)


def directions_of(columns: Sequence[Column], options: LearningOptions) -> Array:
    """For `Criterion.directions`."""
    ways = options.monotone or {}
    signs = [_SIGNS.get(ways.get(column.name, ""), 0) for column in columns]
    return np.array(signs if ways else [], np.int64)


def make_monotone(tree: Tree, monotone: Mapping[str, str]) -> Tree:
    """Leaves that are out of order get their mean number, or mean probabilities."""
    ways = [monotone.get(column.name, "") for column in tree.columns]
    if len(tree.classes) == 1 or not any(ways):
        return tree
    values = (
        tree.node_probabilities[:, 1] if tree.classes else tree.node_predictions
    ).tolist()
    weights = [node.stats.rows + 1e-9 for node in tree.nodes]
    pooled = _pool_violators(values, weights, _leaves_below(tree, ways))
    second = np.array(list(pooled.values()))
    answers: Sequence[Answer] = [NumberAnswer((value,)) for value in pooled.values()]
    if tree.classes:
        answers = answers_of(Entries.of(rounded(np.column_stack([1 - second, second]))))
    new = dict(zip(pooled, answers, strict=True))
    return tree.with_leaves(lambda at, leaf: Leaf(new[at], leaf.stats))


def _leaves_below(tree: Tree, ways: Sequence[str]) -> Iterator[tuple[int, list[int]]]:
    """Each leaf with those that may not exceed it, which all come before it.

    Those are the leaves that a row of it can reach by a change in one column.
    """
    region_of = {at: region for at, region in regions(tree) if tree.node_is_leaf[at]}
    # A node, and the constrained splits above it that have it on their higher side.
    pending: list[tuple[int, tuple[tuple[int, int], ...]]] = [(0, ())]
    while pending:
        at, passed = pending.pop()
        node = tree.nodes[at]
        if isinstance(node, Leaf):
            region = region_of[at]
            yield at, [leaf for p in passed for leaf in _reachable(tree, region, *p)]
        elif ways[node.column] and isinstance(node, ThresholdSplit):
            lower, higher = node.children[:: _SIGNS[ways[node.column]]]
            pending += [(higher, (*passed, (lower, node.column))), (lower, passed)]
        else:
            pending += [(child, passed) for child in node.children]


def _reachable(tree: Tree, region: Region, top: int, column: int) -> Iterator[int]:
    """The leaves under `top` for the rows of `region`, with any value in `column`."""
    own = region[column]
    if isinstance(own, Interval) and own.low >= own.high:
        return  # only a missing value reaches the region
    pending = [(top, {**region, column: _ANY_VALUE})]
    while pending:
        at, allowed = pending.pop()
        node = tree.nodes[at]
        if isinstance(node, Leaf):
            yield at
            continue
        for child, part in zip(node.children, divide(tree, node, allowed), strict=True):
            if not part.is_empty:
                pending.append((child, {**allowed, node.column: part}))


def _pool_violators(
    values: list[float], weights: list[float], order: Iterator[tuple[int, list[int]]]
) -> dict[int, float]:
    """Isotonic regression on a partial order (Burdakov and others' GPAV).

    Each leaf in turn joins the highest pool below it, while that one is higher.
    """
    pool_of: dict[int, int] = {}
    members: dict[int, list[int]] = {}
    below: dict[int, set[int]] = {}
    for leaf, lower in order:
        pool_of[leaf], members[leaf], below[leaf] = leaf, [leaf], set(lower)
        while pools := sorted({pool_of[other] for other in below[leaf]} - {leaf}):
            highest = max(pools, key=values.__getitem__)
            if values[highest] <= values[leaf]:
                break
            weights[leaf] += weights[highest]
            gap = values[highest] - values[leaf]
            values[leaf] += gap * weights[highest] / weights[leaf]
            pool_of |= dict.fromkeys(members[highest], leaf)
            members[leaf] += members.pop(highest)
            below[leaf] |= below.pop(highest)
    return {leaf: values[pool] for leaf, pool in pool_of.items()}
