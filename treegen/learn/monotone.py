"""Making a finished tree monotone in some of its columns, for every possible row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import spell
from treegen.columns.names import find_class, find_name
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.learn.objective import answers_of
from treegen.learn.options import LearningOptions
from treegen.learn.probabilities import rounded
from treegen.tables.examples import Examples
from treegen.tree.answers import Answer, NumberAnswer
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.per_class import Entries
from treegen.tree.predictor import Label
from treegen.tree.regions import (
    Allowed,
    Interval,
    Region,
    Subset,
    allowed_at,
    divide,
    regions,
)
from treegen.tree.statistics import rarest

_SIGNS = {"up": 1, "down": -1}


def check_monotone(
    options: LearningOptions, examples: Examples, class_rows: Floats | None = None
) -> LearningOptions:
    """Check `--monotone` against the table, and settle its columns and its class.

    Where the examples are a sample, `class_rows` counts the classes of the whole.
    """
    if not options.monotone:
        return options
    if len(examples.classes) > 2:
        raise TreegenError(
            f"{option('monotone')} needs a number or two classes, and "
            f"{examples.label!r} has {len(examples.classes):,}."
        )
    names, exact = [column.name for column in examples.columns], {}
    for name, way in options.monotone.items():
        column = examples.columns[find_name(name, names)]
        if column.kind is Kind.CATEGORY and not column.declared:
            raise TreegenError(
                f"{option('monotone')} needs an order, and {column.name!r} is a "
                "category whose source declares none. Write its values as numbers, or "
                "list them in order: as a Categorical, an ENUM or an ARFF attribute."
            )
        exact[column.name] = way
    if len(examples.classes) < 2 or options.positive is not None:
        return replace(options, monotone=exact)
    own_rows = np.bincount(examples.labels, examples.weights, 2)
    first, second = examples.classes
    # Some would take it to be about the rarer class, and some about the later one.
    if rarest(list(own_rows if class_rows is None else class_rows)) == 0:
        raise TreegenError(
            f"Is {option('monotone')} about the probability of {first!r} or of "
            f"{second!r}? Say which with {option('positive', spell(first))} or "
            f"{option('positive', spell(second))}."
        )
    return replace(options, monotone=exact, positive=second)


def directions_of(
    columns: Sequence[Column], classes: Sequence[Label], options: LearningOptions
) -> Array:
    """By column: 1 if the number or the second class's probability may only rise with
    it, -1 if it may only fall, else 0. Empty where no column is constrained."""
    if not options.monotone:
        return np.empty(0, np.int64)
    signs = [_SIGNS.get(options.monotone.get(column.name, ""), 0) for column in columns]
    about_first = options.positive is not None and not find_class(
        options.positive, classes, option("positive")
    )
    return np.array(signs, np.int64) * (-1 if about_first else 1)


def make_monotone(tree: Tree, options: LearningOptions) -> Tree:
    """Give leaves that are out of order their mean number, or mean probabilities."""
    ways = directions_of(tree.columns, tree.classes, options).tolist()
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


def _leaves_below(tree: Tree, ways: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """Each leaf, with the leaves whose answers must not be higher than its own.

    Those are the ones that its rows can reach by a change in one constrained column.
    They are all yielded before it.
    """
    region_of = dict(regions(tree))
    # A node, and the constrained splits above it that have it on their higher side.
    pending: list[tuple[int, tuple[tuple[int, int], ...]]] = [(0, ())]
    while pending:
        at, passed = pending.pop()
        node = tree.nodes[at]
        if isinstance(node, Leaf):
            region = region_of[at]
            yield at, [leaf for p in passed for leaf in _reachable(tree, region, *p)]
            continue
        column, way = node.column, ways[node.column]
        parts = {child: region_of[child][column] for child in node.children}
        ranked = in_order(tree.columns[column], parts)[::way] if way else []
        pending += [(child, passed) for child in node.children if child not in ranked]
        for rank, child in reversed(list(enumerate(ranked))):
            lower = ((other, column) for other in ranked[:rank])
            pending.append((child, (*passed, *lower)))


def in_order(column: Column, parts: Mapping[int, Allowed]) -> list[int]:
    """Given the values of each node: those that a known one reaches, lowest first."""
    spans = sorted((span, at) for at, part in parts.items() if (span := _span(part)))
    if any(low[1] > high[0] for (low, _), (high, _) in pairwise(spans)):
        raise TreegenError(
            f"The model is to be monotone in {column.name!r}, but groups values of it "
            "that are not neighbours. Mend the groups, or take the column out of "
            "`monotone` in the file's options."
        )
    return [at for _, at in spans]


def _span(part: Allowed) -> tuple[float, float] | None:
    if isinstance(part, Interval):
        return (part.low, part.high) if part.low < part.high else None
    return (min(part.codes), max(part.codes)) if part.codes else None


def _reachable(tree: Tree, region: Region, top: int, column: int) -> Iterator[int]:
    """The leaves under `top` for the rows of `region`, with any value in `column`."""
    if not _span(region[column]):
        return  # only a missing or unseen value reaches the region
    known = allowed_at(tree, column, {})._replace(missing=False)
    if isinstance(known, Subset):
        known = known._replace(unseen=False)
    pending = [(top, {**region, column: known})]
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
