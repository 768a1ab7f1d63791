"""What the languages with `if (...) { return ...; }` share.

Each takes typed values. A number is a double with NaN for missing, a date is such a
number of seconds since 1970, and a category or boolean has a null.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from treegen.backends.lowering.choices import Block, Call, lower
from treegen.backends.lowering.comments import Notes, leaf_notes, rows_note
from treegen.backends.lowering.conditions import (
    Among,
    Condition,
    Cut,
    Missing,
    time_note,
)
from treegen.backends.lowering.functions import partition
from treegen.backends.lowering.names import snake_case
from treegen.backends.lowering.statements import steps
from treegen.backends.program import TreeProgram, segment
from treegen.columns.dates import date_boundary, to_seconds
from treegen.columns.schema import COMMON_MARKERS, Column, Kind
from treegen.tree.answers import as_class
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Prediction

# Tests and literals in one function. Java refuses a method of 64 KB and never
# compiles one of 8 KB to machine code; other compilers slow down on long functions.
_FUNCTION_SIZE = 450
# More texts than this go into a named set.
_TEXTS_INLINE = 3
# The texts that the initializer of one Java class can hold.
_TEXTS_PER_SHELF = 4000
# A line that opens a block: its indent, its text, and any comment on a date or time.
DATED_BRACE = re.compile(r"^( *)(\S.*) \{( // [\w ,:.-]+)?$", re.MULTILINE)


def _not(tests: Sequence[str]) -> str:
    test = " || ".join(tests)
    return f"!({test})" if " " in test else f"!{test}"


@dataclass(frozen=True)
class Syntax:
    """Formats, in which `{x}` is a column's value."""

    string: Callable[[str], str]
    is_nan: str
    is_null: str
    # For false, and for true.
    truth_tests: tuple[str, str]
    # These also take `{text}`, or `{set}` and `{shelf}`; and `{exactly}`, which
    # marks a column whose spaces are not padding.
    equals: str
    contains: str
    # Markers and padding reach the tests, as nothing has cleaned the row.
    reads_row_as_given: bool = False
    threshold: Callable[[float], str] = repr
    # True where none of the tests holds.
    negate: Callable[[Sequence[str]], str] = _not
    # The name of a set, from words in capitals.
    set_name: Callable[[str], str] = str
    # The head of an `if`, the end of a statement, and the last one of a function.
    branch: str = "if ({})"
    end: str = ";"
    last: str = "return {};"


