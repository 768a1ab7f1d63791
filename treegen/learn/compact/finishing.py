"""From a tree on bins to a tree on the user's own values."""

import math
from typing import NamedTuple

import numpy as np

from treegen.learn.compact.bins import Bins
from treegen.learn.compact.grove import Grove
from treegen.learn.core import thresholds
from treegen.learn.core.problem import Problem
from treegen.tree.arrays import Array
from treegen.tree.draft import Draft, freeze, preorder
from treegen.tree.interpreter import route
from treegen.tree.model import Tree


class _Border(NamedTuple):
    """The rows in the two bins that meet at a threshold, the lower bin's first."""

    draft: Draft
    children: tuple[int, int]
    rows: Array
    n_lower: int


def to_draft(problem: Problem, bins: list[Bins], tree: Grove) -> Draft:
    """`tree` is counted on the problem's own rows."""
    root, borders = Draft(), []
    leaves: list[Draft] = []
    homes = np.empty(len(problem.labels), np.int32)
    pending = [(root, 0)]
    while pending:
        draft, node = pending.pop()
        column, left = int(tree.column[node]), int(tree.left[node])
        if column < 0:
            homes[_ids(tree, node)] = len(leaves)
            leaves.append(draft)
            continue
        children = (left, left + 1)
        if not (tree.weight[left] and tree.weight[left + 1]):
            pending.append((draft, children[not tree.weight[left]]))
            continue
        draft.column = column
        codes = [tree.grid.codes[column].take(_ids(tree, child)) for child in children]
        lowest = [int(side.min()) for side in codes]
        heavier = int(tree.weight[left + 1] > tree.weight[left])
        draft.missing = lowest.index(0) if 0 in lowest else heavier
        if not tree.grid.ordered[column]:
            _name_groups(draft, bins[column], codes, heavier)
        else:
            highest = [int(side.max()) for side in codes]
            if 0 < highest[1] < highest[0] or not highest[0]:
                children, draft.missing = children[::-1], 1 - draft.missing
                codes, lowest, highest = codes[::-1], lowest[::-1], highest[::-1]
            if not highest[1]:
                draft.threshold = math.inf
            else:
                gap = highest[0], lowest[1] or int(codes[1][codes[1] > 0].min())
                if bins[column].exact:
                    low, high = (float(bins[column].edges[code - 1]) for code in gap)
                    draft.threshold = thresholds.between(
                        problem.columns[column], low, high
                    )
                else:
                    sides = zip(children, codes, gap, strict=True)
                    rows = [_ids(tree, child)[c == edge] for child, c, edge in sides]
                    borders.append(
                        _Border(draft, children, np.concatenate(rows), len(rows[0]))
                    )
        draft.children = [Draft(), Draft()]
        pending += zip(draft.children, children, strict=True)
    strays = _place_thresholds(problem, tree, borders)
    return _count_leaves(problem, root, leaves, homes, strays)


def _ids(tree: Grove, node: int) -> Array:
    return tree.rows.ids[tree.start[node] : tree.stop[node]]


def _name_groups(draft: Draft, bins: Bins, codes: list[Array], heavier: int) -> None:
    assert bins.value_codes is not None
    n_codes = bins.value_codes.max() + 1
    held = [
        np.bincount(side, minlength=n_codes)[bins.value_codes] > 0 for side in codes
    ]
    draft.groups = [tuple(np.flatnonzero(side).tolist()) for side in held]
    # Where only missing values take one branch, every other value takes the other.
    draft.fallback = heavier if all(draft.groups) else int(not draft.groups[0])


def _place_thresholds(problem: Problem, tree: Grove, borders: list[_Border]) -> Array:
    """Put each threshold at the best gap in its bins. Returns the rows that cross."""
    strays = [np.empty(0, np.uint32)]
    if not borders:
        return strays[0]
    ids = np.concatenate([border.rows for border in borders])
    sizes = [len(border.rows) for border in borders]
    starts = np.repeat([border.children for border in borders], sizes, axis=0)
    by_lower, by_upper = (
        tree.label[tree.route(tree.grid.codes, ids, side)] == problem.labels[ids]
        for side in starts.T
    )
    leanings = (by_lower.astype(np.int8) - by_upper) * problem.weights[ids]
    if problem.options.min_leaf:
        leanings[:] = 0
    for border, stop in zip(borders, np.cumsum(sizes).tolist(), strict=True):
        draft, _, rows, cut = border
        values, leaning = (
            problem.arrays[draft.column].take(rows),
            leanings[stop - len(rows) : stop],
        )
        if leaning[:cut].min() < 0 or leaning[cut:].max() > 0:
            order = np.argsort(values)
            rows, values = rows[order], values[order]
            gaps = np.flatnonzero(values[1:] > values[:-1]) + 1
            merits = np.cumsum(leaning[order])[gaps - 1]
            best = gaps[merits >= merits.max() - 1e-9 * problem.weight_of_a_row]
            before, cut = cut, int(best[np.abs(best - cut).argmin()])
            strays.append(rows[min(before, cut) : max(before, cut)])
        low, high = float(values[:cut].max()), float(values[cut:].min())
        draft.threshold = thresholds.between(problem.columns[draft.column], low, high)
    return np.concatenate(strays)


def _count_leaves(
    problem: Problem, root: Draft, leaves: list[Draft], homes: Array, strays: Array
) -> Draft:
    """Weigh and label the leaves, and drop any that ends up with too few rows.

    `homes` is each row's position in `leaves`, but is out of date for `strays`.
    """
    least = (problem.options.min_leaf or 0) - 1e-6
    while True:
        if len(strays):
            homes[strays] = _interpret(problem, root, leaves, strays)
        cells = homes * np.intp(problem.n_classes) + problem.labels
        weights = np.bincount(cells, problem.weights, len(leaves) * problem.n_classes)
        weights = weights.reshape(len(leaves), -1)
        rows = (weights / problem.class_weights).sum(axis=1)
        light = {leaves[at] for at in np.flatnonzero((rows == 0) | (rows < least))}
        top = Draft(children=[root])
        dropped = set()
        for parent in reversed(preorder(top)) if light else ():
            for branch, split in enumerate(parent.children):
                if gone := [child for child in split.children if child in light]:
                    split.children.remove(gone[0])
                    parent.children[branch] = split.children[0]
                    dropped.add(gone[0])
        root = top.children[0]
        if not dropped:
            break
        strays = np.flatnonzero(np.array([leaf in dropped for leaf in leaves])[homes])
    problem.fill_leaves([leaves[at] for at in np.flatnonzero(rows)], weights[rows > 0])
    return root


def _interpret(
    problem: Problem, root: Draft, leaves: list[Draft], rows: Array
) -> Array:
    drafts = preorder(root)
    tested = sorted({draft.column for draft in drafts if draft.children})
    tree = Tree(*freeze(root, problem.columns), label="", classes=())
    ends = route(tree, [problem.arrays[column][rows] for column in tested], len(rows))
    position = {leaf: at for at, leaf in enumerate(leaves)}
    return np.array([position.get(draft, -1) for draft in drafts])[ends]
