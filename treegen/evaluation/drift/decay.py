"""Whether a model's answers still fit the labels of new rows.

A measure is at fault only if it moved far, and also by more than chance allows.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen.evaluation.drift import shares
from treegen.evaluation.drift.expected import (
    expected_accuracy,
    expected_errors,
    expected_ranking,
    true_rates,
)
from treegen.evaluation.drift.shares import Share
from treegen.evaluation.drift.shifts import Shift
from treegen.evaluation.measures.confusion import Confusion
from treegen.evaluation.measures.residuals import Residuals, correlation
from treegen.evaluation.measures.scores import Scores
from treegen.tables.scoring.tally import Tally
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.views.outline import printable
from treegen.wording import percent, rounded

# A class's odds, or a mean that cannot be negative, is off by this factor or more.
_FAR_RATIO = 1.25
# A ranking has decayed once it keeps less than this share of its lead over chance.
_LEAD_TO_KEEP = 0.8
# On training rows that lead is too high, by up to this many times the square root of
# the leaves for each row. For classes, those are the rows of the smaller one.
_OPTIMISM = 1.0
# A scorecard's probabilities promise less. With no allowance, its false alarms double.
_OPTIMISM_OF_A_CARD = 0.5


class Check(NamedTuple):
    """A measure of the new rows, beside what training leads one to expect."""

    name: str
    now: float
    # None where the model does not record enough.
    expected: float | None
    # Both numbers, as a sentence.
    words: str
    # What is wrong, or nothing.
    fault: str
    # Either "training" or "predicted".
    expected_from: str

    def shift(self, label: str) -> Shift:
        assert self.expected is not None
        return Shift(label, self.name, self.expected, self.now, self.fault)


_FITS_WORSE = "the answers fit it clearly worse than {}"
_RANKS_WORSE = "the answers rank the rows clearly worse than {}"


def checks_of(tally: Tally) -> list[Check]:
    if tally.model.classes:
        found = [_accuracy(tally), _rate(tally), _auc(tally)]
    else:
        numbers = _Numbers(tally)
        found = [numbers.rmse(), numbers.mean(), numbers.correlation()]
    return [check for check in found if check]


def _of_fit(
    model: Model, name: str, now: float, before: float, words: str, fault: str
) -> Check:
    """`words` and `fault` go on to say where the expected figure is from."""
    is_tree = isinstance(model, Tree)
    source, where = ("training", "in training") if is_tree else ("predicted",) * 2
    return Check(name, now, before, f"{words} {where}", fault.format(where), source)


def _accuracy(tally: Tally) -> Check:
    (before, least), now = expected_accuracy(tally), Confusion.of([tally]).accuracy
    fell = now < least and shares.effect(before, now) >= shares.FAR
    fault = _FITS_WORSE if fell and _beyond_chance(tally, least, now) else ""
    words = f"Accuracy is {percent(now)}, against {percent(before)}"
    return _of_fit(tally.model, "accuracy", now, before, words, fault)


def _rate(tally: Tally) -> Check:
    """The share of the positive class, or of another whose share is at fault."""
    model, (rows, rates) = tally.model, true_rates(tally)
    predicted = (rows @ rates / rows.sum()).tolist()
    seen = np.bincount(tally.sums.labels, tally.sums.amounts, len(tally.classes))
    observed = (seen / rows.sum()).tolist()

    def is_off(label: int) -> bool:
        before, now = predicted[label], observed[label]
        low, high = sorted((before * (1 - now), now * (1 - before)))
        return high >= _FAR_RATIO * low and _beyond_chance(tally, before, now)

    labels = [model.positive_class, *range(len(model.classes))]
    label = next(filter(is_off, labels), labels[0])
    name = printable(model.classes[label])
    before, now = predicted[label], observed[label]
    words = (
        f"{percent(now)} of the rows are {name}, against {percent(before)} predicted"
    )
    fault = f"the probabilities of {name} are too {'low' if now > before else 'high'}"
    return Check("rate", now, before, words, fault * is_off(label), "predicted")


def _auc(tally: Tally) -> Check | None:
    """Of the positive class against the rest. None unless the rows have both."""
    model, label = tally.model, tally.model.positive_class
    (new,), old = Scores([tally], label).ranked(label), expected_ranking(tally, label)
    if not (new.has_both and old.has_both):
        return None
    # The standard error of the AUC of a random ranking. A good ranking's is smaller.
    share = new.smaller_share
    error = 1 / math.sqrt(12 * share * (1 - share) * tally.size.effective_rows)
    highest = new.auc + _margin(model) * error
    least = _least_lead(model, 2 * old.auc - 1, old.smaller_share)
    which = f" for {printable(model.classes[label])}" * (len(model.classes) > 2)
    words = f"AUC{which} is {new.auc:.4f}, against {old.auc:.4f}"
    fault = _RANKS_WORSE if 2 * highest - 1 < least else ""
    return _of_fit(model, "auc", new.auc, old.auc, words, fault)


class _Numbers:
    """The checks of a model that predicts a number."""

    def __init__(self, tally: Tally) -> None:
        self.model, self.new = tally.model, Residuals([tally])
        self.old = expected_errors(self.model, self.new)
        self.is_signed = np.nanmin(tally.answers.predictions) < 0
        # Times a standard deviation, this is how far chance may move a mean.
        self.reach = _margin(self.model) * math.sqrt(
            1 / tally.size.effective_rows + 1 / max(self.model.origin.rows, 1)
        )

    def rmse(self) -> Check:
        rmse, mae, (before, most, _) = self.new.rmse.value, self.new.mae, self.old
        words = f"RMSE is {rounded(rmse, 4)}"
        if before is None:
            return Check("rmse", rmse, None, words, "", "training")
        words += f", against {rounded(before, 4)}"
        # One outlier can double the RMSE of new rows. Their MAE is steadier, and is
        # below the RMSE for any errors.
        spread = max(math.sqrt(max(rmse**2 - mae**2, 0)), most)
        fault = _FITS_WORSE if mae - self.reach * spread > most else ""
        return _of_fit(self.model, "rmse", rmse, before, words, fault)

    def mean(self) -> Check:
        predicted, now = self.new.level
        gap, (low, high) = abs(now - predicted), sorted((now, predicted))
        error = self.old.most_rmse
        is_far = gap >= shares.FAR * error or (
            not self.is_signed and high >= _FAR_RATIO * low
        )
        spread = math.sqrt(max(self.new.rmse.value**2 - gap**2, error**2))
        fault = f"the answers are too {'low' if now > predicted else 'high'}"
        words = (
            f"The mean label is {rounded(now, 4)}, against {rounded(predicted, 4)} "
            "predicted"
        )
        fault *= bool(is_far and gap > self.reach * spread)
        return Check("mean", now, predicted, words, fault, "predicted")

    def correlation(self) -> Check | None:
        """Between answers and labels. None unless both vary."""
        new, before = self.new, self.old.correlation
        now = correlation(new.predicted, new.actual, new.deviations**2, new.weights)
        if now is None or before is None:
            return None
        least = _least_lead(self.model, before, 1.0)
        # An outlier lowers the correlation too, but hardly the slope of the labels
        # against the answers, beside that slope's own standard error.
        centred = new.predicted - np.average(new.predicted, weights=new.weights)
        spread = np.average(centred**2, weights=new.weights)
        slope = np.average(centred * new.actual, weights=new.weights) / spread
        errors = new.deviations**2 + (new.actual - new.predicted) ** 2
        noise = math.sqrt(np.average(centred**2 * errors, weights=new.weights)) / spread
        fell = now + self.reach < least and slope + self.reach * noise < least / before
        words = (
            f"The answers' correlation with the labels is {now:.4f}, against "
            f"{before:.4f}"
        )
        fault = _RANKS_WORSE if fell else ""
        return _of_fit(self.model, "correlation", now, before, words, fault)


def _least_lead(model: Model, expected_lead: float, share_of_rows: float) -> float:
    """The least lead over chance, from 0 to 1, that a sound model has on new rows."""
    rows = max(model.origin.rows, 1) * share_of_rows
    is_promised = model.classes and not isinstance(model, Tree)
    optimism = _OPTIMISM_OF_A_CARD if is_promised else _OPTIMISM
    optimism *= math.sqrt((model.n_tests + 1) / rows)
    return _LEAD_TO_KEEP * (expected_lead - optimism)


def _beyond_chance(tally: Tally, before: float, now: float) -> bool:
    evidence = shares.evidence(
        Share(before, tally.model.origin.rows), Share(now, tally.size.effective_rows)
    )
    return evidence > shares.enough_evidence(tally.model)


def _margin(model: Model) -> float:
    """The standard errors that amount to enough evidence."""
    return math.sqrt(2 * shares.enough_evidence(model))
