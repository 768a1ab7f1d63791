"""What a column holds, and how training saw it spelled."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property

from treegen.columns.dates import DEFAULT_LAST_YEAR, ISO_FORMATS, parse_date, to_seconds

# Missing in every column, unless declared as values.
BLANKS = ("", "?")

# Also missing in number, date and boolean columns, in any letter case.
COMMON_MARKERS = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n", "none"}
    | {"-", "--", "\u2013", "\u2014", ".", "missing", "unknown"}
    | {"not available", "not applicable"}
)

BOOLEAN_VALUES = ("false", "true")
# The ways to write a boolean, in any letter case.
TRUTH_WORDS = (
    ("false", "0", "0.0", "no", "n", "f"),
    ("true", "1", "1.0", "yes", "y", "t"),
)
TRUTH = {word: truth for truth, words in enumerate(TRUTH_WORDS) for word in words}
_NUMERAL = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)", re.ASCII)


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    BOOLEAN = "boolean"
    DATE = "date"

    @property
    def is_ordered(self) -> bool:
        """Ordered kinds are floats that thresholds cut; the others are codes."""
        return self in (Kind.NUMBER, Kind.DATE)


@dataclass(frozen=True)
class NumberFormat:
    """How a file spells numbers. The default is what `float` reads.

    Text that does not fit the marks is passed to `float` as it is.
    """

    decimal: str = "."
    thousands: str = ""
    # Applied first, in order: ("$", ""), ("kg", ""), ("(", "-") and the like.
    replacements: tuple[tuple[str, str], ...] = ()
    # A number may end in %, which divides it by 100.
    percent: bool = False
    # Points separate thousands, and training saw no decimals. A database that
    # loaded such a file may have taken 7.200 for 7.2, which generated SQL detects.
    whole: bool = False
    # A measurement may be `<0.5` or `>100`, which is a number just past that limit.
    limits: bool = False
    # The cells are times of day, and the numbers are seconds since midnight.
    time: bool = False

    @cached_property
    def pattern(self) -> str | None:
        """The shape that text must have, so that `1.5` is never read as 15."""
        if self.decimal == "." and not self.thousands:
            return None
        whole = r"\d*"
        if self.thousands:
            mark = re.escape(self.thousands)
            whole = rf"([1-9]\d?\d?({mark}\d\d\d?)*{mark}\d\d\d|\d*)"
        return rf"[+-]?{whole}({re.escape(self.decimal)}\d*)?([eE][+-]?\d+)?"


# For an imported model's column of 0 and 1, which may also hold booleans.
ZERO_OR_ONE = NumberFormat(
    replacements=tuple(
        (spelling, str(truth))
        for truth, word in enumerate(BOOLEAN_VALUES)
        for spelling in (word, word.title(), word.upper())
    )
)


@dataclass(frozen=True)
class Column:
    """A typed column.

    A number is a float. A date is a float too: whole seconds since 1970, in UTC
    where it has a zone. A category or boolean is an index into `values`.
    """

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    # Texts that mean missing. One such as "-999" or "9999-12-31" covers the number
    # or the date as well as the text.
    markers: tuple[str, ...] = BLANKS
    # Other texts that training saw for a value: (spelling, value).
    spellings: tuple[tuple[str, str], ...] = ()
    # The source listed the values (ARFF, Categorical, ENUM).
    declared: bool = False
    number_format: NumberFormat = NumberFormat()
    date_formats: tuple[str, ...] = ()
    # The latest year that a two-digit year stands for.
    last_year: int = DEFAULT_LAST_YEAR
    # The share of a tree's training rows in which it was missing, where that is known.
    blank_share: float | None = field(default=None, compare=False)
    # Which of " ", "?" and "%" training saw in a column of numbers, dates or booleans.
    # treegen reads them anywhere, but a database then loads the column as text.
    seen_signs: tuple[str, ...] = field(default=(), compare=False)

    @property
    def takes_booleans(self) -> bool:
        """Whether it is a column of numbers in which true and false are 1 and 0."""
        return self.number_format == ZERO_OR_ONE

    @cached_property
    def trims(self) -> bool:
        """Whether spaces around a cell are ignored: not if they tell values apart."""
        texts = {*self.values, *dict(self.spellings), *self.markers}
        return len({text.strip(" ") for text in texts}) == len(texts)

    @cached_property
    def codes(self) -> dict[str, int]:
        """The index in `values` of every text that stands for one, once trimmed."""
        seen = self.seen_codes
        meant = {t: code for t, code in seen.items() if t not in self.missing_texts}
        return seen | {
            t: c for t, c in _boolean_spellings(meant).items() if t not in seen
        }

    @cached_property
    def seen_codes(self) -> dict[str, int]:
        """The part of `codes` that training saw."""
        codes = {value: code for code, value in enumerate(self.values)}
        codes |= {t: codes[value] for t, value in self.spellings if t not in codes}
        if self.trims:
            return {text.strip(" "): code for text, code in codes.items()}
        return codes

    @cached_property
    def texts(self) -> list[list[str]]:
        """For each of `values`, the keys of `codes` that stand for it."""
        texts: list[list[str]] = [[] for _ in self.values]
        for text, code in self.codes.items():
            if text not in self.missing_texts:
                texts[code].append(text)
        return texts

    @cached_property
    def missing_texts(self) -> tuple[str, ...]:
        """The markers of a category column, trimmed as its cells are."""
        if not self.trims:
            return self.markers
        return tuple(dict.fromkeys(text.strip(" ") for text in self.markers))

    @cached_property
    def numeral_spellings(self) -> dict[str, str]:
        """By the text of a number: the category that spells that number in another way.

        The number 7 prints as "7" and matches "007" or "7.0", provided that only one
        category fits.
        """
        claims: dict[str, dict[int, str]] = defaultdict(dict)
        for text, code in self.codes.items():
            if is_numeral(text):
                claims[spell_decimal(Decimal(text))].setdefault(code, text)
        return {
            printed: texts.popitem()[1]
            for printed, texts in sorted(claims.items())
            if len(texts) == 1 and printed not in self.codes
        }

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """The markers that are themselves numbers or dates, as the tree holds them."""
        numbers = set()
        for marker in self.markers:
            if self.kind is Kind.NUMBER and is_numeral(marker):
                numbers.add(float(marker))
            elif self.kind is Kind.DATE:
                with suppress(ValueError, OverflowError):
                    numbers.add(to_seconds(self.parse_date(marker)))
        return tuple(sorted(numbers))

    def parse_date(self, text: str) -> datetime:
        for form in (*self.date_formats, *ISO_FORMATS):
            with suppress(ValueError):
                return parse_date(text, form, self.last_year)
        raise ValueError(text)


def is_numeral(text: str) -> bool:
    return _NUMERAL.fullmatch(text) is not None


def spell_number(number: float) -> str:
    """The shortest text for a number, with no `.0` on a whole one."""
    return str(int(number)) if number.is_integer() else repr(number)


def spell_decimal(number: Decimal) -> str:
    """As `spell_number`, but a whole number keeps all of its digits."""
    if number.is_finite() and number == number.to_integral_value():
        return f"{number.to_integral_value() or Decimal(0):f}"
    return spell_number(float(number))


def _boolean_spellings(codes: dict[str, int]) -> dict[str, int]:
    """Further spellings, with their codes, for categories such as Yes and No.

    Databases load those as booleans, and print them as true, 1 or 1.0.
    """
    # Beside other categories, y and n are more likely yellow and brown.
    all_boolean = all(text.lower() in TRUTH for text in codes)
    texts = [text for text in codes if all_boolean or 1 < len(text) <= len("false")]
    claims = [{codes[t] for t in texts if t.lower() in words} for words in TRUTH_WORDS]
    if not all_boolean and not all(claims):
        return {}
    return {
        printed: min(claim)
        for words, claim in zip(TRUTH_WORDS, claims, strict=True)
        for printed in words[:3]
        if len(claim) == 1
    }
