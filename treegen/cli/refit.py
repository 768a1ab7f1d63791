"""`treegen refit`"""

from typing import Any

import click

from treegen.cli import options
from treegen.cli.console import deliver, output_format, protect_inputs, say
from treegen.cli.help import Command


@options.reading
@options.weighing
@click.command("refit", cls=Command)
@click.argument("model")
@click.argument("table")
@click.option("--label", metavar="COLUMN", help="If not named as in training.")
@options.output
def command(
    model: str, table: str, label: str | None, output: str | None, **values: Any
) -> None:
    """Keep a model's tests, and fit its answers to new rows.

    MODEL is a saved tree or scorecard, which may have been edited by hand.

    \b
    treegen refit tree.json june.csv -o june.json
    """
    from treegen.training.refit.driver import refit
    from treegen.tree.storage import dumps

    protect_inputs(output, model, table)
    output_format(output, "a model as JSON (`treegen compile` writes code)", "json")
    given = options.weighing.given(values) | options.reading.given(values)
    deliver(dumps(refit(model, table, label=label, on_note=say, **given)), output)
