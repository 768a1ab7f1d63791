"""Conditions in SQL, with a guard only where a missing value could go astray."""

from collections.abc import Sequence
from copy import copy
from datetime import datetime, time
from decimal import Decimal

from treegen.backends.lowering.conditions import Among, Condition, Cut, Missing
from treegen.columns.dates import date_boundary, to_seconds
from treegen.columns.schema import (
    BLANKS,
    TRUTH_WORDS,
    Column,
    Kind,
    is_numeral,
    spell_decimal,
)
from treegen.columns.times import LAST_TIME, spell_time, time_boundary
from treegen.dialects.assumptions import for_stored_type
from treegen.dialects.engines import DIALECTS, Dialect
from treegen.dialects.quoting import (
    quote_name,
    quote_number,
    quote_text,
    quote_threshold,
)
from treegen.tree.predictor import Origin

# A space at which a long line may break. No name or literal holds this character.
BREAK = "\0"
AND, OR = f"{BREAK}AND ", f"{BREAK}OR "

# From here on, an integer column holds values that a float cannot tell apart.
_EXACT_INTEGERS = 2**53
_EXACT_DIGITS = 15
_LAST_SECOND = to_seconds(datetime.max)


def all_of(tests: Sequence[str]) -> str:
    if len(tests) == 1:
        return tests[0]
    return AND.join(f"({test})" if OR in test else test for test in tests)


