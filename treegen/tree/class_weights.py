"""`--class-weight`, which shifts a tree's probabilities on purpose."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats, Indices
from treegen.columns.names import find_class
from treegen.tree.model import Tree
from treegen.tree.predictor import Label
from treegen.tree.statistics import as_counts


def class_weights(
    given: Mapping[Any, float] | str | None, classes: Sequence[Label], rows: Floats
) -> Floats:
    """The weight of each class, given the option and each class's training rows."""
    weights = np.ones(len(classes))
    if isinstance(given, str):
        present = rows > 0
        weights[present] = rows.sum() / present.sum() / rows[present]
    else:
        for label, weight in (given or {}).items():
            weights[find_class(label, classes, option("class_weight"))] = weight
    return weights


def expected_rates(tree: Tree, leaves: Indices) -> Floats:
    """By leaf and class: the probabilities, without the shift of any class weights."""
    rows = np.array(as_counts(tree.nodes[0].stats).weights)
    weights = class_weights(tree.origin.options.get("class_weight"), tree.classes, rows)
    odds = tree.probabilities_at(leaves) / weights
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
