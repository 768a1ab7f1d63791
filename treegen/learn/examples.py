"""Making examples ready for a learner."""

from dataclasses import replace

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array
from treegen.columns.names import find_name, has_name
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples
from treegen.tables.weighing import SampleSize

_FOR_CLASSES = "objective", "class_weight", "points", "threshold", "recall", "positive"


def prepare(examples: Examples, options: LearningOptions) -> Examples:
    """Drop the rows that weigh nothing, and the categories that no row has."""
    check_task(examples, options)
    if examples.weights is not None and not examples.weights.all():
        examples = examples.take(np.flatnonzero(examples.weights))
    if not len(examples):
        raise TreegenError("There are no rows to learn from.")
    if options.split_first is not None:
        _check_first_column(examples, str(options.split_first))

    def keeps_values(column: Column) -> bool:
        """With no row, a declared value still has a branch in C4.5, or a rank."""
        has_use = options.algorithm == "c45" or column.name in (options.monotone or ())
        return column.declared and has_use and options.unseen == "fallback"

    pairs = [
        (c, a) if keeps_values(c) else _without_absent_values(c, a)
        for c, a in zip(examples.columns, examples.arrays, strict=True)
    ]
    return replace(
        examples,
        columns=tuple(column for column, _ in pairs),
        arrays=tuple(array for _, array in pairs),
    )


def check_task(examples: Examples, options: LearningOptions) -> None:
    if examples.classes:
        return
    start = f"The label {examples.label!r} is a number"
    if options.algorithm in ("c45", "id3"):
        raise TreegenError(
            f"{start}, and {options.algorithm} predicts only classes. Use "
            f"{option('algorithm', 'compact')}, or give "
            f"{option('task', 'classification')} to make each value a class."
        )
    for name in _FOR_CLASSES:
        if getattr(options, name) not in (None, {}, "accuracy"):
            raise TreegenError(f"{start}, and {option(name)} is for classes.")


def _check_first_column(examples: Examples, name: str) -> None:
    names = [column.name for column in examples.columns]
    if has_name(name, examples.origin.columns) and not has_name(name, names):
        raise TreegenError(
            f"{option('split_first')} names {name!r}, which is left out of learning. "
            f"If it only looks like an identifier, add {option('keep', [name])}."
        )
    find_name(name, names)


def weight_of_a_row(examples: Examples) -> float:
    """The weight that is as much evidence as one unweighted row."""
    size = SampleSize.of(len(examples), examples.row_weights)
    # Rounding hides the order in which the rows were added up.
    return float(f"{size.squares / size.weight:.9g}")


def _without_absent_values(column: Column, codes: Array) -> tuple[Column, Array]:
    if column.kind is not Kind.CATEGORY:
        return column, codes
    seen = np.bincount(codes + 1, minlength=len(column.values) + 1)[1:] > 0
    if seen.all():
        return column, codes
    values = tuple(column.values[code] for code in np.flatnonzero(seen))
    kept = set(values)
    spellings = tuple(pair for pair in column.spellings if pair[1] in kept)
    renumbered = np.append(np.cumsum(seen) - 1, -1).astype(np.int32)
    return replace(column, values=values, spellings=spellings), renumbered[codes]
