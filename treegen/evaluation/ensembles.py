"""Running an ensemble over labelled rows."""

from typing import Any

import numpy as np

from treegen.errors import TreegenError
from treegen.evaluation.tallies import Tally, tally_classes, tally_numbers
from treegen.evaluation.testing import checked_tally
from treegen.tables.roles.labels import is_labelled
from treegen.tables.scoring.batches import raw_batches
from treegen.tables.weighing import RowWeights, Weighing
from treegen.tree.answers import Answer, ClassAnswer, NumberAnswer
from treegen.tree.ensemble import Ensemble
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf
from treegen.tree.statistics import ClassCounts, Moments, Stats


def tally_ensemble(
    ensemble: Ensemble,
    source: Any,
    label: str | None,
    reading: dict[str, Any],
    weighing: Weighing,
) -> Tally:
    """Each distinct answer is tallied as the leaf of a tree with one split.

    The ensemble records no training rows, so the test rows stand in for the baseline.
    """
    if ensemble.classes:
        ensemble.require_probabilities("Evaluating")
    positions = {label: at for at, label in enumerate(ensemble.classes)}
    parts = []
    for batch in raw_batches(ensemble, source, **reading):
        classes, labels = batch.labels(label)
        known = is_labelled(labels)
        labels, weights = labels[known], batch.weights(weighing, known)
        if ensemble.classes:
            own = [positions.setdefault(each, len(positions)) for each in classes]
            labels = np.take(own, labels)
        scores = ensemble.scores(batch.arrays, len(batch))[known]
        ones = np.ones(len(labels))
        parts.append((scores, labels, *(ones if w is None else w for w in weights)))
    scores, labels, totals, counts = map(np.concatenate, zip(*parts, strict=True))
    weights = RowWeights(totals, counts)
    if not totals.sum():
        raise TreegenError("The test table has no row with a label.")
    distinct, ends = np.unique(scores, axis=0, return_inverse=True)
    stats: Stats
    answers: list[Answer]
    if ensemble.classes:
        rows = np.bincount(labels, totals, len(positions))[: len(ensemble.classes)]
        stats = ClassCounts(tuple(rows.tolist()))
        shares = map(tuple, ensemble.probabilities(distinct).tolist())
        answers = [
            *map(ClassAnswer, ensemble.class_positions(distinct).tolist(), shares)
        ]
    else:
        stats = Moments(
            float(totals.sum()), float(np.average(labels, weights=totals)), 0
        )
        answers = [NumberAnswer((x,)) for x in ensemble.predictions(distinct).tolist()]
    root = CategorySplit(0, tuple(range(1, len(answers) + 1)), 0, (), 0, stats)
    leaves = (Leaf(answer, stats) for answer in answers)
    tree = Tree((root, *leaves), (), ensemble.label, ensemble.classes)
    if ensemble.classes:
        return checked_tally(
            tally_classes(tree, ends + 1, (*positions,), labels, weights)
        )
    return tally_numbers(tree, ends + 1, labels, weights)
