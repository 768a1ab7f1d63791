"""What the user is told about a tree that was just learned."""

import math
from collections.abc import Sequence

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats
from treegen.columns.cells import spell
from treegen.columns.names import find_class, list_names
from treegen.learn.fitting import classify
from treegen.learn.options import LearningOptions
from treegen.learn.squared_error import tamed
from treegen.tables.examples import Examples
from treegen.training.hint import scorecard_hint
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.rules import node_rules
from treegen.tree.scorecard import Scorecard
from treegen.tree.statistics import as_counts
from treegen.tree.support import Support, rows_right, training_rmse
from treegen.wording import counted, percent

# A segment with a smaller share of the rows is too small to be held up as the best.
_WORTH_SHOWING = 0.005


def summarise(model: Model, examples: Examples | None, options: LearningOptions) -> str:
    """Without `examples`, the leaves must hold the exact count of every row."""
    if isinstance(model, Tree):
        hint = scorecard_hint(model, examples, options)
        return "\n".join(filter(None, [_of_a_tree(model, examples, options), hint]))
    assert examples is not None
    assert isinstance(model, Scorecard)
    decided = options.threshold or options.recall
    return "\n".join(
        [
            f"Scorecard: {model.size}.",
            *_describe_points(model),
            *_describe_monotone(model),
            *([describe_decision(model, list(decided))] if decided else []),
            "`treegen show` prints it. For its figures on new rows, run `treegen "
            "evaluate`.",
            *([] if model.classes else _describe_outliers(examples)),
        ]
    )


def _of_a_tree(tree: Tree, examples: Examples | None, options: LearningOptions) -> str:
    small = tree.for_labels
    size = f"{counted(small.n_leaves, 'leaf', 'leaves')}, depth {small.depth}"
    if small.n_leaves < tree.n_leaves:
        size += (
            f"; {tree.n_leaves:,} segments with {option('proba', True)} or "
            f"{option('explain', True)}"
        )
    lines = [f"Tree: {size}."]
    if names := tree.probability_columns:
        lines.append(f"Its probabilities also depend on {', '.join(map(repr, names))}.")
    lines += _describe_monotone(tree)
    if not tree.classes:
        return "\n".join([*lines, _describe_fit(tree), *_describe_outliers(examples)])
    totals = as_counts(tree.nodes[0].stats)
    baseline = percent(totals.weights[totals.majority] / totals.rows)
    lines.append(
        f"Training accuracy: {percent(_training_accuracy(tree, examples, options))} of "
        f"{counted(tree.origin.rows)}, against {baseline} for always answering "
        f"{tree.classes[totals.majority]!r}. For accuracy on new rows, run `treegen "
        "evaluate`."
    )
    if decided := options.threshold or options.recall:
        lines.append(describe_decision(tree, list(decided)))
    elif small.n_leaves == 1 and np.count_nonzero(totals.weights) > 1:
        lines.append(_describe_one_answer(tree, int(small.node_classes[0])))
    return "\n".join(lines)


def describe_decision(model: Tree | Scorecard, labels: Sequence[object]) -> str:
    """What the thresholds for these labels do on the training rows."""
    found = [find_class(name, model.classes, option("threshold")) for name in labels]
    if isinstance(model, Scorecard):
        return _describe_cutoff(model, found[0])
    return "\n".join(_describe_threshold(model, label) for label in found)


def _describe_threshold(tree: Tree, label: int) -> str:
    chosen, shares = tree.node_classes == label, tree.node_probabilities[:, label]
    if not chosen.any():
        return (
            f"No leaf answers {tree.classes[label]!r}: its highest probability is "
            f"{np.nanmax(shares):.3g}."
        )
    counts = tree.node_counts
    return (
        f"It answers {tree.classes[label]!r} from a probability of "
        f"{shares[chosen].min():.3g} up: for "
        + _describe_flagged(counts[chosen].sum(axis=0), counts[0], label, 1)
    )


