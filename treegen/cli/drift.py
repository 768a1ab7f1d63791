"""`treegen drift`"""

import sys
from typing import Any

import click

from treegen.cli import options
from treegen.cli.console import reporter
from treegen.cli.help import Command


@options.reading
@options.weighing
@click.command("drift", cls=Command)
@click.argument("tree_file", metavar="MODEL")
@click.argument("table")
@click.option("--label", metavar="COLUMN", help="If not named as in training.")
@options.json
@options.output
def command(
    tree_file: str,
    table: str,
    label: str | None,
    as_json: bool,
    output: str | None,
    **values: Any,
) -> None:
    """Check that new rows still look like the training rows.

    If not, it names the column at fault, and the exit status is 1.
    """
    from treegen.evaluation.drift.drift import drift

    report = reporter(output, as_json, tree_file, table)
    given = options.weighing.given(values) | options.reading.given(values)
    found = drift(tree_file, table, label=label, **given)
    report(found)
    if found.drifted:
        sys.exit(1)