class Predicates:
    def __init__(
        self,
        dialect: Dialect,
        columns: Sequence[Column],
        qualifier: str,
        origin: Origin | None = None,
    ) -> None:
        """The tests are shorter where `origin` has the types in this very engine."""
        self.dialect = dialect
        self.names = {c.name: qualifier + quote_name(dialect, c.name) for c in columns}
        for name in (c.name for c in columns if c.takes_booleans):
            self.names[name] = dialect.as_number.format(x=self.names[name])
        # What the header must explain: "guards numbers" and "compares dates".
        self.used: set[str] = set()
        self._types: dict[str, str] = {}
        if origin and origin.dialect and DIALECTS.get(origin.dialect) is dialect:
            self._types = dict(zip(origin.columns, origin.types, strict=False))
        self._by_type: dict[str, Predicates] = {}

    def on(self, column: Column) -> "Predicates":
        """These predicates, in the form of the dialect that suits `column`."""
        stored = self._types.get(column.name, "")
        if stored not in self._by_type:
            self._by_type[stored] = narrowed = copy(self)
            narrowed.dialect = for_stored_type(self.dialect, stored)
        return self._by_type[stored]

    def spell(self, condition: Condition) -> str:
        return self.on(condition.column)._spell(condition)

    def _spell(self, condition: Condition) -> str:
        column = condition.column
        x = self.names[column.name]
        negated = condition.negated
        if isinstance(condition, Among):
            if column.kind is Kind.CATEGORY:
                return self._category(x, condition)
            test = self._boolean(x, condition)
        elif column.number_format.time:
            test = self._time(x, condition)
            negated ^= isinstance(condition, Missing)
        elif isinstance(condition, Missing):
            tests = self._presence(x, column)
            if not tests:
                return f"{x} IS {'NOT ' * negated}NULL"
            test, negated = all_of(tests), not negated
        elif column.kind is Kind.DATE:
            test = self._date(x, condition)
        else:
            test = self._number(x, condition)
        return self.dialect.negation.format(x=x, test=test) if negated else test

    def _presence(self, x: str, column: Column) -> list[str]:
        """The tests for a value that is not missing; none, if only NULL is."""
        dialect = self.dialect
        if column.kind is Kind.NUMBER:
            tests = [dialect.is_number.format(x=x)] if dialect.is_number else []
            self.used.update(["guards numbers"] * bool(tests))
            return tests + [self._differs(x, n) for n in column.missing_numbers]
        tests = [f"DATE({x}) IS NOT NULL"] if dialect.loosely_typed else []
        return tests + self._unmarked_date(x, column)

    def _number(self, x: str, cut: Cut) -> str:
        dialect = self.dialect
        bound = quote_threshold(dialect, cut.threshold)
        test = f"{x} > {bound}" if cut.above else f"{x} <= {bound}"
        if abs(cut.threshold) >= _EXACT_INTEGERS:
            rounded = f"CAST({x} AS {dialect.double})"
            test += (
                f"{AND}{rounded} <> {bound}"
                if cut.above
                else f"{OR}{rounded} = {bound}"
            )
        if not cut.may_be_missing:
            return test
        tests = [test]
        if cut.above and dialect.nan_is_greatest:
            guard = (cut.threshold >= 0 and dialect.is_positive) or dialect.is_number
            tests.append(guard.format(x=x))
            self.used.add("guards numbers")
        for number in cut.column.missing_numbers:
            if (number > cut.threshold) == cut.above:
                tests.append(self._differs(x, number))
        return all_of(tests)

    def _time(self, x: str, condition: Cut | Missing) -> str:
        """As text, which is how a TIME prints and how SQLite holds it."""
        text, column = self.text(x, condition.column), condition.column
        # No word that means missing lies between these.
        tests = [f"{text} >= '00:00'", f"{text} <= '{spell_time(LAST_TIME)}'"]
        if isinstance(condition, Cut):
            sign = ">=" if condition.above else "<"
            cut = f"{text} {sign} '{time_boundary(condition.threshold)}'"
            tests = [cut, tests[condition.above]][: 1 + condition.may_be_missing]
        if marked := [marker for marker in column.markers if marker[:1].isdigit()]:
            tests.append(self.membership(text, marked, negated=True))
        return all_of(tests)

    def _differs(self, x: str, number: float) -> str:
        return f"{x} <> {quote_threshold(self.dialect, number)}"

    def compare_date(self, x: str, sign: str, moment: datetime) -> str:
        """`sign` is < or >=."""
        dialect, day = self.dialect, moment.date()
        self.used.add("compares dates")
        at_midnight = moment.time() == time()
        # A date column would cut the moment to its day, and then equal it.
        joint = "OR {x} =" if sign == "<" else "AND {x} <>"
        for_a_day = f"{joint.format(x=x)} '{day} 00:00:00+00:00'"
        form = (at_midnight and dialect.day) or dialect.moment
        # As text, a time without its seconds would sort before 12:30:00.
        clock = str(moment.time()).removesuffix(":00")
        fields = {"day": day, "clock": clock, "for_a_day": for_a_day}
        return form.format(x=x, sign=sign, moment=moment, **fields)

    def _date(self, x: str, cut: Cut) -> str:
        sign = ">=" if cut.above else "<"
        test = self.compare_date(x, sign, date_boundary(cut.threshold))
        if cut.may_be_missing:
            return all_of([test, *self._unmarked_date(x, cut.column)])
        return test

    def _unmarked_date(self, x: str, column: Column) -> list[str]:
        tests = []
        for marked in column.missing_numbers:
            sides = [("<", marked - 1)] + [(">=", marked)] * (marked < _LAST_SECOND)
            tests.append(
                OR.join(self.compare_date(x, s, date_boundary(at)) for s, at in sides)
            )
        # SQLite's DATE is NULL for most markers, but reads a numeral as a day.
        numerals = list(filter(is_numeral, column.markers))
        if numerals and self.dialect.loosely_typed:
            tests.append(self.membership(self.text(x, column), numerals, negated=True))
        return tests

    def _boolean(self, x: str, among: Among) -> str:
        # Missing values always take a boolean's ELSE.
        assert not among.or_missing
        dialect = self.dialect
        if not dialect.truth_text:
            return OR.join(dialect.truth_tests[c].format(x=x) for c in among.codes)
        words = [word for code in among.codes for word in TRUTH_WORDS[code]]
        return self.membership(dialect.truth_text.format(x=x), words)

    def _category(self, x: str, among: Among) -> str:
        column, negated = among.column, among.negated
        texts = among.texts() + [*column.missing_texts] * among.or_missing
        if self.dialect.plain:
            marked = set(column.missing_texts).difference(BLANKS)
            texts = [t for t in texts if t in column.seen_codes or t in marked]
        tests = []
        if among.may_be_missing and among.or_missing != negated:
            tests.append(f"{x} IS NULL")
        if not texts:
            tests += [f"{x} IS NOT NULL"] * negated
            return OR.join(tests) or f"{x} IS NULL{AND}{x} IS NOT NULL"
        ended = [text + self.dialect.sentinel for text in texts]
        as_text = self.membership(self.text(x, column), ended, negated=negated)
        as_number = self._stored_as_number(x, column, texts)
        if negated:
            tests.append(all_of([as_text, *(f"NOT ({test})" for test in as_number)]))
        else:
            tests += [as_text, *as_number]
        return OR.join(tests)

    def _stored_as_number(self, x: str, column: Column, texts: list[str]) -> list[str]:
        """Tests for a table that holds the category 1 as the number 1.00."""
        dialect = self.dialect
        # Where the engine converts the literals, an enum would refuse all but its own.
        converts = "{texts}" in dialect.among_numerals
        numerals: dict[str, str] = {}
        for text in filter(
            is_numeral, texts if column.trims and dialect.among_numerals else ()
        ):
            printed = spell_decimal(Decimal(text))
            own = text in column.seen_codes or text in column.missing_texts
            needed = printed not in texts or not dialect.prints_numbers_short
            matches = column.numeral_spellings.get(printed, printed) in texts
            exact = converts or len(printed) <= _EXACT_DIGITS
            if needed and matches and exact and (own or not converts):
                numerals.setdefault(printed, text)
        if not dialect.rounds_literals:
            return [self._among_numerals(x, numerals)] if numerals else []
        whole = {n: text for n, text in numerals.items() if "." not in n}
        tests = [self._among_numerals(x, whole)] if whole else []
        if fractions := {n: text for n, text in numerals.items() if "." in n}:
            digits = f"RTRIM({dialect.as_text.format(x=x)}, '0')"
            unrounded = self.membership(digits, list(fractions))
            tests.append(f"({self._among_numerals(x, fractions)}{AND}{unrounded})")
        return tests

    def _among_numerals(self, x: str, numerals: dict[str, str]) -> str:
        """`numerals` has each category by the way that its number prints."""
        dialect = self.dialect
        lists = {
            "texts": [quote_text(dialect, text) for text in numerals.values()],
            "printed": [quote_text(dialect, text) for text in numerals],
            "numbers": [
                n if "." not in n else quote_number(dialect, float(n)) for n in numerals
            ],
        }
        joined = {name: f",{BREAK}".join(items) for name, items in lists.items()}
        return dialect.among_numerals.format(x=x, **joined)

    def membership(
        self, subject: str, texts: Sequence[str], *, negated: bool = False
    ) -> str:
        literals = [quote_text(self.dialect, text) for text in texts]
        if len(literals) == 1:
            return f"{subject} {'<>' if negated else '='} {literals[0]}"
        return f"{subject} {'NOT ' * negated}IN ({f',{BREAK}'.join(literals)})"

    def text(self, x: str, column: Column) -> str:
        """A cell as the text that categories are compared with."""
        text = self.dialect.as_text.format(x=x)
        if column.trims:
            text = self.dialect.trim.format(x=text)
        return self.dialect.exactly.format(x=text)
