"""`--split-first`: the root's split is settled first, and no stage changes it."""

import math
from dataclasses import replace

import numpy as np

from treegen.advice import option
from treegen.columns.names import find_name
from treegen.errors import TreegenError
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples


def with_first_split(
    data: BinnedExamples, examples: Examples, options: LearningOptions
) -> BinnedExamples:
    """The column is cut where that gains most, however little it is."""
    names = [column.name for column in examples.columns]
    column = find_name(str(options.split_first), names)
    free, tree = data.with_free_splits().by_gain(), data.new_tree()
    split = free.best_splits(tree, tree.roots, np.array([[column]]))
    if split.column[0] < 0:
        limits = [
            option(name)
            for name, binds in (
                ("min_leaf", options.min_leaf),
                ("monotone", names[column] in (options.monotone or ())),
            )
            if binds
        ]
        raise TreegenError(
            f"{option('split_first')} finds no way to split {names[column]!r}"
            + (
                f" under {' and '.join(limits)}."
                if limits
                else ": too few rows differ in it."
            )
        )
    return replace(data, first_split=split._replace(gain=np.array([math.inf])))
