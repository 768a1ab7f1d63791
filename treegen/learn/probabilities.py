"""Estimating each leaf's probabilities for new rows, which its own rows do poorly."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn import settings
from treegen.learn.objective import ClassObjective, answers_of
from treegen.learn.pruning.price_path import levels_of
from treegen.tree.draft import Draft, preorder
from treegen.tree.per_class import Entries, as_array
from treegen.tree.statistics import as_counts

# The nodes of one depth, and the parent of each.
_Generation = tuple[Array, Array]


def estimate_probabilities(
    root: Draft,
    objective: ClassObjective,
    priors: Mapping[Draft, Floats],
    *,
    weight_of_a_row: float = 1.0,
) -> None:
    """Shrink each leaf's class shares toward its prior, or else toward its parent's."""
    drafts = preorder(root)
    leaves = [at for at, draft in enumerate(drafts) if not draft.children]
    generations = _generations(drafts)
    totals = _totals(drafts, leaves, generations)
    totals *= objective.class_weights / weight_of_a_row
    rows = objective.count(totals)[:, None]
    weights = totals.sum(axis=1, keepdims=True)
    own = np.divide(totals, weights, out=totals, where=weights > 0)
    if priors:
        prior = np.array([priors[drafts[at]] for at in leaves])
        prior /= prior.sum(axis=1, keepdims=True)
        shares = toward_priors(
            own[leaves], rows[leaves], prior, settings.BOOSTED_PRIOR_ROWS
        )
    else:
        shares = _shrunk(own, rows, leaves, generations)[leaves]
    for at, answer in zip(leaves, answers_of(Entries.of(rounded(shares))), strict=True):
        drafts[at].answer = answer


def rounded(shares: Floats) -> Floats:
    """Round each row of shares, and adjust its largest so that they add up to 1."""
    whole = 10**settings.PROBABILITY_DIGITS
    parts = np.floor(shares / shares.sum(axis=1, keepdims=True) * whole + 1e-6)
    parts[np.arange(len(parts)), shares.argmax(axis=1)] += whole - parts.sum(axis=1)
    return np.asarray(parts / whole)


def _generations(drafts: list[Draft]) -> list[_Generation]:
    """The nodes of each depth with their parents, from the root's children down."""
    position = {draft: at for at, draft in enumerate(drafts)}
    levels = levels_of([[position[child] for child in d.children] for d in drafts])
    return [
        (below.nodes, above.nodes.repeat(above.n_children))
        for above, below in pairwise(levels)
    ]


def _totals(
    drafts: list[Draft], leaves: list[int], generations: list[_Generation]
) -> Floats:
    counts = [as_counts(drafts[at].stats).weights for at in leaves]
    totals = np.zeros((len(drafts), len(counts[0])))
    totals[leaves] = as_array(counts, len(counts[0]))
    for nodes, parents in reversed(generations):
        np.add.at(totals, parents, totals[nodes])
    return totals


def _shrunk(
    own: Floats, rows: Floats, leaves: list[int], generations: list[_Generation]
) -> Floats:
    """The noisier the leaves are, the more each node leans on its parent."""
    errors = rows[:, 0] * (1 - (own * own).sum(axis=1))
    noise = errors[leaves].sum() / max(errors[0], 1e-9)
    strength = settings.LEAST_PARENT_ROWS + settings.PARENT_ROWS * noise**2
    for nodes, parents in generations:
        own[nodes] = _blend(own[nodes], rows[nodes], own[parents], strength)
    return own


def toward_priors(own: Floats, rows: Floats, prior: Floats, most: float) -> Floats:
    """Each prior counts as `most` rows, or as fewer where the real rows disagree."""
    misfit = (
        rows
        * ((own - prior) ** 2 / (prior + own + 1e-9)).sum(axis=1, keepdims=True)
        * 2
    )
    excess = np.maximum(misfit - settings.MISFIT_BY_CHANCE, 1e-9)
    return _blend(own, rows, prior, np.minimum(rows / excess, most))


def _blend(
    own: Floats, rows: Floats, prior: Floats, prior_rows: Floats | float
) -> Floats:
    return np.asarray((own * rows + prior * prior_rows) / (rows + prior_rows))
