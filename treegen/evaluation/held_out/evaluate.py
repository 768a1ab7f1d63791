"""`evaluate`: learning on some rows and testing on others."""

import threading
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.names import find_class
from treegen.errors import TreegenError
from treegen.evaluation.held_out.folds import Folds, Plan
from treegen.evaluation.held_out.result import Evaluation
from treegen.evaluation.held_out.sizes import across_sizes
from treegen.evaluation.tallying.sources import (
    require_labels,
    tally_examples,
    tally_table,
)
from treegen.importers.loading import is_model_file, open_model
from treegen.learn.compact.binned import Memo
from treegen.learn.examples import check_task
from treegen.learn.fitting import Progress, fit_model
from treegen.learn.monotone import check_monotone
from treegen.learn.options import LearningOptions
from treegen.parallel import parallel_map
from treegen.tables.locations import reading_for_each
from treegen.tables.scoring.tally import Tally
from treegen.training.driver import read_examples
from treegen.training.hint import scorecard_hint
from treegen.tree.decisions import decide
from treegen.tree.ensemble import Model
from treegen.tree.model import fitted_model
from treegen.tree.predictor import Label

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
    source = fitted_model(source)
    if isinstance(source, Model):
        _check_for_saved_tree(test, learning, sizes)
        model = decide(source, learning.threshold, learning.recall, learning.positive)
        named = model.positive
        if named is None:
            named = _named_class(model.classes, learning)
        label = model.label if learning.label is None else learning.label
        tally = tally_table(model, test, reading, label, learning.weighing)
        method = f"A saved {model.noun}, on a test table"
        return Evaluation(method, [require_labels(tally)], named)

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
    dealt = plan.deal(examples) if test is None else None
    memos: list[Memo | None] = [
        {} if sizes else None for _ in range(dealt.n_trees if dealt else 1)
    ]

    def trial(options: LearningOptions, progress: Progress) -> Evaluation:
        if dealt is not None:
            tallies = _hold_out(dealt, options, progress, memos)
            return Evaluation(dealt.method + note, tallies, named, starts=dealt.starts)
        model = fit_model(examples, options, progress, memos[0])
        tally = require_labels(
            tally_table(model, test, reading, model.label, options.weighing)
        )
        return Evaluation(f"One {model.noun}{note}, on a test table", [tally], named)

    if not sizes:
        result = trial(learning, on_progress)
        if hint := scorecard_hint(result.model, examples, learning):
            on_note(hint)
        return result
    usual, comparison = across_sizes(trial, learning, on_progress)
    starts = dealt.starts if dealt else ()
    return Evaluation(usual.method, usual.tallies, named, None, comparison, starts)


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
    dealt: Folds,
    options: LearningOptions,
    progress: Progress,
    memos: Sequence[Memo | None],
) -> list[Tally]:
    examples = dealt.examples
    done, one_at_a_time = [0.0] * dealt.n_trees, threading.Lock()

    def tally(fold: int) -> Tally:
        def advance(share: float) -> None:
            with one_at_a_time:
                done[fold] = share
                progress(sum(done) / len(done))

        training, tested = dealt.rows(fold)
        model = fit_model(examples.take(training), options, advance, memos[fold])
        advance(1.0)
        return tally_examples(model, examples.take(tested))

    small = len(examples) * len(examples.columns) <= _MOST_CELLS_SIDE_BY_SIDE
    return parallel_map(tally, range(dealt.n_trees), worthwhile=small)
