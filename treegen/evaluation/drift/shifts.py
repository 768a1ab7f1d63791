"""Finding the columns in which new rows differ from a model's training rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Floats
from treegen.columns.schema import Column, Kind
from treegen.evaluation.drift.shares import Share, effect, evidence_of_shift
from treegen.tables.scoring.tally import Tally
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf, Split
from treegen.tree.regions import divide, regions
from treegen.tree.rules import condition, named_routes, node_rules, quoted
from treegen.wording import percent

# Cohen's medium effect, such as from 50% to 74%.
_GROSS = 0.5
# Splits that a smaller share of the rows reaches are not tested.
_LEAST_REACH = 0.01


@dataclass(frozen=True)
class Shift:
    column: str
    # Of a column: blanks, unseen or split. Of the label: the name of a `Check`.
    kind: str
    training: float
    now: float
    description: str

    def __str__(self) -> str:
        return f"{quoted(self.column)}: {self.description}."


class _Branch(NamedTuple):
    evidence: float
    split: int
    branch: int
    # The columns tested on the way, the split's own included.
    path: frozenset[int]
    training: float
    now: float


def find_shifts(tally: Tally, *, by_split: bool) -> list[Shift]:
    """The shifts in the model's columns, at most one for each."""
    if not tally.size.weight:
        return []
    found = {shift.column: shift for shift in _in_columns(tally)}
    reached = tally.by_node(tally.sums.sums()) if by_split else []
    # A scorecard's blocks of one column go first, since they leave no doubt of which.
    pairs = zip(tally.model.trees, reached, strict=False)
    for tree, now in sorted(pairs, key=lambda pair: len(_tested(pair[0]))):
        in_bins = tree is not tally.model and len(_tested(tree)) == 1
        for shift in (_in_bins if in_bins else _at_splits)(tree, tally, now, {*found}):
            found.setdefault(shift.column, shift)
    return list(found.values())


def gross_shifts(tally: Tally) -> list[Shift]:
    """The large shifts, which `predict` mentions. It reports unseen values itself."""
    if not isinstance(tree := tally.model, Tree):
        return []
    return [
        shift
        for shift in find_shifts(tally, by_split=not is_weighted(tree))
        if shift.kind != "unseen"
        and (
            effect(shift.training, shift.now) >= _GROSS
            or shift.now < shift.training / 10
        )
    ]


def is_weighted(model: Model) -> bool:
    """Whether the nodes hold sums of row weights, in place of counts."""
    rows = _training_rows(model)
    fractional = bool((rows % 1).any()) and not _shares_blanks(model)
    return fractional or not math.isclose(rows[0], model.origin.rows or rows[0])


def _in_columns(tally: Tally) -> Iterator[Shift]:
    model = tally.model

    def moved(before: float, now: float) -> float:
        rows = tally.size.effective_rows
        return evidence_of_shift(
            model, Share(before, model.origin.rows), Share(now, rows)
        )

    blanks, unseen = tally.blanks / tally.size.weight, tally.unseen / tally.size.weight
    for column, blank, new in zip(
        model.columns, blanks.tolist(), unseen.tolist(), strict=True
    ):
        before, most = column.blank_share, _most_unseen(model, column)
        if before is not None and moved(before, blank):
            words = f"blank in {_against(blank, before, 'of the rows')}"
            yield Shift(column.name, "blanks", before, blank, words)
        elif new > most and moved(most, new):
            words = (
                f"{percent(new, 1)} of the rows have a value that training never saw"
            )
            yield Shift(column.name, "unseen", 0.0, new, words)


def _in_bins(
    block: Tree, tally: Tally, now: Floats, at_fault: set[str]
) -> Iterator[Shift]:
    """The bin of a block of one column, or the run of bins, whose share moved most."""
    (at,), training = _tested(block), _training_rows(block)
    column, judge, shifted = block.columns[at], _judge(tally), []
    slack = _most_unseen(tally.model, column)
    for node, region in regions(block):
        if node and training[0] and column.name not in at_fault:
            old, new = float(training[node] / training[0]), float(now[node] / now[0])
            if evidence := judge(Share(old, training[0]), Share(new, now[0]), slack):
                shifted.append((evidence, old, new, region[at]))
    if shifted:
        _, old, new, allowed = max(shifted, key=lambda each: each[0])
        named = frozenset(["missing"] if column.blank_share or tally.blanks[at] else [])
        test = condition(column, allowed, named, alone=True)
        words = f"{test} in {_against(new, old, 'of the rows')}"
        yield Shift(column.name, "split", old, new, words)


