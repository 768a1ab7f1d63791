"""Whether a tree answers new rows worse than its training rows lead one to expect."""

import math
from typing import NamedTuple

import numpy as np

from treegen.evaluation import shares
from treegen.evaluation.confusion import Confusion
from treegen.evaluation.estimates import wilson_interval
from treegen.evaluation.residuals import Residuals
from treegen.evaluation.shares import Share
from treegen.evaluation.shifts import Shift
from treegen.evaluation.tallies import Tally
from treegen.tree.nodes import Leaf
from treegen.tree.statistics import Moments
from treegen.tree.support import leaf_hits, rows_right
from treegen.wording import percent, rounded

# New rows fare worse than training rows. Each leaf's error is raised as if it had this
# many more rows, which it knew nothing about.
_DOUBTFUL_ROWS = 4


class Quality(NamedTuple):
    # Either accuracy or rmse.
    name: str
    # None for an imported model that does not record the spread of its labels.
    training: float | None
    now: float
    has_decayed: bool

    def __str__(self) -> str:
        if self.name == "accuracy":
            now, before = percent(self.now), percent(self.training)
            return f"Accuracy is {now}, against {before} in training"
        words = f"RMSE is {rounded(self.now, 4)}"
        if self.training is None:
            return words
        return f"{words}, against {rounded(self.training, 4)} in training"

    def shift(self, label: str) -> Shift:
        assert self.training is not None
        words = "the answers fit it clearly worse than in training"
        return Shift(label, self.name, self.training, self.now, words)


def quality_of(tally: Tally) -> Quality:
    return _accuracy(tally) if tally.tree.classes else _rmse(tally)


def _accuracy(tally: Tally) -> Quality:
    tree, z = tally.tree, math.sqrt(_DOUBTFUL_ROWS)
    total = tree.nodes[0].stats.rows or 1
    pairs = [(hits, n) for hits, n in leaf_hits(tree) if n]
    least = sum(n * wilson_interval(hits / n, n, z)[0] for hits, n in pairs) / total
    before, now = rows_right(tree) / total, Confusion.of([tally]).accuracy
    evidence = shares.evidence(
        Share(least, tree.origin.rows), Share(now, tally.size.effective_rows)
    )
    fell = now < least and shares.effect(before, now) >= shares.FAR
    return Quality(
        "accuracy", before, now, fell and evidence > shares.enough_evidence(tree)
    )


def _rmse(tally: Tally) -> Quality:
    tree, residuals = tally.tree, Residuals([tally])
    rmse, mae = residuals.rmse.value, residuals.mae
    stats = [node.stats for node in tree.nodes if isinstance(node, Leaf)]
    rows, means, variances = np.transpose(
        [
            (own.rows, own.mean, own.variance)
            for own in stats
            if isinstance(own, Moments)
        ]
    )
    if not (rows.any() and (variances.any() or tree.origin.options)):
        return Quality("rmse", None, rmse, False)
    squared = variances + (means - tree.node_predictions[tree.node_is_leaf]) ** 2
    overall = np.average(
        variances + (means - np.average(means, weights=rows)) ** 2, weights=rows
    )
    doubt = overall * _DOUBTFUL_ROWS / (rows + _DOUBTFUL_ROWS)
    before, most = (
        math.sqrt(np.average(x, weights=rows)) for x in (squared, squared + doubt)
    )
    # One outlier can double the RMSE of new rows. Their MAE is steadier, and is below
    # the RMSE for any errors.
    spread = max(math.sqrt(max(rmse**2 - mae**2, 0)), most)
    error = spread * math.sqrt(
        1 / tally.size.effective_rows + 1 / max(tree.origin.rows, 1)
    )
    margin = math.sqrt(2 * shares.enough_evidence(tree)) * error
    return Quality("rmse", before, rmse, mae - margin > most)
