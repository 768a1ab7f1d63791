"""From any source of rows to a tree, in memory or where the rows are."""

from collections.abc import Callable
from typing import Any

from treegen.learn.fitting import Progress, fit, with_blank_shares
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples
from treegen.training.sources import open_examples
from treegen.training.summary import summarise
from treegen.tree.model import Tree


def train(
    source: Any,
    *,
    on_note: Callable[[str], None] | None = None,
    on_progress: Progress | None = None,
    **options: Any,
) -> Tree:
    """Learn a tree from a `Table`, a frame, a path or pattern, or a database's URL.

    `on_note` gets the text that the command prints, and `on_progress` the share of the
    learning that is done. The other keywords are the options of the command line.
    """
    learning, reading = LearningOptions.split(options)
    note, progress = on_note or _ignore, on_progress or _ignore
    with open_examples(source, learning, reading) as opened:
        note("\n".join(opened.notes))
        if isinstance(opened, Examples):
            examples, tree, ending = opened, fit(opened, learning, progress), ""
        else:
            from treegen.training.large.learner import learn_large

            examples, tree = None, learn_large(opened, learning, progress)
            tree = with_blank_shares(tree, opened.blank_shares)
            passes = opened.table.passes
            ending = f"Counted every row, in {passes} passes over the table.\n"
    progress(1.0)
    if on_note:
        on_note(ending + summarise(tree, examples, learning))
    return tree


def read_examples(
    source: Any,
    learning: LearningOptions,
    reading: dict[str, Any],
    order_by: str | None = None,
) -> Examples:
    """All rows or, of a table that is past the memory budget, a random sample."""
    with open_examples(
        source, learning, reading, evenly=True, order_by=order_by
    ) as opened:
        return opened if isinstance(opened, Examples) else opened.take_examples()


def _ignore(_: object) -> None:
    pass
