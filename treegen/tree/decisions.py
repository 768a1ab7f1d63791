"""Choosing each leaf's label by a threshold on its probability."""

import math
import sys
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats
from treegen.columns.cells import spell
from treegen.columns.names import find_class
from treegen.errors import TreegenError
from treegen.tree.answers import as_class
from treegen.tree.class_weights import expected_rates
from treegen.tree.ensemble import Cutoff, Ensemble, Model
from treegen.tree.floats import last_passing
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.per_class import PerClass
from treegen.tree.predictor import Label
from treegen.tree.scorecard import Scorecard

Shares = Mapping[Any, float]

# A tree sets classes further apart on its training rows than on new ones. So each rate
# moves toward the average, by this times the square root of the leaves for each row of
# the class.
_OPTIMISM = 0.15
# The same for a scorecard, by its tests. It is higher, as no smoothing came before.
_CARD_OPTIMISM = 0.3
# In standard errors: about 19 samples of new rows in 20 then reach the recall.
_MARGIN = 2


def decide[SomeModel: Model](
    model: SomeModel,
    threshold: Shares | None = None,
    recall: Shares | None = None,
    positive: Label | None = None,
) -> SomeModel:
    """The model with other labels and the same probabilities.

    A leaf answers a label of `threshold` where its probability is at least the one
    given, and otherwise the likeliest of the other labels. `recall` names one label,
    and chooses its threshold so that new rows reach that recall. `positive` names the
    class that reports are about.
    """
    check_decision(threshold, recall)
    decided: Model = model
    if positive is not None:
        decided = _about(model, _find_class(model, positive, "positive"))
    if threshold or recall:
        keyword, given = (
            ("recall", recall) if recall else ("threshold", threshold or {})
        )
        cuts = {_find_class(model, name, keyword): x for name, x in given.items()}
        if isinstance(decided, Ensemble):
            find = _cutoff_for_recall if recall else _cutoff
            decided = replace(decided, cutoff=find(decided, cuts))
        else:
            decided = _relabelled(decided, cuts, bool(recall))
        options = {
            name: value
            for name, value in decided.origin.options.items()
            if name not in ("threshold", "recall")
        }
        options[keyword] = {
            spell(model.classes[at]): float(x) for at, x in cuts.items()
        }
        decided = replace(decided, origin=replace(decided.origin, options=options))
    return cast(SomeModel, decided)


def _about(model: Model, positive: int) -> Model:
    """`--monotone` is about the positive class, so its record turns with that."""
    options = {**model.origin.options, "positive": spell(model.classes[positive])}
    before = model.origin.options.get("positive", model.classes[-1])
    if "monotone" in options and _find_class(model, before, "positive") != positive:
        ways = options["monotone"].items()
        options["monotone"] = {c: "down" if way == "up" else "up" for c, way in ways}
    origin = replace(model.origin, options=options)
    return replace(model, positive=positive, origin=origin)


def _find_class(model: Model, label: Label, keyword: str) -> int:
    model.require_classes(option(keyword))
    return find_class(label, model.classes, option(keyword))


def _relabelled(tree: Tree, cuts: Mapping[int, float], recall: bool) -> Tree:
    if recall:
        cuts = {at: threshold_for_recall(tree, at, x) for at, x in cuts.items()}

    def relabelled(_: int, leaf: Leaf) -> Leaf:
        answer = as_class(leaf.answer)
        return Leaf(
            answer._replace(label=_label(answer.probabilities, cuts)), leaf.stats
        )

    return tree.with_leaves(relabelled)


def _cutoff(ensemble: Ensemble, cuts: Mapping[int, float]) -> Cutoff:
    """The raw score at which one of two classes reaches its threshold."""
    ensemble.require_probabilities(option("threshold"))
    by_own_score = ensemble.n_scores == 1 or ensemble.link == "identity"
    if len(ensemble.classes) > 2 or len(cuts) > 1 or not by_own_score:
        raise TreegenError(
            f"For an ensemble, {option('threshold')} takes one label of a binary "
            "classifier. Otherwise, compare the probabilities that "
            f"{option('proba', True)} gives."
        )
    ((label, least),) = cuts.items()
    falls = ensemble.n_scores == 1 and label == ensemble.sides[1]

    def is_below(scores: Floats) -> Any:
        shares = ensemble.probabilities(scores[:, None].repeat(ensemble.n_scores, 1))
        return (shares[:, label] >= least) == falls

    if is_below(np.array([-np.inf, np.inf])).tolist() == [False, True]:
        raise TreegenError(
            f"{option('threshold')} cannot be applied, as this model's calibration "
            f"reverses its scores. Compare what {option('proba', True)} gives."
        )
    # A calibration may never reach the threshold.
    value = min(float(last_passing(is_below)[0]), sys.float_info.max)
    if isinstance(ensemble, Scorecard) and ensemble.in_points:
        value = float(math.floor(value))
    return Cutoff(min(label, ensemble.n_scores - 1), value)


