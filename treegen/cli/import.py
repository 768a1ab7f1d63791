"""`treegen import`"""

from typing import Any

import click

from treegen.cli import options
from treegen.cli.console import deliver, output_format, protect_inputs, say
from treegen.cli.help import Command


@options.importing
@click.command("import", cls=Command)
@click.argument("model")
@click.option("--label", metavar="COLUMN", help="What it predicts. Default: label.")
@options.output
def command(model: str, label: str | None, output: str | None, **values: Any) -> None:
    """Save a LightGBM, XGBoost or CatBoost model in treegen's format.

    Every command that takes a saved tree also takes MODEL as it is. Importing it
    keeps the names that you give here.

    \b
    treegen import model.txt --classes stays,leaves -o churn.json
    """
    from treegen.importers.loading import import_model
    from treegen.tree.storage import dumps

    protect_inputs(output, model)
    output_format(output, "a model as JSON (`treegen compile` writes code)", "json")
    given = options.importing.given(values)
    imported = import_model(model, label=label or "label", on_note=say, **given)
    deliver(dumps(imported), output)
