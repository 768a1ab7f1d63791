"""`treegen show`"""

import sys
import warnings
from typing import TYPE_CHECKING, Any

import click

from treegen.cli import options, sources
from treegen.cli.console import deliver, progress_bar, protect_inputs, say
from treegen.cli.help import Command
from treegen.errors import TreegenError
from treegen.views.formats import FORMATS, choose_format

if TYPE_CHECKING:
    from treegen.tree.ensemble import Model


@options.importing
@options.reading
@options.learning
@click.command("show", cls=Command)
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
@click.option("--test", metavar="TABLE", help="Add the figures on these rows.")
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
    test: str | None,
    **values: Any,
) -> None:
    """Print or draw a tree or a scorecard. SOURCE is a table or a saved model.

    \b
    treegen show mushrooms.csv --format rules
    treegen show tree.json -o tree.png --title "Safe to eat?"
    treegen show tree.json -o segments.xlsx
    treegen show tree.json --test held-out.csv -o report.html
    """
    from treegen.evaluation.validation.show import show
    from treegen.tree.model import Tree
    from treegen.views.outline import routes_note
    from treegen.views.show import check_options

    format = choose_format(format, output)
    check_options(format, depth, dialect, test is not None)
    if format in ("png", "xlsx") and output in (None, "-") and sys.stdout.isatty():
        raise TreegenError(
            f"A terminal cannot show a .{format} file. Name one with -o."
        )
    protect_inputs(output, source, test)
    wanted: dict[str, Any] = {"title": title, "depth": depth, "dialect": dialect}
    if test is None:
        model = sources.load_or_learn(source, values)
    else:
        model, for_test = _with_test(source, test, values)
        wanted |= for_test | {"test": test}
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


def _with_test(
    source: str, test: str, values: dict[str, Any]
) -> tuple[Model, dict[str, Any]]:
    """The model, and the options that say how to read the test table."""
    from treegen.importers.loading import is_model_file
    from treegen.tables.locations import reading_for_each
    from treegen.training.driver import train

    learning, reading = options.learning.given(values), options.reading.given(values)
    if is_model_file(source):
        named = {
            n: learning.pop(n) for n in ("label", "weight", "count") if n in learning
        }
        unused = learning.keys() - options.deciding.given(values)
        sources.refuse_for_saved_tree(source, unused)
        return sources.load(source, values), named | reading
    sources.refuse_importing(source, values)
    own, reading = reading_for_each(source, test, reading)
    with progress_bar("Learning") as progress:
        model = train(source, on_note=say, on_progress=progress, **learning, **own)
    return model, reading
