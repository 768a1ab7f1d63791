"""Taking trees apart and putting them together again."""

from dataclasses import replace

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.schema import Column
from treegen.tree.draft import Draft, freeze
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf


def thaw(tree: Tree, columns: tuple[Column, ...]) -> list[Draft]:
    """The nodes as drafts that test `columns`, which may have other categories."""
    position = {column.name: at for at, column in enumerate(columns)}
    drafts = [Draft(stats=node.stats) for node in tree.nodes]
    for draft, node in zip(drafts, tree.nodes, strict=True):
        if isinstance(node, Leaf):
            draft.answer = node.answer
            continue
        own = tree.columns[node.column]
        draft.column, draft.missing = position[own.name], node.missing
        draft.children = [drafts[child] for child in node.children]
        if isinstance(node, CategorySplit):
            codes, draft.fallback = columns[draft.column].codes, node.fallback
            groups = ([own.values[code] for code in group] for group in node.groups)
            draft.groups = [tuple(codes[v] for v in g if v in codes) for g in groups]
        else:
            draft.threshold = node.threshold
    return drafts


def with_root(tree: Tree, root: Draft, columns: tuple[Column, ...]) -> Tree:
    nodes, tested = freeze(root, columns)
    return replace(tree, nodes=nodes, columns=tested)


def errors_at(counts: Floats, labels: Array) -> Floats:
    errors: Floats = counts.sum(axis=1) - counts[np.arange(len(counts)), labels]
    return errors
