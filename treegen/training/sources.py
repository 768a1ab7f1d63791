"""Opening any source for learning: whole, or as a sample if it is past the budget."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING, Any

from treegen.advice import option
from treegen.columns.schema import Kind
from treegen.errors import TreegenError
from treegen.learn.options import LearningOptions
from treegen.tables.budget import DEFAULT_BUDGET, TooLarge, spell_size
from treegen.tables.examples import Examples
from treegen.tables.formats.detection import is_parquet, open_source
from treegen.tables.formats.source import Source
from treegen.tables.locations import files_of, in_engine
from treegen.tables.options import ReadingOptions, find_names
from treegen.tables.reader import read_relation, read_source, read_table
from treegen.tables.roles.assignment import assign_roles
from treegen.tables.table import Table

if TYPE_CHECKING:
    from treegen.tables.databases.relation import Relation
    from treegen.training.large.in_files import InFiles
    from treegen.training.large.sampling import Sampled


@contextmanager
def open_examples(
    source: Any,
    learning: LearningOptions,
    reading: dict[str, Any],
    *,
    evenly: bool = False,
    order_by: str | None = None,
) -> Iterator[Examples | Sampled]:
    """Unless it is drawn `evenly`, a sample has more than its share of rare classes."""
    options = replace(ReadingOptions.of(reading), label=learning.label)
    categorical = learning.categorical
    with ExitStack() as stack:
        opened: Relation | Source
        try:
            if in_engine(source):
                from treegen.tables.databases.lookup import open_relation

                opened = stack.enter_context(open_relation(source, options))
                table = read_relation(opened, options, categorical)
            elif isinstance(source, str | PathLike):
                opened = stack.enter_context(open_source(source, options))
                budget = options.memory or DEFAULT_BUDGET
                table = read_source(opened, options, categorical, budget)
            else:
                table = read_table(source, categorical=categorical, **reading)
        except TooLarge as error:
            # The error's traceback would keep the rows that were read.
            budget, capacity = error.budget, error.capacity
        else:
            stack.close()
            yield assign_roles(
                table,
                learning.label,
                learning.ignore,
                learning.keep,
                order_by=order_by,
                task=learning.task,
                weighing=learning.weighing,
            )
            return
        if learning.weighing.names:
            raise TreegenError(
                f"{option('weight')} and {option('count')} need the whole table in "
                f"memory, and it is past the budget of {spell_size(budget)}. Raise "
                f"{option('memory')}."
            )

        from treegen.training.large.in_engine import InEngine
        from treegen.training.large.in_files import InFiles
        from treegen.training.large.sampling import Sampled

        keep = find_names(learning.keep, opened.names)
        large: InEngine | InFiles
        if isinstance(opened, Source):
            large = InFiles(opened, options)
            if relation := _through_duckdb(source, large, budget, stack):
                large = InEngine(relation, options, keep)
        else:
            large = InEngine(opened, options, keep)
        sampled = Sampled(
            large, learning, options, budget, capacity, evenly=evenly, order_by=order_by
        )
        if not in_engine(source):
            # The SQL for a file does not depend on the file's size.
            empty = sampled.decoder.empty
            origin = replace(empty.origin, dialect="")
            sampled.decoder.empty = replace(empty, origin=origin)
        yield sampled


def _through_duckdb(
    pattern: Any, files: InFiles, budget: int, stack: ExitStack
) -> Relation | None:
    """Parquet files, if DuckDB is installed and sees the columns as the reader does."""
    from treegen.tables.databases.duckdb import open_parquet_files

    paths = files_of(pattern)
    if files.options.date_format or not all(map(is_parquet, paths)):
        return None
    if not find_spec("duckdb"):
        return None
    relation = stack.enter_context(
        open_parquet_files(paths, files.source.name, files.names, budget)
    )
    return (
        relation
        if relation.names == files.names and _agree(relation, files.head)
        else None
    )


def _agree(relation: Relation, head: Table) -> bool:
    """Whether DuckDB and the reader give each column the same kind."""
    from treegen.tables.databases.relation import ColumnType

    fields = [field for field in relation.fields if field.type is not ColumnType.OTHER]
    return (
        [field.name for field in fields] == head.names
        and not head.doubts
        and all(
            (field.type is ColumnType.TEXT) == (column.kind is Kind.CATEGORY)
            and not column.declared
            for field, column in zip(fields, head.schema, strict=True)
        )
    )
