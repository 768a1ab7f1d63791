"""`treegen compile`"""

import difflib
import sys
from pathlib import Path
from typing import Any

import click

from treegen.backends.targets import TARGET_NAMES, TARGETS, target_for_file
from treegen.cli import options, sources
from treegen.cli.console import (
    deliver,
    output_format,
    protect_inputs,
    result_stream,
    say,
)
from treegen.cli.help import Command
from treegen.errors import TreegenError


@options.importing
@options.reading
@options.learning
@options.code
@click.command("compile", cls=Command)
@click.argument("source")
@click.argument("rows", metavar="[TABLE]", required=False)
@click.option(
    "--target",
    metavar="TARGET",
    help=f"{', '.join(TARGET_NAMES)}. Default: by the extension of -o, else python.",
)
@options.output
@click.option("--check", is_flag=True, help="Write nothing; fail if -o is out of date.")
def command(
    source: str,
    rows: str | None,
    target: str | None,
    output: str | None,
    check: bool,
    **values: Any,
) -> None:
    """Write a model as code. SOURCE is a table, or a saved or imported model.

    A workbook from a saved tree holds the rows of TABLE.

    \b
    treegen compile mushrooms.csv -o mushrooms.py
    treegen compile tree.json --target sql --dialect postgres
    treegen compile customers.xlsx -o scored.xlsx
    treegen compile tree.json customers.csv -o scored.xlsx
    treegen compile postgresql://host/shop --table orders --target sql
    treegen compile "events/*.parquet" --label churned
    """
    from treegen.backends.generate import check_options, generate
    from treegen.backends.program import CodeOptions, program_for

    target = _choose_target(target, output)
    if check and output is None:
        raise TreegenError("--check compares with a file. Name it with -o.")
    protect_inputs(output, source, rows)
    wanted = options.code.given(values)
    if target == "java" and output is not None:
        # javac wants a public class in a file of its name.
        wanted.setdefault("name", Path(output).stem)
    check_options(target, **wanted)
    if (
        target == "excel"
        and output_format(output, "a formula", "xlsx", "txt") == "xlsx"
    ):
        _write_workbook(source, rows, str(output), check, values)
        return
    if rows is not None:
        raise TreegenError(
            f"A second file, {rows}, is only for a workbook: -o scored.xlsx. To learn "
            'from several files, give one pattern in quotes, such as "*.csv".'
        )
    model = sources.load_or_learn(source, values)
    code = generate(model, target, **wanted)
    if "dialect" in TARGETS[target].options:
        from treegen.backends.sql.emit import loading_advice

        for advice in loading_advice(program_for(model, CodeOptions(**wanted))):
            say(advice)
    if "row" in wanted:
        say("The columns must be in the training table's order, from column A.")
    if check:
        _check(code, str(output))
    else:
        deliver(code, output)


def _choose_target(target: str | None, output: str | None) -> str:
    if target is None:
        extension = Path(output or "").suffix
        found = target_for_file(str(output)) if extension else "python"
        if found is None:
            known = [e for each in TARGETS.values() for e in each.extensions]
            raise TreegenError(
                f"treegen writes no {extension} files. Name one that ends in "
                f"{', '.join(known)}, or give --target."
            )
        return found
    if target.lower() not in TARGET_NAMES:
        raise TreegenError(
            f"--target is the language to write: {', '.join(TARGET_NAMES)}. "
            f"To predict the column {target!r}, use --label."
        )
    return target.lower()


def _write_workbook(
    source: str, rows: str | None, output: str, check: bool, values: dict[str, Any]
) -> None:
    from treegen.backends.excel.workbook import write_scored
    from treegen.backends.program import CodeOptions, program_for
    from treegen.importers.loading import is_model_file
    from treegen.wording import counted

    if is_model_file(source) != (rows is not None):
        raise TreegenError(
            "A workbook holds a table. Give a table to learn from, or a saved tree and "
            "then a table. For a formula to paste, use --target excel without -o."
        )
    if source == "-":
        raise TreegenError("A workbook holds the table, and - cannot be read twice.")
    if check or values["row"] is not None:
        raise TreegenError("--check and --row are for a formula, not for a workbook.")
    reading = options.reading.given(values)
    if rows is None:
        tree = sources.load_or_learn(source, values)
    else:
        given = options.learning.given(values).keys() - options.deciding.given(values)
        sources.refuse_for_saved_tree(source, given)
        tree = sources.load(source, values)
    wanted = CodeOptions(**options.code.given(values))
    program = program_for(tree, wanted)
    with result_stream(output) as stream:
        count = write_scored(program, rows or source, stream, **reading)
    say(f"Wrote {counted(count)} to {output}. Excel computes them once it may edit.")


def _check(code: str, output: str) -> None:
    try:
        found = Path(output).read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        say(f"Cannot read {output}: {error.strerror}. Run without --check to write it.")
        sys.exit(1)
    if found == code:
        say(f"{output} is up to date.")
        return
    old, new = (text.splitlines(keepends=True) for text in (found, code))
    deliver("".join(difflib.unified_diff(old, new, output, "generated now")), None)
    say(f"{output} is out of date. Run without --check to write it.")
    sys.exit(1)
