"""Choosing the code to check, and what runs it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module

from treegen.backends.generate import emit
from treegen.backends.program import CodeOptions, program_for
from treegen.dialects.engines import DIALECTS
from treegen.tables.databases.connection import Database
from treegen.tree.ensemble import Model
from treegen.verify.engines.servers import engine_beside
from treegen.verify.executors.base import Executor
from treegen.verify.executors.braces import EXECUTORS
from treegen.verify.executors.sql import SqlExecutor

_PLAIN_HEADER = "It assumes, as `treegen verify --db` can check"


@contextmanager
def start(
    model: Model,
    target: str,
    options: CodeOptions,
    code: str | None = None,
    database: Database | None = None,
) -> Iterator[Executor]:
    """A ready executor of `code`, or else of fresh code. SQL runs in `database`."""
    kind = executor_for(target)
    if issubclass(kind, SqlExecutor) and options.dialect is None:
        options = replace(options, dialect=_dialect(code, database))
    if issubclass(kind, SqlExecutor) and _PLAIN_HEADER in (code or ""):
        options = replace(options, plain=True)
    adds_columns = options.proba or options.explain or (model.n_scores and code is None)
    selects = target == "sql" or (target == "dbt" and model.n_scores)
    if selects and adds_columns and options.select_from is None:
        options = replace(options, select_from="checked_rows")
    if options.where is not None and code is None:
        # The condition is checked on each row, not only on those that it selects.
        options = replace(options, select_from=None)
    program = program_for(model, options)
    code = emit(program, target) if code is None else code
    with nullcontext() if database is None else engine_beside(database) as engine:
        arguments = [engine] if issubclass(kind, SqlExecutor) else []
        with kind(program, code, *arguments) as executor:
            yield executor


def executor_for(target: str) -> type[Executor]:
    if target in EXECUTORS:
        return EXECUTORS[target]
    # The others are imported only when needed, since Excel's libraries load slowly.
    kind: type[Executor] = import_module(f"treegen.verify.executors.{target}").EXECUTOR
    return kind


def _dialect(code: str | None, database: Database | None) -> str | None:
    """The one that the file's header names, else the database's."""
    for name, dialect in DIALECTS.items():
        if re.search(rf"^(--| ) For {dialect.engines}\.", code or "", re.MULTILINE):
            return name
    return None if database is None else database.dialect
