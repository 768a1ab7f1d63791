"""Short rules that together match just the rows of one class.

Each leaf of the class starts as a rule. A test is dropped wherever the rules still
match the same rows, and so is a rule that the others cover.
"""

import math
from collections.abc import Iterator, Sequence

from treegen.tree.answers import as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.regions import (
    Allowed,
    Interval,
    Region,
    Subset,
    allowed_at,
    divide,
    regions,
)


def class_rules(tree: Tree, label: int) -> list[Region]:
    """`label` is a position in `tree.classes`. Rules may overlap."""
    rules = [
        {at: part for at, part in region.items() if part != allowed_at(tree, at, {})}
        for index, region in regions(tree)
        if tree.node_classes[index] == label
        if not any(part.is_empty for part in region.values())
    ]
    before = None
    while rules != before:
        before, rules = rules, [_widened(tree, label, rule) for rule in rules]
        rules.sort(key=len)
        for at in reversed(range(len(rules))):
            rule = rules[at]
            others = [x for x in rules if x is not rule and _overlap(rule, x)]
            if _is_covered(tree, rule, others):
                del rules[at]
            else:
                rules[at] = _narrowed(tree, rule, others)
    return list(rules)


def _widened(tree: Tree, label: int, rule: Region) -> dict[int, Allowed]:
    """Without each test that lets in no row of another class."""
    rule = dict(rule)
    for at in list(rule):
        everything = allowed_at(tree, at, {})
        for more in (everything, *_extensions(rule[at], everything)):
            wider = _union(rule[at], more)
            if _has_one_label(tree, label, rule | {at: wider}):
                rule[at] = wider
            if rule[at] == everything:
                del rule[at]
                break
    return rule


def _extensions(allowed: Allowed, everything: Allowed) -> list[Allowed]:
    """The values that each bound, or each category in a NOT IN, keeps out."""
    if isinstance(allowed, Interval):
        sides = [allowed._replace(low=-math.inf), allowed._replace(high=math.inf)]
        return [*sides] if allowed.low < allowed.high else []
    assert isinstance(everything, Subset)
    kept_out = sorted(everything.codes - allowed.codes) if allowed.unseen else []
    return [Subset(frozenset([code]), False, False) for code in kept_out]


def _narrowed(
    tree: Tree, rule: dict[int, Allowed], others: Sequence[Region]
) -> dict[int, Allowed]:
    """Without each category, or test for missing values, that the others cover."""
    for at, allowed in rule.items():
        pieces: list[Allowed] = [Interval(math.inf, -math.inf)]
        if isinstance(allowed, Subset):
            pieces = [
                Subset(frozenset([c]), False, False) for c in sorted(allowed.codes)
            ]
            pieces = (
                [] if allowed.unseen else [Subset(frozenset(), True, False), *pieces]
            )
        for piece in pieces:
            is_named = not _common(rule[at], piece).is_empty
            if is_named and _is_covered(tree, rule | {at: piece}, others):
                (rest,) = _without(rule[at], piece)
                rule = rule | {at: rest}
    return rule


def _has_one_label(tree: Tree, label: int, rule: Region) -> bool:
    pending = [(0, rule)]
    while pending:
        index, region = pending.pop()
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            if as_class(node.answer).label != label:
                return False
            continue
        arriving = allowed_at(tree, node.column, region)
        if tree.abstains and isinstance(arriving, Subset) and arriving.unseen:
            return False
        for child, part in zip(node.children, divide(tree, node, region), strict=True):
            if not part.is_empty:
                pending.append((child, {**region, node.column: part}))
    return True


def _is_covered(tree: Tree, rule: Region, others: Sequence[Region]) -> bool:
    """Whether each row of `rule` matches one of the `others`."""
    pending = [(rule, others)]
    while pending:
        region, rules = pending.pop()
        rules = [other for other in rules if _overlap(region, other)]
        if not rules:
            return False
        # What lies outside the first of them is left for the rest to cover.
        for at, allowed in rules[0].items():
            own = allowed_at(tree, at, region)
            pending += [({**region, at: x}, rules[1:]) for x in _without(own, allowed)]
            region = {**region, at: _common(own, allowed)}
    return True


def _overlap(one: Region, other: Region) -> bool:
    return not any(_common(one[at], other[at]).is_empty for at in one if at in other)


def _common(one: Allowed, other: Allowed) -> Allowed:
    missing = one.missing and other.missing
    if isinstance(one, Interval) and isinstance(other, Interval):
        return Interval(max(one.low, other.low), min(one.high, other.high), missing)
    assert isinstance(one, Subset) and isinstance(other, Subset)
    return Subset(one.codes & other.codes, missing, one.unseen and other.unseen)


def _union(one: Allowed, other: Allowed) -> Allowed:
    """Of intervals, the smallest that holds both."""
    missing = one.missing or other.missing
    if isinstance(one, Interval) and isinstance(other, Interval):
        return Interval(min(one.low, other.low), max(one.high, other.high), missing)
    assert isinstance(one, Subset) and isinstance(other, Subset)
    return Subset(one.codes | other.codes, missing, one.unseen or other.unseen)


def _without(one: Allowed, other: Allowed) -> Iterator[Allowed]:
    """The rest of `one`, in up to two pieces."""
    missing = one.missing and not other.missing
    pieces: list[Allowed]
    if isinstance(one, Interval) and isinstance(other, Interval):
        pieces = [Interval(one.low, min(one.high, other.low), missing)]
        pieces += [Interval(max(one.low, other.low, other.high), one.high, False)]
    else:
        assert isinstance(one, Subset) and isinstance(other, Subset)
        pieces = [Subset(one.codes - other.codes, missing, one.unseen > other.unseen)]
    return (piece for piece in pieces if not piece.is_empty)
