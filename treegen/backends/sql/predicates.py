"""Conditions in SQL, with a further test only where a missing value could go astray."""

from datetime import datetime, time
from decimal import Decimal

from treegen.backends.lowering.conditions import Among, Condition, Cut, Missing
from treegen.backends.sql.cells import Cell
from treegen.backends.sql.syntax import AND, OR, all_of, among, breakable, listed
from treegen.columns.dates import date_boundary, to_seconds
from treegen.columns.schema import BLANKS, TRUTH_WORDS, Kind, is_numeral, spell_decimal
from treegen.columns.times import LAST_TIME, spell_time, time_boundary
from treegen.dialects.quoting import EXACT_DIGITS, quote_number, quote_text

# From here on, an integer column holds values that a float cannot tell apart.
_EXACT_INTEGERS = 2**53
_LAST_SECOND = to_seconds(datetime.max)


def predicate(cell: Cell, condition: Condition) -> str:
    column, negated = cell.column, condition.negated
    if isinstance(condition, Cut) and condition.or_missing:
        either = (condition._replace(or_missing=False), Missing(column))
        return OR.join(predicate(cell, test) for test in either)
    if isinstance(condition, Among):
        if column.kind is Kind.CATEGORY:
            return _category(cell, condition)
        test = _boolean(cell, condition)
    elif column.number_format.time:
        test = _time(cell, condition)
        negated ^= isinstance(condition, Missing)
    elif isinstance(condition, Missing):
        tests = cell.presence() if column.kind is Kind.NUMBER else _dated(cell)
        if not tests:
            return f"{cell.value} IS {'NOT ' * negated}NULL"
        test, negated = all_of(tests), not negated
    elif column.kind is Kind.DATE:
        cell.thresholds.add(condition.threshold)
        sign = ">=" if condition.above else "<"
        test = compare_date(cell, sign, date_boundary(condition.threshold))
        test = all_of([test, *_unmarked_date(cell) * condition.may_be_missing])
    elif negated and not cell.presence() and not cell.is_parsed:
        opposite = _number(cell, condition._replace(above=not condition.above))
        return f"{opposite}{OR}{cell.value} IS NULL"
    else:
        test = _number(cell, condition)
    form = breakable(cell.dialect.negation) if negated else "{test}"
    return form.format(x=cell.value, test=test)


def _number(cell: Cell, cut: Cut) -> str:
    dialect, x, bound = cell.dialect, cell.value, cell.literal(cut.threshold)
    cell.thresholds.add(cut.threshold)
    test = f"{x} > {bound}" if cut.above else f"{x} <= {bound}"
    if abs(cut.threshold) >= _EXACT_INTEGERS and not cell.is_clean:
        rounded = f"CAST({x} AS {dialect.double})"
        test += (
            f"{AND}{rounded} <> {bound}" if cut.above else f"{OR}{rounded} = {bound}"
        )
    if not cut.may_be_missing:
        return test
    tests = [test]
    if dialect.nan_is_greatest and not cell.is_clean:
        if cut.above:
            form = (cut.threshold >= 0 and dialect.is_positive) or dialect.is_number
            tests.append(form.format(x=x))
        else:
            cell.open_to_nan.add(cut.threshold)
    passing = (n for n in cell.missing_numbers if (n > cut.threshold) == cut.above)
    return all_of([*tests, *map(cell.differs, passing)])


def _time(cell: Cell, condition: Cut | Missing) -> str:
    """As text, which is how a TIME prints and how SQLite holds it."""
    text = cell.text
    # No word that means missing lies between these.
    tests = [f"{text} >= '00:00'", f"{text} <= '{spell_time(LAST_TIME)}'"]
    if isinstance(condition, Cut):
        sign = ">=" if condition.above else "<"
        cut = f"{text} {sign} '{time_boundary(condition.threshold)}'"
        tests = [cut, tests[condition.above]][: 1 + condition.may_be_missing]
    if marked := [marker for marker in cell.column.markers if marker[:1].isdigit()]:
        tests.append(among(cell.dialect, text, marked, negated=True))
    return all_of(tests)


def compare_date(cell: Cell, sign: str, moment: datetime) -> str:
    """`sign` is < or >=."""
    dialect, x, day = cell.dialect, cell.value, moment.date()
    if cell.is_parsed:
        return f"{x} {sign} TIMESTAMP '{moment}'"
    # A date column would cut the moment to its day, and then equal it.
    joint = f"OR {x} =" if sign == "<" else f"AND {x} <>"
    for_a_day = f"{joint} '{day} 00:00:00+00:00'"
    form = (moment.time() == time() and dialect.day) or dialect.moment
    # As text, a time without its seconds would sort before 12:30:00.
    clock = str(moment.time()).removesuffix(":00")
    fields = {"day": day, "clock": clock, "for_a_day": for_a_day}
    return breakable(form).format(x=x, sign=sign, moment=moment, **fields)


