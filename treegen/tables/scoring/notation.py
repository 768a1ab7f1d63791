"""How the table being scored writes numbers and dates, which may differ from training.

A decimal mark and the order of day and month hold for a whole column, so they are
settled before any row is read.
"""

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.arrays import Array, read_array
from treegen.columns.bulk import parse_numbers
from treegen.columns.schema import Column, Kind, NumberFormat, spell_number
from treegen.errors import TreegenError
from treegen.tables.formats.source import Block, Source
from treegen.tables.kinds.dates import date_readings, only_reading
from treegen.tables.kinds.decimal_marks import choose_decimal_mark
from treegen.tables.kinds.inference import TextColumn
from treegen.tables.kinds.numbers import (
    is_currency,
    number_formats,
    units_of,
)
from treegen.tables.kinds.texts import Texts, split_markers, with_markers
from treegen.tables.kinds.years import find_last_year, has_short_year
from treegen.tables.options import ReadingOptions
from treegen.tree.ensemble import Model
from treegen.tree.nodes import ThresholdSplit

_EXAMPLES = 200
_ROWS_TO_JUDGE_BY = 5_000
# The two readings of 7.200 differ by 1000 times, and this is halfway between them.
_FAR_APART = math.sqrt(1000)


def overruled(column: Column, options: ReadingOptions) -> Column:
    """The column as training read it, changed by any reading options given now."""
    if options.missing:
        markers = with_markers(column.markers, set(options.missing))
        column = replace(column, markers=markers)
    if column.kind is Kind.NUMBER and options.decimal:
        column = _with_decimal(column, options.decimal)
    if column.kind is Kind.DATE and options.date_format:
        column = replace(column, date_formats=(options.date_format,))
    if options.last_year and has_short_year(column.date_formats):
        column = replace(column, last_year=options.last_year)
    return column