def _describe_cutoff(card: Scorecard, label: int) -> str:
    assert card.cutoff is not None
    value, is_above = card.cutoff.value, label == card.sides[0]
    scores = f"above {value:,.6g}" if is_above else f"of {value:,.6g} or less"
    start = f"It answers {card.classes[label]!r} for a score {scores}"
    if not card.bands:
        return f"{start}."
    # A band that the cutoff divides is counted on one side.
    counts = np.array([card.bands.first, card.bands.second])
    flagged = counts[:, (np.array(card.bands.tops) > value) == is_above].sum(axis=1)
    if not flagged.any():
        return f"{start}, which few training rows have, if any."
    return f"{start}: for about " + _describe_flagged(flagged, counts.sum(1), label, 0)


def _describe_flagged(flagged: Floats, whole: Floats, label: int, digits: int) -> str:
    """Both have the training rows of each class."""
    rows, caught = flagged.sum(), flagged[label]
    return (
        f"{percent(rows / whole.sum(), digits)} of the training rows, with a recall "
        f"of {percent(caught / (whole[label] or 1), digits)} and a precision of "
        f"{percent(caught / (rows or 1), digits)}."
    )


def _describe_points(card: Scorecard) -> list[str]:
    if not card.in_points:
        return []
    score, odds, double = card.origin.options["points"].split(":")
    return [
        f"{score} points mean odds of {odds} to 1 against "
        f"{card.classes[card.sides[1]]!r}, and {double} more double them."
    ]


def _describe_monotone(model: Model) -> list[str]:
    subject = "The answer"
    if model.positive is not None:
        subject = f"The probability of {model.classes[model.positive]!r}"
    orders = {
        column.name: f", in the order {list_names(column.values)}"
        for column in model.columns
        if column.declared
    }
    return [
        f"{subject} never {'falls' if way == 'up' else 'rises'} as {name!r} grows"
        f"{orders.get(name, '')}."
        for name, way in model.origin.options.get("monotone", {}).items()
    ]


def _describe_fit(tree: Tree) -> str:
    whole = tree.nodes[0].stats
    error, baseline = training_rmse(tree), math.sqrt(whole.impurity / whole.rows)
    return (
        f"Training RMSE: {error:,.6g} over {counted(tree.origin.rows)}, against "
        f"{baseline:,.6g} for always answering the mean. For the error on new rows, "
        "run `treegen evaluate`."
    )


def _describe_outliers(examples: Examples | None) -> list[str]:
    if examples is None:
        return []
    labels = examples.labels
    if not len(far := labels[labels != tamed(labels)]):
        return []
    return [
        f"{counted(len(far), 'label lies', 'labels lie')} far outside the rest, such "
        f"as {spell(far[np.abs(far).argmax()].item())}. They count in full in the "
        "answers, so mend any that is a mistake."
    ]


def _describe_one_answer(tree: Tree, answer: int) -> str:
    start = f"Code for labels would answer {tree.classes[answer]!r} for every row"
    if tree.n_leaves == 1:
        return f"{start}: no split tells the classes apart."
    counts = tree.node_counts
    others = np.where(np.arange(len(tree.classes)) == answer, -1, counts[0])
    label, rows = int(others.argmax()), counts.sum(axis=1)
    shown = tree.node_is_leaf & (rows >= _WORTH_SHOWING * rows[0])
    best = int(np.where(shown, tree.node_probabilities[:, label], -1).argmax())
    rate = Support(tree, str).rate(as_counts(tree.nodes[best].stats), label)
    recall = option("recall", {tree.classes[label]: 0.8})
    return (
        f"{start}, yet the segments differ. The best has {counted(rows[best])}, {rate}:"
        f"\n  {node_rules(tree, brief=True)[best]}\n"
        f"To rank rows, add {option('proba', True)}. To catch 80% of "
        f"{tree.classes[label]!r}, add {recall}."
    )


def _training_accuracy(
    tree: Tree, examples: Examples | None, options: LearningOptions
) -> float:
    # C4.5 shares a row with a blank among leaves, but predicts it from one.
    if examples is None or options.algorithm != "c45":
        return rows_right(tree) / tree.nodes[0].stats.rows
    is_right = classify(tree, examples) == examples.labels
    return float(np.average(is_right, weights=examples.weights))
