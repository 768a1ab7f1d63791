"""From any source of rows to a model, in memory or where the rows are."""

from collections.abc import Callable
from typing import Any

from treegen.learn.fitting import Progress, fit_model, with_blank_shares
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples
from treegen.training.sources import open_examples
from treegen.training.summary import summarise
from treegen.tree.ensemble import Model


def train(
    source: Any,
    *,
    on_note: Callable[[str], None] | None = None,
    on_progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Learn a model from a `Table`, a frame, a path or pattern, or a database's URL.

    `on_note` gets the text that the command prints, and `on_progress` the share of the
    learning that is done. The other keywords are the options of the command line.
    """
    learning, reading = LearningOptions.split(options)
    note, progress = on_note or _ignore, on_progress or _ignore
    is_card = learning.algorithm == "scorecard"
    with open_examples(source, learning, reading, evenly=is_card) as opened:
        note("\n".join(opened.notes))
        if isinstance(opened, Examples) or is_card:
            examples = (
                opened if isinstance(opened, Examples) else opened.take_examples()
            )
            model, ending = fit_model(examples, learning, progress), ""
        else:
            from treegen.training.large.learner import learn_large

            examples, model = None, learn_large(opened, learning, progress)
            model = with_blank_shares(model, opened.blank_shares)
            passes = opened.table.passes
            ending = f"Counted every row, in {passes} passes over the table.\n"
    progress(1.0)
    if on_note:
        on_note(ending + summarise(model, examples, learning))
    return model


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
