"""The three things that code is checked on: probes, a table file and a database."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from treegen.backends.program import EnsembleProgram, Program
from treegen.columns.names import fold
from treegen.tables.databases.connection import Database
from treegen.tables.scoring.batches import Batch, raw_batches
from treegen.tables.scoring.unseen import KnownValues
from treegen.verify.assumptions import only_clean, require_clean
from treegen.verify.comparison import Comparison
from treegen.verify.executors.base import Executor
from treegen.verify.executors.sql import SqlExecutor
from treegen.verify.probes import ensemble_probes, probe_rows
from treegen.verify.rows import Rows

# Each run of the code may start a process, so it gets many rows.
_CELLS_PER_RUN = 2_000_000


def check_probes(executor: Executor) -> Comparison:
    program, comparison = executor.program, Comparison(executor)
    for rows in _probes(program):
        if program.options.plain:
            rows = only_clean(program.original.columns, rows)
        rows = executor.expressible(rows)
        comparison.add(rows, executor.run(rows))
    return comparison


def _probes(program: Program) -> Iterator[Rows]:
    if isinstance(program, EnsembleProgram):
        return ensemble_probes(program.original)
    trees = [program.model]
    if len(program.model.nodes) < len(program.original.nodes):
        # The tests that simplification took out are worth probing too.
        trees.append(program.original)
    return probe_rows(trees, program.original.columns)


def check_table(executor: Executor, source: Any, **reading: Any) -> Comparison:
    comparison = Comparison(executor)
    learned = executor.program.learned
    # The file has the training table's names, and the code may have been given others.
    pairs = zip(executor.program.original.columns, learned.columns, strict=True)
    names = {renamed.name: column.name for renamed, column in pairs}
    for batches in _runs(raw_batches(learned, source, **reading)):
        # Read the cells first, so that a bad one is blamed on the file, not the code.
        pieces = zip(*[batch.arrays for batch in batches], strict=True)
        arrays = [np.concatenate(piece) for piece in pieces]
        raw = {
            new: list(chain(*[batch.raw[old] for batch in batches]))
            for new, old in names.items()
        }
        opened = batches[0].source
        written = (opened.headings[at] for at in batches[0].positions)
        # A column that was renamed for the code is given under its new name.
        headings = {
            new: heading
            for (new, old), heading in zip(names.items(), written, strict=True)
            if new == old and fold(heading) == fold(old)
        }
        rows = Rows(sum(map(len, batches)), raw, bool(opened.delimiter), headings)
        comparison.add(rows, executor.run(rows), arrays)
    return comparison


def check_database(executor: Executor, database: Database, table: str) -> Comparison:
    """Run the SQL on the table itself, so that its types and collations count."""
    assert isinstance(executor, SqlExecutor)
    comparison = Comparison(executor)
    columns = executor.program.original.columns
    known = KnownValues(columns)
    for rows, answers in executor.run_in_place(database, table):
        if executor.program.options.plain:
            tested = executor.program.columns
            require_clean(tested, rows, dates_as_text=database.dialect == "sqlite")
        known.add([rows.raw[column.name] for column in columns])
        comparison.add(rows, answers)
    known.require()
    return comparison


def _runs(batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    run: list[Batch] = []
    for batch in batches:
        run.append(batch)
        if sum(map(len, run)) * len(batch.names) >= _CELLS_PER_RUN:
            yield run
            run = []
    if run:
        yield run
