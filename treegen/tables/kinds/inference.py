"""The kind of each column of text. Some choices rest on the table's other columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, read_array
from treegen.columns.names import list_names
from treegen.columns.schema import BOOLEAN_VALUES, Column, Kind, NumberFormat
from treegen.columns.times import TIME
from treegen.errors import TreegenError
from treegen.tables.kinds.categories import read_categories
from treegen.tables.kinds.dates import date_readings, day_or_month, looks_like_date
from treegen.tables.kinds.numbers import (
    are_times,
    looks_like_number,
    mark_in_doubt,
    may_be_lists,
    number_formats,
)
from treegen.tables.kinds.texts import Texts, split_markers
from treegen.tables.kinds.years import find_last_year, has_short_year
from treegen.tables.limits import EXACT_INTEGERS
from treegen.tables.options import ReadingOptions
from treegen.tree.model import Label

_GLANCE = 200
# Among this many different numbers or dates, a few other texts are typing slips.
_MANY_VALUES, _FEW_SLIPS, _RARE = 15, 5, 0.05
_CLOSE_BY_CHANCE = 0.01


@dataclass(frozen=True, eq=False)
class Typed:
    """A column with its values. The last three go to the same fields of `Table`."""

    column: Column
    array: Array
    note: str | None = None
    doubt: str | None = None
    as_label: tuple[tuple[Label, ...], Array] | None = None


class TextColumn:
    def __init__(
        self, name: str, texts: Texts, options: ReadingOptions, numeric: bool = False
    ) -> None:
        """`numeric` says that the user called it numbers."""
        self.name, self.texts, self.options = name, texts, options
        self.numeric = numeric
        self.present, self.markers, self.marked = split_markers(
            texts.trimmed, options.markers
        )
        self.glance: list[str] = self.present[:_GLANCE].to_pylist()

    @cached_property
    def values(self) -> list[str]:
        """The distinct texts, trimmed, that are not markers."""
        return list(self.present.to_pylist())

    @cached_property
    def formats(self) -> list[NumberFormat]:
        if not all(map(looks_like_number, self.glance)):
            return []
        return number_formats(self.values, self.options.decimal, surely=self.numeric)

    @property
    def decimal(self) -> str | None:
        """The decimal mark that this column proves."""
        is_proof = len(self.formats) == 1 and not may_be_lists(self.values)
        marks = "".join(self.values) if is_proof else ""
        return self.formats[0].decimal if "." in marks or "," in marks else None

    @property
    def resemblance(self) -> str | None:
        """Whether most of the texts look like "numbers", "dates" or "times"."""
        least = max(_MANY_VALUES, len(self.glance) / 2)
        alike = (k for k, fits in _FITS.items() if sum(map(fits, self.glance)) >= least)
        return next(alike, None)

    def as_typed(self, decimals: set[str], delimiter: str | None) -> Typed | None:
        """The column as booleans, dates or numbers. `decimals` are the file's marks."""
        if not self.glance:
            return None
        if ":" in self.glance[0] and are_times(self.values, surely=self.numeric):
            form = NumberFormat(time=True)
            column = Column(
                self.name, Kind.NUMBER, (), self.markers, number_format=form
            )
            times = self._read(column)
            return times and self._with_text_classes(times)
        if self.numeric:
            return self._as_told(decimals, delimiter)
        if {text.lower() for text in self.glance} <= set(BOOLEAN_VALUES):
            return self._read(
                Column(self.name, Kind.BOOLEAN, BOOLEAN_VALUES, self.markers)
            )
        if self.options.date_format or looks_like_date(self.glance[0]):
            dates = self._as_dates()
            if dates is not None:
                return dates
        return self._as_numbers(decimals, delimiter) if self.formats else None

    def as_categories(self, shared: set[str], chosen: bool) -> Typed:
        """`shared` are the markers of the file's number columns."""
        markers = self.options.markers
        column, codes = read_categories(self.name, self.texts, markers)
        typed = Typed(column, codes)
        found = sorted(shared.intersection(self.markers))
        if found:
            as_label = (column.values, codes)
            column, codes = read_categories(self.name, self.texts, (*markers, *found))
            typed = Typed(column, codes, as_label=as_label)
        if not typed.column.values and not chosen and not found:
            empty = Column(self.name, Kind.NUMBER, markers=markers)
            return Typed(empty, np.full(len(codes), np.nan))
        return typed if chosen else self._despite_slips(typed)

    def _read(self, column: Column) -> Typed | None:
        try:
            per_text = read_array(column, self.texts.distinct)
        except TreegenError:
            return None
        return Typed(column, self.texts.spread(per_text))

    def _as_told(self, decimals: set[str], delimiter: str | None) -> Typed | None:
        """Numbers, as the user asked, with the words among them as missing."""
        if self.formats:
            return self._as_numbers(decimals, delimiter)
        words = sorted({text for text in self.values if not re.search(r"\d", text)})
        if 0 < len(words) < len(set(self.values)):
            typed = self._without(words, decimals, delimiter)
            return typed and replace(typed, note=self._slips_note("numbers", words))
        odd = (text for text in self.values if not looks_like_number(text))
        raise TreegenError(
            f"Column {self.name!r} is in {option('numeric')}, but its cells, such as "
            f"{next(odd, self.values[0])!r}, are not numbers of one form. Give any "
            f"that mean missing to {option('missing')}."
        )

    def _doubted(self, doubt: str) -> Typed:
        return replace(self.as_categories(set(), chosen=True), doubt=doubt)

    def _as_dates(self) -> Typed | None:
        readings = date_readings(self.present, self.options.date_format)
        if len(readings) > 1:
            return self._doubted(day_or_month(self.name, min(self.values), readings))
        if not readings:
            return None
        formats = readings[0].formats
        column = Column(self.name, Kind.DATE, (), self.markers, date_formats=formats)
        if has_short_year(formats):
            return self._in_its_century(column)
        per_text = np.full(len(self.texts.distinct), np.nan)
        per_text[~self.marked] = readings[0].seconds
        return Typed(column, self.texts.spread(per_text))

    def _in_its_century(self, column: Column) -> Typed | None:
        year, note = self.options.last_year, None
        if year is None:
            try:
                year = find_last_year(self.name, self.present, column.date_formats)
            except TreegenError as doubt:
                return self._doubted(str(doubt))
            if year != column.last_year:
                note = (
                    f"Read the years of {self.name!r} as {year - 99} to {year}. "
                    f"{option('last_year')} overrules that."
                )
        typed = self._read(replace(column, last_year=year))
        return typed and replace(typed, note=note)

    def _as_numbers(self, decimals: set[str], delimiter: str | None) -> Typed | None:
        values, markers = self.values, self.markers
        form, note = self.formats[0], None
        if len(self.formats) > 1:
            example = min(v for v in values if "." in v or "," in v)
            mixed = not all("." in value for value in values)
            if len(decimals) == 1:
                form = self.formats[decimals == {","}]
            elif form.thousands and (delimiter == "," or "$" in example):
                note = (
                    f"Read the comma in {example!r}, in column {self.name!r}, as a "
                    f"thousands separator. {option('decimal')} overrules that."
                )
            elif form.thousands or (mixed and (delimiter == ";" or decimals)):
                return self._doubted(mark_in_doubt(self.name, example))
        elif form.decimal == "," and self._is_unproven_comma(decimals, delimiter):
            return self._doubted(
                f"Column {self.name!r} has cells such as "
                f"{min(value for value in values if ',' in value)!r}, which could be "
                f"lists of codes or numbers. Name it in {option('categorical')}, or "
                f"give {option('decimal', ',')}"
            )
        column = Column(self.name, Kind.NUMBER, (), markers, number_format=form)
        if (typed := self._read(column)) is None:
            return None
        if form.percent:
            bare = [value for value in values if "%" not in value]
            sizes = np.abs(read_array(column, bare))
            if (sizes >= 1).any():
                return self._doubted(
                    f"Column {self.name!r} holds percentages, and also numbers with no "
                    f"% sign, such as {bare[int(np.nanargmax(sizes))]!r}. Write the "
                    "sign in every cell."
                )
        typed = self._with_text_classes(typed) if form.limits else typed
        return self._kept_apart(replace(typed, note=note))

    def _with_text_classes(self, typed: Typed) -> Typed:
        """As classes, 08:30 and <5 stay as they are written."""
        column, codes = read_categories(self.name, self.texts, self.markers)
        return replace(typed, as_label=(column.values, codes))

    def _is_unproven_comma(self, decimals: set[str], delimiter: str | None) -> bool:
        if self.options.decimal or self.numeric or "," in decimals:
            return False
        if not may_be_lists(self.values):
            return False
        # Decimal commas are usual beside semicolons, but there too boxes occur alone.
        codes = {code for value in self.values for code in value.split(",")}
        return delimiter != ";" or len(codes.intersection(self.values)) * 2 > len(codes)

    def _kept_apart(self, typed: Typed) -> Typed:
        """Categories in place of long codes that floats would merge."""
        is_long = np.abs(typed.array) >= EXACT_INTEGERS
        positions, rows = np.unique(self.texts.positions[is_long], return_index=True)
        texts = {self.texts.values[at].strip() for at in positions.tolist()}
        if not texts or any(
            "e" in text.lower() or text[-1].isalpha() for text in texts
        ):
            return typed
        column, codes = read_categories(self.name, self.texts, self.markers)
        merged = len(texts) - len(np.unique(typed.array[is_long][rows]))
        # Codes repeat, or count up. Measurements seldom lie so close together.
        repeats = 2 * len(texts) <= np.count_nonzero(is_long)
        if merged > (0 if repeats else len(texts) * _CLOSE_BY_CHANCE):
            return Typed(column, codes)
        return replace(typed, as_label=(column.values, codes))

    def _despite_slips(self, typed: Typed) -> Typed:
        """Numbers or dates, if only a few typing slips made the column categories."""
        kind = self.resemblance
        if kind is None:
            return typed
        values = self.values
        odd = sorted({value for value in values if not _FITS[kind](value)})
        start = f"Column {self.name!r} holds {kind}"
        if problem := _problem(kind, values, odd, self.options.decimal):
            cure = f"Mend the cells, or name the column in {option('categorical')}"
            return replace(typed, doubt=f"{start} {problem}. {cure}.")
        if not odd:
            return typed
        if self._are_slips(odd) and (mended := self._without(odd, set(), None)):
            note = self._slips_note(kind, odd)
            labels = (typed.column.values, typed.array)
            return replace(mended, note=note, as_label=labels)
        note = f"{start}, but also text such as {odd[0]!r}, so it is categories."
        if kind != "dates" and not any(map(str.isdigit, "".join(odd))):
            note += f" {option('numeric')} reads the text as missing."
        return replace(typed, note=note)

    def _are_slips(self, odd: list[str]) -> bool:
        """A few words, or rare cells like `about 12`. Bands like 3+ are values."""
        if len(odd) > _FEW_SLIPS or any(text.endswith("+") for text in odd):
            return False
        garbled = {text for text in odd if any(map(str.isdigit, text))}
        rows = self.texts.counts[
            [text.strip() in garbled for text in self.texts.values]
        ]
        n_rows = max(len(self.texts.positions), self.texts.counts.sum())
        return bool(rows.sum() <= max(1, n_rows * _RARE))

    def _slips_note(self, kind: str, odd: list[str]) -> str:
        listed = list_names(odd)
        return f"Column {self.name!r} holds {kind}, so read as missing: {listed}."

    def _without(
        self, odd: list[str], decimals: set[str], delimiter: str | None
    ) -> Typed | None:
        options = replace(self.options, missing=(*self.options.missing, *odd))
        rest = TextColumn(self.name, self.texts, options, self.numeric)
        return rest.as_typed(decimals, delimiter)


