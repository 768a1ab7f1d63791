"""Generated SQL, on an embedded engine or in the user's database."""

import re
from collections.abc import Iterator, Sequence

from treegen.advice import option
from treegen.backends.program import EnsembleProgram, Program
from treegen.backends.sql.emit import emit, statement_for
from treegen.backends.sql.ensemble import rounding_error
from treegen.backends.sql.statement import TABLE_ALIAS
from treegen.columns.names import find_class, find_name
from treegen.dialects.engines import DIALECTS, dialect_name
from treegen.dialects.quoting import as_stored, quote_name, quote_table
from treegen.errors import TreegenError
from treegen.tables.databases.connection import Database, DatabaseError, Row, summary
from treegen.verify.engines.embedded import embedded_engine
from treegen.verify.engines.staging import Engine, stage
from treegen.verify.executors.base import CodeFailed, Executor
from treegen.verify.rows import Reply, Rows

# Stands for the table that is checked. No text that can be saved holds it.
TABLE = "\ud801"
# All that is read of a user's file: whether it is a query, and where its table is.
_QUERY = re.compile(r"(?:\s|--.*\n)*(SELECT|WITH)\b", re.IGNORECASE)
_SOURCE = re.compile(
    rf"\sFROM\s+(?!\()(.+?)\s+(AS\s+)?{TABLE_ALIAS}[ \r;]*$", re.IGNORECASE | re.M
)


class SqlExecutor(Executor):
    def __init__(self, program: Program, code: str, engine: Engine | None = None):
        """Without `engine`, an embedded one for the program's dialect runs it."""
        super().__init__(program, code)
        self._given_engine = engine

    @property
    def score_error(self) -> float:
        program = self.program
        return rounding_error(program) if isinstance(program, EnsembleProgram) else 0.0

    def prepare(self) -> None:
        self.engine = self._given_engine or self.resources.enter_context(
            embedded_engine(dialect_name(self.program.dialect))
        )
        self._template = self.query_for(self.code)

    def query_for(self, code: str) -> str:
        """A query of the rows of `TABLE`, whose last columns are the answers."""
        if not (start := _QUERY.match(code)):
            if len(self.program.outputs) > 1:
                raise CodeFailed("It is one expression, and gives only the prediction.")
            return self.select_list([code])
        if TABLE in code:
            return code
        if self.program.options.select_from and code == emit(self.program):
            return statement_for(self.program).body(TABLE)
        if not (source := _SOURCE.search(code, start.end())):
            raise CodeFailed(f"It has no line FROM <table> AS {TABLE_ALIAS}.")
        rest = code[source.end(1) :].rstrip().removesuffix(";")
        return code[: source.start(1)] + TABLE + rest

    def select_list(self, items: Sequence[str]) -> str:
        """`items` starts with the prediction, or with the condition of --where."""
        first, *others = items
        self.outputs = self.program.outputs
        if (where := self.program.options.where) is not None:
            classes = self.program.learned.classes
            label = classes[find_class(where, classes, option("where"))]
            literal = statement_for(self.program).literals(classes)(label)
            first = f"CASE WHEN\n{first}\nTHEN {literal} END"
        # BigQuery would take an expression's column `t` for a table of that alias.
        listed = ",\n".join(["treegen_table.*", f"{first}\nAS treegen_label", *others])
        return f"SELECT {listed}\nFROM {TABLE} AS treegen_table"

    def run(self, rows: Rows) -> list[Reply]:
        columns = self.program.original.columns
        # Plain SQL is for a table that was loaded with its types.
        loads_csv = (
            getattr(self.engine, "loads_csv", False) and not self.program.options.plain
        )
        table = [stage(rows, column, loads_csv=loads_csv) for column in columns]
        try:
            results = self.engine.run(self._query, table, rows.count)
        except DatabaseError as error:
            raise CodeFailed(str(error)) from None
        except TreegenError:
            raise
        except Exception as error:  # the engines share no base class
            raise CodeFailed(f"The engine says: {summary(error)}") from None
        results.sort(key=lambda result: result[0])
        return self._answers(results, 1 + len(columns))

    def run_in_place(
        self, database: Database, table: str
    ) -> Iterator[tuple[Rows, list[Reply]]]:
        """The table's rows in batches, with the answers that the database gives."""
        dialect, columns = DIALECTS[database.dialect], self.program.original.columns
        quoted = quote_table(dialect, table)
        names = database.column_names(quoted)
        found = [find_name(as_stored(dialect, c.name), names) for c in columns]
        used = [quote_name(dialect, names[position]) for position in found]
        source = f"(SELECT {', '.join(['0 AS treegen_row', *used])} FROM {quoted})"
        try:
            with database.query(self._query(source)) as result:
                for batch in result.batches:
                    raw = {
                        column.name: [row[at] for row in batch]
                        for at, column in enumerate(columns, start=1)
                    }
                    yield Rows(len(batch), raw), self._answers(batch, 1 + len(columns))
        except DatabaseError as error:
            raise CodeFailed(str(error)) from None

    def _query(self, source: str) -> str:
        return self._template.replace(TABLE, source)

    def _answers(self, results: Sequence[Row], at: int) -> list[Reply]:
        if results and len(results[0]) < at + len(self.outputs):
            raise CodeFailed("It lacks a column of the answer.")
        # An ensemble's SELECT has its raw scores before the answers.
        first, scores = -len(self.program.outputs), -len(self.outputs)
        return [Reply.of([*row[first:], *row[scores:first]]) for row in results]


EXECUTOR = SqlExecutor
