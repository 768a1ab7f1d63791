"""Learning on some rows and testing on others."""

import threading
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.names import find_class
from treegen.errors import TreegenError
from treegen.evaluation.plan import Plan, Splits
from treegen.evaluation.result import Evaluation
from treegen.evaluation.sizes import across_sizes
from treegen.evaluation.tallies import Tally
from treegen.evaluation.testing import tally_examples, tally_table
from treegen.importers.loading import is_model_file, open_model
from treegen.learn.compact.binned import Memo
from treegen.learn.examples import check_task
from treegen.learn.fitting import Progress, fit
from treegen.learn.monotone import check_monotone
from treegen.learn.options import LearningOptions
from treegen.parallel import parallel_map
from treegen.tables.locations import reading_for_each
from treegen.training.driver import read_examples
from treegen.tree.decisions import decide
from treegen.tree.ensemble import Ensemble
from treegen.tree.model import Label, Tree, fitted_tree

# Folds of a larger table are learned in turn, as each holds a copy of the rows.
_MOST_CELLS_SIDE_BY_SIDE = 5_000_000
_FOR_A_SAVED_MODEL = {"weight", "count", "threshold", "recall", "positive"}


def evaluate(
    source: Any,
    test: Any = None,
    *,
    folds: int | None = None,
    train_ratio: float | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    order_by: str | None = None,
    sizes: bool = False,
    on_note: Callable[[str], None] = lambda text: None,
    on_progress: Progress = lambda share: None,
    **options: Any,
) -> Evaluation:
    """Judge trees on held-out rows, by ten-fold cross-validation unless told.

    `source` is a `Table`, a frame or a path; or a tree or its file, to be scored on
    the table `test`. The other keywords are as for `train`.
    """
    plan = Plan(folds, train_ratio, shuffle, seed, order_by)
    if test is not None and plan != Plan():
        raise TreegenError(
            f"With a test table no rows are set aside, so {option('folds')}, "
            f"{option('train_ratio')}, {option('seed')}, {option('shuffle', False)} "
            f"and {option('order_by')} can change nothing."
        )
    learning, reading = LearningOptions.split(options)
    if isinstance(source, str | PathLike) and is_model_file(source):
        source = open_model(source, on_note=on_note)
    source = fitted_tree(source)
    if isinstance(source, Tree | Ensemble):
        _check_for_saved_tree(test, learning, sizes)
        tree = decide(source, learning.threshold, learning.recall, learning.positive)
        named = tree.positive
        if named is None:
            named = _named_class(tree.classes, learning)
        if isinstance(tree, Ensemble):
            from treegen.evaluation.ensembles import tally_ensemble

            tally = tally_ensemble(
                tree, test, learning.label, reading, learning.weighing
            )
            return Evaluation(
                "An ensemble, on a test table", [tally], named, ensemble=tree
            )
        tally = tally_table(tree, test, learning.label, reading, learning.weighing)
        return Evaluation("A saved tree, on a test table", [tally], named)

    own, reading = reading_for_each(source, test, reading)
    examples = read_examples(source, learning, own, order_by)
    on_note("\n".join(examples.notes))
    check_task(examples, learning)
    # Once for all folds, in which another class could be the rarer.
    learning = check_monotone(learning, examples)
    named = _named_class(examples.classes, learning)
    note = ""
    if examples.sampled_from:
        note = f", from a random {len(examples):,} of {examples.sampled_from:,} rows"
    if examples.weights is not None:
        examples = examples.take(np.flatnonzero(examples.weights))
    splits = plan.splits(examples) if test is None else None
    memos: list[Memo | None] = [
        {} if sizes else None for _ in range(splits.n_trees if splits else 1)
    ]

    def trial(options: LearningOptions, progress: Progress) -> Evaluation:
        if splits is not None:
            tallies = _hold_out(splits, options, progress, memos)
            return Evaluation(splits.method + note, tallies, named)
        tree = fit(examples, options, progress, memos[0])
        tally = tally_table(tree, test, None, reading, options.weighing)
        return Evaluation(f"One tree{note}, on a test table", [tally], named)

    if sizes:
        return across_sizes(trial, learning, on_progress)
    return trial(learning, on_progress)


def _check_for_saved_tree(test: Any, learning: LearningOptions, sizes: bool) -> None:
    if test is None:
        raise TreegenError(
            "A saved tree needs a table to test it on: treegen evaluate TREE TABLE."
        )
    given = learning.changed().keys() - _FOR_A_SAVED_MODEL
    if sizes or given != {"algorithm"} or learning.algorithm != "compact":
        raise TreegenError(
            f"A saved tree is already learned, so {option('sizes', True)} and the "
            "learning options can change nothing. Give the table to learn again."
        )


def _named_class(classes: tuple[Label, ...], learning: LearningOptions) -> int | None:
    """The class of `--positive`, or else the one that is given a threshold."""
    if learning.positive is not None:
        return find_class(learning.positive, classes, option("positive"))
    for keyword in ("recall", "threshold"):
        for label in getattr(learning, keyword) or ():
            return find_class(label, classes, option(keyword))
    return None


def _hold_out(
    splits: Splits,
    options: LearningOptions,
    progress: Progress,
    memos: Sequence[Memo | None],
) -> list[Tally]:
    examples = splits.examples
    done, one_at_a_time = [0.0] * splits.n_trees, threading.Lock()

    def tally(fold: int) -> Tally:
        def advance(share: float) -> None:
            with one_at_a_time:
                done[fold] = share
                progress(sum(done) / len(done))

        training, tested = splits.rows(fold)
        tree = fit(examples.take(training), options, advance, memos[fold])
        advance(1.0)
        return tally_examples(tree, examples.take(tested))

    small = len(examples) * len(examples.columns) <= _MOST_CELLS_SIDE_BY_SIDE
    return parallel_map(tally, range(splits.n_trees), worthwhile=small)
