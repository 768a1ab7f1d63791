"""How SQL reads a column's cell as the text, number or date that the tests compare."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

from treegen.backends.sql.syntax import BREAK, THEN, all_of, among, breakable, listed
from treegen.columns.schema import BLANKS, Column, Kind, is_numeral
from treegen.dialects.engines import Dialect
from treegen.dialects.quoting import quote_operand, quote_text, quote_threshold

# Missing besides a column's own markers. The rarer ones of COMMON_MARKERS get
# no answer, since listing them all for each column would bury the tree.
_USUAL_MARKERS = ("-", "n/a", "na", "nan", "null")
_ISO_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S")


@dataclass
class Cell:
    dialect: Dialect
    column: Column
    # The column, as the query names it.
    name: str
    # The column of an earlier step that holds `cleaned`, if there is one.
    alias: str = ""
    # For the guard: the thresholds of the tests written so far, and those of them
    # that NaN would pass if the engine took it for a number below them.
    thresholds: set[float] = field(default_factory=set)
    open_to_nan: set[float] = field(default_factory=set)

    @cached_property
    def is_spelled(self) -> bool:
        """Whether training saw text in it that loaders take for no number or date."""
        column, form = self.column, self.column.number_format
        if column.kind is Kind.CATEGORY or form.time or column.takes_booleans:
            return False
        words = [m for m in column.markers if m not in BLANKS and not is_numeral(m)]
        # SQLite's tests take such words for missing in any column.
        is_marked = bool(words or column.seen_signs) and not self.is_for_sqlite
        is_iso = all(own.startswith("%Y-%m-%d") for own in column.date_formats)
        return is_marked or not is_iso or bool(self._replacements or form.limits)

    @cached_property
    def is_parsed(self) -> bool:
        """Whether the SQL reads that text itself."""
        column, form = self.column, self.column.number_format
        if column.kind is Kind.DATE:
            has_zone = any("%z" in own for own in column.date_formats)
            can_parse = bool(self.dialect.parsed_date) and not has_zone
        else:
            # A stored 7.125 could not be told from the text of 7,125.
            can_parse = form.thousands != "." and not form.limits
        return self.is_spelled and self.dialect.parses_text and can_parse

    @cached_property
    def has_twins(self) -> bool:
        """Whether a collation could merge two categories that the tree tells apart."""
        codes = self.column.codes | dict.fromkeys(self.column.missing_texts, -1)
        pairs = {(_folded(text), code) for text, code in codes.items()}
        return len(dict(pairs)) < len(pairs)

    @property
    def text(self) -> str:
        """A category or a time of day, as the text to compare."""
        return self.alias or self._exact_text

    @property
    def value(self) -> str:
        """A number or date. `presence` tells whether it is missing."""
        return self.alias or self._value

    @property
    def is_clean(self) -> bool:
        """Whether `value` has its type, and is NULL for NaN and blanks."""
        return bool(self.alias) or self.is_parsed

    @property
    def missing_numbers(self) -> tuple[float, ...]:
        """The markers that `value` can still hold."""
        is_removed = self.is_clean and self.column.kind is Kind.NUMBER
        return () if is_removed else self.column.missing_numbers

    def cleaned(self) -> str:
        """What is worth computing once for all tests, or "" if the column will do."""
        column, dialect = self.column, self.dialect
        if column.kind is Kind.CATEGORY or column.number_format.time:
            return self.text if self.text != self.name else ""
        if column.kind is not Kind.NUMBER:
            return self.value if self.is_parsed and column.kind is Kind.DATE else ""
        number = self.value
        if not self.is_parsed:
            if number == self.name and not dialect.nan_is_greatest:
                return ""
            number = f"CAST({number} AS {dialect.double})"
        tests = self.presence()
        return f"CASE WHEN {all_of(tests)}{THEN}{number} END" if tests else number

    def presence(self) -> list[str]:
        """The tests for a number that is not missing; none, if only NULL is."""
        is_number = "" if self.is_clean else self.dialect.is_number
        tests = [is_number.format(x=self.value)] if is_number else []
        return tests + list(map(self.differs, self.missing_numbers))

    def differs(self, number: float) -> str:
        return f"{self.value} <> {self.literal(number)}"

    def literal(self, number: float) -> str:
        quote = quote_operand if self.is_clean else quote_threshold
        return quote(self.dialect, number)

    @property
    def trimmed(self) -> str:
        """The cell as it was written, whatever its type."""
        return f"TRIM({self.dialect.as_text.format(x=self.name)})"

    def is_marker(self, *, negated: bool = False) -> str:
        """Whether the cell's text means missing."""
        # SQLite's LOWER changes only ASCII letters.
        own = (marker.encode().lower().decode() for marker in self.column.markers)
        markers = ["", *own]
        if self.dialect.loosely_typed or not self.is_parsed:
            markers += _USUAL_MARKERS
        if self.is_parsed and self.column.kind is Kind.NUMBER:
            markers += ["nan", "-nan"]
        texts = list(dict.fromkeys(markers))
        return among(self.dialect, f"LOWER({self.trimmed})", texts, negated=negated)

    def digits(self, keeping: str = "") -> str:
        """A number's text in the plain form, though `keeping` one separator."""
        text = self.trimmed
        for pair in self._replacements:
            if pair[0] != keeping:
                old, new = (quote_text(self.dialect, each) for each in pair)
                text = f"REPLACE({text}, {old}, {new})"
        return f"TRIM({text})" if self._replacements else text

    @property
    def is_for_sqlite(self) -> bool:
        return self.dialect.loosely_typed and not self.dialect.is_portable

    @cached_property
    def _replacements(self) -> list[tuple[str, str]]:
        form = self.column.number_format
        pairs = [*form.replacements, (form.thousands, ""), (form.decimal, ".")]
        if form.percent and "%" in self.column.seen_signs:
            # An exponent divides exactly: 41.3 / 100 is not the float 0.413.
            pairs += [(" %", "%"), ("%", "e-2")]
        return [(old, new) for old, new in pairs if old not in ("", new)]

    @cached_property
    def _exact_text(self) -> str:
        dialect, column, text = self.dialect, self.column, self.name
        is_time = column.number_format.time
        # A loader may take categories with digits for numbers, booleans or times.
        if dialect.casts_words or is_time or re.search(r"\d", "".join(column.codes)):
            text = dialect.as_text.format(x=text)
        if column.trims:
            text = dialect.trim.format(x=text)
        if dialect.ignores_case or is_time or self.has_twins or not column.trims:
            text = dialect.exactly.format(x=text)
        return text

    @cached_property
    def _value(self) -> str:
        dialect, column, name = self.dialect, self.column, self.name
        if not self.is_parsed:
            return dialect.as_number.format(x=name) if column.takes_booleans else name
        if column.kind is Kind.DATE:
            # DuckDB's %Y would take two digits for a year of the first century.
            own = sorted(column.date_formats, key=lambda form: "%Y" in form)
            forms = dict.fromkeys(quote_text(dialect, f) for f in (*own, *_ISO_FORMATS))
            date = breakable(dialect.parsed_date).format(
                x=name, text=self.trimmed, formats=listed(forms)
            )
            return f"CASE WHEN {self.is_marker()}{THEN}NULL{BREAK}{date} END"
        value = f"CAST({name} AS {dialect.double})"
        if self._replacements:
            # A stored number must not pass through text, which can round it.
            letters = f"TRIM(LOWER({self.trimmed}), '+-.0123456789')"
            is_plain = among(dialect, letters, ["", "e", "inf", "infinity"])
            value = (
                f"CASE WHEN {self.is_marker()}{THEN}NULL{BREAK}WHEN {is_plain}{THEN}"
                f"{value}{BREAK}ELSE CAST({self.digits()} AS {dialect.double}) END"
            )
        else:
            value = f"CASE WHEN {self.is_marker(negated=True)}{THEN}{value} END"
        for number in column.missing_numbers:
            value = f"NULLIF({value}, {self.literal(number)})"
        return value


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf"))
