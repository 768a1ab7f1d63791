"""The whole SQL text: the header, and the expression or the SELECT around it."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Generic, NamedTuple, TypeVar

from treegen.advice import Placeholder, option
from treegen.backends.lowering.comments import header, leaf_notes, rows_note
from treegen.backends.lowering.literals import check_integer_labels
from treegen.backends.program import (
    EnsembleProgram,
    TreeProgram,
    numbered,
    segment,
)
from treegen.backends.rendering import render
from treegen.backends.sql.case import Spelling, case_lines
from treegen.backends.sql.guard import guard_lines
from treegen.backends.sql.limits import check_expression, check_query
from treegen.backends.sql.names import WITHOUT_POSTGRES, dialect_for, legal_name
from treegen.backends.sql.predicates import Predicates
from treegen.columns.cells import spell
from treegen.columns.names import unused_name
from treegen.columns.schema import Column, Kind
from treegen.dialects.assumptions import plain_form
from treegen.dialects.engines import find_dialect
from treegen.dialects.quoting import (
    inline_table,
    quote_name,
    quote_number,
    quote_table,
    quote_text,
)
from treegen.errors import TreegenError
from treegen.tree.answers import NumberAnswer, as_class
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Prediction
from treegen.tree.simplify import simplify

SomeProgram = TypeVar("SomeProgram", TreeProgram, EnsembleProgram)

TABLE_ALIAS, _SEGMENTS_ALIAS = "t", "s"
_MARGIN = "  "
_ASSUMPTIONS = {
    Kind.NUMBER: "Numbers have a numeric type. A missing one is NULL, never NaN.",
    Kind.CATEGORY: "Text is never blank or padded, and is compared exactly.",
    Kind.BOOLEAN: "Booleans are stored as booleans, or as 0 and 1.",
    Kind.DATE: "Dates and times are in UTC, and typed (in SQLite, ISO text).",
}


class _Added(NamedTuple):
    """A column that the SELECT adds."""

    name: str
    # Its literal, from a segment's number and its leaf.
    value: Callable[[int, Leaf], str]


class BaseStatement(Generic[SomeProgram]):
    """What the SQL of a tree and of an ensemble share."""

    def __init__(self, program: SomeProgram, model: Model, qualifier: str) -> None:
        """`qualifier` precedes each column, where no SELECT names a table."""
        self.program: SomeProgram = program
        self.model, options = model, program.options
        self.dialect = dialect_for(
            find_dialect(program.dialect),
            [column.name for column in self.model.columns],
            program.original.origin.columns,
        )
        if options.plain:
            self.dialect = plain_form(self.dialect)
        self.table = options.select_from
        if self.table is None and options.output_column is not None:
            raise TreegenError(
                f"{option('output_column')} names a column of the SELECT, so it needs "
                f"{option('select_from', Placeholder('TABLE'))}."
            )
        check_integer_labels(self.model, 63, "SQL")
        self.qualifier = qualifier if self.table is None else f"{TABLE_ALIAS}."
        self.predicates = Predicates(
            self.dialect, self.model.columns, self.qualifier, self.model.origin
        )

    def header(self) -> list[str]:
        """Call this after `body`, whose guards it explains."""
        usage = "It reads these columns, where NULL is missing:"
        opening = f"For {self.dialect.engines}."
        lines = header(self.program, usage, _describe, opening=opening)
        dialect, used = self.dialect, self.predicates.used
        if dialect.plain:
            kinds = {column.kind for column in self.model.columns}
            lines += [
                "",
                "It assumes, as `treegen verify --db` can check:",
            ] * bool(kinds)
            lines += [f"  {_ASSUMPTIONS[kind]}" for kind in Kind if kind in kinds]
        if "guards numbers" in used and (dialect.loosely_typed or dialect.is_positive):
            guard = "SIGN" if dialect.is_positive else "The test against 9e999"
            lines.append(f"{guard} keeps out NaN and blanks, which exceed any number.")
        if dialect.includes_sqlite and any(
            column.takes_booleans for column in self.model.columns
        ):
            lines.append("Booleans in PostgreSQL need --dialect postgres.")
        if "compares dates" in used and dialect.includes_sqlite:
            lines.append("'1' = 1 is false only in SQLite, which holds dates as text.")
        return lines

    def prediction_name(self) -> str:
        name = self.program.options.output_column or self.program.styled("prediction")
        self._check_new(name, f"Set {option('output_column')}.")
        return name

    def share_names(self, prediction: str) -> list[str]:
        """Under --proba, a name for each class's probability."""
        program, names = self.program, [prediction]
        # Two names that the engine takes for one are told apart by a number.
        most = f"_{len(self.model.classes)}"
        for label in self.model.classes if program.options.proba else ():
            own = program.styled(
                legal_name(self.dialect, f"proba_{spell(label)}", most)
            )
            names.append(unused_name(own, names))
            advice = f"Leave out {option('proba', True)}, or rename that column."
            self._check_new(names[-1], advice)
        return names[1:]

    def guard(self, tree: Tree) -> list[str]:
        guard = guard_lines(self.dialect, tree, self.qualifier)
        if self.dialect is WITHOUT_POSTGRES:
            guard += [
                "-- This stops PostgreSQL, which would cut two long names to one.",
                "WHEN 0 == 1 THEN NULL",
            ]
        return guard

    def table_columns(self) -> list[str]:
        tree: Model = self.program.original
        return [*tree.origin.columns, *(c.name for c in tree.columns), tree.label]

    def within_limit(self, text: str) -> str:
        check_query(self.dialect, self.model, text)
        return text

    def literal(self, label: Prediction) -> str:
        if isinstance(label, float):
            return quote_number(self.dialect, label)
        if isinstance(label, str):
            return quote_text(self.dialect, label)
        if isinstance(label, bool):
            return self.dialect.booleans[label]
        return (
            self.dialect.long_integer.format(label) if label >> 32 > 0 else str(label)
        )

    def _check_new(self, name: str, advice: str) -> None:
        tree: Model = self.program.original
        for used in (*(column.name for column in tree.columns), tree.label):
            if used.lower() == name.lower():
                raise TreegenError(
                    f"The SELECT would add {name!r} to a table that has a column "
                    f"{used!r}. {advice}"
                )


