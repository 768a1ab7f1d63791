"""Rows made from a tree, at every place where code could differ from it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from treegen.columns.schema import Column, Kind
from treegen.tree.answers import without_probabilities
from treegen.tree.ensemble import Ensemble
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf, Split, ThresholdSplit
from treegen.tree.regions import Allowed, Interval, Region, Subset, divide, regions
from treegen.verify.rows import Rows, moment

# A probe is best where two branches answer differently. These bound the search.
_LEAVES_TRIED = 40
_BRANCHES_CONTRASTED = 16
_DAY = 86400
_ROWS_PER_BATCH = 100_000
# Every probe passes through every member, so a large ensemble gets a sample: about
# so many members, or more if they have fewer than so many leaves together.
_MEMBERS_PROBED, _LEAVES_PROBED, _PROBES_PER_MEMBER = 40, 500, 500


def probe_rows(trees: Sequence[Tree], columns: Sequence[Column]) -> Iterator[Rows]:
    """The probes of each tree, as values for `columns`, which include its own."""
    blank = {column.name: None for column in columns}
    probes = (blank | probe for tree in trees for probe in _probes(tree))
    while batch := list(islice(probes, _ROWS_PER_BATCH)):
        yield Rows.of(columns, batch)


def ensemble_probes(ensemble: Ensemble) -> Iterator[Rows]:
    """The probes of evenly spaced members.

    A column that a probe leaves free keeps its value from the one before, so that the
    other members take many paths too.
    """
    row: dict[str, Any] = {column.name: None for column in ensemble.columns}
    rows = []
    step = min(
        len(ensemble.trees) / _MEMBERS_PROBED, ensemble.n_leaves / _LEAVES_PROBED
    )
    for tree in ensemble.trees[:: math.ceil(step)]:
        for probe in islice(_probes(tree), _PROBES_PER_MEMBER):
            rows.append(row := row | probe)
    yield Rows.of(ensemble.columns, rows)


def _probes(tree: Tree) -> Iterator[dict[str, Any]]:
    for index, region in regions(tree):
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            yield _row(tree, region)
            continue
        column = tree.columns[node.column]
        if isinstance(node, ThresholdSplit):
            cases = [_threshold_case(tree, node, region)]
        else:
            cases = list(_category_cases(tree, node, region))
        for context, values in cases:
            row = _row(tree, context)
            yield from ({**row, column.name: value} for value in values)


def _threshold_case(
    tree: Tree, split: ThresholdSplit, region: Region
) -> tuple[Region, list[Any]]:
    column, at = tree.columns[split.column], split.threshold
    sides = divide(tree, split, region)
    values: list[Any] = [None]
    if not split.tests_only_missing:
        below, above = math.nextafter(at, -math.inf), math.nextafter(at, math.inf)
        sides = [Interval(below, at, False), Interval(at, above, False)]
        if column.kind is Kind.NUMBER:
            values += [below, at, above]
        else:
            for step in (1 - _DAY, 0, 1, 2, 1 + _DAY):
                with suppress(OverflowError):
                    values.append(moment(at + step))
    if column.kind is Kind.NUMBER:
        values += [math.nan, math.inf, -math.inf, *column.missing_numbers]
    else:
        values += map(moment, column.missing_numbers)
    return _contrast(tree, split, region, {0: sides[0], 1: sides[1]}), values


def _category_cases(
    tree: Tree, split: CategorySplit, region: Region
) -> Iterator[tuple[Region, list[Any]]]:
    column = tree.columns[split.column]
    parts = divide(tree, split, region)
    texts: dict[int, list[Any]] = {0: [False], 1: [True]}
    strays: list[Any] = [None]
    if column.kind is Kind.CATEGORY:
        texts = {c: column.texts[c] for codes in split.groups for c in codes}
        strays += [*column.markers, _unseen(column)]
    for branch, group in enumerate(split.groups):
        values = [text for code in group for text in texts[code]]
        if values and column.kind is Kind.CATEGORY:
            # What a collation would take for the same value.
            values += [values[0].swapcase(), values[0] + " ", " " + values[0]]
        if branch == (split.fallback + 1) % len(parts) or (
            branch == split.missing != split.fallback
        ):
            values += strays
        context = region
        if branch != split.fallback and branch < _BRANCHES_CONTRASTED:
            pair = {at: parts[at] for at in (branch, split.fallback)}
            context = _contrast(tree, split, region, pair)
        yield context, values


def _contrast(
    tree: Tree, split: Split, region: Region, sides: dict[int, Allowed]
) -> Region:
    """A part of `region` where two branches answer differently, if one is found."""
    (one, values), (other, other_values) = sides.items()
    start = {**region, split.column: values}
    for leaf, reached in _leaves(tree, split.children[one], start):
        start = {**reached, split.column: other_values}
        for second, shared in _leaves(tree, split.children[other], start):
            if without_probabilities(second.answer) != without_probabilities(
                leaf.answer
            ):
                return shared
            if second.answer != leaf.answer:
                region = shared
    return region


def _leaves(tree: Tree, index: int, region: Region) -> Iterator[tuple[Leaf, Region]]:
    """The first leaves under a node that rows of `region` can reach."""
    pending, found = [(index, region)], 0
    while pending and found < _LEAVES_TRIED:
        index, region = pending.pop()
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            found += 1
            yield node, region
            continue
        for child, part in zip(node.children, divide(tree, node, region), strict=True):
            if not part.is_empty:
                pending.append((child, {**region, node.column: part}))


def _row(tree: Tree, region: Region) -> dict[str, Any]:
    columns = tree.columns
    return {columns[c].name: _example(columns[c], region[c]) for c in region}


def _example(column: Column, allowed: Allowed) -> Any:
    if isinstance(allowed, Subset):
        if not allowed.codes:
            return _unseen(column) if allowed.unseen and not allowed.missing else None
        code = min(allowed.codes)
        return bool(code) if column.kind is Kind.BOOLEAN else column.values[code]
    low, high, _ = allowed
    if low >= high:
        return None
    value = high if high < math.inf else 0.0
    if high == math.inf and low > -math.inf:
        value = max(low + 1, math.nextafter(low, math.inf))
    if column.kind is Kind.DATE:
        return moment(value - (value in column.missing_numbers))
    while value in column.missing_numbers:
        value = math.nextafter(value, -math.inf)
    return value


def _unseen(column: Column) -> str:
    text = "unseen"
    while text in column.codes or text in column.markers:
        text += "!"
    return text
