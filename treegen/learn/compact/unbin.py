"""From a tree on bins to a tree on the user's own values."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn import thresholds
from treegen.learn.compact.bins import Bins
from treegen.learn.compact.boundaries import Boundary, place_thresholds
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels.partition import codes_present
from treegen.learn.kernels.rows import BinnedColumns, Rows
from treegen.learn.objective import Objective
from treegen.parallel import parallel_map
from treegen.tables.examples import Examples
from treegen.tree.draft import Draft, freeze, preorder
from treegen.tree.interpreter import route
from treegen.tree.model import Tree

_ROWS_FOR_THREADS = 500_000

# `unbin` with every argument except `tree` bound.
Unbin = Callable[[TreeBatch], tuple[Draft, dict[Draft, int]]]


def unbin(
    examples: Examples,
    rows: Rows,
    binned: BinnedColumns,
    bins: list[Bins],
    tree: TreeBatch,
    min_leaf: int | None,
) -> tuple[Draft, dict[Draft, int]]:
    """The root, and for each leaf the node of `tree` that it came from.

    `rows` and `binned` have one row for each example. The rows of `tree` may be merged
    or synthetic.
    """
    if tree.binned is not binned:
        leaves, answers = tree.leaves(), tree.answer
        tree = tree.on_rows(binned, rows)
        tree.answer[leaves] = answers[leaves]
    sources = _skip_idle_splits(tree)
    splits, leaves = np.concatenate([tree.roots[:0], *tree.levels()]), tree.leaves()
    drafts = {node: Draft() for node in [*splits.tolist(), *leaves.tolist()]}
    ordered = tree.binned.ordered[tree.column[splits]]
    _describe_subsets(bins, tree, splits[~ordered], drafts)
    boundaries = _describe_thresholds(examples, bins, tree, splits[ordered], drafts)
    moved = place_thresholds(examples, rows, tree, boundaries, may_move=not min_leaf)
    _keep_whole(examples, [drafts[node] for node in splits[ordered].tolist()])

    homes = np.empty(len(examples), np.int32)
    leaves = leaves[np.argsort(tree.start[leaves])]
    homes[tree.rows.ids] = np.arange(len(leaves), dtype=np.int32).repeat(
        tree.spans(leaves).sizes
    )
    ends = [drafts[leaf] for leaf in leaves]
    root = _count_leaves(
        examples, rows, tree.objective, drafts[0], ends, homes, moved, min_leaf
    )
    return root, dict(zip(ends, sources[leaves].tolist(), strict=True))


def _skip_idle_splits(tree: TreeBatch) -> Array:
    """Replace by its child each split that sends all real rows one way.

    A split that was fitted to synthetic rows can do so. Returns the node that is now in
    each place.
    """
    sources = np.arange(tree.size)
    for splits in reversed(list(tree.levels())):
        weights = tree.weight[tree.children(splits)].reshape(-1, 2)
        idle = ~weights.all(axis=1)
        taken = tree.left[splits[idle]] + (weights[idle, 0] == 0)
        for array in (tree.column, tree.bits, tree.left, tree.answer, sources):
            array[splits[idle]] = array[taken]
    return sources


def _describe_subsets(
    bins: list[Bins], tree: TreeBatch, splits: Array, drafts: dict[int, Draft]
) -> None:
    for node, present in zip(
        splits.tolist(), _codes_present(tree, splits), strict=True
    ):
        draft, left = drafts[node], int(tree.left[node])
        draft.column = int(tree.column[node])
        draft.children = [drafts[left], drafts[left + 1]]
        held = present[:, bins[draft.column].value_codes]
        draft.groups = [tuple(side.nonzero()[0].tolist()) for side in held]
        heavier = int(tree.weight[left + 1] > tree.weight[left])
        draft.missing = 0 if present[0, 0] else 1 if present[1, 0] else heavier
        # Where only missing values take one branch, every other value takes the other.
        draft.fallback = heavier if all(draft.groups) else int(not draft.groups[0])
        # A new value is a rare one, so it goes where those go.
        if (rare := bins[draft.column].rare_code) and present[:, rare].any():
            draft.fallback = int(present[1, rare])


def _describe_thresholds(
    examples: Examples,
    bins: list[Bins],
    tree: TreeBatch,
    splits: Array,
    drafts: dict[int, Draft],
) -> list[Boundary]:
    """Returns the thresholds that lie between bins of several values."""
    present, children = (
        _codes_present(tree, splits),
        tree.children(splits).reshape(-1, 2),
    )
    width = present.shape[2]
    lowest = np.where(
        present[:, :, 1:].any(axis=2), present[:, :, 1:].argmax(axis=2) + 1, width
    )
    swapped = lowest[:, 0] > lowest[:, 1]
    for array in (present, children, lowest):
        array[swapped] = array[swapped, ::-1]
    gaps = np.column_stack(
        [width - 1 - present[:, 0, ::-1].argmax(axis=1), lowest[:, 1]]
    )
    blanks = present[:, :, 0]
    missing = np.where(
        blanks.any(axis=1), blanks.argmax(axis=1), tree.weight[children].argmax(axis=1)
    )

    coarse = []
    by_split = (splits, tree.column[splits], children, gaps, missing)
    for node, column, pair, gap, way in zip(
        *(a.tolist() for a in by_split), strict=True
    ):
        draft = drafts[node]
        draft.column, draft.missing = column, way
        draft.children = [drafts[pair[0]], drafts[pair[1]]]
        if gap[1] == width:
            draft.threshold = math.inf
        elif bins[column].exact:
            low, high = (bins[column].edges.item(code - 1) for code in gap)
            draft.threshold = thresholds.between(examples.columns[column], low, high)
        else:
            coarse.append((draft, pair, gap))
    large = len(examples) > _ROWS_FOR_THREADS
    return parallel_map(lambda own: Boundary.of(tree, *own), coarse, worthwhile=large)


def _keep_whole(examples: Examples, splits: list[Draft]) -> None:
    """A column of whole numbers gets whole thresholds: `<= 2`, not `<= 2.5`."""

    @cache
    def is_whole(column: int) -> bool:
        values = examples.arrays[column]
        # The first rows usually settle it.
        return not any((np.floor(part) < part).any() for part in (values[:100], values))

    for split in splits:
        if split.threshold % 1 > 0 and is_whole(split.column):
            split.threshold = float(math.floor(split.threshold))


def _codes_present(tree: TreeBatch, splits: Array) -> Array:
    """By split, child and code of the tested column: whether a row has it."""
    columns, spans = tree.column[splits].repeat(2), tree.spans(tree.children(splits))
    present = codes_present(tree.binned, spans, columns)
    return present.reshape(len(splits), 2, present.shape[1])


def _count_leaves(
    examples: Examples,
    rows: Rows,
    objective: Objective,
    root: Draft,
    leaves: list[Draft],
    homes: Array,
    moved: Array,
    min_leaf: int | None,
) -> Draft:
    """Give the leaves their answers, and drop any that ends up with too few rows.

    `homes` is each row's position in `leaves`, but is out of date for `moved`.
    """
    least = (min_leaf or 0) - 1e-6
    while True:
        if len(moved):
            homes[moved] = _interpret(examples, root, leaves, moved)
        totals = objective.add_up(rows, homes, len(leaves))
        counts = objective.count(totals)
        light = {leaves[at] for at in np.flatnonzero((counts == 0) | (counts < least))}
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
        moved = np.flatnonzero(np.array([leaf in dropped for leaf in leaves])[homes])
    objective.describe(leaves, totals, homes)
    return root


def _interpret(
    examples: Examples, root: Draft, leaves: list[Draft], rows: Array
) -> Array:
    drafts = preorder(root)
    tested = sorted({draft.column for draft in drafts if draft.children})
    tree = Tree(*freeze(root, examples.columns), label="", classes=())
    ends = route(tree, [examples.arrays[column][rows] for column in tested], len(rows))
    position = {leaf: at for at, leaf in enumerate(leaves)}
    return np.array([position.get(draft, -1) for draft in drafts])[ends]