class Returns(NamedTuple):
    """What one of the public functions returns, as formats."""

    # Takes `{}`: a label's literal, probabilities between commas, or a segment.
    answer: str
    abstention: str
    # The call of part `{n}`.
    part: str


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
    def __init__(self, syntax: Syntax, values: Mapping[str, str]) -> None:
        """`values` has the expression for each column's value, by its name."""
        self.syntax, self.values = syntax, values
        self.sets: dict[tuple[str, ...], TextSet] = {}
        # The calls made of `equals` and `contains`, each with whether it trims.
        self.calls: set[tuple[str, bool]] = set()
        self._shelf, self._room = 1, _TEXTS_PER_SHELF

    def write(
        self,
        program: TreeProgram,
        literal: Callable[[Prediction], str],
        label: Returns,
        shares: Returns,
        explanation: Returns,
    ) -> dict[str, object]:
        """What every template is given, besides the header and the names."""
        tree = program.model
        predict = self._functions(
            program.label_tree,
            label,
            lambda leaf: literal(tree.prediction(leaf)),
            leaf_notes(program.label_tree, ascii_only=True),
        )
        proba = program.options.proba and self._functions(
            program.proba_tree, shares, _shares, rows_note, len(tree.classes)
        )
        explain = program.options.explain and self._functions(
            program.segment_tree,
            explanation,
            lambda leaf: str(segment(leaf)),
            rows_note,
        )
        return {
            **self.shared(tree, literal),
            "predict": predict,
            "proba": proba,
            "explain": explain,
            "rules": [*map(self.syntax.string, program.rules)] if explain else [],
        }

    def shared(
        self, model: Model, literal: Callable[[Prediction], str]
    ) -> dict[str, object]:
        """What the templates need for a tree and an ensemble alike."""
        return {
            "tree": model,
            "syntax": self.syntax,
            "labels": [literal(label) for label in model.classes],
            "subject": "label of" if model.classes else "prediction for",
            "sets": self.sets.values(),
            "calls": self.calls,
            "common_markers": sorted({"", *COMMON_MARKERS}),
        }

    def _functions(
        self,
        tree: Tree,
        returns: Returns,
        spell: Callable[[Leaf], str],
        support: Notes,
        answer_size: int = 1,
    ) -> list[list[Line]]:
        """The lines of the main function, then of each part."""
        bodies = partition(lower(tree), _FUNCTION_SIZE, answer_size, _size)
        return [self.lines(body, returns, spell, support) for body in bodies]

    def lines(
        self,
        body: Block,
        returns: Returns,
        spell: Callable[[Leaf], str],
        support: Notes,
    ) -> list[Line]:
        lines = []
        for depth, step in steps(body):
            if isinstance(step, Call):
                lines.append(Line(depth, "", returns.part.format(n=step.number), ""))
            elif step is None or isinstance(step, Leaf):
                value = (
                    returns.answer.format(spell(step)) if step else returns.abstention
                )
                lines.append(Line(depth, "", value, support(step)))
            else:
                lines.append(Line(depth, self.test(step), "", _date_note(step)))
        return lines

    def test(self, condition: Condition) -> str:
        column = condition.column
        x = self.values[column.name]
        marked = column.missing_numbers if self.syntax.reads_row_as_given else ()
        if isinstance(condition, Among):
            tests = self._memberships(x, condition)
        elif isinstance(condition, Missing):
            tests = [self.syntax.is_nan.format(x=x)]
            tests += [f"{x} == {number!r}" for number in marked]
        else:
            unmarked = [
                f"{x} != {number!r}"
                for number in marked
                if condition.may_be_missing
                and (number > condition.threshold) == condition.above
            ]
            tests = [" && ".join([_comparison(x, condition, self.syntax), *unmarked])]
        if not tests:
            return str(condition.negated).lower()
        return self.syntax.negate(tests) if condition.negated else " || ".join(tests)

    def _memberships(self, x: str, among: Among) -> list[str]:
        syntax, column = self.syntax, among.column
        tests = [syntax.is_null.format(x=x)] * among.or_missing
        if column.kind is Kind.BOOLEAN:
            return tests + [syntax.truth_tests[c].format(x=x) for c in among.codes]
        texts = among.texts()
        if among.or_missing and syntax.reads_row_as_given:
            texts += column.missing_texts
        trims = column.trims or not syntax.reads_row_as_given
        known = {"x": x, "exactly": "" if trims else "_exactly"}
        if len(texts) <= _TEXTS_INLINE:
            for text in texts:
                self.calls.add(("equals", trims))
                tests.append(syntax.equals.format(text=syntax.string(text), **known))
            return tests
        self.calls.add(("contains", trims))
        texts.sort()
        for start in range(0, len(texts), _TEXTS_PER_SHELF):
            found = self._set(column, tuple(texts[start : start + _TEXTS_PER_SHELF]))
            shelf = found.shelf if found.shelf > 1 else ""
            tests.append(syntax.contains.format(set=found.name, shelf=shelf, **known))
        return tests

    def _set(self, column: Column, texts: tuple[str, ...]) -> TextSet:
        if texts not in self.sets:
            if len(texts) > self._room:
                self._shelf, self._room = self._shelf + 1, _TEXTS_PER_SHELF
            self._room -= len(texts)
            name = f"{snake_case(column.name).upper()}_{len(self.sets) + 1}"
            literals = [self.syntax.string(text) for text in texts]
            self.sets[texts] = TextSet(
                self.syntax.set_name(name), literals, self._shelf
            )
        return self.sets[texts]


def _shares(leaf: Leaf) -> str:
    return ", ".join(
        [repr(float(share)) for share in as_class(leaf.answer).probabilities]
    )


def _comparison(x: str, cut: Cut, syntax: Syntax) -> str:
    if cut.column.kind is Kind.DATE:
        boundary = to_seconds(date_boundary(cut.threshold))
        return f"{x} {'>=' if cut.above else '<'} {boundary!r}"
    return f"{x} {'>' if cut.above else '<='} {syntax.threshold(float(cut.threshold))}"


def _date_note(condition: Condition) -> str:
    if isinstance(condition, Cut) and condition.column.kind is Kind.DATE:
        return f"{date_boundary(condition.threshold)}".removesuffix(" 00:00:00")
    return time_note(condition)


def _size(condition: Condition) -> int:
    return _TEXTS_INLINE if isinstance(condition, Among) else 1
