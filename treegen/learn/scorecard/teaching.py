"""Smooth targets from a boosted teacher, on the real rows and on synthetic ones."""

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn import settings as tree_settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.boosting import boosted_scores
from treegen.learn.compact.distil import recombine
from treegen.learn.objective import LogLoss
from treegen.learn.scorecard import settings
from treegen.learn.scorecard.losses import Targets
from treegen.learn.squared_error import SquaredError


def taught(
    data: BinnedExamples, objective: LogLoss | SquaredError, codes: Array, real: Targets
) -> tuple[Array, Targets]:
    """The codes and targets of the real rows, and then of the synthetic ones.

    Together they weigh as much as the real rows did, since they hold no more evidence.
    """
    random, n_real, total = (
        np.random.default_rng(0),
        len(real.values),
        real.weights.sum(),
    )
    n_new = min(
        settings.TAUGHT_ROWS - n_real, tree_settings.SYNTHETIC_ROWS_EACH * n_real
    )
    if n_new > 0:
        codes = np.hstack(
            [codes, recombine(data, n_new, random, settings.OWN_CLASS_SHARE)]
        )
    values = real.link.apply(boosted_scores(data, objective, codes, random)[0])
    if isinstance(objective, SquaredError):
        values = objective.low + objective.width * values
    share = np.interp(total, settings.OWN_LABEL_ROWS, settings.OWN_LABEL_SHARES)
    values[:n_real] += share * (real.values - values[:n_real])
    weights = np.append(real.weights, np.full(max(n_new, 0), total / n_real))
    return codes, Targets(real.link, values, weights * (total / weights.sum()))
