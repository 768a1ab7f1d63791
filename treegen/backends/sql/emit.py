"""The SQL target, for a tree or an ensemble."""

from treegen.advice import Placeholder, option
from treegen.backends.program import EnsembleProgram, Program
from treegen.backends.rendering import render
from treegen.backends.sql.ensemble import EnsembleStatement
from treegen.backends.sql.statement import Statement
from treegen.errors import TreegenError


def statement_for(
    program: Program, qualifier: str = ""
) -> Statement | EnsembleStatement:
    if isinstance(program, EnsembleProgram):
        return EnsembleStatement(program, qualifier)
    return Statement(program, qualifier)


def emit(program: Program) -> str:
    options = program.options
    if (options.proba or options.explain) and options.select_from is None:
        raise TreegenError(
            f"{option('proba' if options.proba else 'explain', True)} adds columns, so "
            f"in SQL it needs {option('select_from', Placeholder('TABLE'))}."
        )
    statement = statement_for(program)
    body = statement.body()
    return statement.within_limit(
        render("sql.sql.j2", header=statement.header(), body=body)
    )