def _at_splits(
    tree: Tree, tally: Tally, now: Floats, at_fault: set[str]
) -> Iterator[Shift]:
    """Splits that divide their rows in other shares, the strongest evidence first.

    Below such a split, or one on a column at fault, other rows arrive than in
    training, and a sound column would be blamed. Those splits are passed over.
    """
    training, judge = _training_rows(tree), _judge(tally)
    found: list[_Branch] = []
    pending: list[tuple[int, frozenset[int]]] = [(0, frozenset())]
    while pending:
        at, path = pending.pop()
        split = tree.nodes[at]
        if isinstance(split, Leaf):
            continue
        children, path = list(split.children), path | {split.column}
        before, after = training[at], now[children].sum()
        if (
            not (before and after)
            or max(before / training[0], after / now[0]) < _LEAST_REACH
        ):
            continue
        slack, shifted = _slack(tally.model, split, path), []
        for branch, child in enumerate(children):
            old, new = float(training[child] / before), float(now[child] / after)
            if evidence := judge(Share(old, before), Share(new, after), slack):
                shifted.append(_Branch(evidence, at, branch, path, old, new))
        if shifted:
            # The branch that lost rows is the plainest to read about.
            found.append(min(shifted, key=lambda each: each.now - each.training))
        else:
            pending += [(child, path) for child in children]
    for moved in sorted(found, key=lambda each: -each.evidence):
        if at_fault.isdisjoint(tree.columns[column].name for column in moved.path):
            shift = _described(tree, tally, moved)
            at_fault = at_fault | {shift.column}
            yield shift


def _judge(tally: Tally) -> Callable[[Share, Share, float], float]:
    """The evidence that a share of some weight has moved by more than a slack."""
    model, size = tally.model, tally.size
    trained = model.nodes[0].stats.rows
    rows_now = size.weight / size.squares
    rows_before = (model.origin.rows or trained) / (trained or 1)
    if is_weighted(model):
        # The model does not record how uneven its weights were, so ours stand in.
        rows_before *= rows_now * size.weight / size.rows

    def evidence(old: Share, new: Share, slack: float) -> float:
        allowed = min(max(new.value, old.value - slack), old.value + slack)
        return evidence_of_shift(
            model,
            Share(allowed, old.rows * rows_before),
            Share(new.value, new.rows * rows_now),
        )

    return evidence


def _described(tree: Tree, tally: Tally, moved: _Branch) -> Shift:
    split = tree.nodes[moved.split]
    assert not isinstance(split, Leaf)
    column = tree.columns[split.column]
    region = next(region for at, region in regions(tree) if at == moved.split)
    named = named_routes(tree)[split.children[moved.branch]][split.column]
    if tally.blanks[split.column]:
        named |= {"missing"}
    allowed = divide(tree, split, region)[moved.branch]
    test = condition(column, allowed, named, alone=True)
    rows = "of the rows"
    if moved.split:
        rows += f" where {node_rules(tree, brief=True)[moved.split]}"
    words = f"{test} in {_against(moved.now, moved.training, rows)}"
    if column.blank_share is None and (blanks := tally.blanks[split.column]):
        words += (
            f"; it is blank in {percent(blanks / tally.size.weight, 1)} of all rows"
        )
    return Shift(column.name, "split", moved.training, moved.now, words)


def _slack(model: Model, split: Split, path: frozenset[int]) -> float:
    """How far a branch's share may be from the training count, with nothing wrong."""
    slack = _most_unseen(model, model.columns[split.column])
    if _shares_blanks(model):
        slack += sum(model.columns[column].blank_share or 0 for column in path)
    return slack


def _most_unseen(model: Model, column: Column) -> float:
    """The largest share of unseen values that a fresh sample would have.

    By Good and Turing, new values come as often as values seen only once did.
    """
    is_category = column.kind is Kind.CATEGORY
    return min(len(column.values) / max(model.origin.rows, 1), 1.0) * is_category


def _shares_blanks(model: Model) -> bool:
    """C4.5 counts a row with a blank partly in each branch, yet routes it to one."""
    return model.origin.options.get("algorithm") == "c45"


def _training_rows(model: Model) -> Floats:
    return np.array([node.stats.rows for node in model.nodes])


def _tested(tree: Tree) -> set[int]:
    return {node.column for node in tree.nodes if not isinstance(node, Leaf)}


def _against(now: float, before: float, rows: str) -> str:
    return f"{percent(now, 1)} {rows}, against {percent(before, 1)} in training"
