"""The condition that is true for just the rows with one label."""

import math
import sys

from treegen.advice import option
from treegen.backends.lowering.conditions import Among, Condition, Cut, Missing
from treegen.backends.sql.cells import Cell
from treegen.backends.sql.limits import check_expression
from treegen.backends.sql.predicates import predicate
from treegen.backends.sql.statement import TABLE_ALIAS
from treegen.backends.sql.syntax import AND, NEWLINE, OR, all_of, block, laid_out
from treegen.backends.sql.tree import TreeStatement
from treegen.columns.names import find_class
from treegen.columns.schema import Kind
from treegen.dialects.quoting import quote_table
from treegen.tree.class_rules import class_rules
from treegen.tree.regions import Allowed, Interval

# SQLite refuses an expression of a thousand levels, and each OR is one.
_MOST_TERMS = 200
_LONGEST_LINE = 80


class WhereStatement(TreeStatement):
    def body(self, table: str | None = None) -> str:
        tree = self.program.model
        label = find_class(self.program.options.where, tree.classes, option("where"))
        cells = [self.cells[column.name] for column in tree.columns]
        terms = []
        for rule in class_rules(tree, label):
            tests = [t for at, part in rule.items() for t in _tests(cells[at], part)]
            terms.append(_rule(tests))
        while len(terms) > _MOST_TERMS:
            starts = range(0, len(terms), _MOST_TERMS)
            terms = [_any_of(terms[at : at + _MOST_TERMS]) for at in starts]
        condition = _any_of(terms or ["1 = 0"])
        if guard := self.guard():
            condition += NEWLINE + block("AND CASE", [*guard, "ELSE 1"], "END = 1")
        check_expression(self.dialect, tree, condition)
        if self.table is not None:
            source = table or quote_table(self.dialect, self.table)
            start = f"SELECT {TABLE_ALIAS}.*{NEWLINE}FROM {source} AS {TABLE_ALIAS}"
            condition = f"{start}{NEWLINE}WHERE {condition}"
        return laid_out(condition)


def _rule(tests: list[str]) -> str:
    """Each test has a line, unless they are all short."""
    text = all_of(tests) or "1 = 1"
    if len(tests) > 1 and len(text) > _LONGEST_LINE:
        first, *others = (f"({test})" if OR in test else test for test in tests)
        return block("(", [first, *(f"AND {test}" for test in others)], ")")
    return f"({text})" if AND in text else text


def _any_of(terms: list[str]) -> str:
    return block("(", [terms[0], *(f"OR {term}" for term in terms[1:])], ")")


def _tests(cell: Cell, allowed: Allowed) -> list[str]:
    """Tests that all hold for just the `allowed` values."""
    column, missing = cell.column, allowed.missing
    if not isinstance(allowed, Interval):
        # What no list can name is found by listing the others.
        negated = allowed.unseen if column.kind is Kind.CATEGORY else missing
        codes = [
            c for c in range(len(column.values)) if (c in allowed.codes) != negated
        ]
        among = Among(column, tuple(codes), missing != negated, True, negated)
        return [predicate(cell, among)]
    if not cell.is_parsed:
        # In a WHERE clause, DuckDB trusts a file's statistics for every kind of test.
        cell.open_to_nan.add(sys.float_info.max)
    bounds = [(allowed.low, True), (allowed.high, False)]
    cuts: list[Condition] = [
        Cut(column, bound, above != missing, True, negated=missing)
        for bound, above in bounds
        if math.isfinite(bound) and allowed.low < allowed.high
    ]
    return [predicate(cell, test) for test in cuts or [Missing(column, not missing)]]
