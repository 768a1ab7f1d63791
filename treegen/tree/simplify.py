"""Making a tree smaller without changing any answer."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace

from treegen.tree.answers import Answer, without_probabilities
from treegen.tree.draft import Draft, freeze, preorder
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf
from treegen.tree.regions import Interval, Region, Subset, allowed_at, divide


def simplify(
    tree: Tree, key: Callable[[Answer], Answer] = without_probabilities
) -> Tree:
    """Drop branches that no row can take, and merge those that agree.

    `key` gives the part of an answer that matters. Leaves keep only that part.
    """
    root, guards = _reachable(tree, key)
    merger = _Merger(guards)
    for draft in reversed(preorder(root)):
        if draft.children:
            draft.children = [merger.merged(child) for child in draft.children]
    nodes, columns = freeze(merger.merged(root), tree.columns)
    return replace(tree, nodes=nodes, columns=columns)


def whole(answer: Answer) -> Answer:
    """A `key` for `simplify` under which leaves with other probabilities stay apart."""
    return answer


def _reachable(tree: Tree, key: Callable[[Answer], Answer]) -> tuple[Draft, set[Draft]]:
    """The part of the tree that rows can reach, and the splits that can abstain."""
    root = Draft()
    guards = set()
    pending: list[tuple[Draft, int, Region]] = [(root, 0, {})]
    while pending:
        draft, index, region = pending.pop()
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            draft.answer, draft.stats = key(node.answer), node.stats
            continue
        parts = divide(tree, node, region)
        live = [branch for branch, part in enumerate(parts) if not part.is_empty]
        arriving = allowed_at(tree, node.column, region)
        if tree.abstains and isinstance(arriving, Subset) and arriving.unseen:
            guards.add(draft)
        elif len(live) == 1:
            pending.append((draft, node.children[live[0]], region))
            continue
        cuts = [part.low < part.high for part in parts if isinstance(part, Interval)]
        if cuts == [False, True]:
            # Only a missing value goes left, so this is an is-missing test.
            live.reverse()
        draft.column = node.column
        draft.missing = live.index(node.missing) if node.missing in live else 0
        if isinstance(node, CategorySplit):
            draft.fallback = live.index(node.fallback) if node.fallback in live else 0
        else:
            draft.threshold = node.threshold if all(cuts) else math.inf
        for branch in live:
            part, child = parts[branch], Draft()
            if isinstance(part, Subset):
                draft.groups.append(tuple(sorted(part.codes)))
            draft.children.append(child)
            pending.append(
                (child, node.children[branch], {**region, node.column: part})
            )
    return root, guards


class _Merger:
    """Works bottom-up. Subtrees that test and answer alike get the same number."""

    def __init__(self, guards: set[Draft]) -> None:
        self.guards = guards
        self.numbers: dict[Hashable, int] = {}
        self.number_of: dict[Draft, int] = {}

    def merged(self, draft: Draft) -> Draft:
        """What replaces `draft`, whose children are already merged."""
        if draft.groups:
            draft = self._merge_groups(draft)
        elif draft.children:
            draft = self._merge_intervals(draft)
        self._number(draft)
        return draft

    def _number(self, draft: Draft) -> None:
        key: Hashable
        if draft.children:
            test = (tuple(draft.groups), draft.fallback, draft.threshold)
            below = tuple([self.number_of[child] for child in draft.children])
            key = (draft.column, test, draft.missing, below)
        else:
            key = draft.answer
        self.number_of[draft] = self.numbers.setdefault(key, len(self.numbers))

    def _merge_groups(self, split: Draft) -> Draft:
        for branch in reversed(range(len(split.children))):
            inner = split.children[branch]
            if inner.groups and inner.column == split.column:
                _lift_branches(split, branch)
        self._merge_twins(split)
        is_needed = len(split.children) > 1 or split in self.guards
        return split if is_needed else split.children[0]

    def _merge_twins(self, split: Draft) -> None:
        """Join the branches whose children agree."""
        twins: dict[int, list[int]] = {}
        for branch, child in enumerate(split.children):
            twins.setdefault(self.number_of[child], []).append(branch)
        children, groups = split.children, split.groups
        if len(twins) < len(children):
            numbers = list(twins)
            split.missing = numbers.index(self.number_of[children[split.missing]])
            split.fallback = numbers.index(self.number_of[children[split.fallback]])
            split.children, split.groups = [], []
            for branches in twins.values():
                for branch in branches[1:]:
                    _add_rows(children[branches[0]], children[branch])
                split.children.append(children[branches[0]])
                codes = (code for branch in branches for code in groups[branch])
                split.groups.append(tuple(sorted(codes)))

    def _merge_intervals(self, split: Draft) -> Draft:
        left, right = split.children
        if self.number_of[left] == self.number_of[right]:
            _add_rows(right, left)
            return right
        if split.threshold == math.inf:
            return split
        # The subtrees for the intervals on either side of this threshold.
        below, under = _spine(left, split.column, 1)
        above, over = _spine(right, split.column, 0)
        if self.number_of[under] != self.number_of[over]:
            return split
        _add_rows(over, under)
        if split.missing == 0 and all(inner.missing == 1 for inner in below):
            split.missing = 1
            for inner in above:
                inner.missing = 0
        if below:
            last = below.pop()
            split.threshold = last.threshold
            holder, branch = (below[-1], 1) if below else (split, 0)
            holder.children[branch] = last.children[0]
        for inner in (*reversed(below), *reversed(above)):
            self._number(inner)
        return right if under is left else split


def _spine(draft: Draft, column: int, branch: int) -> tuple[list[Draft], Draft]:
    """The thresholds on `column` met by always taking `branch`, and what follows."""
    passed = []
    while draft.children and draft.column == column and draft.threshold < math.inf:
        passed.append(draft)
        draft = draft.children[branch]
    return passed, draft


def _lift_branches(split: Draft, branch: int) -> None:
    """Replace a branch by those of its child, which tests the same column."""
    inner = split.children[branch]

    def moved(route: int, within: int) -> int:
        if route == branch:
            return branch + within
        return route + (len(inner.children) - 1) * (route > branch)

    split.missing = moved(split.missing, inner.missing)
    split.fallback = moved(split.fallback, inner.fallback)
    split.children[branch : branch + 1] = inner.children
    split.groups[branch : branch + 1] = inner.groups


def _add_rows(target: Draft, twin: Draft) -> None:
    """Count the rows of `twin` in the matching leaves of `target`."""
    for leaf, other in zip(preorder(target), preorder(twin), strict=True):
        if not leaf.children:
            leaf.stats += other.stats