def _dated(cell: Cell) -> list[str]:
    """The tests for a date that is not missing; none, if only NULL is."""
    # Where the column may be text, a blank must not pass for a date.
    may_be_text = cell.dialect.loosely_typed or cell.dialect.parses_text
    tests = [f"DATE({cell.value}) IS NOT NULL"] * (may_be_text and not cell.is_parsed)
    return tests + _unmarked_date(cell)


def _unmarked_date(cell: Cell) -> list[str]:
    tests = []
    for marked in cell.missing_numbers:
        sides = [("<", marked - 1)] + [(">=", marked)] * (marked < _LAST_SECOND)
        tests.append(OR.join(compare_date(cell, s, date_boundary(n)) for s, n in sides))
    # SQLite's DATE is NULL for most markers, but reads a numeral as a day.
    numerals = list(filter(is_numeral, cell.column.markers))
    if numerals and cell.dialect.loosely_typed:
        tests.append(among(cell.dialect, cell.trimmed, numerals, negated=True))
    return tests


def _boolean(cell: Cell, condition: Among) -> str:
    # Missing values always take a boolean's ELSE.
    assert not condition.or_missing
    dialect, codes = cell.dialect, condition.codes
    if not (text := truth_text(cell)):
        return OR.join(dialect.truth_tests[code].format(x=cell.name) for code in codes)
    return among(dialect, text, [word for code in codes for word in TRUTH_WORDS[code]])


def truth_text(cell: Cell) -> str:
    """A boolean as text in lower case, where it may be stored as a number or a word."""
    text = cell.dialect.truth_text.format(x=cell.name)
    return text or (f"LOWER({cell.trimmed})" if cell.is_parsed else "")


def _category(cell: Cell, condition: Among) -> str:
    dialect, column, negated = cell.dialect, cell.column, condition.negated
    x = cell.alias or cell.name
    texts = condition.texts() + [*column.missing_texts] * condition.or_missing
    if dialect.plain:
        marked = set(column.missing_texts).difference(BLANKS)
        texts = [text for text in texts if text in column.seen_codes or text in marked]
    takes_null = condition.may_be_missing and condition.or_missing != negated
    nulls = [f"{x} IS NULL"] * takes_null
    if not texts:
        return OR.join(nulls + [f"{x} IS NOT NULL"] * negated) or "1 = 0"
    ended = [text + dialect.sentinel for text in texts]
    tests = [among(dialect, cell.text, ended, negated=negated)]
    as_number = _stored_as_number(cell, texts)
    if negated:
        tests = [all_of([*tests, *(f"NOT ({test})" for test in as_number)])]
    return OR.join(tests + as_number * (not negated) + nulls)


def _stored_as_number(cell: Cell, texts: list[str]) -> list[str]:
    """Tests for a table that holds the category 1 as the number 1.00."""
    dialect, column = cell.dialect, cell.column
    if not (column.trims and dialect.among_numerals):
        return []
    # Where the engine converts the literals, an enum would refuse all but its own.
    converts = "{texts}" in dialect.among_numerals
    numerals: dict[str, str] = {}
    for text in filter(is_numeral, texts):
        printed = spell_decimal(Decimal(text))
        own = text in column.seen_codes or text in column.missing_texts
        needed = printed not in texts or not dialect.prints_numbers_short
        matches = column.numeral_spellings.get(printed, printed) in texts
        exact = converts or len(printed) <= EXACT_DIGITS
        if needed and matches and exact and (own or not converts):
            numerals.setdefault(printed, text)
    rounded = {
        n: t for n, t in numerals.items() if "." in n and dialect.rounds_literals
    }
    others = {n: text for n, text in numerals.items() if n not in rounded}
    tests = [_among_numerals(cell, others)] if others else []
    if rounded:
        digits = f"RTRIM({dialect.as_text.format(x=cell.name)}, '0')"
        unrounded = among(dialect, digits, list(rounded))
        tests.append(f"({_among_numerals(cell, rounded)}{AND}{unrounded})")
    return tests


def _among_numerals(cell: Cell, numerals: dict[str, str]) -> str:
    """`numerals` has each category by the way that its number prints."""
    dialect = cell.dialect
    return dialect.among_numerals.format(
        x=cell.name,
        texts=listed(quote_text(dialect, text) for text in numerals.values()),
        printed=listed(quote_text(dialect, text) for text in numerals),
        numbers=listed(
            quote_number(dialect, float(n)) if "." in n else n for n in numerals
        ),
    )
