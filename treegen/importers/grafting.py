"""Replacing a test that no single split can make by a small tree of splits.

Such a tree is a *pattern*. Its leaves are `BRANCHES`, which stand for the children of
the test, so a child may be needed in several places.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from treegen.errors import TreegenError
from treegen.importers import building
from treegen.tree.draft import Draft
from treegen.tree.per_class import compacted
from treegen.tree.statistics import ClassCounts, Stats

BRANCHES = (Draft(), Draft())
# In a set of categories, the bits of the codes follow these two.
_MISSING, _UNSEEN, _FIRST_CODE = 1, 2, 4


def graft(pattern: Draft, children: Sequence[Draft]) -> Draft:
    """A copy of `pattern` that ends in `children`."""
    if not pattern.children:
        return children[pattern is BRANCHES[1]]
    return _with_children(pattern, [graft(c, children) for c in pattern.children])


def is_one_split(pattern: Draft) -> bool:
    return not any(child.children for child in pattern.children)


def unfolded_size(root: Draft) -> int:
    """The leaves of a tree whose shared children are copied whole."""
    sizes: dict[Draft, int] = {}
    pending = [root]
    while pending:
        children = pending[-1].children
        if unknown := [child for child in children if child not in sizes]:
            pending += unknown
        else:
            sizes[pending.pop()] = sum(map(sizes.__getitem__, children)) or 1
    return sizes[root]


class Unfolder:
    """Copies each child that splits share. `cause` and `remedy` are for the user."""

    def __init__(self, cause: str, remedy: str) -> None:
        self.cause, self.remedy = cause, remedy
        self.n_leaves = 0
        self._bits = cache(lambda codes: sum(_FIRST_CODE << code for code in codes))

    def unfolded(self, root: Draft, *, whole: bool = False) -> Draft:
        """Unless `whole`, a copy lacks the parts that no row reaches.

        The copies of a leaf share its rows equally.
        """
        holder, leaves = Draft(), []
        pending: list[tuple[Draft, Draft, dict[int, Any]]] = [(holder, root, {})]
        while pending:
            parent, draft, region = pending.pop()
            while draft.children:
                first, second = self._divide(draft, region.get(draft.column))
                if whole or (first and second):
                    break
                draft = draft.children[not first]
            parent.children.append(copy := _with_children(draft, []))
            if draft.children:
                for child, part in (
                    (draft.children[1], second),
                    (draft.children[0], first),
                ):
                    pending.append((copy, child, region | {draft.column: part}))
            else:
                leaves.append((copy, draft))
                self._count_leaf()
        copies = Counter(leaf for _, leaf in leaves)
        shares = {leaf: _share(leaf.stats, count) for leaf, count in copies.items()}
        for copy, leaf in leaves:
            copy.answer, copy.stats = leaf.answer, shares[leaf]
        return holder.children[0]

    def report(self, before: int, after: int, on_note: Callable[[str], None]) -> None:
        """Say so if the leaves have more than doubled."""
        if after > 2 * before:
            on_note(
                f"{self.cause} Parts of the trees are repeated for that, so {before:,} "
                f"leaves become {after:,}. For fewer: {self.remedy}"
            )

    def too_large(self) -> TreegenError:
        return TreegenError(
            f"{self.cause} Repeating parts of the trees for that would take more than "
            f"{building.MOST_LEAVES:,} leaves. For fewer: {self.remedy}"
        )

    def _count_leaf(self) -> None:
        self.n_leaves += 1
        if self.n_leaves > building.MOST_LEAVES:
            raise self.too_large()

    def _divide(self, split: Draft, allowed: Any) -> list[Any]:
        """The allowed values that take each branch, which are false if none does."""
        if split.groups:
            sets = list(map(self._bits, split.groups))
            sets[split.missing] |= _MISSING
            sets[split.fallback] |= _UNSEEN
            return [own & (allowed or own) for own in sets]
        low, high, missing = allowed or (-math.inf, math.inf, True)
        parts = (
            (low, min(high, split.threshold), missing and split.missing == 0),
            (max(low, split.threshold), high, missing and split.missing == 1),
        )
        return [part if part[0] < part[1] or part[2] else None for part in parts]


def _with_children(split: Draft, children: list[Draft]) -> Draft:
    return Draft(
        column=split.column,
        children=children,
        missing=split.missing,
        threshold=split.threshold,
        groups=split.groups,
        fallback=split.fallback,
    )


def _share(stats: Stats, count: int) -> Stats:
    if isinstance(stats, ClassCounts):
        return ClassCounts(compacted([rows / count for rows in stats.weights]))
    return replace(stats, rows=stats.rows / count)
