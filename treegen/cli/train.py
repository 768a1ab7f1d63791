"""`treegen train`"""

from typing import Any

import click

from treegen.cli import options, sources
from treegen.cli.console import deliver, output_format, protect_inputs
from treegen.cli.help import Command
from treegen.errors import TreegenError


@options.reading
@options.learning
@click.command("train", cls=Command)
@click.argument("table")
@options.output
def command(table: str, output: str | None, **values: Any) -> None:
    """Learn a tree and save it as JSON.

    \b
    treegen train mushrooms.csv -o tree.json
    treegen train sqlite:///shop.db --table orders -o tree.json
    """
    from treegen.importers.loading import is_model_file
    from treegen.tree.storage import dumps

    protect_inputs(output, table)
    output_format(output, "a tree as JSON (`treegen compile` writes code)", "json")
    if is_model_file(table):
        raise TreegenError(f"{table} is not a table. `treegen compile` takes a tree.")
    deliver(dumps(sources.learn(table, values)), output)
