"""The whole SQL text: the header, and the expression or the SELECT around it."""

from collections.abc import Iterable
from dataclasses import replace

from treegen.backends.comments import header, support
from treegen.backends.literals import check_integer_labels, decimal
from treegen.backends.names import snake_case
from treegen.backends.program import Program
from treegen.backends.rendering import render
from treegen.backends.sql.case import case_lines
from treegen.backends.sql.dialects import DIALECTS, find_dialect
from treegen.backends.sql.predicates import Predicates
from treegen.backends.sql.quoting import (
    is_nameable,
    quote_name,
    quote_number,
    quote_table,
    quote_text,
)
from treegen.errors import TreegenError
from treegen.tree.columns import Column, Kind, NumberFormat
from treegen.tree.model import Label, Tree
from treegen.tree.nodes import Leaf
from treegen.tree.simplify import simplify

TABLE_ALIAS = "t"


def emit(program: Program) -> str:
    if program.options.proba and program.options.select_from is None:
        raise TreegenError(
            "--proba adds a column for each class, so in SQL it needs "
            "--select-from TABLE."
        )
    statement = Statement(program)
    body = statement.body()
    return statement.within_limit(
        render("sql.sql.j2", header=statement.header(), body=body)
    )


class Statement:
    def __init__(self, program: Program) -> None:
        self.program, self.tree, options = program, program.tree, program.options
        self.dialect = find_dialect(options.dialect)
        self.table = options.select_from
        if self.table is None and options.output_column is not None:
            raise TreegenError(
                "--output-column names a column of the SELECT, so it needs "
                "--select-from TABLE."
            )
        check_integer_labels(self.tree, 63, "SQL")
        self._check_distinct(column.name for column in self.tree.columns)
        qualifier = "" if self.table is None else f"{TABLE_ALIAS}."
        self.predicates = Predicates(self.dialect, self.tree.columns, qualifier)

    def header(self) -> list[str]:
        """Call this after `body`, whose guards it explains."""
        usage = "It reads these columns, where NULL is missing:"
        opening = f"For {self.dialect.engines}. "
        lines = header(self.program, usage, _describe, opening=opening)
        if self.predicates.guards_numbers and self.dialect.loosely_typed:
            guard = "SIGN" if self.dialect.is_positive else "The test against 9e999"
            lines.append(f"{guard} keeps out NaN and blanks, which exceed any number.")
        return lines

    def body(self) -> str:
        if self.table is None:
            body = "\n".join(self._prediction(preamble=self._absent_column_check()))
        else:
            name = self.program.options.output_column or "prediction"
            self._check_new(name, "Set --output-column.")
            proba = self.program.options.proba
            ending = f" AS {quote_name(self.dialect, name)}{',' * proba}"
            body = render(
                "sql_select.sql.j2",
                alias=TABLE_ALIAS,
                prediction=self._prediction("  ", ending),
                probabilities=self.probabilities("  ", name) if proba else [],
                table=quote_table(self.dialect, self.table),
            ).rstrip("\n")
        self._check_truth_words()
        return body

    def probabilities(self, margin: str, beside: str = "prediction") -> list[str]:
        """One expression for each class, as items of a select list."""
        lines = []
        taken = {beside.lower()}
        for position, label in enumerate(self.tree.classes):
            stem = f"proba_{str(label).lower() if isinstance(label, bool) else label}"
            if (
                not is_nameable(self.dialect, f"{stem}_{position}")
                or stem[-1].isspace()
            ):
                stem = snake_case(stem)
            name, number = stem, 1
            while name.lower() in taken:
                number += 1
                name = f"{stem}_{number}"
            taken.add(name.lower())
            self._check_new(name, "Rename the column.")
            comma = "," * (position + 1 < len(self.tree.classes))
            lines += case_lines(
                _for_one_class(self.tree, position),
                self.predicates,
                self._share,
                margin=margin,
                ending=f" AS {quote_name(self.dialect, name)}{comma}",
            )
        return lines

    def within_limit(self, text: str) -> str:
        size, limit = len(text.encode()), self.dialect.max_bytes
        if limit is not None and size > limit:
            leaves = max(1, int(0.9 * self.tree.n_leaves * limit / size))
            raise TreegenError(
                f"The SQL takes {size:,} bytes, and {self.dialect.engines} accepts "
                f"{limit:,}. Learn a smaller tree, such as with --max-leaves {leaves}."
            )
        return text

    def _prediction(
        self, margin: str = "", ending: str = "", preamble: Iterable[str] = ()
    ) -> list[str]:
        labels = [self._label(label) for label in self.tree.classes]
        return case_lines(
            self.program.label_tree,
            self.predicates,
            lambda leaf: (labels[leaf.label], support(leaf)),
            margin=margin,
            ending=ending,
            preamble=list(preamble),
        )

    def _label(self, label: Label) -> str:
        if isinstance(label, str):
            return quote_text(self.dialect, label)
        return self.dialect.booleans[label] if isinstance(label, bool) else str(label)

    def _share(self, leaf: Leaf) -> tuple[str, str]:
        own, rows = (decimal(round(n, 2)) for n in (leaf.weights[0], leaf.rows))
        return quote_number(self.dialect, leaf.probabilities[0]), f"{own} of {rows}"

    def _absent_column_check(self) -> list[str]:
        """An arm that only SQLite sees, as its comments do not nest.

        It never matches, but its backticks fail on a column that is not there.
        MySQL, which reads every name in double quotes as text, stops at the `==`.
        """
        if not self.dialect.quotes_can_mean_text:
            return []
        names = [
            quote_name(DIALECTS["sqlite"], column.name)
            for column in self.program.label_tree.columns
            if self.predicates.names[column.name].startswith('"')
            # These would end the comment that hides the arm from other engines.
            and "/*" not in column.name
            and "*/" not in column.name
        ]
        if not names:
            return []
        return [
            '/* Only SQLite runs this, so that an absent "column" is an error: /* */',
            f"WHEN 0 == 1 THEN 0 IN ({', '.join(names)})  -- */",
        ]

    def _fold(self, name: str) -> str:
        return name.lower() if self.dialect.ignores_name_case else name

    def _check_distinct(self, names: Iterable[str]) -> None:
        first: dict[str, str] = {}
        for name in names:
            if (twin := first.setdefault(self._fold(name), name)) != name:
                raise TreegenError(
                    f"Names ignore letter case in SQL for {self.dialect.engines}, so "
                    f"{twin!r} and {name!r} are one column. Rename one of them."
                )

    def _check_new(self, name: str, advice: str) -> None:
        for used in (*(column.name for column in self.tree.columns), self.tree.label):
            if used.lower() == name.lower():
                raise TreegenError(
                    f"The SELECT would add {name!r} to a table that has a column "
                    f"{used!r}. {advice}"
                )

    def _check_truth_words(self) -> None:
        for column in self.tree.columns:
            if self.dialect.loosely_typed and column.name.lower() in ("true", "false"):
                raise TreegenError(
                    f"SQLite would take the keyword {column.name.upper()} for the "
                    f"column {column.name!r}. Rename the column."
                )


def _describe(column: Column) -> str:
    if column.kind is Kind.NUMBER and column.number_format != NumberFormat():
        return "number (load it as one, not as the file's text)"
    if column.kind is Kind.DATE:
        return "date or timestamp in UTC (ISO text in SQLite)"
    return "text" if column.kind is Kind.CATEGORY else column.kind.value


def _for_one_class(tree: Tree, position: int) -> Tree:
    """The smallest tree for one class's probability, whose weights are (own, other)."""
    nodes = []
    for node in tree.nodes:
        if isinstance(node, Leaf):
            own = node.weights[position]
            node = Leaf((own, node.rows - own), 0, (node.probabilities[position],))
        nodes.append(node)
    return simplify(replace(tree, nodes=tuple(nodes)), keep_probabilities=True)
