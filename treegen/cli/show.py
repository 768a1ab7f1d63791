"""`treegen show`"""

import sys
import warnings
from typing import Any

import click

from treegen.cli import options, sources
from treegen.cli.console import deliver, protect_inputs, say
from treegen.errors import TreegenError
from treegen.views.formats import FORMATS, choose_format


@options.importing
@options.reading
@options.learning
@click.command("show")
@click.argument("source")
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="Default: by the extension of -o, else text.",
)
@options.output
@click.option("--title", default="", metavar="TEXT", help="A heading.")
@click.option("--depth", type=int, metavar="N", help="Show only the first N tests.")
@click.option("--no-merge", is_flag=True, help="Keep branches apart that agree.")
@click.option("--proba", is_flag=True, help="Show every leaf with its probability.")
@click.option(
    "--member", type=int, metavar="N", help="One tree of an ensemble, from 1."
)
@click.option("--dialect", metavar="ENGINE", help="For the SQL in an HTML page.")
def command(
    source: str,
    format: str | None,
    output: str | None,
    title: str,
    depth: int | None,
    no_merge: bool,
    proba: bool,
    dialect: str | None,
    member: int | None,
    **values: Any,
) -> None:
    """Print or draw a tree. SOURCE is a table or a saved tree.

    \b
    treegen show mushrooms.csv --format rules
    treegen show tree.json -o tree.png --title "Safe to eat?"
    treegen show tree.json -o segments.xlsx
    treegen show tree.json -o report.html
    """
    from treegen.tree.model import Tree
    from treegen.views.outline import routes_note
    from treegen.views.show import check_options, show

    format = choose_format(format, output)
    check_options(format, depth, dialect)
    if format in ("png", "xlsx") and output in (None, "-") and sys.stdout.isatty():
        raise TreegenError(
            f"A terminal cannot show a .{format} file. Name one with -o."
        )
    protect_inputs(output, source)
    model = sources.load_or_learn(source, values)
    wanted: dict[str, Any] = {"title": title, "depth": depth, "dialect": dialect}
    with warnings.catch_warnings(record=True) as notes:
        deliver(
            show(
                model,
                format=format,
                merge=not no_merge,
                proba=proba,
                member=member,
                **wanted,
            ),
            output,
        )
    for note in notes:
        say(str(note.message))
    if format == "csv" and isinstance(model, Tree) and (routes := routes_note(model)):
        say(routes)
