"""One tree that asks the questions of two, and whose leaves are pairs of answers."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import starmap
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array
from treegen.columns.cells import MISSING, UNSEEN, read_cell
from treegen.columns.names import fold
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.tree.answers import ClassAnswer
from treegen.tree.draft import Draft, freeze
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf, Member, Node, Split
from treegen.tree.outputs import Answers
from treegen.tree.regions import Region, divide
from treegen.tree.simplify import simplify


class _Place(NamedTuple):
    """Where one tree's column is among those of the overlay."""

    column: int
    # For each category there: its code in that tree, `MISSING` or `UNSEEN`.
    codes: list[int]


def overlay[Outcome: Hashable](
    old: Tree, new: Tree, outcome: Callable[[Leaf | None, Leaf | None], Outcome]
) -> tuple[Tree, list[Outcome]]:
    """The tree, whose labels are positions in the list of outcomes.

    `outcome` takes the leaf of each tree, or None where that tree abstains. Leaves with
    equal outcomes are merged.
    """
    columns, places = _shared_columns(old, new)
    trees = (old, new)
    frame = Tree((), tuple(columns), new.label, (0,), origin=new.origin)
    outcomes: dict[Outcome, int] = {}
    root = Draft()
    # Each draft to fill, with its node in either tree and the values that reach it.
    pending: list[tuple[Draft, list[Node | None], Region]] = [
        (root, [old.nodes[0], new.nodes[0]], {})
    ]
    while pending:
        draft, nodes, region = pending.pop()
        splits = [(s, n) for s, n in enumerate(nodes) if n and not isinstance(n, Leaf)]
        if not splits:
            first, second = (n if isinstance(n, Leaf) else None for n in nodes)
            key = outcome(first, second)
            draft.answer = ClassAnswer(outcomes.setdefault(key, len(outcomes)))
            continue
        side, own = splits[0]
        tree = trees[side]
        split = _translated(tree, own, places[side][own.column])
        parts = divide(frame, split, region)
        live = [branch for branch, part in enumerate(parts) if not part.is_empty]
        children = [draft]
        if len(live) > 1:
            draft.column, draft.missing = split.column, split.missing
            draft.children = [Draft() for _ in parts]
            if isinstance(split, CategorySplit):
                draft.groups, draft.fallback = list(split.groups), split.fallback
            else:
                draft.threshold = split.threshold
            children = [draft.children[branch] for branch in live]
        below = [*(tree.nodes[child] for child in own.children), None]
        for branch, child in zip(live, children, strict=True):
            pair = [below[branch], nodes[1]] if side == 0 else [nodes[0], below[branch]]
            pending.append((child, pair, {**region, split.column: parts[branch]}))
    frozen, tested = freeze(root, columns)
    whole = replace(
        frame, nodes=frozen, columns=tested, classes=(*range(len(outcomes)),)
    )
    return simplify(whole), list(outcomes)


class SharedColumns:
    """Reads a table once for two models."""

    def __init__(self, old: Model, new: Model) -> None:
        self.models = old, new
        self.columns, self.places = _shared_columns(old, new)
        members = [
            Member(tuple([_placed(tree, node, places) for node in tree.nodes]))
            for model, places in zip(self.models, self.places, strict=True)
            for tree in model.trees
        ]
        # Reading checks the cells against the tests of both. Nothing asks its answers.
        self.reader = Ensemble(
            tuple(members),
            tuple(self.columns),
            new.label,
            (),
            (0.0,),
            (0.0,),
            origin=new.origin,
        )

    def answers(
        self, arrays: Sequence[Array], n_rows: int
    ) -> list[tuple[Answers, Array]]:
        """Each model's, given the columns of `reader` as typed arrays."""

        def recoded(at: int, codes: list[int]) -> Array:
            if self.columns[at].kind.is_ordered:
                return arrays[at]
            # UNSEEN and MISSING are negative, so they index the last two places.
            return np.take([*codes, UNSEEN, MISSING], arrays[at])

        return [
            model.answer(list(starmap(recoded, places)), n_rows)
            for model, places in zip(self.models, self.places, strict=True)
        ]


def _placed(tree: Tree, node: Node, places: list[_Place]) -> Node:
    if isinstance(node, Leaf):
        return node
    return _translated(tree, node, places[node.column])


def _translated(tree: Tree, split: Split, place: _Place) -> Split:
    """The same test on the overlay's column. An added last branch abstains."""
    if not isinstance(split, CategorySplit):
        threshold = split.threshold
        if tree.columns[split.column].kind is Kind.DATE and threshold < math.inf:
            threshold = float(math.floor(threshold))
        return replace(split, column=place.column, threshold=threshold)
    unseen = len(split.groups) if tree.abstains else split.fallback
    branches = {code: at for at, group in enumerate(split.groups) for code in group}
    branches |= {MISSING: split.missing, UNSEEN: unseen}
    groups: list[list[int]] = [[] for _ in range(len(split.groups) + tree.abstains)]
    for code, own in enumerate(place.codes):
        groups[branches.get(own, split.fallback)].append(code)
    listed = tuple(map(tuple, groups))
    return replace(split, column=place.column, groups=listed, fallback=unseen)


def _shared_columns(old: Model, new: Model) -> tuple[list[Column], list[list[_Place]]]:
    """A column that the trees read in ways that do not merge is listed twice."""
    columns = list(old.columns)
    olds = [_Place(at, [*range(len(c.values))]) for at, c in enumerate(old.columns)]
    news = []
    exact = {c.name for c in old.columns} & {c.name for c in new.columns}

    def key(column: Column) -> tuple[bool, str]:
        return (
            (True, column.name) if column.name in exact else (False, fold(column.name))
        )

    unmatched = {key(column): at for at, column in enumerate(old.columns)}
    for column in new.columns:
        at = unmatched.pop(key(column), None)
        if at is not None and (merged := _merged(old.columns[at], column)):
            both, first, second = merged
            blanks = old.columns[at].blank_share or column.blank_share
            columns[at] = replace(both, blank_share=blanks)
            olds[at] = _Place(at, first)
            news.append(_Place(at, second))
        else:
            news.append(_Place(len(columns), [*range(len(column.values))]))
            columns.append(column)
    return columns, [olds, news]


def _merged(old: Column, new: Column) -> tuple[Column, list[int], list[int]] | None:
    """One column for both, with the codes that its categories have in each."""
    if old.kind.is_ordered or new.kind.is_ordered:
        alike = (old.kind, old.missing_numbers) == (new.kind, new.missing_numbers)
        return (new, [], []) if alike else None
    if old.kind is new.kind is Kind.BOOLEAN:
        return new, [0, 1], [0, 1]
    # Texts that both trees treat alike are one category.
    texts: dict[tuple[int, int], list[str]] = {}
    categories = [column for column in (new, old) if column.kind is Kind.CATEGORY]
    known = (t for c in categories for t in (*c.values, *dict(c.spellings), *c.markers))
    for text in dict.fromkeys(known):
        try:
            codes = int(read_cell(old, text)), int(read_cell(new, text))
        except TreegenError:
            return None
        texts.setdefault(codes, []).append(text)
    markers = tuple(texts.pop((MISSING, MISSING), ()))
    values = tuple(group[0] for group in texts.values())
    spellings = tuple(
        (text, group[0]) for group in texts.values() for text in group[1:]
    )
    column = Column(new.name, Kind.CATEGORY, values, markers, spellings)
    return column, [code for code, _ in texts], [code for _, code in texts]
