"""Nodes that can still change, for code that builds or rewrites a tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from treegen.columns.schema import Column
from treegen.tree.answers import Answer, ClassAnswer
from treegen.tree.nodes import CategorySplit, Leaf, Node, ThresholdSplit
from treegen.tree.statistics import ClassCounts, Stats

_NO_ANSWER, _NO_ROWS = ClassAnswer(0), ClassCounts()


@dataclass(eq=False, repr=False, slots=True)
class Draft:
    """A leaf while it has no children; a threshold split while it has no groups."""

    answer: Answer = _NO_ANSWER
    stats: Stats = _NO_ROWS
    column: int = -1
    children: list[Draft] = field(default_factory=list)
    missing: int = 0
    threshold: float = 0.0
    groups: list[tuple[int, ...]] = field(default_factory=list)
    fallback: int = 0


def preorder(root: Draft) -> list[Draft]:
    order, pending = [], [root]
    while pending:
        draft = pending.pop()
        order.append(draft)
        pending += draft.children[::-1]
    return order


def freeze(
    root: Draft, columns: Sequence[Column]
) -> tuple[tuple[Node, ...], tuple[Column, ...]]:
    """The nodes and columns of a `Tree`.

    Untested columns are dropped, and a split's statistics are those of its leaves.
    """
    order = preorder(root)
    tested = sorted({draft.column for draft in order if draft.children})
    renumbered = {column: index for index, column in enumerate(tested)}
    return freeze_nodes(order, renumbered), tuple(columns[column] for column in tested)


def freeze_nodes(order: list[Draft], renumbered: Mapping[int, int]) -> tuple[Node, ...]:
    """From drafts in preorder, and the new position of each column."""
    position = {draft: index for index, draft in enumerate(order)}
    nodes: list[Node] = []
    for draft in reversed(order):
        if not draft.children:
            nodes.append(Leaf(draft.answer, draft.stats))
            continue
        stats = draft.children[0].stats
        for child in draft.children[1:]:
            stats += child.stats
        draft.stats = stats
        children = tuple([position[child] for child in draft.children])
        shared = (renumbered[draft.column], children, draft.missing)
        if draft.groups:
            groups = tuple(draft.groups)
            nodes.append(CategorySplit(*shared, groups, draft.fallback, stats))
        else:
            nodes.append(ThresholdSplit(*shared, draft.threshold, stats))
    return tuple(reversed(nodes))