class Statement(BaseStatement[TreeProgram]):
    def __init__(self, program: TreeProgram, qualifier: str = "") -> None:
        super().__init__(program, program.model, qualifier)
        self.tree: Tree = program.model

    def body(self, table: str | None = None) -> str:
        """`table` stands in place of the quoted name of `--select-from`."""
        if self.table is None:
            return self._prediction("")
        name = self.prediction_name()
        table = table or quote_table(self.dialect, self.table)
        added = self._added_columns(name)
        if len(added) == 1 or self.tree.n_leaves == 1:
            items = [self._prediction(_MARGIN, name), *self._cases(added[1:], _MARGIN)]
            return _select(items, table)
        return self._joined(added, table)

    def probabilities(self) -> list[str]:
        """One expression for each class, as items of a select list."""
        return self._cases(
            self._added_columns("prediction")[1:][: len(self.tree.classes)], ""
        )

    def explanation(self) -> list[str]:
        """The segment and its rule, as items of a select list."""
        return self._cases(self._added_columns("prediction")[-2:], "")

    def _added_columns(self, prediction: str) -> list[_Added]:
        program, dialect = self.program, self.dialect
        tree, rules = program.original, program.rules if program.options.explain else []
        added = [
            _Added(prediction, lambda _, leaf: self.literal(tree.prediction(leaf)))
        ]
        for at, name in enumerate(self.share_names(prediction)):
            added.append(_Added(name, partial(self._share, at)))
        if rules:
            taken = [*self.table_columns(), prediction]
            names = (unused_name(program.styled(n), taken) for n in ("segment", "rule"))
            added.append(_Added(next(names), lambda number, _: str(number)))
            added.append(
                _Added(next(names), lambda n, _: quote_text(dialect, rules[n - 1]))
            )
        return added

    @cached_property
    def _segments(self) -> tuple[Tree, dict[int, Leaf]]:
        """A tree whose leaves answer numbers, and the leaf that each stands for."""
        program = self.program
        whole = program.original if program.options.explain else program.proba_tree
        leaves = [node for node in whole.nodes if isinstance(node, Leaf)]
        return numbered(whole), dict(enumerate(leaves, 1))

    def _cases(self, added: Sequence[_Added], margin: str) -> list[str]:
        return [self._own_case(column, margin) for column in added]

    def _own_case(self, column: _Added, margin: str) -> str:
        """A column with only the tests that change its value."""
        tree, leaves = self._segments
        values = {number: column.value(number, leaf) for number, leaf in leaves.items()}
        first = {text: number for number, text in reversed(values.items())}

        def merged(_: int, leaf: Leaf) -> Leaf:
            return Leaf(NumberAnswer((first[values[segment(leaf)]],)), leaf.stats)

        def answer(leaf: Leaf) -> tuple[str, str]:
            return values[segment(leaf)], rows_note(leaf)

        return self._case(
            simplify(tree.with_leaves(merged)), answer, margin, column.name
        )

    def _joined(self, added: Sequence[_Added], table: str) -> str:
        """The tests stand once. They find a segment, whose answers are looked up."""
        tree, leaves = self._segments
        names = [quote_name(self.dialect, column.name) for column in added]
        items = [f"{_MARGIN}{_SEGMENTS_ALIAS}.{name}" for name in names]
        if self.program.options.explain:
            # The segment is the key, so it comes first.
            order = [-2, *range(len(added) - 2), -1]
            columns = [added[at] for at in order]
        else:
            key = unused_name("segment", [*self.table_columns(), added[0].name])
            columns = [_Added(key, lambda number, _: str(number)), *added]
        reached = sorted(segment(node) for node in tree.nodes if isinstance(node, Leaf))
        rows = [[column.value(n, leaves[n]) for column in columns] for n in reached]
        if tree.abstains and self.dialect.joins_with_defaults:
            rows.append(["NULL"] * len(columns))
        headings = [quote_name(self.dialect, column.name) for column in columns]
        found = self._case(
            tree, lambda leaf: (str(segment(leaf)), rows_note(leaf)), "", None
        )
        return _select(
            items,
            table,
            lookup=inline_table(self.dialect, headings, rows),
            match=f"{_SEGMENTS_ALIAS} ON {_SEGMENTS_ALIAS}.{headings[0]} = {found}",
        )

    def _case(self, tree: Tree, answer: Spelling, margin: str, name: str | None) -> str:
        ending = "" if name is None else f" AS {quote_name(self.dialect, name)}"
        guard = self.guard(tree)
        lines = case_lines(
            tree, self.predicates, answer, margin=margin, ending=ending, preamble=guard
        )
        text = "\n".join(lines)
        check_expression(self.dialect, tree, text)
        return text

    def _prediction(self, margin: str, name: str | None = None) -> str:
        tree = self.program.label_tree
        note = leaf_notes(tree)

        def answer(leaf: Leaf) -> tuple[str, str]:
            return self.literal(tree.prediction(leaf)), note(leaf)

        return self._case(tree, answer, margin, name)

    def _share(self, position: int, _: int, leaf: Leaf) -> str:
        share = as_class(leaf.answer).probabilities[position]
        return quote_number(self.dialect, share)


def _select(
    items: Sequence[str], table: str, lookup: Sequence[str] = (), match: str = ""
) -> str:
    text = render(
        "sql_select.sql.j2",
        alias=TABLE_ALIAS,
        items=items,
        table=table,
        lookup=lookup,
        match=match,
    )
    return text.rstrip("\n")


def _describe(column: Column) -> str:
    form = column.number_format
    if column.takes_booleans:
        return "number"
    if form.time:
        return "time of day, or text such as 08:30"
    if column.kind is Kind.NUMBER and (
        form.pattern or form.replacements or form.limits
    ):
        return "number (load it as one, not as the file's text)"
    if form.percent:
        return "number (a fraction, not percentage points)"
    if column.kind is Kind.DATE:
        return "date or timestamp, in UTC if it has no zone (ISO text in SQLite)"
    return "text" if column.kind is Kind.CATEGORY else column.kind.value
