"""`treegen diff`"""

import sys
from typing import Any

import click

from treegen.cli import options
from treegen.cli.console import reporter
from treegen.cli.help import Command


@options.reading
@click.command("diff", cls=Command)
@click.argument("old")
@click.argument("new")
@click.argument("table", required=False)
@click.option("--proba", is_flag=True, help="Compare the probabilities too.")
@options.json
@options.output
def command(
    old: str,
    new: str,
    table: str | None,
    proba: bool,
    as_json: bool,
    output: str | None,
    **values: Any,
) -> None:
    """List the cases that two saved trees or scorecards answer differently.

    With TABLE, it counts the rows of each. The exit status is 1 if any answer can
    differ.
    """
    from treegen.evaluation.diff.differences import diff

    report = reporter(output, as_json, old, new, table)
    found = diff(old, new, table, proba=proba, **options.reading.given(values))
    report(found)
    if found.differs:
        sys.exit(1)
