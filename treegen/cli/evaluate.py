"""`treegen evaluate`"""

from typing import Any

import click

from treegen.cli import options, sources
from treegen.cli.console import (
    deliver,
    output_format,
    progress_bar,
    protect_inputs,
    say,
)
from treegen.cli.help import Command
from treegen.errors import TreegenError
from treegen.wording import to_json

_splitting = options.OptionSet(
    click.Option(["--folds"], type=int, metavar="K", help="Default: 10."),
    click.Option(
        ["--train-ratio"],
        type=float,
        metavar="SHARE",
        help="Train once on this share of the rows, and test on the rest.",
    ),
    click.Option(
        ["--shuffle/--no-shuffle"],
        default=True,
        help="Without, rows keep their order and folds are contiguous.",
    ),
    click.Option(["--seed"], type=int, metavar="N", help="Of the shuffle. Default: 0."),
    click.Option(
        ["--order-by"],
        metavar="COLUMN",
        help="Train on the earlier rows by this date or number, and test on the later.",
    ),
)


@options.importing
@options.reading
@options.learning
@_splitting
@click.command("evaluate", cls=Command)
@click.argument("source")
@click.argument("table", required=False)
@click.option("--test", metavar="FILE", help="Train on SOURCE and test on this table.")
@click.option(
    "--sizes",
    is_flag=True,
    help="Compare trees of several sizes.",
)
@options.json
@options.output
def command(
    source: str,
    table: str | None,
    test: str | None,
    sizes: bool,
    as_json: bool,
    output: str | None,
    **values: Any,
) -> None:
    """Judge a tree on held-out rows.

    SOURCE is a table to cross-validate on, or a saved tree to test on TABLE.
    -o with .png or .svg adds a plot.

    \b
    treegen evaluate mushrooms.csv
    treegen evaluate mushrooms.csv --sizes -o sizes.png
    treegen evaluate tree.json new-rows.csv
    """
    from treegen.evaluation.held_out.evaluate import evaluate
    from treegen.importers.loading import is_model_file

    if table is not None and test is not None:
        raise TreegenError("Give one table to test on: TABLE or --test, not both.")
    test = test or table
    kind = output_format(output, "text, JSON or a plot", "txt", "json", "png", "svg")
    plotted = kind in ("png", "svg")
    protect_inputs(output, source, test)
    given = options.learning.given(values) | options.reading.given(values)
    model = sources.open_model(source, values) if is_model_file(source) else source
    if model is source:
        sources.refuse_importing(source, values)
    with progress_bar("Evaluating") as progress:
        result = evaluate(
            model,
            test,
            sizes=sizes,
            on_note=say,
            on_progress=progress,
            **_splitting.given(values),
            **given,
        )
    report = to_json(result.as_dict()) if as_json or kind == "json" else repr(result)
    deliver(report, None if plotted else output)
    if plotted:
        from treegen.evaluation.held_out.plot import plot

        deliver(plot(result, kind), output)
