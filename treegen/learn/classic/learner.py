"""Growing an ID3 or C4.5 tree."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np

from treegen.columns.arrays import Floats
from treegen.learn import thresholds
from treegen.learn.classic.candidates import Rules, choose_splits
from treegen.learn.classic.levels import Level, Multiway
from treegen.learn.classic.pruning import collapse, prune
from treegen.learn.classic.ranks import Ranks, rank_columns
from treegen.learn.kernels.entropy import EPSILON
from treegen.learn.objective import ErrorRate
from treegen.learn.options import LearningOptions
from treegen.learn.pruning.leaf_limit import best_cuts
from treegen.tables.examples import Examples
from treegen.tree.answers import as_class
from treegen.tree.draft import Draft, preorder
from treegen.tree.per_class import per_class
from treegen.tree.statistics import ClassCounts, as_counts

_C45_MIN_LEAF = 2
# A column with this many categories for each row is likely to be an identifier.
_MANY_CATEGORIES = 0.3


def learn(
    examples: Examples,
    objective: ErrorRate,
    options: LearningOptions,
    progress: Callable[[float], None],
) -> Draft:
    is_c45 = options.algorithm == "c45"
    ranks = rank_columns(examples)
    n_rows = len(examples)
    few_valued = ranks.ordered | (
        ranks.n_codes - 1 < _MANY_CATEGORIES * n_rows - EPSILON
    )
    rules = Rules(
        is_c45,
        float(options.min_leaf or (_C45_MIN_LEAF if is_c45 else 0)),
        few_valued if few_valued.any() else ~few_valued,
    )
    rows = objective.rows(examples)
    root = Level(np.zeros(1, int), rows, np.zeros(n_rows, int), objective.n_totals)
    tree = Multiway(ranks, shares_missing=is_c45)
    limits: dict[int, float] = {}

    levels = []
    for depth, level in enumerate(tree.levels(root)):
        levels.append(level)
        progress(1 - level.weights.sum() / root.weights[0])
        if depth != options.max_depth:
            limits |= _split_level(examples, tree, rules, level)
    if is_c45:
        collapse(tree, levels)
        levels.clear()
        if options.prune:
            prune(tree, root)
    draft = _to_draft(objective, tree, root, limits)
    if options.max_leaves is not None:
        _keep_best_leaves(objective, draft, options.max_leaves)
    return draft


def _split_level(
    examples: Examples, tree: Multiway, rules: Rules, level: Level
) -> dict[int, float]:
    """Split the nodes that can be. Returns each threshold by its first child."""
    mixed = level.errors > (EPSILON if rules.is_c45 else 1e-12 * level.weights)
    level = level.only(mixed & (level.weights >= 2 * rules.min_weight - EPSILON))
    if not len(level.nodes):
        return {}
    # NumPy sorts 16-bit integers in linear time.
    places = level.places.astype(np.min_scalar_type(len(level.nodes)))
    rows = level.rows.pick(np.argsort(places, kind="stable"))
    starts = np.append(0, np.cumsum(np.bincount(level.places)))
    chosen = choose_splits(tree.ranks, rules, rows, starts, level.n_classes)
    nodes, chosen = level.nodes[chosen[:, 0] >= 0], chosen[chosen[:, 0] >= 0]
    tree.split(nodes, chosen[:, 0], chosen[:, 1])
    limits = {}
    for node, (column, low, high) in zip(nodes, chosen.tolist(), strict=True):
        if tree.ranks.ordered[column]:
            values = _values(tree.ranks, column)
            gap = float(values[low]), float(values[high])
            if rules.is_c45:
                low = tree.cut[node] = _snap(values, low, high)
                gap = float(values[low]), float(values[low + 1])
            choose = thresholds.at_value if rules.is_c45 else thresholds.between
            limits[int(tree.first[node])] = choose(examples.columns[column], *gap)
    return limits


def _values(ranks: Ranks, column: int) -> Floats:
    return ranks.values[ranks.offsets[column] :][: ranks.n_codes[column]]


def _snap(values: Floats, low: int, high: int) -> int:
    """The code of the largest value in the whole column that is not past the middle."""
    middle = (float(values[low]) + float(values[high])) / 2
    return low + int(values[low + 1 : high].searchsorted(middle, side="right"))


def _to_draft(
    objective: ErrorRate, tree: Multiway, root: Level, limits: dict[int, float]
) -> Draft:
    drafts: dict[int, Draft] = {}
    for level in tree.levels(root):
        own = [Draft() for _ in level.nodes]
        objective.fill_leaves(own, level.class_weights)
        filled = level.weights > EPSILON * min(1, root.weights[0] / len(root.places))
        drafts |= compress(zip(level.nodes.tolist(), own, strict=True), filled)
    nothing = ClassCounts(per_class(objective.n_totals, {}))
    for node, draft in drafts.items():
        column, first = int(tree.column[node]), int(tree.first[node])
        if column < 0:
            continue
        ordered, n_codes = tree.ranks.ordered[column], tree.ranks.n_codes[column]
        if ordered:
            branches, draft.threshold = [0, 1], limits[first]
        elif tree.shares_missing:
            branches = list(range(1, n_codes))
        else:
            branches = [b for b in (*range(1, n_codes), 0) if first + b in drafts]
        draft.children = [
            drafts.get(first + branch) or replace(draft, stats=nothing, children=[])
            for branch in branches
        ]
        draft.column = column
        heaviest = int(np.argmax([child.stats.rows for child in draft.children]))
        draft.missing = heaviest
        if not ordered:
            draft.fallback = heaviest
            draft.groups = [(branch - 1,) if branch else () for branch in branches]
            if branches[-1] == 0:
                draft.missing = len(branches) - 1
    return drafts[0]


def _keep_best_leaves(objective: ErrorRate, root: Draft, max_leaves: int) -> None:
    """Cut the tree back, and merge sibling leaves of one class, to fit the limit."""
    drafts = preorder(root)
    if sum(not draft.children for draft in drafts) <= max_leaves:
        return
    position = {draft: at for at, draft in enumerate(drafts)}
    children = [[position[child] for child in draft.children] for draft in drafts]
    counts, scale = (
        [as_counts(draft.stats) for draft in drafts],
        objective.class_weights,
    )
    totals = [sum(n * scale[label] for label, n in own.present()) for own in counts]

    def errors(node: int, label: int) -> float:
        return float(totals[node] - counts[node].weights[label] * scale[label])

    labels = [as_class(draft.answer).label for draft in drafts]
    cuts = best_cuts(children, labels, errors, max_leaves)
    for at, split in enumerate(drafts):
        if at in cuts:
            split.children, split.groups = [], []
        elif len(split.children) > 2:
            homes: dict[int, list[int]] = {}
            for branch, child in enumerate(children[at]):
                homes.setdefault(cuts.get(child, -1 - branch), []).append(branch)
            _merge_branches(objective, split, list(homes.values()))


def _merge_branches(
    objective: ErrorRate, split: Draft, merged: list[list[int]]
) -> None:
    def joined(branches: list[int]) -> Draft:
        weights = np.sum(
            [as_counts(split.children[b].stats).weights for b in branches], axis=0
        )
        if len(branches) == 1 or not weights.any():
            return split.children[branches[0]]
        return objective.leaf(weights * objective.class_weights)

    home = {branch: at for at, branches in enumerate(merged) for branch in branches}
    split.children = [joined(branches) for branches in merged]
    split.groups = [tuple(c for b in bs for c in split.groups[b]) for bs in merged]
    split.missing, split.fallback = home[split.missing], home[split.fallback]
