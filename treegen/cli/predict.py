"""`treegen predict`: a table's rows with the tree's answers added."""

from typing import TYPE_CHECKING, Any

import click

from treegen.advice import option
from treegen.cli import options, sources
from treegen.cli.console import output_format, protect_inputs, result_stream, say

if TYPE_CHECKING:
    from treegen.tables.scoring.predictions import Added
    from treegen.tree.ensemble import Model


@options.importing
@options.reading
@options.deciding
@click.command("predict")
@click.argument("tree_file", metavar="TREE")
@click.argument("table")
@options.output
@click.option(
    "--output-column", default="prediction", metavar="NAME", help="Default: prediction."
)
@click.option("--proba", is_flag=True, help="Add the probability of each class.")
@click.option("--explain", is_flag=True, help="Add each row's segment and its rule.")
def command(
    tree_file: str,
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
    from treegen.evaluation.shifts import gross_shifts
    from treegen.tables.scoring.csv_cells import is_formula
    from treegen.tables.scoring.predictions import write_predictions
    from treegen.tree.model import Tree
    from treegen.wording import counted

    protect_inputs(output, tree_file, table)
    format = output_format(output, "a table", "csv", "tsv", "xlsx", "parquet") or "csv"
    tree = sources.load(tree_file, values)
    if isinstance(tree, Tree) and not (proba or explain):
        tree = tree.label_tree
    added = _added_columns(tree, output_column, proba, explain)
    with result_stream(output) as stream:
        reading = options.reading.given(values)
        summary = write_predictions(tree, table, stream, added, format, **reading)

    for note in summary.notes:
        say(note)
    say(f"Predicted {tree.label!r} for {counted(summary.rows, 'row')}.")
    formulas = [text for text in map(spell, tree.classes) if is_formula(text)]
    if formulas and format in ("csv", "tsv"):
        say(
            f"Labels such as {formulas[0]!r} are written after an apostrophe, so that "
            "a spreadsheet does not compute them."
        )
    if summary.unseen:
        examples = ", ".join(
            f"{text!r} in {name!r}" for name, text in [*summary.examples.items()][:3]
        )
        outcome = (
            f"The tree gave no answer for {summary.unanswered:,} of them."
            if tree.abstains
            else "Where the tree tests such a value, it takes the heaviest branch."
            if isinstance(tree, Tree)
            else "The model's library decides where such a value goes."
        )
        say(
            f"{counted(summary.unseen, 'row')} had an unseen value, one that training "
            f"never saw, such as {examples}. {outcome}"
        )
    if (
        isinstance(tree, Tree)
        and summary.census
        and (shifts := gross_shifts(tree, summary.census))
    ):
        say("These rows are unlike the training rows. `treegen drift` says more.")
        say("\n".join(f"  {shift}" for shift in shifts[:3]))


def _added_columns(
    tree: "Model", output_column: str, proba: bool, explain: bool
) -> "Added":
    from treegen.columns.cells import spell
    from treegen.tree.ensemble import Ensemble

    names = [f"proba_{spell(label)}" for label in tree.classes] * proba
    added: list[tuple[str, Any]]
    if isinstance(tree, Ensemble):
        if explain:
            tree.refuse(option("explain", True))
        if proba:
            tree.require_probabilities(option("proba", True))
        return [(output_column, tree.predictions)] + [
            (name, lambda scores, at=at: tree.probabilities(scores)[:, at])
            for at, name in enumerate(names)
        ]
    added = [(output_column, tree.node_predictions.tolist())]
    if proba:
        added += zip(names, tree.node_probabilities.T.tolist(), strict=True)
    if explain:
        from treegen.tree.rules import node_rules

        added.append(("segment", [n or None for n in tree.node_segments.tolist()]))
        added.append(("rule", node_rules(tree)))
    return added
