"""What a refit moved."""

from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.names import list_names
from treegen.training.refit.rows import NewRows
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.model import Tree
from treegen.tree.regions import regions
from treegen.tree.rules import brief_rule, leaf_rules, quoted
from treegen.tree.statistics import as_counts, as_moments
from treegen.wording import aligned, amount, counted, percent, rounded

_MOVES_LISTED = 8
# A leaf with fewer new rows is named as thin, unless `--min-leaf` was higher.
_FEW_ROWS = 10


class _Move(NamedTuple):
    rows: float
    old: float
    new: float
    rule: str
    # Of a tree for classes: the class whose probability it is.
    label: str = ""


def summarise(old: Model, new: Model, rows: NewRows) -> str:
    """`old` and `new` have the same tests."""
    leaf = ("segment", "segments") if isinstance(new, Tree) else ("bin", "bins")
    moves = _moves(old, new)
    lines = [
        f"Kept the {counted(new.n_tests, 'test')} of the {new.noun}, and fitted its "
        f"{counted(new.n_leaves, *leaf)} to {counted(new.origin.rows)}.",
        *_describe_rows(new, rows),
        _describe_average(old, new),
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
    if isinstance(old, Ensemble) and isinstance(new, Ensemble):
        moves.append(_Move(new.origin.rows, old.start[0], new.start[0], "(base)"))
    return "\n".join([*lines, _table(moves, new)])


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


def _describe_average(old: Model, new: Model) -> str:
    wholes = [model.training for model in (old, new) if model.training]
    if not new.classes:
        before, after = (rounded(as_moments(whole).mean, 4) for whole in wholes)
        return f"The mean label was {before}, and is {after}."
    rates = np.array([as_counts(w).weights for w in wholes]) / [
        [w.rows] for w in wholes
    ]
    at = _subject(old, rates)
    before, after = (percent(rate, 1) for rate in rates[:, at])
    return f"The rate of {new.classes[at]!r} was {before}, and is {after}."


def _subject(model: Model, shares: Floats) -> int:
    """The class to report, given each one's old and new share."""
    if len(model.classes) <= 2:
        return model.positive_class
    return int(np.abs(shares[1] - shares[0]).argmax())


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


def _moves(old: Model, new: Model) -> list[_Move]:
    def move(trees: tuple[Tree, Tree], at: int, rule: str) -> _Move:
        rows = trees[1].nodes[at].stats.rows
        if not trees[1].classes:
            before, after = (float(tree.node_predictions[at]) for tree in trees)
            return _Move(rows, before, after, rule)
        shares = np.array([tree.node_probabilities[at] for tree in trees])
        label = _subject(old, shares)
        before, after = shares[:, label].tolist()
        return _Move(rows, before, after, rule, quoted(old.classes[label]))

    return [
        move(trees, at, brief_rule(trees[1], region))
        for trees in zip(old.trees, _matching(new, old), strict=True)
        for at, region in regions(trees[1])
        if trees[1].node_is_leaf[at]
    ]


def _table(moves: list[_Move], model: Model) -> str:
    def line(move: _Move) -> tuple[str, ...]:
        pair = (
            f"{move.label}: {percent(x, 1)}" if move.label else f"{x:,.6g}"
            for x in (move.old, move.new)
        )
        return amount(move.rows), *pair, move.rule

    what = "answers" if isinstance(model, Tree) else "points"
    moves = sorted(moves, key=lambda move: -move.rows * abs(move.new - move.old))
    moved = [own for own in map(line, moves) if own[1] != own[2]][:_MOVES_LISTED]
    if not moved:
        return f"The {what} are as they were."
    listing = aligned([("Rows", "Old", "New", "Rule"), *moved], (3,))
    return f"The {what} that moved most, for their rows:\n{listing.rstrip()}"
