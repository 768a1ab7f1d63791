"""What `evaluate` and `drift` say of a model, from one pass over the test rows."""

import textwrap
from dataclasses import replace
from functools import partial
from itertools import groupby
from os import PathLike
from typing import Any

import numpy as np

from treegen.columns.arrays import Floats
from treegen.evaluation.drift.drift import compare
from treegen.evaluation.drift.shares import Share, psi
from treegen.evaluation.drift.survey import Survey, survey
from treegen.evaluation.held_out import report
from treegen.evaluation.held_out.figures import Figures
from treegen.evaluation.tallying.sources import require_labels
from treegen.files import printable_name
from treegen.tables.locations import is_database
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import Weighing
from treegen.tree.ensemble import Model
from treegen.tree.intervals import interval
from treegen.tree.model import Tree
from treegen.tree.statistics import as_moments
from treegen.tree.support import reported_class
from treegen.views.grid import Grid
from treegen.views.outline import printable
from treegen.views.parts import Part, parts_of
from treegen.views.validation import Tested, Validation
from treegen.wording import counted, percent, rounded

ByNode = dict[tuple[int, int], Tested]


def validate(
    model: Model,
    source: Any,
    label: str | None = None,
    weight: str | None = None,
    count: str | None = None,
    **reading: Any,
) -> Validation:
    def surveyed(own: Model) -> Survey:
        weighing = Weighing(weight, count)
        return survey(own, source, label or model.label, weighing, reading, strict=True)

    found = surveyed(model)
    assert found.labelled is not None
    tally = require_labels(found.labelled)
    # A database's URL may hold a password.
    is_file = isinstance(source, str | PathLike) and not is_database(source)
    where = printable(printable_name(source)) if is_file else "a test table"
    result = Figures(f"The {model.noun} above, on {where}", [tally], model.positive)
    drift = compare(
        surveyed(replace(model, unseen="fallback")) if model.abstains else found
    )
    sentences = [drift.verdict, *map(str, drift.shifts), *drift.notes]
    if not model.abstains:
        sentences += [f"{check.words}." for check in drift.checks]
    if unlabelled := drift.rows - result.test_rows:
        sentences.append(
            f"The other figures leave out {counted(unlabelled)} with no label."
        )
    parts = parts_of(model)
    tested = _tested(tally, parts)
    grids = [report.summary(result), *report.details(result)]
    if not found.is_comparable:
        tested = {key: each._replace(psi=None) for key, each in tested.items()}
    elif parts:
        grids.append(_stability(tally, parts, tested))
    return Validation(
        _headline(result), grids, partial(_plots, result), sentences, tested
    )


def _plots(result: Figures) -> list[str]:
    from treegen.evaluation.held_out.plot import panels

    return panels(result)


def _headline(result: Figures) -> str:
    if not result.model.classes:
        return (
            f"Test error (RMSE): {rounded(result.rmse, 4)}, against "
            f"{rounded(result.baseline, 4)} for always answering the mean."
        )
    majority = printable(result.model.classes[result.training_counts.argmax()])
    return (
        f"Test accuracy: {percent(result.accuracy)}, against "
        f"{percent(result.baseline)} for always answering {majority}. "
        f"AUC: {report.figure(result.auc)}."
    )


def _tested(tally: Tally, parts: list[Part]) -> ByNode:
    """Over the rows that have a label and get an answer."""
    model, size, answered = tally.model, tally.size, tally.answers.answered
    centre = 0.0 if model.classes else as_moments(model.nodes[0].stats).mean
    by_group = _of_classes(tally) if model.classes else _of_numbers(tally, centre)
    sums = [tally.by_node(np.where(answered, amounts, 0)) for amounts in by_group]
    total, trained = float(sums[0][0][0]) or 1, model.nodes[0].stats.rows or 1

    def at(tree: int, node: int) -> Tested:
        rows, *others = (float(own[tree][node]) for own in sums)
        before = model.trees[tree].nodes[node].stats.rows / trained
        shares = Share(before, model.origin.rows), Share(rows / total, size.rows)
        index = psi(*shares) if node else None
        if not rows:
            return Tested(0.0, 0.0, None, None, None, None, index)
        predicted, observed, *squared = (amount / rows for amount in others)
        variance = squared[0] - observed**2 if squared else None
        # Uneven weights tell as much as fewer even ones.
        evidence, observed = rows * size.weight / size.squares, observed + centre
        low, high = interval(observed, evidence, variance)
        return Tested(
            rows, rows / total, predicted + centre, observed, low, high, index
        )

    return {key: at(*key) for key in [(0, 0), *((p.tree, p.node) for p in parts)]}


def _of_classes(tally: Tally) -> list[Floats]:
    """By group: its rows, and how many should and do have the reported class."""
    model, rows = tally.model, tally.sums.sums()
    groups, reported = np.arange(len(rows)), tally.answers.class_positions
    if not isinstance(model, Tree) or reported_class(model) is not None:
        reported = np.full(len(rows), model.positive_class)
    _, own, labels, amounts = tally.sums
    hits = np.bincount(own, amounts * (labels == reported[own]), len(rows))
    return [rows, rows * tally.answers.probabilities(groups)[groups, reported], hits]


def _of_numbers(tally: Tally, centre: float) -> list[Floats]:
    """By group: its rows, then the sums of predictions, labels and squared labels.

    They are measured from `centre`, so that large labels lose no digits.
    """
    rows, errors, squares = tally.sums.table().T[:3]
    given = tally.answers.predictions - centre
    squares = squares + given * (2 * errors + rows * given)
    return [rows, rows * given, rows * given + errors, squares]


def _stability(tally: Tally, parts: list[Part], tested: ByNode) -> Grid:
    table = [["Shares of", "PSI", "By chance"]]
    noise = 1 / tally.size.effective_rows + 1 / max(tally.model.origin.rows, 1)
    for (_, name), own in groupby(parts, lambda p: (p.tree, p.names.get("column"))):
        terms = [tested[part.tree, part.node].psi or 0 for part in own]
        figures = sum(terms), (len(terms) - 1) * noise
        table.append([printable(name or "Segments"), *map(report.figure, figures)])
    note = (
        "The population stability index compares the shares of the test and training "
        "rows. By custom, under 0.1 is stable and over 0.25 is not. Samples of these "
        "sizes show the second figure with no shift at all."
    )
    return Grid(table, title="Stability", notes=[textwrap.fill(note, 88)])
