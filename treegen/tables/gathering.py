"""One pass over a source, keeping each column in its smallest form.

Text that starts as numbers is converted block by block, so a large file is never held
as text. If a later block proves that guess wrong, the column is read again.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.arrays import Array, Floats, read_array
from treegen.columns.bulk import parse_date, parse_numbers
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.parallel import parallel_map
from treegen.tables.budget import TooLarge, row_bytes
from treegen.tables.formats.source import Block, Source
from treegen.tables.kinds.numbers import (
    DEFAULT_FORMAT,
    has_comma_number,
    has_leading_zero,
    is_whole,
    may_be_lists,
    number_formats,
)
from treegen.tables.kinds.texts import Texts, signs_in, split_markers
from treegen.tables.kinds.years import has_short_year
from treegen.tables.limits import EXACT_INTEGERS, MAX_CLASSES
from treegen.tables.options import ReadingOptions, find_names
from treegen.tables.parts import Gathered, Guess, Numbers, Part, Unusable
from treegen.tables.tidying import Skipped, tidy

_SAMPLE = 64
_ROWS_FOR_THREADS = 100_000
_NESTED = (list, tuple, dict, set, bytes, np.ndarray)

# Of one block: its rows, their weights, the rows skipped, and a part for each column.
Converted = tuple[int, Floats | None, Skipped, list[Part]]


class Gatherer:
    def __init__(
        self,
        source: Source,
        options: ReadingOptions,
        as_text: set[int],
        budget: int | None = None,
    ) -> None:
        self.budget = budget
        # How many rows fit the budget, estimated from the first block.
        self.capacity: int | None = None
        self.source, self.options, self.as_text = source, options, set(as_text)
        self.numeric = find_names(options.numeric, source.names)
        if both := self.numeric & as_text:
            name = source.names[min(both)]
            raise TreegenError(
                f"{name!r} is in both {option('numeric')} and {option('categorical')}."
            )
        self.as_text |= {
            at
            for at, column in source.declared.items()
            if not column.kind.is_ordered or has_short_year(column.date_formats)
        }
        self.n_rows = 0
        self.weights: Floats | None = None
        self.skipped: Skipped = Counter()
        self._guesses: list[Guess | None] = []
        # Columns of long whole numbers that the first rows show to be measurements.
        self._measurements: set[int] = set()

    def gather(self) -> list[Gathered]:
        columns = self._pass(list(range(len(self.source.names))))
        self._read_as_text(columns, [len(column.part_types) > 1 for column in columns])
        # If the file may use decimal commas, 1.234 could be 1234: read it as text.
        unproven = [column.unproven for column in columns]
        if any(unproven) and self._has_commas(columns):
            self._read_as_text(columns, unproven)
        for at, guess in enumerate(self._guesses):
            columns[at].guess = None if at in self.as_text else guess
        return columns

    def _read_as_text(self, columns: list[Gathered], wanted: list[bool]) -> None:
        if positions := [at for at, again in enumerate(wanted) if again]:
            self.as_text.update(positions)
            for at, column in zip(positions, self._pass(positions), strict=True):
                columns[at] = column

    def _has_commas(self, columns: list[Gathered]) -> bool:
        texts = (p for column in columns for p in column.parts if isinstance(p, Texts))
        return (
            self.source.delimiter == ";"
            or any(guess.decimal == "," for guess in self._guesses if guess)
            or any(has_comma_number(p.distinct) for p in texts if p.declared is None)
        )

    def _pass(self, positions: list[int]) -> list[Gathered]:
        columns = [Gathered() for _ in positions]
        sizes, weights, self.skipped = [], [], Counter()
        self.n_rows = 0
        for size, weight, skipped, parts in self._converted(positions):
            self.n_rows += size
            self._check_budget(size, parts)
            sizes.append(size)
            weights.append(weight)
            self.skipped += skipped
            for column, part in zip(columns, parts, strict=False):
                column.add(part)
        if any(weight is not None for weight in weights):
            pairs = zip(sizes, weights, strict=True)
            self.weights = np.concatenate(
                [np.ones(n) if w is None else w for n, w in pairs]
            )
        return columns

    def _check_budget(self, size: int, parts: list[Part]) -> None:
        if self.budget is None or not size:
            return
        if self.capacity is None:
            self.capacity = self.budget // row_bytes(parts, size)
        if max(self.n_rows, self.source.least_rows) > self.capacity:
            raise TooLarge(self.source.title, self.budget, self.capacity)

    def _converted(self, positions: list[int]) -> Iterator[Converted]:
        return self.source.map(
            lambda block: self._convert(*tidy(block, self.source), positions)
        )

    def _convert(
        self, block: Block, skipped: Skipped, positions: list[int]
    ) -> Converted:
        first = not self._guesses
        if first:
            self._guess(block)
        parts = parallel_map(
            lambda at: self._part_without_rounding(at, block.columns[at], first),
            positions if len(block) else [],
            worthwhile=first and len(block) > _ROWS_FOR_THREADS,
        )
        return len(block), block.weights, skipped, parts

    def _guess(self, block: Block) -> None:
        rows = arrow.from_numpy(np.arange(0, len(block), len(block) // _SAMPLE + 1))
        self._guesses = [
            self._guess_numbers(raw.take(rows).drop_null())
            if arrow.is_text(raw) and at not in self.as_text
            else None
            for at, raw in enumerate(block.columns)
        ]

    def _guess_numbers(self, sample: Any) -> Guess | None:
        trimmed = pc.utf8_trim_whitespace(sample)
        present, markers, _ = split_markers(trimmed, self.options.markers)
        values = present.to_pylist()
        given = self.options.date_format
        if given and values and not math.isnan(parse_date(values[0], given)):
            return None
        formats, whole = number_formats(values, self.options.decimal), is_whole(values)
        if not formats or (len(formats) > 1 and formats[0].thousands):
            return None
        # Only all of a column's cells show whether these are numbers of one form.
        if formats[0].percent or formats[0].limits or may_be_lists(values):
            return None
        if self.source.dialect and formats[0] != DEFAULT_FORMAT:
            return None
        column = Column("", Kind.NUMBER, markers=markers, number_format=formats[0])
        proven = not whole and len(formats) == 1
        return Guess(column, whole, formats[0].decimal if proven else None)

    def _part_without_rounding(self, at: int, raw: Any, first: bool) -> Part:
        """As `_part`, but whole numbers too long for a float stay text, as codes."""
        part = self._part(at, raw)
        if not isinstance(part, Numbers) or at in self._measurements:
            return part
        if _holds_floats(raw) or not _has_long_numbers(part.values):
            return part
        # Holding a large column of different values as text would be slow.
        if first and len(np.unique(part.values)) > max(0.99 * len(raw), MAX_CLASSES):
            self._measurements.add(at)
            return part
        return Texts.of(raw)

    def _part(self, at: int, raw: Any) -> Part:
        guess = None if at in self.as_text else self._guesses[at]
        if guess is not None and arrow.is_text(raw):
            return _confirm(guess, raw) or Texts.of(raw)
        if at in self.source.unusable or _is_unusable(raw):
            return Unusable()
        is_declared = getattr(getattr(raw, "type", None), "ordered", False)
        if is_declared and at not in self.numeric:
            return replace(Texts.of(raw), declared=arrow.encode(raw)[0].to_pylist())
        kind = None if at in self.as_text else _native_kind(raw)
        if kind is None:
            return Texts.of(raw)
        if kind is Kind.BOOLEAN and not isinstance(raw, np.ndarray):
            raw = raw.cast(pa.int8())
        read_as = Kind.DATE if kind is Kind.DATE else Kind.NUMBER
        markers = () if kind is Kind.BOOLEAN else self.options.markers
        return Numbers(kind, read_array(Column("", read_as, markers=markers), raw))


def _confirm(guess: Guess, texts: Any) -> Numbers | None:
    """A block's texts as numbers, or None if they do not fit the guess."""
    parsed = parse_numbers(guess.column, texts)
    if parsed is None or (guess.whole and has_leading_zero(texts)):
        return None
    unproven = guess.decimal is None and arrow.has_any(texts, ".")
    numbers, markers = parsed
    blanks = texts.filter(arrow.from_numpy(np.isnan(numbers))) if markers else None
    signs = () if blanks is None else signs_in(blanks.unique())
    return Numbers(Kind.NUMBER, numbers, frozenset(markers), True, unproven, signs)


