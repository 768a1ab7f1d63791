"""A tree as lines of `if (...) { return ...; }`, in a language in the style of C.

Tests take typed values. A number is a double with NaN for missing, a date is such a
number of seconds since 1970, and a category or boolean has a null.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from treegen.backends.braces.syntax import Result, Syntax
from treegen.backends.lowering.cards import Addition, Step
from treegen.backends.lowering.choices import Block, Call, lower
from treegen.backends.lowering.comments import Notes
from treegen.backends.lowering.conditions import (
    Among,
    Condition,
    Cut,
    Missing,
    time_note,
)
from treegen.backends.lowering.functions import partition
from treegen.backends.lowering.names import snake_case
from treegen.backends.lowering.outputs import PublicFunction, tree_for
from treegen.backends.lowering.statements import steps
from treegen.backends.program import TreeProgram, segment
from treegen.columns.dates import date_boundary, to_seconds
from treegen.columns.schema import Column, Kind
from treegen.tree.answers import as_class
from treegen.tree.nodes import Leaf

# Tests and literals in one function. Java refuses a method of 64 KB and never
# compiles one of 8 KB to machine code; other compilers slow down on long functions.
_FUNCTION_SIZE = 450
# More texts than this go into a named set.
_TEXTS_INLINE = 3
# Java keeps its sets in nested classes, called shelves here, of this many texts each.
_TEXTS_PER_SHELF = 4000


class Line(NamedTuple):
    """An `if` opens a block. A `return` closes the innermost one."""

    depth: int
    condition: str
    value: str
    note: str


class TextSet(NamedTuple):
    name: str
    # Sorted by code point, which is also the order of their UTF-8 bytes.
    literals: list[str]
    shelf: int


class Writer:
    """Writes tests and returns, and notes the sets and helpers that they call for."""

    def __init__(self, language: Syntax) -> None:
        self.language = language
        self.sets: dict[tuple[str, ...], TextSet] = {}
        # The calls made of `equals` and `contains`, each with whether it trims.
        self.calls: set[tuple[str, bool]] = set()
        self._shelf, self._room = 1, _TEXTS_PER_SHELF

    def bodies(
        self, program: TreeProgram, function: PublicFunction
    ) -> list[list[Line]]:
        """The lines of a public function, then those of each of its parts."""
        language, returns = self.language, function.returns
        tree, notes = tree_for(program, function, ascii_only=True)

        def spell(leaf: Leaf) -> str:
            if returns == "label":
                return language.literal(tree.prediction(leaf))
            if returns == "explanation":
                return str(segment(leaf))
            shares = as_class(leaf.answer).probabilities
            return ", ".join([repr(float(share)) for share in shares])

        result, call = language.results[returns], partial(language.part_call, function)
        return [
            self.lines(body, result, spell, notes, call)
            for body in partition(lower(tree), _FUNCTION_SIZE, function.size, _size)
        ]

    def lines(
        self,
        body: Block,
        result: Result,
        spell: Callable[[Leaf], str],
        notes: Notes = lambda leaf: "",
        call: Callable[[int], str] = str,
    ) -> list[Line]:
        lines = []
        for depth, step in steps(body):
            if isinstance(step, Call):
                lines.append(Line(depth, "", call(step.number), ""))
            elif step is None or isinstance(step, Leaf):
                value = result.answer.format(spell(step)) if step else result.abstention
                lines.append(Line(depth, "", value, notes(step)))
            else:
                lines.append(Line(depth, self.test(step), "", _date_note(step)))
        return lines

    def chain_line(self, step: Step) -> str:
        """A line of a scorecard's block."""
        if step is None:
            return "}"
        if isinstance(step, Addition):
            return step.code + self.language.end + f" // {step.note}" * bool(step.note)
        if step.condition is None:
            return "} else {"
        branch = self.language.branch.format(self.test(step.condition))
        line = "} else " * (step.keyword == "elif") + branch + " {"
        return f"{line} // {note}" if (note := _date_note(step.condition)) else line

    def value(self, column: Column) -> str:
        return self.language.field.format(self.language.fields[column.name])

    def test(self, condition: Condition) -> str:
        column, x = condition.column, self.value(condition.column)
        marked = column.missing_numbers if self.language.reads_row_as_given else ()
        if isinstance(condition, Among):
            tests = self._memberships(x, condition)
        elif isinstance(condition, Missing):
            tests = [self.language.is_nan.format(x=x)]
            tests += [f"{x} == {number!r}" for number in marked]
        elif condition.or_missing:
            tests = [self._comparison(x, condition), self.test(Missing(column))]
        else:
            unmarked = [
                f"{x} != {number!r}"
                for number in marked
                if condition.may_be_missing
                and (number > condition.threshold) == condition.above
            ]
            tests = [" && ".join([self._comparison(x, condition), *unmarked])]
        if not tests:
            return str(condition.negated).lower()
        return self.language.negate(tests) if condition.negated else " || ".join(tests)

    def _memberships(self, x: str, among: Among) -> list[str]:
        language, column = self.language, among.column
        tests = [language.is_null.format(x=x)] * among.or_missing
        if column.kind is Kind.BOOLEAN:
            return tests + [language.truth_tests[c].format(x=x) for c in among.codes]
        texts = among.texts()
        if among.or_missing and language.reads_row_as_given:
            texts += column.missing_texts
        trims = column.trims or not language.reads_row_as_given
        known = {"x": x, "exactly": "" if trims else "_exactly"}
        if len(texts) <= _TEXTS_INLINE:
            for text in texts:
                self.calls.add(("equals", trims))
                tests.append(
                    language.equals.format(text=language.string(text), **known)
                )
            return tests
        self.calls.add(("contains", trims))
        texts.sort()
        for start in range(0, len(texts), _TEXTS_PER_SHELF):
            found = self._set(column, tuple(texts[start : start + _TEXTS_PER_SHELF]))
            shelf = found.shelf if found.shelf > 1 else ""
            tests.append(language.contains.format(set=found.name, shelf=shelf, **known))
        return tests

    def _set(self, column: Column, texts: tuple[str, ...]) -> TextSet:
        if texts not in self.sets:
            if len(texts) > self._room:
                self._shelf, self._room = self._shelf + 1, _TEXTS_PER_SHELF
            self._room -= len(texts)
            name = f"{snake_case(column.name).upper()}_{len(self.sets) + 1}"
            literals = [self.language.string(text) for text in texts]
            self.sets[texts] = TextSet(
                self.language.set_name(name), literals, self._shelf
            )
        return self.sets[texts]

    def _comparison(self, x: str, cut: Cut) -> str:
        if cut.column.kind is Kind.DATE:
            boundary = to_seconds(date_boundary(cut.threshold))
            return f"{x} {'>=' if cut.above else '<'} {boundary!r}"
        threshold = self.language.threshold(float(cut.threshold))
        return f"{x} {'>' if cut.above else '<='} {threshold}"


def _date_note(condition: Condition) -> str:
    if isinstance(condition, Cut) and condition.column.kind is Kind.DATE:
        return f"{date_boundary(condition.threshold)}".removesuffix(" 00:00:00")
    return time_note(condition)


def _size(condition: Condition) -> int:
    return _TEXTS_INLINE if isinstance(condition, Among) else 1