class Notation:
    """Call `add` until it `is_settled` or the blocks end, `settle`, then `read`."""

    def __init__(self, model: Model, source: Source, options: ReadingOptions) -> None:
        self.model, self.source, self.options = model, source, options
        self.columns = [overruled(column, options) for column in model.columns]
        given = {Kind.NUMBER: options.decimal, Kind.DATE: options.date_format}
        # For each column still in question: cells that could be read in two ways.
        # Text in a database is read as generated SQL reads it.
        self._unsettled: dict[int, list[str]] = {
            at: []
            for at, column in enumerate(self.columns)
            if column.kind.is_ordered and not given[column.kind] and not source.dialect
        }
        # For each date column whose order is no longer in question: its texts.
        self._dates: dict[int, list[str]] = {}
        self._has_whole_numbers: set[int] = set()
        # The decimal marks that the first rows of any column prove.
        self._decimals: set[str] | None = None

    @property
    def is_settled(self) -> bool:
        return not self._unsettled

    def add(self, tested: Sequence[Any], block: Block) -> None:
        for at in list(self._unsettled):
            if self.columns[at].kind is Kind.DATE:
                self._add_dates(at, tested[at])
            else:
                self._add_numbers(at, tested[at])
        numbers = [at for at in self._unsettled if self.columns[at].kind is Kind.NUMBER]
        if numbers and self._decimals is None:
            self._decimals = self._decimals_of(block)
            for at in numbers if len(self._decimals) == 1 else ():
                self._set_decimal(at, min(self._decimals))

    def settle(self) -> None:
        for at, texts in (self._unsettled | self._dates).items():
            if texts and self.columns[at].kind is Kind.DATE:
                self.columns[at] = self._date_column(self.columns[at], texts)
            elif texts:
                self._set_decimal(at, self._choose_decimal(at, texts))

    def require_fractions(self, first: Sequence[Any]) -> None:
        """Refuse 41 where the tree learned 0.41. `first` is the first block."""
        for at, column in enumerate(self.columns):
            if column.number_format.percent:
                self._refuse_percentage_points(at, first[at])

    def read(self, at: int, cells: Any) -> Array:
        column = self.columns[at]
        if column.kind is Kind.CATEGORY or self.source.dialect:
            return read_array(column, cells)
        is_number = column.kind is Kind.NUMBER
        if (
            is_number
            and arrow.is_text(cells)
            and (parsed := parse_numbers(column, cells))
        ):
            return parsed[0]
        if (texts := _distinct_texts(cells)) is not None:
            # As in training, #DIV/0! and its like are missing.
            values, markers, _ = split_markers(texts, column.markers)
            column = replace(column, markers=markers)
            column = _with_signs_of(column, values.to_pylist()) if is_number else column
        try:
            return read_array(column, cells)
        except TreegenError as error:
            advice = f"If that means missing, give it to {option('missing')}."
            raise TreegenError(f"{error} {advice}") from None

    def _add_dates(self, at: int, cells: Any) -> None:
        if (texts := _texts(self.columns[at], cells)) is None:
            del self._unsettled[at]
            return
        seen = self._unsettled[at] = self._unsettled[at][:_EXAMPLES] + texts.to_pylist()
        if seen and len(date_readings(arrow.from_texts(seen), None)) < 2:
            self._dates[at] = self._unsettled.pop(at)

    def _date_column(self, column: Column, texts: list[str]) -> Column:
        cells = arrow.from_texts(texts)
        declared = {c.name: c for c in self.source.declared.values()}.get(column.name)
        if declared and declared.date_formats:
            # An ARFF file states its format.
            formats = declared.date_formats
        elif _can_read(column, cells):
            return column
        elif reading := only_reading(column.name, cells, None):
            formats = reading.formats
        else:
            return column
        if self.options.last_year or not has_short_year(column.date_formats):
            year = self.options.last_year or find_last_year(column.name, cells, formats)
            column = replace(column, last_year=year)
        return replace(column, date_formats=formats)

    def _add_numbers(self, at: int, cells: Any) -> None:
        column = self.columns[at]
        form = column.number_format
        marks = _marks_in(cells)
        # The usual case needs no closer look: a later decimal comma is an error.
        is_usual = self.source.delimiter == "," and form.decimal == "."
        if is_usual and "," not in marks:
            del self._unsettled[at]
        elif not marks:
            self._has_whole_numbers.add(at)
        elif (texts := _texts(column, cells)) is None:
            del self._unsettled[at]
        else:
            marked = texts.filter(pc.match_substring_regex(texts, "[.,]"))
            if len(marked) < len(texts):
                self._has_whole_numbers.add(at)
            # A few cells nearly always show the mark.
            for some in (marked[:_EXAMPLES], marked) if len(marked) else ():
                values = some.to_pylist()
                formats = number_formats(
                    _without_signs(form, values), None, surely=True
                )
                if len(formats) < 2:
                    self._set_decimal(at, (formats or [form])[0].decimal)
                    return
                self._unsettled[at] = self._unsettled[at] or values

    def _decimals_of(self, block: Block) -> set[str]:
        texts = (
            Texts.of(cells[:_ROWS_TO_JUDGE_BY])
            for cells in block.columns
            if arrow.is_text(cells)
        )
        marks = (TextColumn("", some, self.options).decimal for some in texts)
        return set(filter(None, marks))

    def _set_decimal(self, at: int, decimal: str) -> None:
        self.columns[at] = _with_decimal(self.columns[at], decimal)
        self._unsettled.pop(at, None)

    def _choose_decimal(self, at: int, texts: list[str]) -> str:
        """The decimal mark, where every cell with a mark is like 7.200 or 7,200."""
        column = self.columns[at]
        largest = max(float(re.sub(r"\D", "", text)) for text in texts) / 1000
        return choose_decimal_mark(
            column.name,
            texts[0],
            delimiter=self.source.delimiter,
            marks_elsewhere=self._decimals or set(),
            has_whole_numbers=at in self._has_whole_numbers,
            expected=column.number_format,
            is_too_small=largest * _FAR_APART < self._scale(at),
        )

    def _refuse_percentage_points(self, at: int, cells: Any) -> None:
        column = self.columns[at]
        if (texts := _texts(column, cells)) is not None:
            signed = arrow.to_numpy(pc.match_substring(texts, "%"), bool)
            if signed.any():
                cells = texts.filter(arrow.from_numpy(~signed))
        sizes = np.abs(self.read(at, cells))
        sizes = np.sort(sizes[sizes > 0])
        limit = max(1.0, 10 * self._scale(at))
        if len(sizes) and limit < (middle := sizes[len(sizes) // 2]) <= 100 * limit:
            number = spell_number(float(middle))
            raise TreegenError(
                f"Column {column.name!r} has numbers such as {number}, and the tree "
                f"learned fractions. If that means {number}%, write the % sign, or "
                "divide the column by 100."
            )

    def _scale(self, at: int) -> float:
        """The size of the largest threshold on a column."""
        splits = (n for n in self.model.nodes if isinstance(n, ThresholdSplit))
        sizes = (abs(split.threshold) for split in splits if split.column == at)
        # A test that only asks whether a value is missing has no real threshold.
        return max((size for size in sizes if size < sys.float_info.max), default=0.0)


def _distinct_texts(cells: Any) -> Any:
    """The trimmed texts of a column, or None if its type is not text."""
    if arrow.is_text(cells):
        return Texts.of(cells).trimmed
    if not isinstance(cells, np.ndarray):
        is_coded = pa.types.is_dictionary(cells.type)
        return _distinct_texts(arrow.encode(cells)[0]) if is_coded else None
    if cells.dtype.kind != "O":
        return None
    return _distinct_texts(arrow.from_texts([c for c in cells if isinstance(c, str)]))


def _texts(column: Column, cells: Any) -> Any:
    """As `_distinct_texts`, without the markers of missing values."""
    texts = _distinct_texts(cells)
    return None if texts is None else split_markers(texts, column.markers)[0]


def _marks_in(cells: Any) -> set[str]:
    """The points and commas that a column may hold."""
    if not arrow.is_text(cells):
        return set(".,")
    data = [arrow.text_bytes(chunk)[0] for chunk in arrow.chunks(cells)]
    return {mark for mark in ".," if any(ord(mark) in some for some in data)}


def _can_read(column: Column, cells: Any) -> bool:
    try:
        read_array(column, cells)
    except TreegenError:
        return False
    return True


def _with_decimal(column: Column, decimal: str) -> Column:
    form = column.number_format
    if decimal == form.decimal:
        return column
    thousands = form.decimal if form.thousands == decimal else form.thousands
    form = replace(form, decimal=decimal, thousands=thousands, whole=False)
    return replace(column, number_format=form)


def _without_signs(form: NumberFormat, texts: list[str]) -> list[str]:
    for old, new in form.replacements:
        texts = [text.replace(old, new).strip() for text in texts]
    return texts


def _with_signs_of(column: Column, texts: list[str]) -> Column:
    """The column, able to read these texts' thousands marks, brackets and currency."""
    form = column.number_format
    found = number_formats(_without_signs(form, texts), form.decimal, surely=True)
    if not found:
        return column
    if found[0].percent and not form.percent:
        example = next(text for text in texts if "%" in text)
        raise TreegenError(
            f"Column {column.name!r} holds {example!r}, and training saw no "
            "percentages. Write the numbers as training had them."
        )
    # Another currency, or any new unit, may mean another scale.
    units = units_of(found[0])
    if units and (units_of(form) or not all(map(is_currency, units))):
        return column
    replacements = form.replacements + found[0].replacements
    form = replace(form, thousands=found[0].thousands, replacements=replacements)
    form = replace(form, limits=form.limits or found[0].limits)
    return replace(column, number_format=form)
