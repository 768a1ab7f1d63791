"""`diff`: comparing two trees or scorecards."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, starmap
from os import PathLike
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats
from treegen.columns.cells import spell
from treegen.columns.names import fold, list_names
from treegen.errors import TreegenError
from treegen.evaluation.diff.cases import Case, Comparison, paired_blocks
from treegen.evaluation.diff.impact import Impact, slight_move
from treegen.evaluation.diff.overlay import SharedColumns
from treegen.evaluation.diff.result import Difference
from treegen.evaluation.tallying.sources import tally_table
from treegen.files import FilePath
from treegen.importers.loading import open_model
from treegen.tables.scoring.batches import Batch, raw_batches
from treegen.tables.weighing import UNWEIGHED
from treegen.tree.ensemble import Model
from treegen.tree.interpreter import route
from treegen.tree.model import Tree, fitted_model
from treegen.tree.nodes import Leaf
from treegen.tree.rules import leaf_rules
from treegen.tree.scorecard import Scorecard
from treegen.tree.storage import as_tree
from treegen.wording import counted

# In the order of the cases, a change of label weighs as this move at least.
_RELABELLING = 0.1


def diff(
    old: Model | FilePath,
    new: Model | FilePath,
    source: Any = None,
    *,
    proba: bool = False,
    **reading: Any,
) -> Difference:
    """Compare two trees or scorecards, or their files; with `proba`, the probabilities.

    The other keywords are the options for reading `source`, a table whose rows
    are counted.
    """
    old, new = _opened(old), _opened(new)
    if old.task != new.task:
        raise TreegenError("One model predicts classes and the other a number.")
    if proba:
        old.require_classes(option("proba", True))
    if source is None and reading:
        raise TreegenError(
            f"Without a table, {option(min(reading))} can change nothing."
        )

    shared, slight = SharedColumns(old, new), slight_move(old)
    impact = None if source is None else Impact(slight)
    is_same = sorted(map(leaf_rules, old.trees)) == sorted(map(leaf_rules, new.trees))
    notes = [_describe_structure(old, new, is_same=is_same)]
    if isinstance(old, Tree) and isinstance(new, Tree):
        comparison, counts = Comparison(old, new, proba=proba), None
        if impact:
            tally = tally_table(comparison.overlay, source, reading, None)
            impact.rows, counts = tally.size.rows, tally.sums.sums()
        cases = _by_effect(comparison.cases(counts))
        if impact:
            impact.add_cases(cases)
        differs = bool(cases)
        if old.classes and not (differs or proba):
            notes.append(
                f"Only labels were compared. {option('proba', True)} compares the "
                "probabilities."
            )
    else:
        blocks, cases, remarks = _sums_compared(old, new)
        by_block: Sequence[Floats | None] = [None] * len(blocks)
        if impact:
            batches = raw_batches(shared.reader, source, **reading)
            by_block = _counted(batches, shared, blocks, impact, proba=proba)
        cases = [replace(case, rows=impact.rows if impact else None) for case in cases]
        cases += _by_effect(
            chain(*map(Comparison.cases, blocks, by_block, strict=True))
        )
        differs, slight = bool(cases or remarks), 0.0
        notes += remarks + ["Each case gives the points of one block."] * bool(cases)
    names = Counter(fold(column.name) for column in shared.columns)
    notes += [
        f"The models read {name!r} in different ways, so some cases may be impossible."
        for name, count in names.items()
        if count > 1
    ]
    compared = "probability" if proba else "label" if old.classes else "number"
    is_binary = len({*map(spell, old.classes + new.classes)}) == 2
    positive = spell(new.classes[new.positive_class]) if is_binary else None
    return Difference(
        differs, not is_same, cases, notes, impact, slight, compared, positive
    )


def _opened(source: Model | FilePath) -> Model:
    model = open_model(source) if isinstance(source, str | PathLike) else source
    model = fitted_model(model)
    return model if isinstance(model, Scorecard) else as_tree(model)


def _by_effect(found: Iterable[tuple[Case, float]]) -> list[Case]:
    """By rows times the move. A change of label with no move to measure comes first."""

    def effect(entry: tuple[Case, float]) -> tuple[bool, bool, float, float]:
        case, rows = entry
        size = max(case.move or 0.0, _RELABELLING * case.is_relabelled)
        return rows > 0, case.move is None, rows * size if rows > 0 else rows, size

    return [case for case, _ in sorted(found, key=effect, reverse=True)]


def _sums_compared(
    old: Model, new: Model
) -> tuple[list[Comparison], list[Case], list[str]]:
    """Where either is a card: its blocks, any case of the base, and other changes."""
    if not (isinstance(old, Scorecard) and isinstance(new, Scorecard)):
        return [], [], ["A tree and a scorecard compare only on the rows of a table."]
    if _scale(old) != _scale(new):
        return [], [], ["Scores on two scales compare only on the rows of a table."]
    bases, remarks = [], []
    if old.start != new.start:
        bases.append(Case("(base)", "(base)", old.start[0], new.start[0]))
    if old.cutoff and new.cutoff and old.cutoff != new.cutoff:
        remarks.append(
            f"The cutoff was {old.cutoff.value:.6g}, and is {new.cutoff.value:.6g}."
        )
    return list(starmap(Comparison, paired_blocks(old, new))), bases, remarks


def _counted(
    batches: Iterable[Batch],
    shared: SharedColumns,
    blocks: list[Comparison],
    impact: Impact,
    *,
    proba: bool,
) -> list[Floats]:
    """Add the rows to `impact`. Returns them by node of each block's overlay."""
    counts = [np.zeros(len(block.overlay.nodes)) for block in blocks]
    for batch in batches:
        arrays, n_rows = batch.arrays, len(batch)
        weights = batch.weights(UNWEIGHED, np.ones(n_rows, bool)).weights
        weights = np.ones(n_rows) if weights is None else weights
        answered = shared.answers(arrays, n_rows)
        impact.add_rows(shared.models, answered, weights, proba=proba)
        for block, own in zip(blocks, counts, strict=True):
            tested = [arrays[shared.columns.index(c)] for c in block.overlay.columns]
            own += np.bincount(route(block.overlay, tested, n_rows), weights, len(own))
    return counts


def _scale(card: Scorecard) -> tuple[object, ...]:
    return card.link, card.centre, card.slope, [*map(spell, card.classes)]


def _describe_structure(old: Model, new: Model, *, is_same: bool) -> str:
    before, after = (f"a {m.noun} of {counted(m.n_tests, 'test')}" for m in (old, new))
    if is_same:
        return f"The structure is the same: {after}."
    parts = [f"The structure changed, from {before} to {after}."]
    first, second = _first_column(old), _first_column(new)
    if first and second and fold(first) != fold(second):
        parts.append(f"The first test is on {second!r}, and was on {first!r}.")
    for words, one, other in (("Newly", new, old), ("No longer", old, new)):
        others = {fold(column.name) for column in other.columns}
        if names := [c.name for c in one.columns if fold(c.name) not in others]:
            parts.append(f"{words} tested: {list_names(names)}.")
    return "\n  ".join(parts)


def _first_column(model: Model) -> str | None:
    if not isinstance(model, Tree) or isinstance(root := model.nodes[0], Leaf):
        return None
    return model.columns[root.column].name
