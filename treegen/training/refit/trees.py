"""A tree's new answers, in which each leaf's old answer counts as a few rows.

That first follows any change that all rows show, such as a higher rate or price.
"""

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn import settings
from treegen.learn.examples import weight_of_a_row
from treegen.learn.monotone import make_monotone
from treegen.learn.objective import ClassObjective, answers_of, objective_for
from treegen.learn.options import LearningOptions
from treegen.learn.probabilities import rounded, toward_priors
from treegen.learn.squared_error import SquaredError
from treegen.learn.values import LabelRanges, shrink_values, with_short_values
from treegen.tables.examples import Examples
from treegen.training.large.editing import thaw, with_root
from treegen.tree.answers import NumberAnswer, as_numbers
from treegen.tree.draft import Draft
from treegen.tree.model import Tree
from treegen.tree.per_class import Entries, per_class
from treegen.tree.statistics import ClassCounts, Moments, as_moments

# Scaling each class's shares, and then each leaf's, settles in a few rounds.
_SCALINGS = 20
# A share of exactly 0 could not be scaled up.
_TRACE = 1e-12


def refit_tree(tree: Tree, examples: Examples, options: LearningOptions) -> Tree:
    """The one array of `examples` has each row's node."""
    drafts, places = thaw(tree, tree.columns), np.flatnonzero(tree.node_is_leaf)
    leaves, (ends,) = [drafts[at] for at in places], examples.arrays
    homes, unit = tree.node_segments[ends] - 1, weight_of_a_row(examples)
    objective: ClassObjective | SquaredError
    if tree.classes:
        objective = objective_for(examples, options)
        for leaf in leaves:
            leaf.stats = ClassCounts(per_class(len(tree.classes), {}))
    else:
        objective = SquaredError.of(examples.labels, examples.weights)
    totals = objective.add_up(objective.rows(examples), homes, len(leaves))
    objective.describe(leaves, totals, homes)

    if isinstance(objective, ClassObjective):
        _estimate_shares(
            leaves, tree.probabilities_at(places), totals / unit, objective
        )
        return make_monotone(with_root(tree, drafts[0], tree.columns), options)
    old = tree.node_predictions
    _estimate_values(leaves, old[places], unit)
    new = make_monotone(with_root(tree, drafts[0], tree.columns), options)
    ranges = LabelRanges.empty(tree)
    ranges.widen(places, old[places])
    ranges.widen(ends, examples.labels)
    return with_short_values(new, None if options.monotone else ranges)


def _estimate_shares(
    leaves: list[Draft], old: Floats, totals: Floats, objective: ClassObjective
) -> None:
    filled, shares = totals.any(axis=1), old + _TRACE
    totals = totals[filled]
    weights = totals.sum(axis=1, keepdims=True)

    def adding_up(shares: Floats) -> Floats:
        for _ in range(_SCALINGS):
            shares = shares * (totals.sum(axis=0) + _TRACE) / (weights.T @ shares)
            shares /= shares.sum(axis=1, keepdims=True)
        return shares

    rows, priors = objective.count(totals)[:, None], adding_up(shares[filled])
    blend = toward_priors(totals / weights, rows, priors, settings.REFIT_PRIOR_ROWS)
    shares[filled] = adding_up(blend)
    answers = answers_of(Entries.of(rounded(shares)))
    for leaf, answer in zip(leaves, answers, strict=True):
        leaf.answer = answer


def _estimate_values(leaves: list[Draft], old: Array, unit: float) -> None:
    stats = [as_moments(leaf.stats) for leaf in leaves]
    rows, means = np.array([(own.rows, own.mean) for own in stats]).T

    def adding_up(values: Floats) -> Floats:
        if min(values.min(), means.min()) >= 0 and rows @ values:
            return values * float(rows @ means / (rows @ values))
        return values + float(np.average(means - values, weights=rows))

    priors = dict(zip(leaves, adding_up(old).tolist(), strict=True))
    shrink_values(priors, unit, settings.REFIT_VALUE_ROWS)
    blend = np.array([as_numbers(leaf.answer)[0] for leaf in leaves])
    values = np.where(rows, adding_up(blend), old).tolist()
    for leaf, value in zip(leaves, values, strict=True):
        leaf.answer = NumberAnswer((value,))
        if not leaf.stats.rows:
            leaf.stats = Moments(0.0, value, 0.0)
