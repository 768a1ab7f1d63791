"""`treegen rank`"""

from typing import Any

import click

from treegen.cli import options
from treegen.cli.console import reporter, say
from treegen.cli.help import Command
from treegen.errors import TreegenError

# The other learning options shape a tree, and ranking grows none.
_USED = (
    "label",
    "task",
    "weight",
    "count",
    "ignore",
    "keep",
    "categorical",
    "class_weight",
)
_choosing = options.OptionSet(*(o for o in options.learning.options if o.name in _USED))


@options.reading
@_choosing
@click.command("rank", cls=Command)
@click.argument("table")
@options.json
@options.output
def command(table: str, as_json: bool, output: str | None, **values: Any) -> None:
    """List the columns by what each alone tells of the label.

    \b
    treegen rank mushrooms.csv
    """
    from treegen.evaluation.ranking import rank
    from treegen.importers.loading import is_model_file

    report = reporter(output, as_json, table)
    if is_model_file(table):
        raise TreegenError(f"{table} is a saved tree. `treegen rank` takes a table.")
    given = _choosing.given(values) | options.reading.given(values)
    report(rank(table, on_note=say, **given))
