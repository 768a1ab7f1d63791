"""The three things that code is checked on: probes, a table file and a database."""

from typing import Any

from treegen.databases.connection import Database
from treegen.verify.comparison import Tally
from treegen.verify.executors.base import Executor
from treegen.verify.executors.sql import SqlExecutor
from treegen.verify.probes import probe_rows
from treegen.verify.rows import Rows


def check_probes(executor: Executor) -> Tally:
    program, tally = executor.program, _tally(executor)
    trees = [program.tree]
    if len(program.tree.nodes) < len(program.original.nodes):
        # The tests that simplification took out are worth probing too.
        trees.append(program.original)
    for rows in probe_rows(trees, program.original.columns):
        tally.add(rows, executor.run(rows))
    return tally


def check_table(executor: Executor, source: Any, **reading: Any) -> Tally:
    from treegen.tables.scoring import raw_batches

    tally = _tally(executor)
    for batch in raw_batches(tally.tree, source, **reading):
        # A cell that cannot be read is the file's fault, and this names the file.
        _ = batch.arrays
        rows = Rows(len(batch), batch.raw)
        tally.add(rows, executor.run(rows))
    return tally


def check_database(executor: Executor, database: Database, table: str) -> Tally:
    """Both sides read the stored rows, so types and collations play their part."""
    assert isinstance(executor, SqlExecutor)
    tally = _tally(executor)
    for rows, answers in executor.run_in_place(database, table):
        tally.add(rows, answers)
    return tally


def _tally(executor: Executor) -> Tally:
    return Tally(executor.program.original, executor.program.options.proba)