def _holds_floats(raw: Any) -> bool:
    if isinstance(raw, np.ndarray):
        return bool(raw.dtype.kind == "f")
    return bool(pa.types.is_floating(raw.type))


def _has_long_numbers(numbers: Floats) -> bool:
    extremes = (np.fmin.reduce(numbers), np.fmax.reduce(numbers))
    return any(abs(number) >= EXACT_INTEGERS for number in extremes)


def _sample(objects: Array) -> Array:
    return objects[:: len(objects) // 1000 + 1]


def _is_unusable(raw: Any) -> bool:
    if isinstance(raw, np.ndarray):
        if raw.dtype.kind != "O":
            return raw.dtype.kind in "mcSV"
        return any(issubclass(each, _NESTED) for each in set(map(type, _sample(raw))))
    tests = ("nested", "binary", "large_binary", "binary_view", "duration", "interval")
    return any(getattr(pa.types, f"is_{test}")(raw.type) for test in tests)


def _native_kind(raw: Any) -> Kind | None:
    if not isinstance(raw, np.ndarray):
        if arrow.is_number(raw) or pa.types.is_decimal(raw.type):
            return Kind.NUMBER
        if pa.types.is_boolean(raw.type):
            return Kind.BOOLEAN
        return Kind.DATE if arrow.is_moment(raw) else None
    if raw.dtype.kind != "O":
        kinds = {"b": Kind.BOOLEAN, "M": Kind.DATE} | dict.fromkeys("iuf", Kind.NUMBER)
        return kinds.get(raw.dtype.kind)
    if any(isinstance(cell, str) for cell in _sample(raw)):
        return None
    types: set[Any] = set(map(type, raw)) - {type(None)}
    numeric = all(s not in (bool, complex) and issubclass(s, Number) for s in types)
    return Kind.NUMBER if types and numeric else None
