"""Telling cheaply that a scorecard would do clearly better than a tree.

It would where each column still adds something of its own to the tree's answers. A
ridge regression on the tree's errors shows that, with no kernel to wait for.
"""

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats
from treegen.columns.schema import Column
from treegen.learn.fitting import route_examples
from treegen.learn.options import LearningOptions
from treegen.learn.squared_error import tamed
from treegen.tables.examples import Examples
from treegen.tree.class_weights import expected_rates
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree

# Fewer rows tell too little, and more rows or terms would take noticeably long.
_FEWEST_ROWS, _MOST_ROWS, _MOST_TERMS = 100, 4_000, 300
# Each term is pulled to 0 by this many rows. A column's commonest categories get one.
_RIDGE, _CATEGORIES = 50, 10
# The share of the labels' variance that the terms must explain, on rows left out.
_CLEAR_GAIN = 0.005


def scorecard_hint(
    model: Model, examples: Examples | None, options: LearningOptions
) -> str:
    """A line for a summary, or nothing. A tree whose shape was asked for gets none."""
    shape = options.max_leaves, options.max_depth, options.split_first
    if (
        not isinstance(model, Tree)
        or examples is None
        or (options.algorithm, options.prune) != ("compact", True)
        or shape != (None, None, None)
        or len(model.classes) not in (0, 2)
        or len(examples) < _FEWEST_ROWS
        or _gain_of_a_sum(model, examples) < _CLEAR_GAIN
    ):
        return ""
    return (
        "A scorecard is likely to be more accurate on this table: try "
        f"{option('algorithm', 'scorecard')}."
    )


def _gain_of_a_sum(tree: Tree, examples: Examples) -> float:
    if len(examples) > _MOST_ROWS:
        random = np.random.default_rng(0)
        examples = examples.take(
            random.choice(len(examples), _MOST_ROWS, replace=False)
        )
    ends, labels = route_examples(tree, examples), examples.labels.astype(np.float64)
    if tree.classes:
        errors = labels - expected_rates(tree, ends)[:, 1]
    else:
        labels = tamed(labels)
        errors = labels - tree.node_predictions[ends].clip(labels.min(), labels.max())
    # A row on which the tree abstains has no error.
    errors = np.nan_to_num(errors)
    if not (errors.any() and np.ptp(labels)):
        return 0.0
    terms = []
    for column, array in zip(examples.columns, examples.arrays, strict=True):
        terms += [term for term in _terms(column, array) if term.min() != term.max()]
        if len(terms) > _MOST_TERMS:
            return 0.0
    if not terms:
        return 0.0

    weights = np.ones(len(labels)) if examples.weights is None else examples.weights
    roots = np.sqrt(weights / weights.mean())

    def centred(values: Floats) -> Floats:
        return np.asarray(
            (values - (values @ weights / weights.sum())[..., None]) * roots
        )

    design, errors, labels = map(centred, (np.array(terms, np.float64), errors, labels))
    solved = np.linalg.inv(design @ design.T + _RIDGE * np.eye(len(terms))) @ design
    leverages = (solved * design).sum(axis=0)
    left_out = (errors - (solved @ errors) @ design) / (1 - leverages)
    return float((errors @ errors - left_out @ left_out) / (labels @ labels))


def _terms(column: Column, array: Array) -> list[Array]:
    """For a number: a line through its ranks, a bend at the median, and its blanks."""
    if not column.kind.is_ordered:
        values, rows = np.unique(array, return_counts=True)
        commonest = values[np.argsort(-rows, kind="stable")[:_CATEGORIES]]
        return [array == value for value in commonest]
    blank = np.isnan(array)
    known = np.sort(array[~blank])
    places = known.searchsorted(array) + known.searchsorted(array, side="right")
    ranks = np.where(blank, 0, places / max(len(known), 1) - 1)
    return [ranks, np.abs(ranks), blank]
