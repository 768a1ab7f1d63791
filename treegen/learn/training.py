"""From a table to a tree."""

from collections.abc import Callable
from typing import Any

from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples
from treegen.tree.model import Tree

# Called with the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]


def train(source: Any, **options: Any) -> Tree:
    """Learn a tree from a `Table`, a frame or a path.

    The keywords are the learning and reading options of the command line.
    """
    learning, reading = LearningOptions.split(options)
    return fit(read_examples(source, learning, reading), learning)


def read_examples(
    source: Any, learning: LearningOptions, reading: dict[str, Any]
) -> Examples:
    from treegen.tables.reader import read_table
    from treegen.tables.roles import assign_roles

    table = read_table(source, categorical=learning.categorical, **reading)
    return assign_roles(table, learning.label, learning.ignore, learning.keep)


def fit(
    examples: Examples, options: LearningOptions, progress: Progress | None = None
) -> Tree:
    """Learn from exactly these rows: a category that none of them has is unseen."""
    raise NotImplementedError
