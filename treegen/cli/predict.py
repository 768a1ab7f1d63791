"""`treegen predict`: a table's rows with the tree's answers added."""

from typing import Any

import click

from treegen.cli import options, sources
from treegen.cli.console import output_format, protect_inputs, result_stream, say
from treegen.cli.help import Command


@options.importing
@options.reading
@options.deciding
@click.command("predict", cls=Command)
@click.argument("model_file", metavar="TREE")
@click.argument("table")
@options.output
@click.option(
    "--output-column", default="prediction", metavar="NAME", help="Default: prediction."
)
@click.option("--proba", is_flag=True, help="Add the probability of each class.")
@click.option(
    "--explain",
    is_flag=True,
    help="Add a tree's segment and rule, or a sum's contributions and reasons.",
)
def command(
    model_file: str,
    table: str,
    output: str | None,
    output_column: str,
    proba: bool,
    explain: bool,
    **values: Any,
) -> None:
    """Write a table's rows, with a saved tree's predictions.

    TABLE is a file in any format that treegen reads, or - for standard input. The
    result is CSV, unless -o names a .tsv, .xlsx or .parquet file.
    """
    from treegen.columns.cells import spell
    from treegen.evaluation.drift.shifts import gross_shifts
    from treegen.tables.scoring.csv_cells import is_formula
    from treegen.tables.scoring.predictions import write_predictions
    from treegen.tables.scoring.tally import Tally
    from treegen.tree.outputs import Output
    from treegen.wording import counted

    protect_inputs(output, model_file, table)
    format = output_format(output, "a table", "csv", "tsv", "xlsx", "parquet") or "csv"
    model = sources.load(model_file, values)
    outputs = model.outputs(proba=proba, explain=explain)
    if explain or "points" in model.origin.options:
        outputs[1:1] = [Output("score", at) for at in range(model.n_scores)]
    names = [output_column, *map(model.output_name, outputs[1:])]
    if len(outputs) == 1:
        model = model.for_labels
    with result_stream(output) as stream:
        reading, added = (
            options.reading.given(values),
            [*zip(names, outputs, strict=True)],
        )
        summary = write_predictions(model, table, stream, added, format, **reading)
    tally = Tally.total(summary.tallies)

    for note in summary.notes:
        say(note)
    say(f"Predicted {model.label!r} for {counted(tally.size.rows, 'row')}.")
    formulas = [text for text in map(spell, model.classes) if is_formula(text)]
    if formulas and format in ("csv", "tsv"):
        say(
            f"Labels such as {formulas[0]!r} are written after an apostrophe, so that "
            "a spreadsheet does not compute them."
        )
    if summary.unseen:
        examples = ", ".join(
            f"{text!r} in {name!r}" for name, text in [*summary.examples.items()][:3]
        )
        outcome = model.on_unseen
        if model.abstains:
            unanswered = tally.sums.sums()[~tally.answers.answered].sum()
            outcome = f"The {model.noun} gave no answer for {unanswered:,.0f} of them."
        say(
            f"{counted(summary.unseen, 'row')} had an unseen value, one that training "
            f"never saw, such as {examples}. {outcome}"
        )
    if shifts := gross_shifts(tally):
        say("These rows are unlike the training rows. `treegen drift` says more.")
        say("\n".join(f"  {shift}" for shift in shifts[:3]))
