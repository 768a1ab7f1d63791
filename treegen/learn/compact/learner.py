"""The pipeline: bin, grow, choose the size, search, refine, unbin."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples, Memo
from treegen.learn.compact.bins import Bins, bin_columns
from treegen.learn.compact.clean import is_clean_rule, possible_clean_rules
from treegen.learn.compact.first_split import with_first_split
from treegen.learn.compact.for_classes import learn_classes
from treegen.learn.compact.for_numbers import learn_numbers
from treegen.learn.compact.grow import grow_tree
from treegen.learn.compact.prune import limit_leaves
from treegen.learn.compact.unbin import Unbin, unbin
from treegen.learn.examples import weight_of_a_row
from treegen.learn.objective import ErrorRate
from treegen.learn.options import LearningOptions
from treegen.learn.probabilities import estimate_probabilities
from treegen.learn.squared_error import SquaredError
from treegen.tables.examples import Examples
from treegen.tree.draft import Draft


def learn(
    examples: Examples,
    objective: ErrorRate | SquaredError,
    options: LearningOptions,
    progress: Callable[[float], None],
    memo: Memo | None,
) -> Draft:
    rows, unit = objective.rows(examples), weight_of_a_row(examples)
    binned, bins = bin_columns(
        examples, objective.strata(rows), pool_rare=options.prune
    )
    data = BinnedExamples.of(examples, binned, rows, objective, options)
    data = replace(data, memo=memo)
    if isinstance(objective, SquaredError) and options.prune and not data.is_tiny:
        data = data.for_objective(objective, settings.NUMBER_MIN_ROWS)
    finish = partial(unbin, examples, rows, binned, bins, min_leaf=options.min_leaf)
    if options.split_first is None:
        return _learn(data, bins, finish, unit, options, progress)
    data = with_first_split(data, examples, options)
    root = _learn(data, bins, finish, unit, options, progress)
    if not root.children:
        # The split stays, though it does not pay.
        stump = data.new_tree()
        split = data.best_splits(stump, stump.roots)
        stump.split(stump.roots, split.column, split.bits)
        root, _ = finish(stump)
        if isinstance(objective, ErrorRate):
            estimate_probabilities(root, objective, {}, weight_of_a_row=unit)
    return root


def _learn(
    data: BinnedExamples,
    bins: list[Bins],
    finish: Unbin,
    unit: float,
    options: LearningOptions,
    progress: Callable[[float], None],
) -> Draft:
    objective = data.objective
    assert isinstance(objective, ErrorRate | SquaredError)
    room = data.room if options.prune else math.inf
    greedy = grow_tree(data, room, lambda share: progress(share / 2))
    if not options.prune:
        limit_leaves(greedy, data.max_leaves)
        return finish(greedy)[0]
    if isinstance(objective, SquaredError):
        return learn_numbers(data, objective, greedy, finish, unit)
    coarse = not all(column.exact for column in bins)
    for rule, _ in map(finish, possible_clean_rules(data, greedy, coarse=coarse)):
        if is_clean_rule(data, rule, unit):
            return rule
    return learn_classes(data, objective, greedy, finish, unit, options, progress)
