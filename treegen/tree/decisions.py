"""Choosing each leaf's label by a threshold on its probability."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np

from treegen.columns.arrays import Floats
from treegen.columns.cells import spell
from treegen.columns.names import find_class
from treegen.errors import TreegenError
from treegen.tree.answers import as_class
from treegen.tree.ensemble import Cutoff, Ensemble, Model, SomeModel
from treegen.tree.floats import last_passing
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.per_class import (
    PerClass,
)

Shares = Mapping[Any, float]

# Splits were chosen to look good on the training rows, so their plain counts promise
# more recall than new rows get. This much chi-square per branch is put down to luck.
_CHANCE_GAIN = 4
# In standard errors: about nine samples of new rows in ten then reach the recall.
_MARGIN = 1.3


def decide(
    tree: SomeModel, threshold: Shares | None = None, recall: Shares | None = None
) -> SomeModel:
    """The tree with other labels and the same probabilities.

    A leaf answers a label of `threshold` where its probability is at least the one
    given, and otherwise the likeliest of the other labels. `recall` names one label,
    and chooses its threshold so that new rows reach that recall.
    """
    check_decision(threshold, recall)
    if not threshold and not recall:
        return tree
    option, given = ("--recall", recall) if recall else ("--threshold", threshold or {})
    tree.require_classes(option)
    cuts = {find_class(name, tree.classes, option): x for name, x in given.items()}
    typed = [
        f"{option} {shlex.quote(f'{spell(tree.classes[at])}={x:g}')}"
        for at, x in cuts.items()
    ]
    kept = [
        o for o in tree.origin.options if not o.startswith(("--threshold", "--recall"))
    ]
    origin = replace(tree.origin, options=(*kept, *typed))
    if isinstance(tree, Ensemble):
        decided: Model = replace(tree, cutoff=_cutoff(tree, cuts, bool(recall)))
    else:
        decided = _relabelled(tree, cuts, bool(recall))
    return cast(SomeModel, replace(decided, origin=origin))


def _relabelled(tree: Tree, cuts: Mapping[int, float], recall: bool) -> Tree:
    if recall:
        cuts = {at: threshold_for_recall(tree, at, x) for at, x in cuts.items()}

    def relabelled(_: int, leaf: Leaf) -> Leaf:
        answer = as_class(leaf.answer)
        return Leaf(
            answer._replace(label=_label(answer.probabilities, cuts)), leaf.stats
        )

    return tree.with_leaves(relabelled)


def _cutoff(ensemble: Ensemble, cuts: Mapping[int, float], recall: bool) -> Cutoff:
    """The raw score at which one of two classes reaches its threshold."""
    if recall:
        raise TreegenError(
            "--recall needs the training rows, which an ensemble does not record. "
            "Give --threshold."
        )
    ensemble.require_probabilities("--threshold")
    by_own_score = ensemble.n_scores == 1 or ensemble.link == "identity"
    if len(ensemble.classes) > 2 or len(cuts) > 1 or not by_own_score:
        raise TreegenError(
            "For an ensemble, --threshold takes one label of a binary classifier. "
            "Otherwise, compare the probabilities that --proba gives."
        )
    ((label, least),) = cuts.items()
    falls = ensemble.n_scores == 1 and label == 0

    def is_below(scores: Floats) -> Any:
        shares = ensemble.probabilities(scores[:, None].repeat(ensemble.n_scores, 1))
        return (shares[:, label] >= least) == falls

    return Cutoff(min(label, ensemble.n_scores - 1), float(last_passing(is_below)[0]))


def check_decision(threshold: Any, recall: Any) -> None:
    for option, given in (("--threshold", threshold), ("--recall", recall)):
        if given is not None and not (
            isinstance(given, Mapping)
            and all(isinstance(x, Real) and 0 < float(x) <= 1 for x in given.values())
        ):
            raise TreegenError(
                f"{option} takes a label and a share above 0 and up to 1, such as "
                f"yes=0.8, not {given!r}."
            )
    if recall and (threshold or len(recall) > 1):
        raise TreegenError(
            "--recall takes one label, and no --threshold beside it: another label's "
            "threshold could take its rows away."
        )


def threshold_for_recall(tree: Tree, label: int, recall: float) -> float:
    """The highest probability at which the leaves hold enough of the label's rows."""
    leaves, counts = tree.node_is_leaf, tree.node_counts
    n_rows = counts[0, label]
    if not n_rows:
        raise TreegenError(f"No training row has the label {tree.classes[label]!r}.")
    probabilities = tree.node_probabilities[leaves, label]
    order = np.argsort(-probabilities, kind="stable")
    expected = (_shrunk_rates(tree, label) * counts.sum(axis=1))[leaves]
    reached = np.cumsum(expected[order]) / expected.sum()
    errors = np.sqrt(np.maximum(reached * (1 - reached), 0) / n_rows)
    enough = reached - _MARGIN * errors >= recall
    return float(probabilities[order[enough.argmax() if enough.any() else -1]])


def _shrunk_rates(tree: Tree, label: int) -> Floats:
    """Each node's share of the label, pulled toward those of its ancestors."""
    counts = tree.node_counts
    rows = counts.sum(axis=1)
    rates = counts[:, label] / np.where(rows > 0, rows, 1)
    shrunk: Floats = rates.copy()
    for at, node in enumerate(tree.nodes):
        if not isinstance(node, Leaf):
            children = list(node.children)
            spread = rows[children] @ (rates[children] - rates[at]) ** 2
            luck = _CHANCE_GAIN * (len(children) - 1) * rates[at] * (1 - rates[at])
            belief = 1 - luck / spread if spread > luck else 0.0
            shrunk[children] = shrunk[at] + belief * (rates[children] - rates[at])
    return np.maximum(shrunk, 0)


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
