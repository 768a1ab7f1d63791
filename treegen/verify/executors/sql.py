"""Generated SQL, on an embedded engine or in the user's database."""

import re
from collections.abc import Iterator, Sequence

from treegen.backends.program import Program
from treegen.backends.sql.statement import TABLE_ALIAS
from treegen.columns.names import find_name
from treegen.dialects.engines import DIALECTS, dialect_name
from treegen.dialects.quoting import as_stored, quote_name, quote_table
from treegen.errors import TreegenError
from treegen.tables.databases.connection import Database, DatabaseError, Row, summary
from treegen.verify.engines.embedded import embedded_engine
from treegen.verify.engines.staging import Engine, stage
from treegen.verify.executors.base import CodeFailed, Executor
from treegen.verify.rows import Reply, Rows

_SELECT = re.compile(r"(?:\s|--.*\n)*SELECT\b", re.IGNORECASE)
_TABLE = "\0"
_OWN_ALIAS = "treegen_table"
_OWN_SELECT = f"SELECT {_OWN_ALIAS}.*,\n"
_JOINED_FROM = re.compile(
    rf"(.*?\nFROM) [^\n]* AS {TABLE_ALIAS}"
    r"(\n(?:LEFT JOIN|LIMIT|OFFSET|\)) .*?)\s*;?\s*",
    re.DOTALL,
)
_LAST_FROM = re.compile(
    rf"(.*\sFROM)\s.*\s{TABLE_ALIAS}\s*;?\s*", re.DOTALL | re.IGNORECASE
)


class SqlExecutor(Executor):
    def __init__(self, program: Program, code: str, engine: Engine | None = None):
        """Without `engine`, an embedded one for the program's dialect runs it."""
        super().__init__(program, code)
        self._given_engine = engine

    def prepare(self) -> None:
        self.engine = self._given_engine or self.resources.enter_context(
            embedded_engine(dialect_name(self.program.dialect))
        )
        query = self.select_from(self.code)
        if "\nFROM (\nSELECT" not in query:
            self.outputs = self.program.outputs
        self._select_from, _, self._rest = query.partition(_TABLE)

    def select_from(self, code: str) -> str:
        """A query of a row and its answers, with `_TABLE` for the table's name."""
        if not _SELECT.match(code):
            if self.program.options.proba or self.program.options.explain:
                raise CodeFailed("It is one expression, and gives only the prediction.")
            return select_list([f"{code}\nAS treegen_label"])
        if match := _JOINED_FROM.fullmatch(code):
            return match[1] + _TABLE + match[2]
        if match := _LAST_FROM.fullmatch(code):
            return match[1] + _TABLE
        raise CodeFailed(f"It does not end in FROM <table> AS {TABLE_ALIAS}.")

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
        # BigQuery would take an expression's column `t` for a table of that alias.
        is_ours = self._select_from.startswith(_OWN_SELECT)
        alias = _OWN_ALIAS if is_ours else TABLE_ALIAS
        return f"{self._select_from} {source} AS {alias}{self._rest}"

    def _answers(self, results: Sequence[Row], at: int) -> list[Reply]:
        if results and len(results[0]) < at + len(self.outputs):
            raise CodeFailed("It lacks a column of the answer.")
        # An ensemble's SELECT has its raw scores before the answers.
        n_asked = len(self.program.outputs)
        first = at + len(self.outputs) - n_asked
        return [
            Reply.of([*row[first : first + n_asked], *row[at:first]]) for row in results
        ]


def select_list(items: Sequence[str]) -> str:
    return _OWN_SELECT + ",\n".join(items) + "\nFROM" + _TABLE


EXECUTOR = SqlExecutor
