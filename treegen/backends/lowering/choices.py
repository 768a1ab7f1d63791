"""From a tree to nested choices, which every language can spell.

Each split leaves one branch untested, for ELSE. It is the one that takes unseen or
missing values, so that they need no guard. A split in that branch adds its arms to
the same choice, so only tested branches nest.
"""

import math
from dataclasses import dataclass, field

from treegen.backends.lowering.conditions import (
    Among,
    Condition,
    Cut,
    Missing,
    opposite,
)
from treegen.columns.schema import Kind
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf, Split, ThresholdSplit

# Beyond this, people lose track of the levels.
READABLE_DEPTH = 10


@dataclass(eq=False, repr=False, slots=True)
class Choice:
    """The block of the first arm whose condition holds, else `otherwise`."""

    arms: list[tuple[Condition, Block]] = field(default_factory=list)
    otherwise: Block = None
    # The levels of choices, this one included.
    height: int = 1


@dataclass(frozen=True, slots=True)
class Call:
    """The answer of another function. Only `functions.partition` makes one."""

    number: int


# None abstains.
Block = Choice | Leaf | Call | None

# In place of a branch's position: unseen values abstain, or any branch will do.
_ABSTAIN, _FREE = -1, -2


def lower(
    tree: Tree, max_depth: int = READABLE_DEPTH, *, rising: bool = False
) -> Block:
    """The choices of a simplified tree.

    Where they would nest beyond `max_depth`, the deepest branch becomes ELSE. That
    bounds the depth by log2 of the leaves, which can still exceed `max_depth`.

    With `rising`, successive cuts of one column become one chain in rising order. The
    highest bin is then ELSE, and any other that takes missing values tests for them.
    """
    nodes = tree.nodes
    if isinstance(nodes[0], Leaf):
        return nodes[0]
    splits = [(i, node) for i, node in enumerate(nodes) if not isinstance(node, Leaf)]
    may_be_missing, rest = _arrivals(tree, splits)
    natural, least = _heights(tree, splits, rest)

    root = Choice()
    choices = [root]
    homes = {0: (root, 0)}
    for index, split in splits:
        if index not in homes:
            continue  # It is part of a rising chain.
        choice, level = homes.pop(index)
        children, last = split.children, rest[index]
        arms = [
            (_condition(tree, split, branch, may_be_missing[index]), child)
            for branch, child in enumerate(children)
            if branch != last
        ]
        final = None if last == _ABSTAIN else children[last]
        if rising and isinstance(split, ThresholdSplit):
            arms, final = _rising(tree, index, may_be_missing[index])
        elif level + natural[index] > max_depth:
            condition, deepest = deep_arm = max(arms, key=lambda arm: least[arm[1]])
            if least[deepest] > (0 if final is None else least[final]):
                arms.remove(deep_arm)
                arms.append((opposite(condition), _ABSTAIN if final is None else final))
                final = deepest
        for condition, child in arms:
            node = None if child == _ABSTAIN else nodes[child]
            if node is None or isinstance(node, Leaf):
                choice.arms.append((condition, node))
            else:
                choices.append(Choice())
                homes[child] = (choices[-1], level + 1)
                choice.arms.append((condition, choices[-1]))
        if final is not None:
            node = nodes[final]
            if isinstance(node, Leaf):
                choice.otherwise = node
            else:
                homes[final] = (choice, level)
    for choice in reversed(choices):
        for _, block in choice.arms:
            if isinstance(block, Choice) and block.height >= choice.height:
                choice.height = block.height + 1
    return root


def _rising(
    tree: Tree, first: int, may_be_missing: bool
) -> tuple[list[tuple[Condition, int]], int]:
    """The arms for the cuts of one column from `first` down, and the node for ELSE."""
    top = tree.nodes[first]
    assert isinstance(top, ThresholdSplit)
    column = tree.columns[top.column]
    # The upper bound of each node that numbers reach, and the node for missing values.
    bounds: dict[int, float] = {}
    blank = first if may_be_missing else None
    pending = [(first, math.inf)]
    while pending:
        index, bound = pending.pop()
        node = tree.nodes[index]
        if not isinstance(node, ThresholdSplit) or node.column != top.column:
            bounds[index] = bound
            continue
        if index == blank:
            blank = node.children[node.missing]
        if not node.tests_only_missing:
            pending.append((node.children[1], bound))
        pending.append((node.children[0], min(bound, node.threshold)))

    arms: list[tuple[Condition, int]] = []
    if blank is not None and blank not in bounds:
        arms.append((Missing(column), blank))
        may_be_missing = False
    *tested, highest = bounds
    for index in tested:
        cut = Cut(column, bounds[index], False, may_be_missing)
        arms.append((cut._replace(or_missing=index == blank), index))
        may_be_missing &= index != blank
    return arms, highest


def _arrivals(
    tree: Tree, splits: list[tuple[int, Split]]
) -> tuple[list[bool], list[int]]:
    """For each split: can its column be missing there, and which branch is ELSE?"""
    size = len(tree.nodes)
    may_be_missing, rest = [False] * size, [_FREE] * size
    # One bit per column: the path has ruled out a missing value, or an unseen one.
    present, seen = [0] * size, [0] * size
    for index, split in splits:
        bit = 1 << split.column
        takes_unseen = _FREE
        if not present[index] & bit:
            may_be_missing[index] = True
            if isinstance(split, CategorySplit) or not split.tests_only_missing:
                rest[index] = split.missing
        if (
            isinstance(split, CategorySplit)
            and tree.columns[split.column].kind is Kind.CATEGORY
            and not seen[index] & bit
        ):
            rest[index] = takes_unseen = _ABSTAIN if tree.abstains else split.fallback
        for branch, child in enumerate(split.children):
            present[child] = present[index] | (bit if branch != split.missing else 0)
            seen[child] = seen[index] | (bit if branch != takes_unseen else 0)
    return may_be_missing, rest


def _heights(
    tree: Tree, splits: list[tuple[int, Split]], rest: list[int]
) -> tuple[list[int], list[int]]:
    """How deep each subtree nests as it stands, and at best.

    Where any branch could be ELSE, this also chooses one, and sets it in `rest`.
    """
    natural, least = [0] * len(tree.nodes), [0] * len(tree.nodes)
    for index, split in reversed(splits):
        heights = [natural[child] for child in split.children]
        if rest[index] == _FREE:
            if isinstance(split, CategorySplit):
                sizes = zip(heights, map(len, split.groups), strict=True)
                rest[index] = max((size, at) for at, size in enumerate(sizes))[1]
            else:
                rest[index] = int(heights[1] >= heights[0])
        untested = 0 if rest[index] == _ABSTAIN else heights.pop(rest[index])
        natural[index] = max(untested, max(heights) + 1)
        best = sorted([0, *[least[child] for child in split.children]])
        least[index] = max(best[-1], best[-2] + 1)
    return natural, least


def _condition(
    tree: Tree, split: Split, branch: int, may_be_missing: bool
) -> Condition:
    column = tree.columns[split.column]
    if isinstance(split, CategorySplit):
        or_missing = may_be_missing and branch == split.missing
        return Among(column, split.groups[branch], or_missing, may_be_missing)
    if split.tests_only_missing:
        return Missing(column, negated=branch == 0)
    return Cut(column, split.threshold, branch == 1, may_be_missing)
