"""The options that commands share. Only those that the user sets are passed on."""

import csv
import re
from collections.abc import Mapping
from typing import Any

import click

from treegen.backends.targets import NAME_STYLES
from treegen.learn.options import (
    ALGORITHMS,
    EFFORTS,
    LINKS,
    OBJECTIVES,
    TASKS,
    UNSEEN_RULES,
)

HEADINGS: dict[click.Parameter, str] = {}


class OptionSet:
    """A decorator that adds options to a command, and can pick them out again."""

    def __init__(self, *options: click.Option | OptionSet, heading: str = "") -> None:
        """`--help` lists an option under the heading of the innermost set with one."""
        self.options: list[click.Option] = []
        for each in options:
            self.options += each.options if isinstance(each, OptionSet) else [each]
        for option in self.options if heading else ():
            HEADINGS.setdefault(option, heading)

    def __call__(self, command: click.Command) -> click.Command:
        command.params += self.options
        return command

    def given(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords for the library: this set's options that the user typed."""
        source_of = click.get_current_context().get_parameter_source
        names = [str(option.name) for option in self.options]
        default = click.core.ParameterSource.DEFAULT
        typed = (name for name in names if source_of(name) != default)
        # The prefix keeps --table apart from an argument called TABLE.
        return {name.removeprefix("source_"): values[name] for name in typed}


def _option(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, **settings)


def _class_weights(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float] | str:
    if texts == ("balanced",):
        return "balanced"
    return _by_label(context, option, texts)


def _by_label(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float]:
    numbers = {}
    for text in texts:
        label, equals, number = text.rpartition("=")
        try:
            numbers[label] = float(number if equals else "")
        except ValueError:
            raise click.BadParameter(f"{text!r} is not {option.metavar}.") from None
    return numbers


def _by_name(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str]:
    names = {}
    for text in texts:
        old, _, new = text.rpartition("=")
        if not old or not new:
            raise click.BadParameter(f"{text!r} is not {option.metavar}.")
        names[old] = new
    return names


def _listed(text: str) -> list[str]:
    """Names between commas. One that holds a comma is quoted, as in a CSV file."""
    return next(csv.reader([text]))


def _names(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    return None if text is None else _listed(text)


def _classes(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    labels = _listed(text or "")
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels):
        return list(map(int, labels))
    return labels


def _categories(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[str]]:
    if stray := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"{stray[0]!r} is not {option.metavar}.")
    pairs = (text.split("=", 1) for text in texts)
    return {column: _listed(names) for column, names in pairs}


def _columns(name: str, purpose: str) -> click.Option:
    text = f"{purpose} Repeat it, or separate names with commas."
    return _option(name, multiple=True, metavar="COLUMN", help=text)


# What another library's model file may not record.
importing = OptionSet(
    _option(
        "--feature-names",
        metavar="A,B,C",
        callback=_names,
        help="An imported model's columns, in its order.",
    ),
    _option(
        "--classes",
        metavar="A,B",
        callback=_classes,
        help="An imported model's labels, in its order.",
    ),
    _option(
        "--categories",
        multiple=True,
        metavar="COLUMN=A,B,C",
        callback=_categories,
        help="A column's categories, in the order of the model's codes.",
    ),
    _option(
        "--missing-number",
        type=float,
        metavar="N",
        help="The number that XGBoost was told is missing.",
    ),
    heading="Another library's model",
)

# These also apply to a saved tree.
deciding = OptionSet(
    _option(
        "--threshold",
        multiple=True,
        metavar="LABEL=P",
        callback=_by_label,
        help="Answer LABEL wherever its probability is at least P.",
    ),
    _option(
        "--recall",
        multiple=True,
        metavar="LABEL=R",
        callback=_by_label,
        help="Choose that threshold to catch this share of LABEL in new rows.",
    ),
    _option(
        "--positive",
        metavar="LABEL",
        help="The class that reports and --monotone are about. Default: the rarest.",
    ),
    heading="Choosing labels",
)

weighing = OptionSet(
    _option("--weight", metavar="COLUMN", help="Says how much each row matters."),
    _option("--count", metavar="COLUMN", help="Says how many rows each stands for."),
    heading="The columns",
)

_shaping = OptionSet(
    _option("--algorithm", type=click.Choice(ALGORITHMS), help="Default: compact."),
    _option(
        "--effort",
        type=click.Choice(EFFORTS),
        help="How hard compact searches. Default: normal.",
    ),
    _option("--max-leaves", type=int, metavar="N", help="At most N leaves."),
    _option("--max-depth", type=int, metavar="N", help="At most N tests on a path."),
    _option("--min-leaf", type=int, metavar="N", help="At least N rows in a branch."),
    _option(
        "--objective",
        type=click.Choice(OBJECTIVES),
        help="What a limit is spent on first: labels (default) or probabilities.",
    ),
    _option(
        "--monotone",
        multiple=True,
        metavar="COLUMN=up|down",
        callback=_by_name,
        help="The number or probability never falls (rises) as COLUMN grows.",
    ),
    _option("--split-first", metavar="COLUMN", help="The root tests this column."),
    _option("--no-prune", is_flag=True, help="Keep every split that growth makes."),
    _option(
        "--class-weight",
        multiple=True,
        metavar="LABEL=W",
        callback=_class_weights,
        help="Count a class's rows W times. Repeat it, or give 'balanced'.",
    ),
    _option(
        "--unseen",
        type=click.Choice(UNSEEN_RULES),
        help="For a new category: take the heaviest branch (default), or give None.",
    ),
    heading="How to learn",
)

_scorecard = OptionSet(
    _option("--max-tests", type=int, metavar="N", help="At most N tests."),
    _option(
        "--no-interactions",
        is_flag=True,
        help="Each block reads one column.",
    ),
    _option(
        "--link",
        type=click.Choice(LINKS),
        help="Multiply factors, in place of adding points.",
    ),
    _option(
        "--points",
        metavar="SCORE:ODDS:DOUBLE",
        help="Whole points: SCORE at ODDS to 1, DOUBLE more for twice.",
    ),
    heading="With --algorithm scorecard",
)

learning = OptionSet(
    _option(
        "--label",
        metavar="COLUMN",
        help="The column to predict. Default: class, label or target, else the last.",
    ),
    _option(
        "--task",
        type=click.Choice(TASKS),
        help="Predict a class or a number. Default: what the label's values show.",
    ),
    weighing,
    _columns("--ignore", "Leave a column out."),
    _columns("--keep", "Use a column that looks like an identifier."),
    _columns("--categorical", "Read a column as categories."),
    _shaping,
    _scorecard,
    deciding,
    heading="The columns",
)

file_reading = OptionSet(
    _option("--delimiter", metavar="CHAR", help="The separator between cells."),
    _option("--encoding", metavar="NAME", help="The text encoding, such as cp1252."),
    _option(
        "--header/--no-header",
        default=None,
        help="Whether the first row holds names. Without: column_1, column_2, ...",
    ),
    _option(
        "--header-row",
        type=int,
        metavar="N",
        help="The line of a file, or row of a sheet, that holds the names.",
    ),
    _option("--decimal", metavar="CHAR", help="The decimal mark: . or ,"),
    _option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y."),
    _option(
        "--last-year",
        type=int,
        metavar="YYYY",
        help="The latest year that a two-digit year stands for.",
    ),
    _option(
        "--missing", multiple=True, metavar="TEXT", help="Text that means missing."
    ),
    _columns("--numeric", "Read a column as numbers, though it looks like codes."),
    _option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    heading="Reading a file",
)

reading = OptionSet(
    _option("--table", "source_table", metavar="NAME", help="The table of a database."),
    _option("--query", metavar="SQL", help="A SELECT to use in place of --table."),
    _option(
        "--memory",
        metavar="SIZE",
        help="A larger table is sampled and counted where it is. Default: 2GB.",
    ),
    file_reading,
    heading="Databases and large tables",
)

code = OptionSet(
    _option("--dialect", metavar="ENGINE", help="The SQL engine to write for."),
    _option("--select-from", metavar="TABLE", help="Wrap the SQL in a SELECT."),
    _option("--output-column", metavar="NAME", help="Default: prediction."),
    _option("--plain", is_flag=True, help="SQL or Excel for clean cells: no guards."),
    _option("--where", metavar="LABEL", help="SQL: the condition for one class."),
    _option("--proba", is_flag=True, help="Add the probability of each class."),
    _option("--explain", is_flag=True, help="Add each row's rule, or a sum's reasons."),
    _option("--name", metavar="NAME", help="Name the function, class or macro."),
    _option(
        "--package",
        metavar="NAME",
        help="The package of Go or Java, or the namespace of C#.",
    ),
    _option("--row", type=int, metavar="N", help="Excel: refer to the cells of row N."),
    _option("--enums", is_flag=True, help="C for small boards: enums, not text."),
    _option(
        "--column-names",
        type=click.Choice(NAME_STYLES),
        help="The form in which the code names columns. Default: exact.",
    ),
    _option(
        "--rename",
        multiple=True,
        metavar="OLD=NEW",
        callback=_by_name,
        help="Read a column by another name. Repeat it for more.",
    ),
    heading="The code",
)

output = click.option(
    "-o", "--output", metavar="FILE", help="Write here, not to standard output."
)

json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")
