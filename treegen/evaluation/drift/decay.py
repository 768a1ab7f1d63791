"""Whether a tree's answers still fit the labels of new rows.

A measure is at fault only if it moved far, and also by more than chance allows.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Floats
from treegen.evaluation.drift import shares
from treegen.evaluation.drift.shares import Share
from treegen.evaluation.drift.shifts import Shift
from treegen.evaluation.measures.confusion import Confusion
from treegen.evaluation.measures.estimates import wilson_interval
from treegen.evaluation.measures.residuals import Residuals
from treegen.evaluation.measures.scores import Ranked, Scores
from treegen.tables.scoring.tally import Tally
from treegen.tree.class_weights import expected_rates
from treegen.tree.model import Tree
from treegen.tree.statistics import as_counts, as_moments
from treegen.tree.support import leaf_hits, rarest, rows_right
from treegen.views.outline import printable
from treegen.wording import percent, rounded

# New rows fare worse than training rows. Each leaf's error is raised as if it had this
# many more rows, which it knew nothing about.
_DOUBTFUL_ROWS = 4
# A class's odds, or a mean that cannot be negative, is off by this factor or more.
_FAR_RATIO = 1.25
# A ranking has decayed once it keeps less than this share of its lead over chance.
_LEAD_TO_KEEP = 0.8
# On training rows that lead is too high, by up to this many times the square root of
# the leaves for each row. For classes, those are the rows of the smaller one.
_OPTIMISM = 1.0


class Check(NamedTuple):
    """A measure of the new rows, beside what training leads one to expect."""

    name: str
    now: float
    # None for an imported model that does not record the spread of its labels.
    expected: float | None
    # Both numbers, as a sentence.
    words: str
    # What is wrong, or nothing.
    fault: str
    expected_from: str = "training"

    def shift(self, label: str) -> Shift:
        assert self.expected is not None
        return Shift(label, self.name, self.expected, self.now, self.fault)


_FITS_WORSE = "the answers fit it clearly worse than in training"
_RANKS_WORSE = "the answers rank the rows clearly worse than in training"


def checks_of(tree: Tree, tally: Tally) -> list[Check]:
    if tree.classes:
        found = [_accuracy(tree, tally), _rate(tree, tally), _auc(tree, tally)]
    else:
        numbers = _Numbers(tree, tally)
        found = [numbers.rmse(), numbers.mean(), numbers.correlation()]
    return [check for check in found if check]


def _accuracy(tree: Tree, tally: Tally) -> Check:
    z = math.sqrt(_DOUBTFUL_ROWS)
    total = tree.nodes[0].stats.rows or 1
    pairs = [(hits, n) for hits, n in leaf_hits(tree) if n]
    least = sum(n * wilson_interval(hits / n, n, z)[0] for hits, n in pairs) / total
    before, now = rows_right(tree) / total, Confusion.of([tally]).accuracy
    fell = now < least and shares.effect(before, now) >= shares.FAR
    fault = _FITS_WORSE if fell and _beyond_chance(tree, tally, least, now) else ""
    words = f"Accuracy is {percent(now)}, against {percent(before)} in training"
    return Check("accuracy", now, before, words, fault)


def _rate(tree: Tree, tally: Tally) -> Check:
    """The share of the positive class, or of another whose share is at fault."""
    rows = tally.sums.sums()
    reached = np.flatnonzero(rows)
    predicted = (rows[reached] @ expected_rates(tree, reached) / rows.sum()).tolist()
    seen = np.bincount(tally.sums.labels, tally.sums.amounts, len(tally.classes))
    observed = (seen / rows.sum()).tolist()

    def is_off(label: int) -> bool:
        before, now = predicted[label], observed[label]
        low, high = sorted((before * (1 - now), now * (1 - before)))
        return high >= _FAR_RATIO * low and _beyond_chance(tree, tally, before, now)

    labels = [_positive(tree), *range(len(tree.classes))]
    label = next(filter(is_off, labels), labels[0])
    name, before, now = (
        printable(tree.classes[label]),
        predicted[label],
        observed[label],
    )
    words = (
        f"{percent(now)} of the rows are {name}, against {percent(before)} predicted"
    )
    fault = f"the probabilities of {name} are too {'low' if now > before else 'high'}"
    return Check("rate", now, before, words, fault * is_off(label), "predicted")


def _auc(tree: Tree, tally: Tally) -> Check | None:
    """Of the positive class against the rest. None unless the rows have both."""
    label = _positive(tree)
    (new,) = Scores([tally], label).ranked(label)
    leaves = np.flatnonzero(tree.node_is_leaf)
    stats = [as_counts(tree.nodes[at].stats) for at in leaves]
    hits, rows = np.array([(own.weights[label], own.rows) for own in stats]).T
    old = Ranked.of(tree.probabilities_at(leaves)[:, label], hits, rows - hits)
    if not (new.has_both and old.has_both):
        return None
    # The standard error of the AUC of a random ranking. A good ranking's is smaller.
    share = new.smaller_share
    error = 1 / math.sqrt(12 * share * (1 - share) * tally.size.effective_rows)
    highest = new.auc + _margin(tree) * error
    least = _least_lead(tree, 2 * old.auc - 1, old.smaller_share)
    words = f"AUC is {new.auc:.3f}, against {old.auc:.3f} in training"
    fault = _RANKS_WORSE if 2 * highest - 1 < least else ""
    return Check("auc", new.auc, old.auc, words, fault)


class _Numbers:
    """The checks of a regression tree."""

    def __init__(self, tree: Tree, tally: Tally) -> None:
        self.tree, self.new = tree, Residuals([tally])
        leaves = np.flatnonzero(self.tree.node_is_leaf)
        stats = [as_moments(self.tree.nodes[at].stats) for at in leaves]
        rows, means, variances = np.array(
            [(own.rows, own.mean, own.variance) for own in stats]
        ).T
        self.answers = self.tree.node_predictions[leaves]
        # An imported tree may record no rows, or no spread of their labels.
        self.is_known = bool(
            rows.any() and (variances.any() or self.tree.origin.options)
        )
        weights = rows if rows.any() else np.ones(len(rows))
        self.old_rmse = math.sqrt(
            np.average(variances + (means - self.answers) ** 2, weights=weights)
        )
        self.old_correlation = _correlation(self.answers, means, variances, weights)
        overall = as_moments(self.tree.nodes[0].stats).variance
        doubt = overall * _DOUBTFUL_ROWS / (rows + _DOUBTFUL_ROWS)
        self.most_rmse = math.sqrt(
            self.old_rmse**2 + np.average(doubt, weights=weights)
        )
        # Times a standard deviation, this is how far chance may move a mean.
        self.reach = _margin(self.tree) * math.sqrt(
            1 / tally.size.effective_rows + 1 / max(self.tree.origin.rows, 1)
        )

    def rmse(self) -> Check:
        rmse, mae = self.new.rmse.value, self.new.mae
        words = f"RMSE is {rounded(rmse, 4)}"
        if not self.is_known:
            return Check("rmse", rmse, None, words, "")
        words += f", against {rounded(self.old_rmse, 4)} in training"
        # One outlier can double the RMSE of new rows. Their MAE is steadier, and is
        # below the RMSE for any errors.
        spread = max(math.sqrt(max(rmse**2 - mae**2, 0)), self.most_rmse)
        fault = _FITS_WORSE if mae - self.reach * spread > self.most_rmse else ""
        return Check("rmse", rmse, self.old_rmse, words, fault)

    def mean(self) -> Check:
        now, predicted = (
            float(np.average(values, weights=self.new.weights))
            for values in (self.new.actual, self.new.predicted)
        )
        gap, (low, high) = abs(now - predicted), sorted((now, predicted))
        is_far = gap >= shares.FAR * self.most_rmse or (
            self.answers.min() >= 0 and high >= _FAR_RATIO * low
        )
        spread = math.sqrt(max(self.new.rmse.value**2 - gap**2, self.most_rmse**2))
        fault = f"the answers are too {'low' if now > predicted else 'high'}"
        words = (
            f"The mean label is {rounded(now, 4)}, against {rounded(predicted, 4)} "
            "predicted"
        )
        fault *= self.is_known and is_far and gap > self.reach * spread
        return Check("mean", now, predicted, words, fault, "predicted")

    def correlation(self) -> Check | None:
        """Between answers and labels. None unless both vary."""
        new, before = self.new, self.old_correlation
        now = _correlation(new.predicted, new.actual, new.deviations**2, new.weights)
        if now is None or before is None or not self.is_known:
            return None
        least = _least_lead(self.tree, before, 1.0)
        # An outlier lowers the correlation too, but hardly the slope of the labels
        # against the answers, beside that slope's own standard error.
        centred = new.predicted - np.average(new.predicted, weights=new.weights)
        spread = np.average(centred**2, weights=new.weights)
        slope = np.average(centred * new.actual, weights=new.weights) / spread
        errors = new.deviations**2 + (new.actual - new.predicted) ** 2
        noise = math.sqrt(np.average(centred**2 * errors, weights=new.weights)) / spread
        fell = now + self.reach < least and slope + self.reach * noise < least / before
        words = (
            f"The answers' correlation with the labels is {now:.3f}, against "
            f"{before:.3f} in training"
        )
        return Check("correlation", now, before, words, _RANKS_WORSE if fell else "")


def _correlation(
    answers: Floats, means: Floats, variances: Floats, weights: Floats
) -> float | None:
    """Over rows, from each leaf's answer and the moments of its labels."""
    if not np.ptp(answers):
        return None
    (own, shared), (_, between) = np.cov(answers, means, aweights=weights, ddof=0)
    spread = math.sqrt(own) * math.sqrt(
        between + np.average(variances, weights=weights)
    )
    return float(shared / spread) if spread else None


def _least_lead(tree: Tree, training_lead: float, share_of_rows: float) -> float:
    """The least lead over chance, from 0 to 1, that a sound tree has on new rows."""
    rows = max(tree.origin.rows, 1) * share_of_rows
    return _LEAD_TO_KEEP * (training_lead - _OPTIMISM * math.sqrt(tree.n_leaves / rows))


def _positive(tree: Tree) -> int:
    if tree.positive is not None:
        return tree.positive
    return rarest(list(as_counts(tree.nodes[0].stats).weights))


def _beyond_chance(tree: Tree, tally: Tally, before: float, now: float) -> bool:
    evidence = shares.evidence(
        Share(before, tree.origin.rows), Share(now, tally.size.effective_rows)
    )
    return evidence > shares.enough_evidence(tree)


def _margin(tree: Tree) -> float:
    """The standard errors that amount to enough evidence."""
    return math.sqrt(2 * shares.enough_evidence(tree))
