"""How well a sound model fits new rows.

A tree's leaves record how well it fitted its training rows. A scorecard is held to its
own word: the fit that it would have if its answers were true.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Floats
from treegen.evaluation.measures.residuals import Residuals, correlation
from treegen.evaluation.measures.scores import Ranked
from treegen.tables.scoring.tally import Tally
from treegen.tree.class_weights import class_weights
from treegen.tree.ensemble import Model
from treegen.tree.intervals import wilson_interval
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.scorecard import Scorecard
from treegen.tree.statistics import as_counts, as_moments
from treegen.tree.support import leaf_hits

# New rows fare worse than training rows. Each leaf's error is raised as if it had this
# many more rows, which it knew nothing about.
_DOUBTFUL_ROWS = 4
# A scorecard's error is inferred, and may be short by this share of the variance.
_DOUBTFUL_SHARE = 0.01


def true_rates(tally: Tally) -> tuple[Floats, Floats]:
    """By group reached: its rows, and its probabilities without any class weights."""
    model, rows = tally.model, tally.sums.sums()
    reached = np.flatnonzero(rows)
    given = model.origin.options.get("class_weight")
    weights = class_weights(given, model.classes, tally.baseline_counts)
    odds = tally.answers.probabilities(reached) / weights
    return rows[reached], odds / odds.sum(axis=1, keepdims=True)


def expected_accuracy(tally: Tally) -> tuple[float, float]:
    """With a cautious estimate of it."""
    model = tally.model
    if isinstance(model, Tree):
        parts = [(hits / n, n) for hits, n in leaf_hits(model) if n]
    else:
        rows, rates = true_rates(tally)
        answers = tally.answers.class_positions[np.flatnonzero(tally.sums.sums())]
        right = np.average(rates[np.arange(len(rows)), answers], weights=rows)
        parts = [(float(right), max(model.origin.rows, 1) / (model.n_tests + 1))]
    total, z = sum(n for _, n in parts) or 1, math.sqrt(_DOUBTFUL_ROWS)
    return (
        math.fsum(n * share for share, n in parts) / total,
        math.fsum(n * wilson_interval(share, n, z)[0] for share, n in parts) / total,
    )


def expected_ranking(tally: Tally, label: int) -> Ranked:
    model = tally.model
    if isinstance(model, Tree):
        leaves = np.flatnonzero(model.node_is_leaf)
        stats = [as_counts(model.nodes[at].stats) for at in leaves]
        hits, rows = np.array([(own.weights[label], own.rows) for own in stats]).T
        return Ranked.of(model.probabilities_at(leaves)[:, label], hits, rows - hits)
    rows, rates = true_rates(tally)
    hits = rows * rates[:, label]
    return Ranked.of(rates[:, label], hits, rows - hits)


class Errors(NamedTuple):
    """Of a model of numbers. A figure that the model does not tell is None."""

    rmse: float | None
    # A cautious estimate of the RMSE, which is infinite if nothing bounds it.
    most_rmse: float
    # Between answers and labels.
    correlation: float | None


def expected_errors(model: Model, new: Residuals) -> Errors:
    if isinstance(model, Tree):
        return _of_tree(model)
    assert isinstance(model, Scorecard)
    return _of_card(model, new)


def _of_tree(tree: Tree) -> Errors:
    rows, means, variances, answers = _leaves(tree)
    # An imported tree may record no rows, or no spread of their labels.
    if not (rows.any() and (variances.any() or tree.origin.options)):
        return Errors(None, math.inf, None)
    squared = np.average(variances + (means - answers) ** 2, weights=rows)
    doubt = (
        as_moments(tree.training).variance * _DOUBTFUL_ROWS / (rows + _DOUBTFUL_ROWS)
    )
    return Errors(
        math.sqrt(squared),
        math.sqrt(squared + np.average(doubt, weights=rows)),
        correlation(answers, means, variances, rows),
    )


def _of_card(card: Scorecard, new: Residuals) -> Errors:
    """True answers explain as much of the labels' variance as they have themselves."""
    whole = as_moments(card.training)
    if not (whole.variance and card.n_tests):
        return Errors(whole.deviation, whole.deviation, None)
    if card.link is Link.EXP:
        # The new rows' answers stand in, but are too rough a guide to a small error.
        spread = float(np.cov(new.predicted, aweights=new.weights, ddof=0))
        lead = min(math.sqrt(spread / whole.variance), 1)
        return Errors(None, whole.deviation, lead or None)
    # The variance of a true sum is its covariance with the labels, bin by bin.
    explained = sum(
        np.average(points * (means - whole.mean), weights=rows)
        for rows, means, _, points in map(_leaves, card.trees)
    )
    share = min(max(float(explained) / whole.variance, 0), 1)
    doubt = _DOUBTFUL_SHARE + _DOUBTFUL_ROWS * card.n_tests / max(card.origin.rows, 1)
    return Errors(
        whole.deviation * math.sqrt(1 - share),
        whole.deviation * math.sqrt(1 - share + doubt),
        math.sqrt(share) or None,
    )


def _leaves(tree: Tree) -> Floats:
    """Each leaf's training rows, their labels' mean and variance, and its answer."""
    leaves = np.flatnonzero(tree.node_is_leaf)
    stats = [as_moments(tree.nodes[at].stats) for at in leaves]
    moments = np.array([(own.rows, own.mean, own.variance) for own in stats]).T
    return np.vstack([moments, tree.node_predictions[leaves]])