def _is_figure(text: str) -> bool:
    return looks_like_number(text) and not text[-1].isalpha()


_FITS: dict[str, Callable[[str], bool]] = {
    "numbers": _is_figure,
    "dates": looks_like_date,
    "times": lambda text: bool(TIME.fullmatch(text)),
}


def _problem(kind: str, values: list[str], odd: list[str], decimal: str | None) -> str:
    """Why a column that is plainly numbers or dates cannot be read, if so."""
    if kind == "times":
        return ""
    if kind == "dates":
        return "" if odd else "that mix day first and month first, or many formats"
    if odd:
        trailing = all(text[-1] == "-" and _is_figure(text[:-1]) for text in odd)
        return f"with the minus sign last, such as {odd[0]!r}" if trailing else ""
    marked = sorted(value for value in values if "." in value or "," in value)
    first_with: dict[str, str] = {}
    for value in marked[:: len(marked) // 10_000 + 1]:
        formats = number_formats([value], None)
        if not formats:
            return ""
        if len(formats) == 1:
            first_with.setdefault(formats[0].decimal, value)
    if len(first_with) > 1:
        return f"with both decimal marks, such as {list_names([*first_with.values()])}"
    if decimal and (others := [v for m, v in first_with.items() if m != decimal]):
        return f"such as {others[0]!r}, which do not fit {option('decimal', decimal)}"
    return ""
