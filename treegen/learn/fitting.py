"""From labelled rows to a tree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from treegen.columns.arrays import Array, Indices, is_missing
from treegen.columns.cells import MISSING, UNSEEN
from treegen.columns.schema import Column
from treegen.learn.classic import learner as classic
from treegen.learn.compact import learner as compact
from treegen.learn.compact.binned import Memo
from treegen.learn.examples import prepare
from treegen.learn.monotone import check_monotone, make_monotone
from treegen.learn.objective import ErrorRate, objective_for, one_leaf
from treegen.learn.options import LearningOptions
from treegen.learn.ranked import as_ranks, with_groups
from treegen.learn.squared_error import SquaredError
from treegen.learn.values import LabelRanges, true_to_labels, with_short_values
from treegen.tables.examples import Examples
from treegen.tree.decisions import decide
from treegen.tree.draft import Draft, freeze
from treegen.tree.ensemble import Model
from treegen.tree.interpreter import route
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.simplify import simplify, whole

# Called with the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]


def fit_model(
    examples: Examples,
    options: LearningOptions,
    progress: Progress | None = None,
    memo: Memo | None = None,
) -> Model:
    """A scorecard if the options ask for one, and otherwise what `fit` gives."""
    if options.algorithm != "scorecard":
        return fit(examples, options, progress, memo)
    from treegen.learn.scorecard import learner as scorecard

    options = check_monotone(options, examples)
    examples = prepare(examples, options)
    card = scorecard.learn(examples, options, progress or (lambda share: None))
    origin = replace(examples.origin, rows=examples.n_rows, options=options.changed())
    card = with_blank_shares(card, blank_shares(examples, card.columns))
    card = replace(card, origin=origin, unseen=options.unseen)
    return decide(card, options.threshold, options.recall, options.positive)


def fit(
    examples: Examples,
    options: LearningOptions,
    progress: Progress | None = None,
    memo: Memo | None = None,
) -> Tree:
    """Learn a tree. A category that none of these rows has counts as unseen.

    Calls that differ only in `max_leaves` can share a `memo`, which starts empty.
    """
    options = check_monotone(options, examples)
    examples = prepare(examples, options)
    ranked = as_ranks(examples, options)
    root = _learn(ranked, options, progress or (lambda share: None), memo)
    tree = Tree(
        *freeze(with_groups(root, examples), examples.columns),
        label=examples.label,
        classes=examples.classes,
        unseen=options.unseen,
        origin=replace(
            examples.origin, rows=examples.n_rows, options=options.changed()
        ),
    )
    ranges = LabelRanges.empty(tree)
    if not tree.classes:
        ranges.widen(route_examples(tree, examples), examples.labels)
    tree = finished(tree, options, ranges)
    return with_blank_shares(tree, blank_shares(examples, tree.columns))


def _learn(
    examples: Examples, options: LearningOptions, progress: Progress, memo: Memo | None
) -> Draft:
    objective: ErrorRate | SquaredError
    if examples.classes:
        objective = objective_for(examples, options)
    else:
        objective = SquaredError.of(examples.labels, examples.weights)
    if not examples.columns:
        return one_leaf(examples, objective)
    if options.algorithm == "compact" or isinstance(objective, SquaredError):
        return compact.learn(examples, objective, options, progress, memo)
    return classic.learn(examples, objective, options, progress)


def finished(tree: Tree, options: LearningOptions, ranges: LabelRanges) -> Tree:
    """Apply `--monotone`, round the answers, simplify, and choose the labels."""
    if not tree.classes:
        tree = true_to_labels(tree, ranges)
    if options.monotone:
        tree = make_monotone(tree, options)
    if not tree.classes:
        tree = with_short_values(tree, None if options.monotone else ranges)
    # Refining can leave tests that no row can fail, and leaves that are equal. The
    # classic learners' trees stay as the textbooks draw them.
    refined = options.algorithm == "compact" and options.effort != "fast"
    if options.monotone or (refined and options.prune):
        simple = simplify(tree, whole)
        # A first split stays even where its two sides answer alike.
        if options.split_first is None or _first_tested(simple) == _first_tested(tree):
            tree = simple
    return decide(tree, options.threshold, options.recall, options.positive)


def _first_tested(tree: Tree) -> str | None:
    root = tree.nodes[0]
    return None if isinstance(root, Leaf) else tree.columns[root.column].name


def blank_shares(examples: Examples, columns: Sequence[Column]) -> dict[str, float]:
    arrays = dict(zip((c.name for c in examples.columns), examples.arrays, strict=True))
    return {
        c.name: float(
            np.average(is_missing(c, arrays[c.name]), weights=examples.weights)
        )
        for c in columns
    }


def with_blank_shares[SomeModel: Model](
    model: SomeModel, shares: Mapping[str, float]
) -> SomeModel:
    columns = [
        replace(c, blank_share=float(f"{shares[c.name]:.6g}")) for c in model.columns
    ]
    return replace(model, columns=tuple(columns))


def classify(tree: Tree, examples: Examples) -> Indices:
    """Each row's answer as a position in `tree.classes`, or -1 where it abstains."""
    return tree.node_classes[route_examples(tree, examples)]


def route_examples(tree: Tree, examples: Examples) -> Indices:
    """The node at which each row ends."""
    return route(tree, arrays_for(tree, examples), len(examples))


def arrays_for(model: Model, examples: Examples) -> list[Array]:
    """The model's columns, typed. It learned from rows of the examples' own table."""
    position = {column.name: at for at, column in enumerate(examples.columns)}
    arrays = []
    for column in model.columns:
        at = position[column.name]
        array, values = examples.arrays[at], examples.columns[at].values
        if values != column.values:
            codes = [column.codes.get(value, UNSEEN) for value in values]
            array = np.array([*codes, MISSING])[array]
        arrays.append(array)
    return arrays