def check_decision(threshold: Any, recall: Any) -> None:
    for keyword, given in (("threshold", threshold), ("recall", recall)):
        if given is not None and not (
            isinstance(given, Mapping)
            and all(isinstance(x, Real) and 0 < float(x) <= 1 for x in given.values())
        ):
            raise TreegenError(
                f"{option(keyword)} takes a label and a share above 0 and up to 1, as "
                f"in {option(keyword, {'yes': 0.8})}, not {given!r}."
            )
    if recall and (threshold or len(recall) > 1):
        raise TreegenError(
            f"{option('recall')} takes one label, and no {option('threshold')} beside "
            "it: another label's threshold could take its rows away."
        )


def threshold_for_recall(tree: Tree, label: int, recall: float) -> float:
    """The highest probability at which the leaves hold enough of the label's rows."""
    leaves, counts = np.flatnonzero(tree.node_is_leaf), tree.node_counts
    n_rows, rows = counts[0, label], counts.sum(axis=1)
    if not n_rows:
        raise TreegenError(f"No training row has the label {tree.classes[label]!r}.")
    rates = expected_rates(tree, leaves)[:, label]
    pull = min(_OPTIMISM * math.sqrt(len(leaves) / n_rows), 1)
    expected = (rates + pull * (n_rows / rows[0] - rates)) * rows[leaves]
    probabilities = tree.probabilities_at(leaves)[:, label]
    thresholds, places = np.unique(probabilities, return_inverse=True)
    last = _last_needed(np.bincount(places, expected)[::-1], n_rows, recall)
    return float(thresholds[::-1][last])


def _cutoff_for_recall(card: Ensemble, cuts: Mapping[int, float]) -> Cutoff:
    """The edge of a band, with enough of the label's rows on the label's side."""
    if not (isinstance(card, Scorecard) and card.bands):
        raise TreegenError(
            f"{option('recall')} needs the training rows, which this {card.noun} does "
            f"not record. Give {option('threshold')}."
        )
    ((label, recall),) = cuts.items()
    counts = np.array([card.bands.first, card.bands.second])
    n_rows, rows = counts[label].sum(), counts.sum(axis=0)
    pull = min(_CARD_OPTIMISM * math.sqrt(card.n_tests / n_rows), 1)
    expected = counts[label] + pull * (rows * n_rows / rows.sum() - counts[label])
    # A new row can score beyond every training row.
    beyond = math.ceil(card.reach()[0]) + 1.0
    edges = [-beyond, *(round(top, 12) for top in card.bands.tops[:-1]), beyond]
    if label == card.sides[0]:
        expected, edges = expected[::-1], edges[::-1]
    return Cutoff(0, edges[_last_needed(expected, n_rows, recall) + 1])


def _last_needed(expected: Floats, n_rows: float, recall: float) -> int:
    """`expected` has the label's new rows in each group, the likeliest group first."""
    reached = np.cumsum(expected) / expected.sum()
    errors = np.sqrt(np.maximum(reached * (1 - reached), 0) / n_rows)
    # Flagging every row is of no use, so the margin alone never asks for that.
    errors[-2:] = 0
    enough = reached - _MARGIN * errors >= recall
    return int(enough.argmax()) if enough.any() else len(enough) - 1


def _label(probabilities: PerClass, cuts: Mapping[int, float]) -> int:
    """Of the labels that reach their thresholds, the one that is furthest above it."""
    shares = tuple(probabilities)

    def standing(label: int) -> tuple[int, float]:
        share = shares[label]
        if label not in cuts:
            return 1, share
        cut = cuts[label]
        return 2 * (share >= cut), share / cut if cut else math.inf

    return max(range(len(probabilities)), key=standing)
