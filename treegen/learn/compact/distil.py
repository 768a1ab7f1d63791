"""Distillation: synthetic rows like the real ones, labelled by a boosted model.

A few hundred noisy labels place a cut poorly. A boosted model averages much of the
noise away, and a single tree can learn that from its probabilities on many more rows.
"""

import math
from dataclasses import replace

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.boosting import boosted_scores
from treegen.learn.compact.memo import recalled
from treegen.learn.kernels.rows import LEVELS, Rows
from treegen.learn.objective import LogLoss
from treegen.learn.squared_error import SquaredError


def with_synthetic_rows(
    data: BinnedExamples, objective: LogLoss | SquaredError, n_new: int
) -> BinnedExamples:
    """The real rows, then `n_new` synthetic ones that hold most of the weight."""
    real = data.rows
    # The boosted trees have a depth of their own.
    codes, new = recalled(
        replace(data, max_depth=0),
        ("distil", n_new),
        lambda: _synthetic_rows(data, objective, n_new),
    )
    ratio = settings.VOTES * n_new / float(real.weights.sum())
    if isinstance(objective, LogLoss):
        factor = ratio * settings.REAL_SHARE / (1 - settings.REAL_SHARE)
    else:
        factor = max(ratio * settings.NUMBER_REAL_WEIGHT, settings.VOTES)
    rows = Rows(
        np.append(real.ids, new.ids + len(real.ids)).astype(np.uint32),
        np.append(real.labels, new.labels).astype(np.uint16),
        np.append(real.weights * math.ceil(factor), new.weights),
    )
    binned = data.binned._replace(codes=np.hstack([data.binned.codes, codes]))
    scale = float(rows.weights.sum() / real.weights.sum())
    least = scale * data.criterion.min_leaf_weights
    return replace(
        data,
        binned=binned,
        rows=rows,
        totals=scale * data.totals,
        unit=scale * data.unit,
        category_unit=scale * data.category_unit,
        criterion=data.criterion._replace(
            cut_price=0.0,
            subset_price=scale * data.category_unit * settings.DISTILLED_SUBSET_PRICE,
            min_leaf_weights=least,
        ),
    )


def _synthetic_rows(
    data: BinnedExamples, objective: LogLoss | SquaredError, n_new: int
) -> tuple[Array, Rows]:
    random = np.random.default_rng(0)
    codes = recombine(data, n_new, random, settings.OWN_CLASS_SHARE)
    scores = boosted_scores(data, objective, codes, random)
    if isinstance(objective, LogLoss):
        return codes, _votes(objective.shares(scores), random)
    levels = np.rint(scores[0].clip(0, 1) * LEVELS)
    return codes, Rows(np.arange(n_new), levels, np.full(n_new, float(settings.VOTES)))


def _votes(shares: Floats, random: np.random.Generator) -> Rows:
    """Share each synthetic row between the classes, in whole votes.

    The kernels score whole weights faster, from a table of logarithms. Rounding at
    random keeps the votes right on average, however small a share is.
    """
    offsets = random.random(shares.shape[1])
    reached = np.floor(settings.VOTES * shares.cumsum(axis=0)[:-1] + offsets)
    votes = np.diff(reached, axis=0, prepend=0, append=settings.VOTES).T
    ids, labels = np.nonzero(votes > 0)
    return Rows(ids, labels, votes[ids, labels])


def recombine(
    data: BinnedExamples,
    n_new: int,
    random: np.random.Generator,
    own_class_share: float,
) -> Array:
    """Copies of real rows, with some cells taken from other rows."""
    reached = np.cumsum(data.rows.weights)
    models = reached.searchsorted((np.arange(n_new) + 0.5) * (reached[-1] / n_new))
    codes: Array = data.binned.codes.take(models, axis=1)
    chances = random.random(codes.size, np.float32)
    columns, rows = np.divmod(np.flatnonzero(chances < settings.SWAPPED_SHARE), n_new)
    # A donor of the row's own class keeps the row plausible. Others show the borders.
    labels = data.objective.strata(data.rows)
    by_class, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    classes = labels[models[rows]]
    alike = by_class[np.cumsum(sizes)[classes] - 1 - random.integers(sizes[classes])]
    anyone = models[random.integers(n_new, size=len(rows))]
    donors = np.where(random.random(len(rows)) < own_class_share, alike, anyone)
    codes[columns, rows] = data.binned.codes[columns, donors]
    return codes
