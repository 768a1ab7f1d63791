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
from treegen.errors import TreegenError


@options.importing
@options.reading
@options.learning
@options.code
@click.command("compile")
@click.argument("source")
@click.option(
    "--target",
    metavar="TARGET",
    help=f"{', '.join(TARGET_NAMES)}. Default: by the extension of -o, else python.",
)
@options.output
@click.option("--check", is_flag=True, help="Write nothing; fail if -o is out of date.")
def command(
    source: str, target: str | None, output: str | None, check: bool, **values: Any
) -> None:
    """Write a classifier as code. SOURCE is a table or a saved tree.

    \b
    treegen compile mushrooms.csv -o mushrooms.py
    treegen compile tree.json --target sql --dialect postgres
    treegen compile customers.xlsx -o scored.xlsx
    treegen compile postgresql://host/shop --table orders --target sql
    treegen compile "events/*.parquet" --label churned
    """
    from treegen.backends.generate import check_options, generate

    target = _choose_target(target, output)
    if check and output is None:
        raise TreegenError("--check compares with a file. Name it with -o.")
    protect_inputs(output, source)
    wanted = options.code.given(values)
    if target == "java" and output is not None:
        # javac wants a public class in a file of its name.
        wanted.setdefault("name", Path(output).stem)
    check_options(target, **wanted)
    if (
        target == "excel"
        and output_format(output, "a formula", "xlsx", "txt") == "xlsx"
    ):
        _write_workbook(source, str(output), check, values)
        return
    code = generate(sources.load_or_learn(source, values), target, **wanted)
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
    source: str, output: str, check: bool, values: dict[str, Any]
) -> None:
    from treegen.backends.excel.workbook import write_scored
    from treegen.backends.program import CodeOptions, TreeProgram
    from treegen.importers.loading import is_model_file
    from treegen.tree.storage import as_tree
    from treegen.wording import counted

    if source == "-" or is_model_file(source):
        fault = "cannot be read twice" if source == "-" else "is a model, with no rows"
        raise TreegenError(
            f"A workbook holds the table, and {source} {fault}. Give the table's file, "
            "or use --target excel without -o for a formula to paste."
        )
    if check or values["row"] is not None:
        raise TreegenError("--check and --row are for a formula, not for a workbook.")
    sources.refuse_importing(source, values)
    wanted = CodeOptions(**options.code.given(values))
    program = TreeProgram(as_tree(sources.learn(source, values), "A workbook"), wanted)
    with result_stream(output) as stream:
        rows = write_scored(program, source, stream, **options.reading.given(values))
    say(f"Wrote {counted(rows)} to {output}. Excel computes them once it may edit.")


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
