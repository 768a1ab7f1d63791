"""The SQL target, for a tree or an ensemble."""

from dataclasses import replace
from typing import Any

from treegen.advice import option
from treegen.backends.program import EnsembleProgram, Program
from treegen.backends.rendering import render
from treegen.backends.sql.cells import Cell
from treegen.backends.sql.ensemble import EnsembleStatement
from treegen.backends.sql.limits import check_query
from treegen.backends.sql.statement import Statement, needs_table
from treegen.backends.sql.syntax import comment
from treegen.backends.sql.tree import TreeStatement
from treegen.backends.sql.where import WhereStatement
from treegen.columns.schema import Kind
from treegen.dialects.engines import DIALECTS
from treegen.errors import TreegenError


def statement_for(program: Program, qualifier: str = "") -> Statement[Any]:
    options = program.options
    if options.where is not None:
        program.learned.require_segments(option("where"))
        program.learned.require_classes(option("where"))
        for keyword in ("proba", "explain", "output_column"):
            if getattr(options, keyword):
                raise TreegenError(
                    f"{option('where')} adds no column, so it takes no "
                    f"{option(keyword)}."
                )
    if isinstance(program, EnsembleProgram):
        return EnsembleStatement(program, qualifier)
    kind = TreeStatement if options.where is None else WhereStatement
    return kind(program, qualifier)


def emit(program: Program) -> str:
    options, statement = program.options, statement_for(program)
    if len(program.outputs) > 1 and options.select_from is None:
        keyword = "proba" if options.proba else "explain"
        raise needs_table(f"{option(keyword, True)} adds columns")
    body = statement.body()
    text = render("sql.sql.j2", header=map(comment, statement.header(body)), body=body)
    check_query(statement.dialect, program.model, text)
    return text


def loading_advice(program: Program) -> list[str]:
    """How to load each column whose text in the training file the SQL cannot read."""
    cells = statement_for(program).cells.values()
    return [_advice(cell) for cell in cells if cell.is_spelled and not cell.is_parsed]


def _advice(cell: Cell) -> str:
    column, form = cell.column, cell.column.number_format
    start = f"This SQL cannot read {column.name!r} as the file writes it. Load it as a"
    settings = [f"na_values={list(column.markers)}"]
    if column.kind is Kind.DATE:
        settings.append(f"parse_dates={[column.name]}")
        settings += [f"date_format={own!r}" for own in column.date_formats[:1]]
    elif form.replacements or form.limits or "%" in column.seen_signs:
        return f"{start} number, with no unit or sign such as < beside its digits."
    elif form.pattern:
        settings += [
            f"decimal={form.decimal!r}",
            f"thousands={form.thousands or None!r}",
        ]
    advice = (
        f"{start} {column.kind}, as pandas' read_csv does with {', '.join(settings)}."
    )
    if replace(cell, dialect=DIALECTS["duckdb"]).is_parsed:
        advice += f" The SQL of {option('dialect', 'duckdb')} reads it as it is."
    return advice
