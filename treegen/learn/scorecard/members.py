"""From a block on codes to a tree on the user's own values."""

import math
from collections.abc import Sequence

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn.compact.bins import Bins
from treegen.learn.scorecard.blocks import Bin, CardBlock, CodeTest, lowest_code
from treegen.tree.answers import NumberAnswer
from treegen.tree.draft import Draft
from treegen.tree.statistics import Moments


def as_draft(block: CardBlock, bins: Sequence[Bins], has_blanks: Array) -> Draft:
    """`has_blanks` says, by column, whether training had a missing value in it."""
    if block.column is None:
        return _interaction(block.bins, 0, bins, has_blanks)
    column, remaining = block.column, list(block.bins)
    # What training never saw gets the bin whose points are nearest to the average.
    neutral = min(remaining, key=lambda own: abs(own.points))
    if not has_blanks[column]:
        for own in remaining:
            passes = np.append(own is neutral, own.tests[0].passes[1:])
            own.tests = (CodeTest(column, passes),)
    if not len(bins[column].edges):
        # The last bin takes every value that no test names.
        rare = bins[column].rare_code
        last = (
            next(b for b in remaining if b.tests[0].passes[rare]) if rare else neutral
        )
        remaining.sort(key=lambda own: (own is last, -own.points))
    chain = _leaf(remaining.pop())
    for own in reversed(remaining):
        first = own.tests[0].passes
        if len(bins[column].edges) and lowest_code(own):
            first = np.append(
                first[0], np.arange(1, len(first)) <= first.nonzero()[0][-1]
            )
        chain = _split(
            CodeTest(column, first), _leaf(own), chain, bins[column], fallback=1
        )
    return chain


def _interaction(
    leaves: list[Bin], depth: int, bins: Sequence[Bins], has_blanks: Array
) -> Draft:
    if len(leaves) == 1:
        return _leaf(leaves[0])
    test = leaves[0].tests[depth]
    sides = [
        [own for own in leaves if (own.tests[depth] is test) == passes]
        for passes in (True, False)
    ]
    first, second = (_interaction(side, depth + 1, bins, has_blanks) for side in sides)
    rows = [sum(np.count_nonzero(own.holds) for own in side) for side in sides]
    if not has_blanks[test.column]:
        test = CodeTest(test.column, np.append(rows[0] >= rows[1], test.passes[1:]))
    rare = bins[test.column].rare_code
    fallback = not test.passes[rare] if rare else rows[1] > rows[0]
    return _split(test, first, second, bins[test.column], fallback=int(fallback))


def _split(
    test: CodeTest, passed: Draft, failed: Draft, bins: Bins, fallback: int
) -> Draft:
    column, passes = test
    if not len(bins.edges):
        held = passes[bins.value_codes]
        groups = [tuple(np.flatnonzero(side).tolist()) for side in (held, ~held)]
        return Draft(
            column=column,
            children=[passed, failed],
            missing=int(not passes[0]),
            groups=groups,
            fallback=fallback,
        )
    # The lowest values take the first child.
    children, is_low = [passed, failed], passes
    if not passes[1]:
        children, is_low = [failed, passed], ~passes
    highest = int(np.flatnonzero(is_low)[-1])
    threshold = (
        float(bins.edges[highest - 1]) if highest < len(bins.edges) else math.inf
    )
    return Draft(
        column=column,
        children=children,
        missing=int(not is_low[0]),
        threshold=threshold,
    )


def _leaf(own: Bin) -> Draft:
    return Draft(NumberAnswer((own.points,)), Moments(0.0, 0.0, 0.0))
