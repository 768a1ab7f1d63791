"""The pipeline: bin, teach, search, round the points, and count the rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats, is_missing
from treegen.columns.names import find_class
from treegen.errors import TreegenError
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.bins import Bins, bin_columns
from treegen.learn.compact.sizing import has_clear_split
from treegen.learn.examples import weight_of_a_row
from treegen.learn.monotone import directions_of
from treegen.learn.objective import LogLoss
from treegen.learn.options import LearningOptions
from treegen.learn.ranked import as_ranks, with_groups
from treegen.learn.scorecard import settings
from treegen.learn.scorecard.counting import counted_card
from treegen.learn.scorecard.edges import round_edges
from treegen.learn.scorecard.fit import Fit
from treegen.learn.scorecard.losses import Targets
from treegen.learn.scorecard.members import as_draft
from treegen.learn.scorecard.rounding import Scale, round_points
from treegen.learn.scorecard.search import Limits, Search
from treegen.learn.scorecard.teaching import taught
from treegen.learn.squared_error import SquaredError
from treegen.tables.examples import Examples
from treegen.tree.answers import NumberAnswer
from treegen.tree.class_weights import class_weights
from treegen.tree.draft import Draft
from treegen.tree.links import Link
from treegen.tree.scorecard import Scorecard
from treegen.tree.statistics import Moments, rarest


def learn(
    examples: Examples, options: LearningOptions, progress: Callable[[float], None]
) -> Scorecard:
    examples = _with_two_classes(examples) if examples.classes else examples
    link = link_of(examples, options)
    everyone = targets_of(examples, link, options)
    drafts, scale = [], _lenders_scale(examples, options)
    if examples.columns and np.ptp(examples.labels):
        sample = sample_of(replace(examples, weights=everyone.weights))
        search, real, bins = _searched(
            as_ranks(sample, options), link, options, progress
        )
        if search.used:
            scale = round_points(search, real, scale)
        blanks = np.array(
            [
                is_missing(*pair).any()
                for pair in zip(sample.columns, sample.arrays, strict=True)
            ]
        )
        drafts = [
            with_groups(as_draft(block, bins, blanks), examples, in_card=True)
            for block in search.used
        ]
    # An ensemble has a member, even if no test pays.
    drafts = drafts or [Draft(NumberAnswer((0.0,)), Moments(0.0, 0.0, 0.0))]
    return counted_card(examples, drafts, everyone, scale)


def targets_of(examples: Examples, link: Link, options: LearningOptions) -> Targets:
    """The labels, under any class weights."""
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    if examples.classes:
        rows = np.bincount(examples.labels, weights, 2).astype(float)
        by_class = class_weights(options.class_weight, examples.classes, rows)
        weights = weights * by_class[examples.labels]
    return Targets(link, examples.labels.astype(np.float64), weights)


def _lenders_scale(examples: Examples, options: LearningOptions) -> Scale | None:
    if options.points is None:
        return None
    positive = rarest(np.bincount(examples.labels, examples.weights, 2).tolist())
    if options.positive is not None:
        positive = find_class(options.positive, examples.classes, option("positive"))
    return Scale.for_lenders(options.points, positive)


def _with_two_classes(examples: Examples) -> Examples:
    """Without the classes that a file declares but no row has."""
    present, labels = np.unique(examples.labels, return_inverse=True)
    if len(present) != 2:
        raise TreegenError(
            f"A scorecard is for two classes or a number, and {examples.label!r} has "
            f"{len(present):,}. Learn a tree with {option('algorithm', 'compact')}, or "
            "make a label that says whether a row has one of the classes."
        )
    classes = tuple(examples.classes[at] for at in present)
    return replace(examples, classes=classes, labels=labels.astype(np.int32))


def link_of(examples: Examples, options: LearningOptions) -> Link:
    if options.link is None:
        return Link.SIGMOID if examples.classes else Link.IDENTITY
    if examples.classes or examples.labels.min() < 0 or not examples.labels.any():
        raise TreegenError(
            f"{option('link', 'log')} is for a number that is never negative and not "
            f"always 0, which {examples.label!r} is not."
        )
    return Link.EXP


def sample_of(examples: Examples) -> Examples:
    """The rows to search on. Each class may fill half, and is weighted to make up."""
    if len(examples) <= settings.SEARCH_ROWS:
        return examples
    assert examples.weights is not None
    strata = examples.labels if examples.classes else np.zeros(len(examples), int)
    sizes = np.bincount(strata)
    chances = np.minimum(settings.SEARCH_ROWS / len(sizes) / sizes, 1)[strata]
    rows = np.flatnonzero(np.random.default_rng(0).random(len(examples)) < chances)
    return replace(examples.take(rows), weights=(examples.weights / chances)[rows])


def _searched(
    examples: Examples,
    link: Link,
    options: LearningOptions,
    progress: Callable[[float], None],
) -> tuple[Search, Targets, list[Bins]]:
    """The finished search, the true labels of its real rows, and each column's bins."""
    assert examples.weights is not None
    labels = examples.labels.astype(np.float64)
    true = real = Targets(link, labels, examples.weights / weight_of_a_row(examples))
    objective: LogLoss | SquaredError
    if examples.classes:
        objective = LogLoss(
            np.ones(2), np.bincount(examples.labels, real.weights, 2).astype(float)
        )
    else:
        objective = SquaredError.of(labels, examples.weights)
        real = replace(true, values=objective.targets)
    rows = objective.rows(examples)
    binned, bins = bin_columns(
        examples, objective.strata(rows), pool_rare=True, edges_of=round_edges
    )
    data = BinnedExamples.of(examples, binned, rows, objective, options)
    # The teacher knows no log link, would teach outliers as they were tamed, and where
    # no column tells anything would teach only its own noise.
    has_teacher = (
        options.effort != "fast"
        and link is not Link.EXP
        and examples.n_rows <= settings.MOST_ROWS_TO_TEACH
        and np.array_equal(real.values, labels)
        and has_clear_split(data, data.new_tree())
    )
    targets = real
    if has_teacher:
        codes, targets = taught(data, objective, binned.codes, real)
        binned = binned._replace(codes=codes)
    ridge = settings.CLASS_RIDGE if examples.classes else settings.NUMBER_RIDGE
    constant_loss = real.loss(np.full(len(examples), real.constant_score))

    chance_price, size_price = settings.NUMBER_PRICE, settings.NUMBER_SIZE_PRICE
    if examples.classes:
        chance_price, size_price = settings.CLASS_PRICE, settings.CLASS_SIZE_PRICE
    if not has_teacher:
        chance_price = settings.UNTAUGHT_PRICE

    def price(n_tests: int, scores: Floats) -> float:
        for_size = size_price * constant_loss / max(n_tests, settings.FREE_TESTS)
        for_chance = chance_price * real.dispersion(scores[: len(examples)])
        if has_teacher and not examples.classes:
            for_chance *= max(n_tests / settings.MANY_TESTS, 1)
        return for_chance + for_size

    directions = directions_of(examples.columns, examples.classes, options)
    real_rows = np.zeros(len(targets.values))
    real_rows[: len(examples)] = 1 if examples.counts is None else examples.counts
    limits = Limits(
        settings.MOST_TESTS if options.max_tests is None else options.max_tests,
        directions if len(directions) else np.zeros(len(bins), np.int64),
        options.min_leaf or settings.MIN_ROWS,
        real_rows,
    )
    search = Search(binned, Fit(targets, ridge), limits, price)
    search.grow(lambda share: progress(share / 2), interactions=False)
    if options.interactions:
        wider = search.copy()
        wider.grow(lambda share: progress(0.5 + share / 2), interactions=True)
        if search.loss - wider.loss > settings.INTERACTIONS_GAIN * constant_loss:
            search = wider
    if not has_teacher:
        # Outliers were tamed to choose the tests, but count in full in the points.
        search.fit.targets = true
        search.settle(0.0)
    return search, true, bins
