"""The kind of each column of text. Some choices rest on the table's other columns."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, read_array, try_read_array
from treegen.columns.cells import read_cell
from treegen.columns.names import list_names
from treegen.columns.schema import BOOLEAN_VALUES, Column, Kind, NumberFormat
from treegen.errors import TreegenError
from treegen.tables.kinds.categories import read_categories
from treegen.tables.kinds.dates import looks_like_date, only_reading
from treegen.tables.kinds.decimal_marks import choose_decimal_mark, conflict_of_marks
from treegen.tables.kinds.numbers import (
    are_times,
    is_whole,
    looks_like_number,
    may_be_lists,
    number_formats,
    unit_of,
    with_marks,
)
from treegen.tables.kinds.odd_cells import Form, are_few, number_form, usual_form
from treegen.tables.kinds.texts import Texts, signs_in, split_markers
from treegen.tables.kinds.years import find_last_year, has_short_year
from treegen.tables.limits import EXACT_INTEGERS
from treegen.tables.options import ReadingOptions
from treegen.tree.predictor import Label
from treegen.wording import counted

_SAMPLE = 200
_CLOSE_BY_CHANCE = 0.01


@dataclass(frozen=True, eq=False)
class Typed:
    """A column and its values. `Table` explains `note`, `doubt` and `as_label`."""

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
        self.sample: list[str] = self.present[:_SAMPLE].to_pylist()

    @cached_property
    def values(self) -> list[str]:
        """The distinct texts, trimmed, that are not markers."""
        return list(self.present.to_pylist())

    @cached_property
    def formats(self) -> list[NumberFormat]:
        if not all(map(looks_like_number, self.sample)):
            return []
        return number_formats(self.values, self.options.decimal, surely=self.numeric)

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if this column can be read with only one of the two."""
        is_proof = len(self.formats) == 1 and not may_be_lists(self.values)
        return (
            self.formats[0].decimal if is_proof and not is_whole(self.values) else None
        )

    @cached_property
    def usual_form(self) -> Form | None:
        """The form of most texts, if they are numbers, dates or times."""
        return usual_form(self.sample)

    def as_typed(self, decimals: set[str], delimiter: str | None) -> Typed | None:
        """The column as booleans, dates or numbers. `decimals` are the file's marks."""
        typed = self._every_cell(decimals, delimiter)
        typed = typed or self._despite_odd_cells(decimals, delimiter)
        if typed is None and self.numeric and self.sample:
            raise TreegenError(
                f"Column {self.name!r} is in {option('numeric')}, but its cells, such "
                f"as {self.sample[0]!r}, are not numbers of one form."
            )
        if typed is None or typed.column.kind is Kind.CATEGORY:
            return typed
        column = replace(typed.column, seen_signs=signs_in(self.texts.distinct))
        return replace(typed, column=column)

    def _every_cell(self, decimals: set[str], delimiter: str | None) -> Typed | None:
        """The typed column, or None unless one kind fits every cell."""
        if not self.sample:
            return None
        if ":" in self.sample[0] and are_times(self.values, surely=self.numeric):
            form = NumberFormat(time=True)
            column = Column(
                self.name, Kind.NUMBER, (), self.markers, number_format=form
            )
            times = self._read(column)
            return times and self._with_text_classes(times)
        try:
            if not self.numeric and (typed := self._as_booleans() or self._as_dates()):
                return typed
            return self._as_numbers(decimals, delimiter) if self.formats else None
        except TreegenError as doubt:
            return self._doubted(str(doubt))

    def as_categories(self, shared: set[str], chosen: bool) -> Typed:
        """`shared` are the texts that mean missing in the file's number columns.

        `chosen` says that the user or a schema made the column categories.
        """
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
        if not chosen and (form := self.usual_form) and (odd := self._odd_cells(form)):
            note = (
                f"Column {self.name!r} holds {form.kind}, but also text such as "
                f"{min(odd)!r}, so it is categories."
            )
            cure = f" {option('numeric')} reads that text as missing."
            return replace(typed, note=note + cure * (form.kind != "dates"))
        return typed

    def _read(self, column: Column) -> Typed | None:
        per_text = try_read_array(column, self.texts.distinct)
        return None if per_text is None else Typed(column, self.texts.spread(per_text))

    def _doubted(self, doubt: str) -> Typed:
        return replace(self.as_categories(set(), chosen=True), doubt=doubt)

    def _as_booleans(self) -> Typed | None:
        if not {text.lower() for text in self.sample} <= set(BOOLEAN_VALUES):
            return None
        return self._read(Column(self.name, Kind.BOOLEAN, BOOLEAN_VALUES, self.markers))

    def _as_dates(self) -> Typed | None:
        given = self.options.date_format
        if not (given or looks_like_date(self.sample[0])):
            return None
        if (reading := only_reading(self.name, self.present, given)) is None:
            return None
        formats = reading.formats
        column = Column(self.name, Kind.DATE, (), self.markers, date_formats=formats)
        if has_short_year(formats):
            return self._with_century(column)
        per_text = np.full(len(self.texts.distinct), np.nan)
        per_text[~self.marked] = reading.seconds
        return Typed(column, self.texts.spread(per_text))

    def _with_century(self, column: Column) -> Typed | None:
        given, note = self.options.last_year, None
        year = given or find_last_year(self.name, self.present, column.date_formats)
        if not given and year != column.last_year:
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
            decimal = choose_decimal_mark(
                self.name, values, delimiter=delimiter, marks_elsewhere=decimals
            )
            form = self.formats[decimal == ","]
            if form.thousands and len(decimals) != 1:
                note = (
                    f"Read the comma in {min(with_marks(values))!r}, in column "
                    f"{self.name!r}, as a thousands separator. {option('decimal')} "
                    "overrules that."
                )
        elif form.decimal == "," and self._is_unproven_comma(decimals, delimiter):
            raise TreegenError(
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
                raise TreegenError(
                    f"Column {self.name!r} holds percentages, and also numbers with no "
                    f"% sign, such as {bare[int(np.nanargmax(sizes))]!r}. Write the "
                    "sign in every cell."
                )
        typed = self._with_text_classes(typed) if form.limits else typed
        return self._unless_long_codes(replace(typed, note=note))

    def _with_text_classes(self, typed: Typed) -> Typed:
        """If the column becomes the label, 08:30 and <5 are classes as written."""
        column, codes = read_categories(self.name, self.texts, self.markers)
        return replace(typed, as_label=(column.values, codes))

    def _is_unproven_comma(self, decimals: set[str], delimiter: str | None) -> bool:
        if self.options.decimal or self.numeric or "," in decimals:
            return False
        if not may_be_lists(self.values):
            return False
        # Decimal commas are usual in a file with semicolons. There, suspect lists of
        # codes only if most of the codes also occur alone.
        codes = {code for value in self.values for code in value.split(",")}
        return delimiter != ";" or len(codes.intersection(self.values)) * 2 > len(codes)

    def _unless_long_codes(self, typed: Typed) -> Typed:
        """`typed`, or categories if the numbers are codes that floats would merge."""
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

    def _odd_cells(self, form: Form) -> Counter[str]:
        """The texts that are neither of this form nor markers, and their rows."""
        odd: Counter[str] = Counter()
        counts = self.texts.counts[~self.marked].tolist()
        for text, rows in zip(self.values, counts, strict=True):
            if not form.fits(text):
                odd[text] += rows
        return odd

    def _despite_odd_cells(
        self, decimals: set[str], delimiter: str | None
    ) -> Typed | None:
        """Numbers, dates or times, with the few cells that are not as missing."""
        form = self.usual_form
        if self.numeric and (form is None or form.kind != "times"):
            form = number_form(self.values, surely=True)
        if form is None:
            return None
        odd = self._odd_cells(form)
        # To read 12- as missing would lose every negative number.
        negative = [t for t in odd if t[-1] == "-" and form.fits(t[:-1])]
        others = {text: odd[text] for text in odd.keys() - set(negative)}
        filled = int(self.texts.counts[~self.marked].sum())
        if not (self.numeric or are_few(others, filled)):
            return None
        if form.kind == "numbers":
            if negative:
                problem = f"with the minus sign last, such as {min(negative)!r}"
                return self._unreadable(form, problem)
            if conflict := conflict_of_marks(self.values, self.options.decimal):
                return self._unreadable(form, conflict)
        typed = self._without(sorted(odd), form, decimals, delimiter)
        if typed is None and form.kind == "dates":
            return self._unreadable(
                form, "that mix day first and month first, or many formats"
            )
        if typed and (bare := _bare_within_range(typed, [*odd])):
            odd = Counter({text: n for text, n in odd.items() if text not in bare})
            typed = self._without(sorted(odd), form, decimals, delimiter)
        if typed is None or typed.doubt or not odd:
            return typed
        column, codes = read_categories(self.name, self.texts, self.options.markers)
        note = (
            f"Column {self.name!r} holds {form.kind}, so read "
            f"{counted(odd.total(), 'cell')} as missing: {list_names(sorted(odd))}."
        )
        note = " ".join(filter(None, [note, typed.note]))
        return replace(typed, note=note, as_label=(column.values, codes))

    def _unreadable(self, form: Form, problem: str) -> Typed:
        return self._doubted(
            f"Column {self.name!r} holds {form.kind} {problem}. Mend the cells, or "
            f"name the column in {option('categorical')} or {option('ignore')}."
        )

    def _without(
        self, odd: list[str], form: Form, decimals: set[str], delimiter: str | None
    ) -> Typed | None:
        options = replace(self.options, missing=(*self.options.missing, *odd))
        numeric = self.numeric or form.needs_unit
        rest = TextColumn(self.name, self.texts, options, numeric)
        return rest._every_cell(decimals, delimiter)


def _bare_within_range(typed: Typed, odd: list[str]) -> set[str]:
    """The odd numbers that only lack the column's unit, as their size shows."""
    bare = set()
    if typed.column.kind is Kind.NUMBER and not typed.column.number_format.time:
        column = replace(typed.column, markers=())
        low, high = np.fmin.reduce(typed.array), np.fmax.reduce(typed.array)
        for text in odd:
            with suppress(TreegenError):
                if unit_of(text) == "" and low <= read_cell(column, text) <= high:
                    bare.add(text)
    return bare
