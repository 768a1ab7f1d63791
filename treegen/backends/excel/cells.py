"""What a formula asks of one cell.

A guard passes the cells that the tests read as the tree does. Any other is an error.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import NamedTuple

from treegen.backends.excel import literals
from treegen.backends.lowering.conditions import Among, Condition, Cut, Missing
from treegen.columns.dates import date_boundary, to_seconds
from treegen.columns.schema import BLANKS, TRUTH_WORDS, Column, Kind, is_numeral
from treegen.errors import TreegenError
from treegen.tables.scoring.typed_output import SHEET_DIGITS

DAY = 86400
# Numbers of so many digits compare rightly by `<=`.
PLAIN_DIGITS = 13
# Excel counts a 29 February 1900, so programs disagree on the days before this.
FIRST_DATE = datetime(1900, 3, 1)
_LAST_DATE = datetime(9999, 12, 31)
_DAY_ZERO = datetime(1899, 12, 30)


class Test(NamedTuple):
    text: str
    # It is true where the condition is false. IF then swaps its branches.
    inverted: bool = False


@dataclass(frozen=True)
class Cell(ABC):
    column: Column
    reference: str

    @abstractmethod
    def guards(self) -> list[str]: ...

    @abstractmethod
    def test(self, condition: Condition) -> Test:
        """As if the condition were not negated."""

    def has_marker(self) -> list[str]:
        markers = ["", *map(_trimmed, self.column.markers)]
        return _exact(f"TRIM({self.reference})", markers)


class NumberCell(Cell):
    """`<=` and `=` round to 15 digits first. GESTEP (>=) and DELTA (=) do not."""

    def guards(self) -> list[str]:
        return [joined("OR", [self.is_readable(), *self.has_marker()])]

    def test(self, condition: Condition) -> Test:
        if isinstance(condition, Missing):
            return Test(joined("AND", self._is_present()), inverted=True)
        assert isinstance(condition, Cut)
        cell, threshold, above = self.reference, condition.threshold, condition.above
        if not condition.may_be_missing:
            return Test(self.at_most(cell, threshold), above)
        at_most = self.at_most(f"N({cell})", threshold)
        if not self.column.missing_numbers and (self.zero() <= threshold) == above:
            # N makes a missing cell 0, which takes the same branch.
            return Test(at_most, above)
        side = f"NOT({at_most})" if above else at_most
        return Test(joined("AND", [*self._is_present(), side]))

    def is_readable(self) -> str:
        return f"ISNUMBER({self.reference})"

    def zero(self) -> float:
        """What the tree would hold for a cell of 0."""
        return 0.0

    def at_most(self, value: str, threshold: float) -> str:
        return f"GESTEP({literals.number(threshold)},{value})"

    def differs(self, value: str, marker: float) -> str:
        return f"DELTA({value},{literals.number(marker)})=0"

    def _is_present(self) -> list[str]:
        cell, markers = self.reference, self.column.missing_numbers
        return [f"ISNUMBER({cell})", *(self.differs(f"N({cell})", m) for m in markers)]


class TimeCell(NumberCell):
    """A cell counts days. treegen reads it to the millisecond, and drops those."""

    def is_readable(self) -> str:
        cell = self.reference
        return f"AND(ISNUMBER({cell}),{cell}>=0,{cell}<1)"

    def at_most(self, value: str, threshold: float) -> str:
        seconds, boundary = self.count(value, math.floor(threshold) + 1)
        return f"{seconds}<{boundary}"

    def differs(self, value: str, marker: float) -> str:
        seconds, moment = self.count(value, math.floor(marker))
        return f"INT({seconds})<>{moment}"

    def count(self, value: str, moment: int) -> tuple[str, int]:
        """The cell and `moment`, both in seconds from the same start."""
        return f"ROUND({value}*{DAY},3)", moment


class DateCell(TimeCell):
    """DATE makes the formula right in a workbook that counts from 1904 too."""

    def is_readable(self) -> str:
        cell, first, last = self.reference, _serial(FIRST_DATE), _serial(_LAST_DATE)
        return f"AND(ISNUMBER({cell}),{cell}>={first},{cell}<{last + 1})"

    def zero(self) -> float:
        return to_seconds(_DAY_ZERO)

    def count(self, value: str, moment: int) -> tuple[str, int]:
        # DATE takes only the years that a workbook has.
        start = min(
            max(moment, to_seconds(datetime(1904, 1, 1))), to_seconds(_LAST_DATE)
        )
        day = datetime.combine(date_boundary(start - 1), time.min)
        since = f"({value}-DATE({day.year},{day.month},{day.day}))"
        return super().count(since, moment - int(to_seconds(day)))


class CategoryCell(Cell):
    """`=` ignores letter case, and TRIM also shortens the gaps between words."""

    def guards(self) -> list[str]:
        cell, guards = self.reference, []
        # Excel spells other numbers, booleans and dates otherwise than treegen does.
        if takes_whole_numbers(self.column):
            is_number = f"ISNUMBER({cell})>ISLOGICAL({cell})"
            guards.append(f"IF({is_number},DELTA({cell},INT({cell})),{cell}=T({cell}))")
        elif any(re.search(r"\d|^(true|false)$", t, re.I) for t in self._known):
            guards.append(f"{cell}=T({cell})")
        if self._has_gaps(" ") and not self._has_gaps("  "):
            guards.append(f'TRIM(SUBSTITUTE({cell},TRIM({cell}),""))=""')
        return guards

    def test(self, condition: Condition) -> Test:
        assert isinstance(condition, Among)
        cell, texts = self.reference, condition.texts()
        if condition.or_missing:
            texts += [""] * blank_is_missing(self.column) + [*self.column.missing_texts]
        for text in (text for text in texts if "\r" in text):
            raise TreegenError(
                f"LibreOffice drops the carriage return from {text!r}, so a formula "
                f"could not find that value of {self.column.name!r}. Mend the table."
            )
        trimmed = f"TRIM({cell})" if self.column.trims else cell
        gapped = [text for text in texts if " " in text and self._has_gaps("  ")]
        tests = _exact(trimmed, [text for text in texts if text not in gapped])
        tests += [
            f"AND(EXACT({trimmed},{literals.text(_trimmed(text))}),"
            f"ISNUMBER(FIND({literals.text(text)},{cell})))"
            for text in gapped
        ]
        return Test(joined("OR", tests))

    @cached_property
    def _known(self) -> list[str]:
        return [*self.column.codes, *self.column.missing_texts]

    def _has_gaps(self, gap: str) -> bool:
        return self.column.trims and any(gap in text for text in self._known)


class BooleanCell(Cell):
    """Here `=` may ignore letter case, but it takes a blank for FALSE."""

    def guards(self) -> list[str]:
        return [joined("OR", [self._is(0, 1), *self.has_marker()])]

    def test(self, condition: Condition) -> Test:
        assert isinstance(condition, Among)
        # Past the guard a cell is true, missing or false, so false needs no test.
        inverted = 0 in condition.codes
        tests = [self._is(1)] if (1 in condition.codes) != inverted else []
        if condition.may_be_missing and condition.or_missing != inverted:
            tests += self.has_marker()
        return Test(joined("OR", tests), inverted)

    def _is(self, *truths: int) -> str:
        markers = [marker.lower() for marker in self.column.markers]
        values: list[str | int] = [*map(bool, truths), *truths]
        for truth in truths:
            values += [
                w for w in TRUTH_WORDS[truth] if w.isalpha() and w not in markers
            ]
        return f"{self.reference}={literals.array(map(literals.answer, values))}"


class PlainNumberCell(NumberCell):
    """For --plain: `<=`, where rounding to 15 digits leaves the threshold alone."""

    def at_most(self, value: str, threshold: float) -> str:
        if float(f"{threshold:.{PLAIN_DIGITS}g}") != threshold:
            return super().at_most(value, threshold)
        # `<=` takes a blank for 0, as N does.
        return f"{self.reference}<={literals.number(threshold)}"


class PlainCategoryCell(CategoryCell):
    """For --plain: `=`, unless letter case matters or a cell may hold a number."""

    def test(self, condition: Condition) -> Test:
        assert isinstance(condition, Among)
        column, cell = self.column, self.reference
        texts = [text for text in condition.texts() if text in column.seen_codes]
        if condition.or_missing:
            texts += [""] * blank_is_missing(column)
            texts += [text for text in column.missing_texts if text not in BLANKS]
        known = {*column.seen_codes, *column.missing_texts}
        folded = {text.casefold() for text in known}
        if len(folded) < len(known) or any(map(is_numeral, known)):
            return Test(joined("OR", _exact(cell, texts)))
        return Test(joined("OR", [f"{cell}={literals.text(text)}" for text in texts]))


def cell_for(column: Column, reference: str, *, plain: bool) -> Cell:
    kinds: dict[Kind, type[Cell]] = {
        Kind.NUMBER: TimeCell if column.number_format.time else NumberCell,
        Kind.DATE: DateCell,
        Kind.CATEGORY: CategoryCell,
        Kind.BOOLEAN: BooleanCell,
    }
    if plain and not column.number_format.time:
        kinds |= {Kind.NUMBER: PlainNumberCell, Kind.CATEGORY: PlainCategoryCell}
    if column.takes_booleans:
        reference = f"IF(ISLOGICAL({reference}),N({reference}),{reference})"
    return kinds[column.kind](column, reference)


def takes_whole_numbers(column: Column) -> bool:
    """Some categories are whole numbers, and each is spelled as Excel prints it."""
    numerals = list(filter(is_numeral, [*column.seen_codes, *column.missing_texts]))
    return (
        any(re.fullmatch(r"-?\d+", text) for text in numerals)
        and all(len(text) <= SHEET_DIGITS for text in numerals)
        and all("." in printed for printed in column.numeral_spellings)
    )


def blank_is_missing(column: Column) -> bool:
    """treegen reads a blank category as missing among numbers, else as empty text."""
    among_numbers = takes_whole_numbers(column) and "" not in column.codes
    return among_numbers or "" in column.missing_texts


def joined(function: str, tests: Sequence[str]) -> str:
    """AND or OR. A test against an array needs the function even when it is alone."""
    if len(tests) == 1 and not (function == "OR" and tests[0].endswith(("}", "})"))):
        return tests[0]
    return f"{function}({','.join(tests)})" if tests else str(function == "AND").upper()


def _exact(value: str, texts: Sequence[str]) -> list[str]:
    texts = list(dict.fromkeys(texts))
    listed = [literals.text(text) for text in texts if literals.fits_an_array(text)]
    others = [literals.text(text) for text in texts if not literals.fits_an_array(text)]
    first = [literals.array(listed)] if len(listed) > 1 else listed
    return [f"EXACT({value},{operand})" for operand in first + others]


def _trimmed(text: str) -> str:
    return re.sub(" +", " ", text.strip(" "))


def _serial(day: datetime) -> int:
    return (day - _DAY_ZERO).days
