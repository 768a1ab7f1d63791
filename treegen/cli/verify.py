"""`treegen verify`"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.backends.targets import TARGET_NAMES, TARGETS, target_for_file
from treegen.cli import options, sources
from treegen.cli.help import Command
from treegen.errors import TreegenError

if TYPE_CHECKING:
    from treegen.verify.comparison import Differences
    from treegen.verify.rows import Reply


@options.importing
@options.file_reading
@options.deciding
@options.code
@click.command("verify", cls=Command)
@click.argument("tree_file", metavar="TREE")
@click.argument("table_file", metavar="[TABLE]", required=False)
@click.option(
    "--target",
    type=click.Choice(TARGET_NAMES, case_sensitive=False),
    help="Default: by the extension of --code, sql with --db, else python.",
)
@click.option("--code", "code_file", metavar="FILE", help="Run this file's code.")
@click.option("--db", metavar="URL", help="Run the SQL in this database, read-only.")
@click.option("--table", metavar="NAME", help="The table of --db to check on.")
@click.option(
    "--against",
    metavar="COLUMN",
    help="Also compare with the source library's answers, in this column of TABLE.",
)
def command(**values: Any) -> None:
    """Run generated code and compare it with a saved tree.

    The code answers probe rows made from the tree, and the rows of TABLE.
    The exit status is 1 if any answer differs.

    \b
    treegen verify tree.json mushrooms.csv --target sql
    treegen verify tree.json --code deployed/model.py
    treegen verify tree.json --db postgresql://ann@db/shop --table orders
    treegen verify model.txt scored.csv --against score
    """
    from treegen.verify.assumptions import BrokenAssumption
    from treegen.verify.executors.base import CodeFailed

    against, failed = values["against"], set()
    if against is not None and values["table_file"] is None:
        raise TreegenError("--against names a column of TABLE, which follows TREE.")
    try:
        for title, other, comparison in _check(values):
            click.echo("\n".join(_report(title, other, comparison)))
            if comparison.differing:
                failed.add(other)
    except BrokenAssumption as error:
        click.echo(f"Failed: the table is not as --plain assumes. {error}")
        sys.exit(1)
    except CodeFailed as error:
        click.echo(f"Failed: the code does not run. {error}")
        sys.exit(1)
    if "code" in failed:
        click.echo("Failed: the code disagrees with the tree.")
    if "column" in failed:
        click.echo(f"Failed: the tree disagrees with the column {against!r}.")
    if failed:
        sys.exit(1)
    also = "" if against is None else f", and with the column {against!r}"
    click.echo(f"Passed: the code agrees with the tree{also}.")


def _check(values: dict[str, Any]) -> Iterator[tuple[str, str, Differences]]:
    """For each check: its rows, what the model is compared with, and the result."""
    from treegen.backends.program import CodeOptions
    from treegen.tables.databases.connection import connect
    from treegen.verify import checks
    from treegen.verify.recorded import check_against
    from treegen.verify.starting import start

    target = _choose_target(values)
    table_file, code_file = values["table_file"], values["code_file"]
    model = sources.load(values["tree_file"], values)
    code = None if code_file is None else _read_code(code_file)
    wanted = CodeOptions(**options.code.given(values))
    wanted.check(target)
    if target == "java" and code_file is not None and wanted.name is None:
        wanted = replace(wanted, name=Path(code_file).stem)

    with ExitStack() as stack:
        database = stack.enter_context(connect(values["db"])) if values["db"] else None
        executor = stack.enter_context(start(model, target, wanted, code, database))
        if database is not None and values["table"] is not None:
            comparison = checks.check_database(executor, database, values["table"])
            yield f"rows of {values['table']}", "code", comparison
        if table_file is not None:
            reading = options.file_reading.given(values)
            comparison = checks.check_table(executor, table_file, **reading)
            yield f"rows of {table_file}", "code", comparison
            if (against := values["against"]) is not None:
                recorded = check_against(model, table_file, against, **reading)
                yield f"rows against {against!r}", "column", recorded
        yield "probe rows", "code", checks.check_probes(executor)


def _choose_target(values: dict[str, Any]) -> str:
    from treegen.tables.databases.urls import is_url

    if any(is_url(values[file] or "") for file in ("tree_file", "table_file", "table")):
        raise TreegenError(
            "Give a database as --db URL, and its table as --table NAME."
        )
    if values["table"] is not None and values["db"] is None:
        raise TreegenError("--table names a table of --db URL. A file follows TREE.")
    sql_options = ("db", "dialect", "select_from", "plain", "where")
    wants_sql = any(values[name] for name in sql_options)
    target: str = (
        values["target"]
        or target_for_file(values["code_file"] or "")
        or ("sql" if wants_sql else "python")
    )
    if values["db"] is not None and "dialect" not in TARGETS[target].options:
        raise TreegenError(f"--db runs SQL, so it does not suit --target {target}.")
    if values["db"] == "":
        raise TreegenError("--db cannot be empty.")
    return target


def _read_code(path: str) -> str:
    try:
        # A carriage return inside a SQL literal is part of the value.
        return Path(path).read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise TreegenError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise TreegenError(f"{path} is not code in UTF-8.") from None


def _report(title: str, other: str, comparison: Differences) -> Iterator[str]:
    yield f"{comparison.rows:,} {title}: {comparison.differing:,} differ."
    for number, row, expected, found in comparison.first:
        cells = ", ".join(f"{name}={value!r}" for name, value in row.items())
        yield f"  Row {number:,}: {cells}"
        yield f"    tree: {_spell(expected, comparison.names)}"
        yield f"    {other}: {_spell(found, comparison.names)}"
    if comparison.differing > len(comparison.first):
        yield f"  ... and {comparison.differing - len(comparison.first):,} more."


def _spell(reply: Reply, names: Sequence[str]) -> str:
    pairs = zip(names, reply.others, strict=False)
    others = (f"{name}={value!r}" for name, value in pairs)
    return reply.error or ", ".join([repr(reply.label), *others])
