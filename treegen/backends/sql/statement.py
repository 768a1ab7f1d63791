"""What the SQL of every model shares: its header, its cells and its SELECT."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from treegen.advice import Placeholder, option
from treegen.backends.lowering.comments import header
from treegen.backends.lowering.literals import check_integer_labels
from treegen.backends.program import Program
from treegen.backends.sql.cells import Cell
from treegen.backends.sql.guard import guard_arms
from treegen.backends.sql.names import (
    WITHOUT_POSTGRES,
    dialect_for,
    legal_name,
    output_names,
)
from treegen.backends.sql.syntax import (
    NEWLINE,
    block,
    comment,
    laid_out,
    listed,
    select,
)
from treegen.columns.names import unused_name
from treegen.columns.schema import Column, Kind
from treegen.dialects.assumptions import for_stored_type, plain_form
from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import (
    EXACT_DIGITS,
    bare_number,
    quote_name,
    quote_number,
    quote_table,
    quote_text,
)
from treegen.errors import TreegenError
from treegen.tree.outputs import Output

# Named subqueries in order, each with the columns that it adds to the one before.
Steps = dict[str, list[str]]

TABLE_ALIAS = "t"
# The levels of a parser's stack that a subquery takes from the CASEs.
_LEVELS_TAKEN = 2
_KINDS = {Kind.CATEGORY: "text", Kind.DATE: "date or timestamp, in UTC by default"}
_ASSUMPTIONS = {
    Kind.NUMBER: "Numbers have a numeric type. A missing one is NULL, never NaN.",
    Kind.CATEGORY: "Text is never blank or padded, and is compared exactly.",
    Kind.BOOLEAN: "Booleans are stored as booleans, or as 0 and 1.",
    Kind.DATE: "Dates and times are in UTC, and typed (in SQLite, ISO text).",
}


class Statement[SomeProgram: Program](ABC):
    """One expression or, with --select-from, a query. Call `body` only once."""

    def __init__(self, program: SomeProgram, qualifier: str = "") -> None:
        """`qualifier` precedes each column, where no SELECT names a table."""
        self.program: SomeProgram = program
        model, options, origin = program.model, program.options, program.original.origin
        tested = [column.name for column in model.columns]
        self.dialect = dialect_for(program.dialect, tested, origin.columns)
        is_own_engine = DIALECTS.get(origin.dialect) is self.dialect
        types = dict(zip(origin.columns, origin.types * is_own_engine, strict=False))
        if options.plain:
            self.dialect = plain_form(self.dialect)
        self.table = options.select_from
        if self.table is None and options.output_column is not None:
            raise needs_table(f"{option('output_column')} names a column of the SELECT")
        check_integer_labels(model, 63, "SQL")
        qualifier = qualifier if self.table is None else f"{TABLE_ALIAS}."
        self.cells = {
            column.name: Cell(
                for_stored_type(self.dialect, types.get(column.name, "")),
                column,
                qualifier + quote_name(self.dialect, column.name),
            )
            for column in model.columns
        }
        # The last columns of the query, in order.
        self.outputs = [*program.scores * bool(self.table), *program.outputs]
        self.max_depth = self.dialect.max_depth
        self.steps: Steps = {}
        self.prediction = options.output_column or program.styled("prediction")
        self._taken = [*origin.columns, *tested, model.label]
        # The columns that steps add for the query's own use.
        self._helpers: list[str] = []

    @abstractmethod
    def expression(self, output: Output) -> str:
        """One output, as an expression that stands alone."""

    @abstractmethod
    def answers(self) -> list[str]:
        """An expression for each of `outputs`, over the `steps` that this adds."""

    def body(self, table: str | None = None) -> str:
        """`table` stands in place of the quoted name of `--select-from`."""
        if self.table is None:
            return laid_out(self.expression(self.outputs[0]))
        pairs = zip(self.names(), self.answers(), strict=True)
        items = [f"{answer} AS {name}" for name, answer in pairs]
        star = f"{TABLE_ALIAS}.*"
        if self._helpers and self.dialect.exclusion:
            star += f" {self.dialect.exclusion} ({listed(self._helpers)})"
        source = table or quote_table(self.dialect, self.table)
        return laid_out(self._chained(self.steps, [star, *items], source))

    def names(self) -> list[str]:
        names = output_names(self.program, self.dialect, self.outputs, self._taken)
        self._taken += names
        return [quote_name(self.dialect, name) for name in names]

    def helper(self, stem: str) -> tuple[str, str]:
        """A new column for a step to add: its name, and how later steps refer to it."""
        name = unused_name(legal_name(self.program, self.dialect, stem), self._taken)
        self._taken.append(name)
        self._helpers.append(quote_name(self.dialect, name))
        return self._helpers[-1], f"{TABLE_ALIAS}.{self._helpers[-1]}"

    def inner_helper(self, stem: str) -> tuple[str, str]:
        """As `helper`, for the steps of `after`."""
        name, reference = self.helper(stem)
        return name, name if self.dialect.correlates else reference

    def read_once(self, is_wanted: Callable[[Cell], bool]) -> Steps:
        """A step that cleans these cells, which the tests then take from it."""
        if not (self.table or self.dialect.correlates):
            return {}
        items = []
        for cell in self.cells.values():
            if is_wanted(cell) and (cleaned := cell.cleaned()):
                name, cell.alias = self.inner_helper(f"{cell.column.name}_value")
                items.append(f"{cleaned} AS {name}")
        self.max_depth -= _LEVELS_TAKEN * bool(items and self.dialect.correlates)
        return {"cells": items} if items else {}

    def after(self, steps: Steps, expression: str) -> str:
        """An expression that needs `steps`. Where it can, a subquery holds them."""
        if steps and self.dialect.correlates:
            return block("(", [self._chained(steps, [expression], None)], ")")
        for name, items in steps.items():
            self.steps[name] = list(dict.fromkeys([*self.steps.get(name, ()), *items]))
        return expression

    def _chained(self, steps: Steps, items: list[str], source: str | None) -> str:
        """Without `source`, the steps work on the row of the query around them."""
        alias, star, kept, fence = "", "*", "MATERIALIZED ", ""
        if source:
            alias, star, kept = f" AS {TABLE_ALIAS}", f"{TABLE_ALIAS}.*", ""
            # A tree is cheap to repeat, and a fence keeps filters from using indexes.
            fence = self.dialect.fence if self.program.scores else ""
        parts, origin = [], f"FROM {source}{alias}" if source else ""
        for stem, added in steps.items():
            # A step must not hide a table of the same name.
            name = unused_name(stem, re.findall(r"\w+", self.table or ""))
            query = select([star] * bool(origin) + added, origin, fence)
            parts.append(block(f"{name} AS {kept}(", [query], ")"))
            origin = f"FROM {name}{alias}"
        opening = "WITH " + f",{NEWLINE}".join(parts) + NEWLINE if parts else ""
        return opening + select(items, origin)

    def guard(self) -> list[str]:
        arms = guard_arms(self.cells.values())
        if self.dialect.engines == WITHOUT_POSTGRES.engines:
            reason = "This stops PostgreSQL, which would cut two long names to one."
            arms += [comment(reason), "WHEN 0 == 1 THEN NULL"]
        return arms

    def literals(self, values: Sequence[Any]) -> Callable[[Any], str]:
        """How to spell `values`, which are the answers of one CASE."""
        dialect = self.dialect
        if not isinstance(values[0], float):
            return self._label
        parts = [bare_number(dialect, value).partition(".") for value in values]
        # The engine gives them one decimal type, with the most digits on either side.
        size = max(len(part[0]) for part in parts) + max(len(part[2]) for part in parts)
        is_exact = all(whole for whole, _, _ in parts) and size <= EXACT_DIGITS
        is_bare = is_exact and not self.points_make_floats
        return partial(bare_number if is_bare else quote_number, dialect)

    @property
    def points_make_floats(self) -> bool:
        return self.dialect.number == "{p}"

    def as_float(self, number: str) -> str:
        """Bare literals are decimals, and an answer is a 64-bit float."""
        cast = f"CAST({number} AS {self.dialect.double})"
        return number if self.points_make_floats else cast

    def _label(self, label: str | int) -> str:
        if isinstance(label, str):
            return quote_text(self.dialect, label)
        if isinstance(label, bool):
            return self.dialect.booleans[label]
        is_long = label >> 32 > 0
        return self.dialect.long_integer.format(label) if is_long else str(label)

    def header(self, body: str) -> list[str]:
        """It explains what is unusual in `body`."""
        usage = "It reads these columns, where NULL is missing:"
        opening = f"For {self.dialect.engines}."
        lines = header(self.program, usage, self._describe, opening=opening)
        columns = self.program.columns
        if self.dialect.plain and columns:
            kinds = {column.kind for column in columns}
            lines += ["", "It assumes, as `treegen verify --db` can check:"]
            lines += [f"  {_ASSUMPTIONS[kind]}" for kind in Kind if kind in kinds]
        if " AND SIGN(" in body or "WHEN (SIGN(" in body:
            lines.append("SIGN keeps out NaN and blanks, which exceed any number.")
        if self.dialect.is_portable and any(c.takes_booleans for c in columns):
            lines.append("Booleans in PostgreSQL need --dialect postgres.")
        if "'1' = 1" in body or "'1' <> 1" in body:
            lines.append("'1' differs from 1 only in SQLite, whose cells may be text.")
        return lines

    def _describe(self, column: Column) -> str:
        cell = self.cells[column.name]
        if column.number_format.time:
            return "time of day, or text such as 08:30"
        kind = _KINDS.get(column.kind, column.kind.value)
        if cell.is_parsed:
            return f"{kind}, or text as the file writes it"
        if cell.is_spelled:
            return f"{kind} (load it as one, not as the text of the file)"
        is_share = column.number_format.percent
        return f"{kind} (a fraction, not percentage points)" if is_share else kind


def needs_table(reason: str) -> TreegenError:
    table = option("select_from", Placeholder("TABLE"))
    return TreegenError(f"{reason}, so in SQL it needs {table}.")
