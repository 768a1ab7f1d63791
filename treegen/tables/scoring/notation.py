"""How the table being scored writes numbers and dates, which may differ from training.

A decimal mark and the order of day and month hold for a whole column, so they are
settled before any row is read.
"""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.arrays import Array, read_array, try_read_array
from treegen.columns.bulk import parse_numbers
from treegen.columns.schema import Column, Kind, NumberFormat, spell_number
from treegen.errors import TreegenError
from treegen.tables.formats.source import Block, Source
from treegen.tables.kinds.dates import date_readings
from treegen.tables.kinds.decimal_marks import choose_decimal_mark
from treegen.tables.kinds.inference import TextColumn
from treegen.tables.kinds.numbers import (
    is_currency,
    is_whole,
    number_formats,
    units_of,
    with_marks,
)
from treegen.tables.kinds.texts import Texts, split_markers, with_markers
from treegen.tables.kinds.years import has_short_year
from treegen.tables.options import ReadingOptions
from treegen.tables.roles.quantities import type_cells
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
        # The columns whose cells so far could be read in two ways. A database has
        # none, since its text is read as generated SQL reads it.
        self._unsettled = {
            at
            for at, column in enumerate(self.columns)
            if column.kind.is_ordered and not given[column.kind] and not source.dialect
        }
        # By column: the texts from which `settle` chooses its notation.
        self._examples: dict[int, list[str]] = defaultdict(list)
        # The decimal marks that the first rows of any column prove.
        self._decimals: set[str] | None = None

    @property
    def is_settled(self) -> bool:
        return not self._unsettled

    def add(self, tested: Sequence[Any], block: Block) -> None:
        for at in sorted(self._unsettled):
            column, cells = self.columns[at], tested[at]
            if self._is_still_whole(at, cells):
                continue
            add = self._add_dates if column.kind is Kind.DATE else self._add_numbers
            if (texts := _texts(column, cells)) is None or add(at, texts):
                self._unsettled.remove(at)
        numbers = {at for at in self._unsettled if self.columns[at].kind is Kind.NUMBER}
        if numbers and self._decimals is None:
            self._decimals = self._decimals_of(block)
            for at in numbers if len(self._decimals) == 1 else ():
                self.columns[at] = _with_decimal(self.columns[at], min(self._decimals))
                self._unsettled.remove(at)

    def settle(self) -> None:
        for at, texts in sorted(self._examples.items()):
            if self.columns[at].kind is Kind.DATE:
                self.columns[at] = self._date_column(self.columns[at], texts)
            elif at in self._unsettled and not is_whole(texts):
                self.columns[at] = self._number_column(at, texts)

    def require_fractions(self, first: Sequence[Any]) -> None:
        """Refuse 41 where the model learned 0.41. `first` is the first block."""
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

    def _is_still_whole(self, at: int, cells: Any) -> bool:
        """Whether a column of whole numbers has only more of them, and no mark."""
        seen = self._examples.get(at)
        was_whole = self.columns[at].kind is Kind.NUMBER and seen and is_whole(seen)
        return (
            bool(was_whole) and arrow.is_text(cells) and not arrow.has_any(cells, ".,")
        )

    def _add_dates(self, at: int, texts: Any) -> bool:
        """Returns whether the order of day and month is now clear."""
        seen = self._examples[at] = self._examples[at][:_EXAMPLES] + texts.to_pylist()
        return bool(seen) and len(date_readings(arrow.from_texts(seen), None)) < 2

    def _date_column(self, column: Column, texts: list[str]) -> Column:
        """Training's formats if they fit, else what training would find in `texts`."""
        # An ARFF file states its format.
        declared = (c for c in self.source.declared.values() if c.name == column.name)
        stated = next((form for c in declared for form in c.date_formats), None)
        if not stated and try_read_array(column, texts) is not None:
            return column
        year = column.last_year if has_short_year(column.date_formats) else None
        options = ReadingOptions(
            date_format=stated, last_year=self.options.last_year or year
        )
        typed = type_cells(column.name, texts, options, None)
        if typed.doubt:
            raise TreegenError(typed.doubt)
        is_date = typed.column.kind is Kind.DATE
        return replace(typed.column, markers=column.markers) if is_date else column

    def _add_numbers(self, at: int, texts: Any) -> bool:
        """Returns whether the decimal mark is now clear."""
        column, form = self.columns[at], self.columns[at].number_format
        # The usual case needs no closer look: a later decimal comma is an error.
        is_usual = self.source.delimiter == "," and form.decimal == "."
        if is_usual and not arrow.has_any(texts, ","):
            return True
        has_mark = pc.match_substring_regex(texts, "[.,]")
        marked, whole = texts.filter(has_mark), texts.filter(pc.invert(has_mark))
        # A few cells nearly always show the mark.
        for some in (marked[:_EXAMPLES], marked) if len(marked) else ():
            values = _without_signs(form, some.to_pylist())
            if len(formats := number_formats(values, None, surely=True)) < 2:
                self.columns[at] = _with_decimal(column, (formats or [form])[0].decimal)
                return True
        new = marked[:_EXAMPLES].to_pylist() + whole[:1].to_pylist()
        seen = self._examples[at] + new
        one_whole = [text for text in seen if is_whole([text])][:1]
        self._examples[at] = with_marks(seen)[:_EXAMPLES] + one_whole
        return False

    def _decimals_of(self, block: Block) -> set[str]:
        texts = (
            Texts.of(cells[:_ROWS_TO_JUDGE_BY])
            for cells in block.columns
            if arrow.is_text(cells)
        )
        marks = (TextColumn("", some, self.options).decimal for some in texts)
        return set(filter(None, marks))

    def _number_column(self, at: int, texts: list[str]) -> Column:
        """Choose the decimal mark, where every cell with one is like 7.200 or 7,200."""
        column = self.columns[at]
        digits = (re.sub(r"\D", "", text) for text in with_marks(texts))
        largest = max(map(float, digits)) / 1000
        decimal = choose_decimal_mark(
            column.name,
            texts,
            delimiter=self.source.delimiter,
            marks_elsewhere=self._decimals or set(),
            expected=column.number_format,
            is_too_small=largest * _FAR_APART < self._scale(at),
        )
        return _with_decimal(column, decimal)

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
    """Extend a column's format by the thousands mark, brackets and currency found."""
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
