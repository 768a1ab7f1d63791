"""How generated Python reads raw cells, with no more code than each column needs."""

import re
from collections.abc import Collection, Mapping, Sequence

from treegen.backends.python.formatting import Bracketed, literal, statement
from treegen.columns.dates import DEFAULT_LAST_YEAR, date_boundary
from treegen.columns.schema import BLANKS, Column, Kind
from treegen.columns.times import TIME_PATTERN

# What `str` or `cells.spell` can make of a number, a boolean or a null.
_SPELLS_NON_TEXT = re.compile(
    r"[-+./e\d]*\d[-+./e\d]*|-?(inf|Infinity)|(?i:true|false)|None|nan|-?NaN|NaT|<NA>"
)


class Reader:
    """Writes the opening lines of each function, and notes what they call for."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = variables
        # The helpers that are called, each with the options that it is given.
        self.helpers: dict[str, set[str]] = {}
        self.constants: dict[str, str] = {}
        self._names: dict[str, dict[str, str]] = {}

    def lines(
        self, columns: Sequence[Column], tested_for_missing: Collection[str]
    ) -> list[str]:
        quick = [column for column in columns if _float_suffices(column)]
        lines = []
        if quick:
            lines.append("    try:")
            for column in quick:
                call = f"float(row[{literal(column.name)}])"
                lines.append(statement(2, f"{self.variables[column.name]} = ", call))
            lines.append("    except (OverflowError, TypeError, ValueError):")
            lines += [self._by_helper(2, column) for column in quick]
        for column in columns:
            if _text_suffices(column) and column.name not in tested_for_missing:
                self.helpers["text"] = set()
                call = f"_text(row[{literal(column.name)}])"
                lines.append(statement(1, f"{self.variables[column.name]} = ", call))
            elif not _float_suffices(column):
                lines.append(self._by_helper(1, column))
        return lines

    def _by_helper(self, depth: int, column: Column) -> str:
        variable = self.variables[column.name]
        options = {name: literal(value) for name, value in _options(column).items()}
        if column.kind is Kind.CATEGORY:
            for option, entries in _lookups(column).items():
                pairs = [f"{literal(a)}: {literal(b)}" for a, b in entries.items()]
                if pairs:
                    options[option] = self._constant(option, Bracketed("{", pairs, "}"))
        if column.takes_booleans:
            options["replacements"] = self._constant("truths", options["replacements"])
        if "shape" in options:
            options["shape"] = self._constant("number_shape", options["shape"])
        if "times" in options:
            self._constant("time", literal(TIME_PATTERN))
        self.helpers.setdefault(column.kind.value, set()).update(options)
        keywords = [f"{option}={value}" for option, value in options.items()]
        call = Bracketed(
            f"_{column.kind}(", ["row", literal(column.name), *keywords], ")"
        )
        return statement(depth, f"{variable} = ", call)

    def _constant(self, stem: str, value: str | Bracketed) -> str:
        """The name of a constant, which columns with an equal one share."""
        names = self._names.setdefault(stem, {})
        number = f"_{len(names) + 1}" if names else ""
        name = names.setdefault(repr(value), f"_{stem.upper()}{number}")
        self.constants[name] = statement(0, f"{name} = ", value)
        return name


def _lookups(column: Column) -> dict[str, dict[str, str]]:
    """The category that each number, such as 7 for "007", or boolean stands for."""
    unseen = column.codes.keys() - column.seen_codes.keys()
    return {
        "numerals": column.numeral_spellings,
        "booleans": {
            text: column.texts[code][0]
            for text, code in column.codes.items()
            if text in unseen and text in column.texts[code]
        },
    }


def _options(column: Column) -> dict[str, object]:
    """The helper's keywords that differ from their defaults."""
    options: dict[str, object] = {}
    if set(column.markers) != set(BLANKS):
        options["markers"] = column.missing_texts
    if not column.trims:
        options["trims"] = False
    if column.kind is Kind.DATE and column.date_formats:
        options["formats"] = column.date_formats
        if column.last_year != DEFAULT_LAST_YEAR:
            options["last_year"] = column.last_year
    if column.kind is Kind.DATE and column.missing_numbers:
        moments = (date_boundary(seconds - 1) for seconds in column.missing_numbers)
        options["missing_dates"] = tuple(map(str, moments))
    if column.kind is Kind.NUMBER:
        form = column.number_format
        if column.missing_numbers:
            options["missing"] = column.missing_numbers
        if form.replacements:
            options["replacements"] = form.replacements
        if form.percent:
            options["percent"] = True
        if form.limits:
            options["limits"] = True
        if form.time:
            options["times"] = True
        if form.pattern is not None:
            options["shape"] = form.pattern
            options["marks"] = (form.thousands, form.decimal)
    return options


def _float_suffices(column: Column) -> bool:
    """Whether `float` reads every cell that it accepts as the column's rules do."""
    # These apply only to text that `float` refuses.
    harmless = {"markers", "percent", *["replacements"] * column.takes_booleans}
    if column.kind is not Kind.NUMBER or set(_options(column)) - harmless:
        return False
    return not any(map(_reads_as_number, column.markers))


def _reads_as_number(text: str) -> bool:
    try:
        return repr(float(text)) != "nan"
    except ValueError:
        return False


def _text_suffices(column: Column) -> bool:
    """Whether `str` is enough: no number, boolean or null prints as a category."""
    return (
        column.kind is Kind.CATEGORY
        and column.trims
        and not (
            column.numeral_spellings
            or any(map(_SPELLS_NON_TEXT.fullmatch, column.codes))
        )
    )
