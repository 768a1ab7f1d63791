"""What a refit moved."""

from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import spell
from treegen.columns.names import list_names
from treegen.training.refit.rows import NewRows
from treegen.tree.decisions import positive_class
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.regions import regions
from treegen.tree.rules import brief_rule, leaf_rules
from treegen.tree.statistics import ClassCounts, Stats
from treegen.wording import aligned, amount, counted, percent, rounded

_MOVES_LISTED = 8
# A leaf with fewer new rows is named as thin, unless `--min-leaf` was higher.
_FEW_ROWS = 10


class _Move(NamedTuple):
    rows: float
    old: float
    new: float
    rule: str


def summarise(old: Model, new: Model, rows: NewRows) -> str:
    """`old` and `new` have the same tests."""
    subject, is_tree = positive_class(old), isinstance(new, Tree)
    leaf = ("leaf", "leaves") if is_tree else ("bin", "bins")
    moves = _moves(old, new, subject)
    lines = [
        f"Kept the {counted(new.n_tests, 'test')} of the {new.noun}, and fitted its "
        f"{counted(new.n_leaves, *leaf)} to {counted(new.origin.rows)}.",
        *_describe_rows(new, rows),
        _describe_average(old, new, subject),
    ]
    if new.classes:
        changes = _labels(old, old, rows) != _labels(new, old, rows)
        share = float(np.average(changes, weights=rows.examples.weights))
        lines.append(f"The label changes for {percent(share, 1)} of the rows.")
    least = max(_FEW_ROWS, new.origin.options.get("min_leaf", 0))
    if empty := sum(not move.rows for move in moves):
        lines.append(
            f"With no row, and so left to the old answer: {counted(empty, *leaf)}."
        )
    if thin := sum(0 < move.rows < least for move in moves):
        lines.append(
            f"With fewer than {least:,} rows, and so leaning on the old answer: "
            f"{counted(thin, *leaf)}."
        )
    return "\n".join([*lines, _table(moves, new, subject)])


def _describe_rows(model: Model, rows: NewRows) -> list[str]:
    lines = [f"Left out {counted(rows.unlabelled)} with no label."] * bool(
        rows.unlabelled
    )
    if rows.abstained:
        lines.append(f"Left out {counted(rows.abstained)} on which it abstains.")
    elif rows.unseen and not model.abstains:
        cells = counted(rows.unseen.total(), "cell")
        lines.append(
            f"Categories that it never saw are in {cells} of "
            f"{list_names(list(rows.unseen))}, and count where it sends them."
        )
    return lines


def _describe_average(old: Model, new: Model, subject: int) -> str:
    def average(stats: Stats | None) -> str:
        assert stats is not None
        if isinstance(stats, ClassCounts):
            return percent(stats.weights[subject] / (stats.rows or 1), 1)
        return rounded(stats.mean, 4)

    name = f"rate of {new.classes[subject]!r}" if new.classes else "mean label"
    return f"The {name} was {average(old.training)}, and is {average(new.training)}."


def _labels(model: Model, routed: Model, rows: NewRows) -> Array:
    """The rows' ends are in the trees of `routed`, which may come in another order."""
    if isinstance(model, Tree):
        return np.asarray(model.node_classes[rows.examples.arrays[0]])
    pairs = zip(_matching(model, routed), rows.examples.arrays, strict=True)
    scores = np.zeros(len(rows.examples)) + model.start[0]
    for tree, ends in pairs:
        scores += tree.node_predictions[ends]
    return model.class_positions(scores[:, None])


def _matching(model: Model, other: Model) -> list[Tree]:
    """For each tree of `other`, the one of `model` that has the same tests."""
    if isinstance(model, Tree):
        return [model]
    by_rules = {leaf_rules(tree): tree for tree in model.trees}
    return [by_rules[leaf_rules(tree)] for tree in other.trees]


def _moves(old: Model, new: Model, subject: int) -> list[_Move]:
    def values(tree: Tree) -> Floats:
        if tree.classes:
            return tree.node_probabilities[:, subject]
        return tree.node_predictions

    moves = []
    for before, after in zip(old.trees, _matching(new, old), strict=True):
        olds, news = values(before).tolist(), values(after).tolist()
        moves += [
            _Move(
                after.nodes[at].stats.rows, olds[at], news[at], brief_rule(after, own)
            )
            for at, own in regions(after)
            if after.node_is_leaf[at]
        ]
    return moves


def _table(moves: list[_Move], model: Model, subject: int) -> str:
    is_share = isinstance(model, Tree) and bool(model.classes)
    what = "answer" if isinstance(model, Tree) else "points"
    if is_share:
        what = f"probability of {spell(model.classes[subject])!r}"
    moves = sorted(moves, key=lambda move: -move.rows * abs(move.new - move.old))
    table = [
        (
            amount(rows),
            *(percent(x, 1) if is_share else f"{x:,.6g}" for x in pair),
            rule,
        )
        for rows, *pair, rule in moves
    ]
    moved = [line for line in table if line[1] != line[2]][:_MOVES_LISTED]
    if not moved:
        return f"Nothing moved in the {what}."
    listing = aligned([("Rows", "Old", "New", "Rule"), *moved], (3,))
    return f"The moves in the {what} that weigh most:\n{listing.rstrip()}"
