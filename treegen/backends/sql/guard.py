"""The first arms of a CASE, which catch a cell that the tests would misread.

They stop the query where the dialect has a plain way to, and otherwise give NULL.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, time

from treegen.backends.sql.cells import Cell
from treegen.backends.sql.predicates import compare_date, truth_text
from treegen.backends.sql.syntax import AND, OR, THEN, among, breakable, comment
from treegen.columns.cells import UNSEEN, read_cell
from treegen.columns.dates import DEFAULT_LAST_YEAR, date_boundary
from treegen.columns.schema import TRUTH, Kind, is_numeral
from treegen.dialects.quoting import may_round_twice, quote_text
from treegen.errors import TreegenError
from treegen.wording import decimal

# The tests that a bad cell passes, and what is wrong with its column.
Checks = Iterator[tuple[list[str], str]]

_TIME_OR_DATE = re.compile(r"\d\d?:\d\d[\d:.]*|\d+([-/])\d+\1\d+([ T]\d.*)?")
_IN_SQLITE = "'1' <> 1"


def guard_arms(cells: Iterable[Cell]) -> list[str]:
    by_problem: dict[str, list[str]] = defaultdict(list)
    for cell in (replace(cell, alias="") for cell in cells if not cell.dialect.plain):
        dialect, column = cell.dialect, cell.column
        checks = _time if column.number_format.time else _BY_KIND[column.kind]
        for tests, problem in (*_absent(cell), *checks(cell)):
            arms = by_problem[problem]
            if not arms and dialect.failure == "NULL":
                arms.append(comment(f"No answer if a column {problem}."))
            message = quote_text(dialect, f"Column {column.name} {problem}")
            outcome = dialect.failure.format(t=message)
            arms.append(f"WHEN {AND.join(tests)}{THEN}{outcome}")
    return [arm for arms in by_problem.values() for arm in arms]


def _absent(cell: Cell) -> Checks:
    """SQLite takes a quoted name that no table has, and no alias precedes, for text."""
    dialect, column, x = cell.dialect, cell.column, cell.name
    if not dialect.is_portable or not x.endswith('"') or x.startswith('t."'):
        return
    tests = [among(dialect, dialect.as_text.format(x=x), [column.name])]
    problem = "is absent: SQLite then reads its name as text"
    try:
        read = read_cell(column, column.name)
    except TreegenError:
        return  # Its name is no number, date or boolean, so another check finds it.
    if column.kind is Kind.NUMBER and is_numeral(column.name) and not cell.is_parsed:
        yield [*tests, f"{x} <> {column.name}"], problem
    elif read == UNSEEN and column.kind is Kind.CATEGORY:
        yield tests, problem


def _time(cell: Cell) -> Checks:
    text = cell.trimmed
    start = f"{'SUBSTR' if cell.dialect.loosely_typed else 'SUBSTRING'}({text}, 1, 9)"
    shapes = [f"{start} NOT LIKE '__:__{end}'" for end in ("", ":__", ":__.")]
    odd = f"({AND.join(shapes)}{OR}REPLACE(LOWER({text}), 'm', '') <> LOWER({text}))"
    yield [odd, cell.is_marker(negated=True)], "holds no time such as 08:30"


def _number(cell: Cell) -> Checks:
    dialect, form, x = cell.dialect, cell.column.number_format, cell.value
    check = dialect.misread_digits if cell.is_parsed else dialect.misread_number
    if check:
        subject = cell.name if cell.is_parsed else x
        test = breakable(check).format(x=subject, digits=cell.digits())
        yield _unless_missing(cell, test), "holds text that is no number"
    if cell.is_parsed and form.thousands:
        yield _misgrouped(cell), "has a thousands separator out of place"
    # In SQLite, the plus sign stops text from being compared as a number.
    is_text = [] if cell.is_parsed else [f"+{x} <> {x} + 0"]
    problem = "may have lost its thousands to a decimal point"
    if form.thousands == "." and dialect.loosely_typed:
        yield [*is_text, f"SUBSTR({cell.trimmed}, -4, 1) = '.'"], problem
    if form.whole and not cell.is_for_sqlite:
        # Not every SQLite has FLOOR, and SQL Server's ROUND needs a second argument.
        whole = f"ROUND({x})" if dialect.loosely_typed else f"FLOOR({x})"
        test = f"ABS({x} - {whole}) BETWEEN 1e-4 AND 1"
        if dialect.failure == "NULL" and dialect.parses_text:
            # 7.000 would pass for 7, so any other such cell must stop the whole query.
            text = quote_text(dialect, f"Column {cell.column.name} {problem}: ")
            test = f"CASE WHEN {test}{THEN}CAST({text} || {x} AS BOOLEAN) END"
        yield [test], problem
    if dialect.trusts_statistics and cell.open_to_nan:
        # Only NaN and the infinities differ from themselves by something other than 0.
        passes = f"{x} BETWEEN -1e308 AND {cell.literal(max(cell.open_to_nan))}"
        problem = "holds NaN that DuckDB overlooks in Parquet: set can_have_nan"
        yield [f"{x} - {x} <> 0", passes], problem
    for threshold in sorted(cell.thresholds) if dialect.rounds_twice else ():
        if may_round_twice(digits := decimal(threshold), threshold):
            tests = [f"{x} + 0 = {digits}", f"{digits} > {cell.literal(threshold)}"]
            yield is_text + tests, "holds a number that this SQLite reads inexactly"


def _misgrouped(cell: Cell) -> list[str]:
    """A separator must follow one to three digits, and the last precede three."""
    form = cell.column.number_format
    mark = quote_text(cell.dialect, form.thousands)
    text = f"LTRIM({cell.digits(keeping=form.thousands)}, '+-')"
    after_last = f"SUBSTR({text} || '.', LENGTH(RTRIM({text}, '.0123456789')) + 4, 1)"
    first = f"TRIM(SUBSTR({text}, 1, 4), '0123456789') <> {mark}{OR}{text} < '1'"
    has_mark = f"{text} <> REPLACE({text}, {mark}, '')"
    odd = f"({after_last} <> '.'{OR}{first})"
    return [has_mark, odd, cell.is_marker(negated=True)]


def _date(cell: Cell) -> Checks:
    dialect, column = cell.dialect, cell.column
    if dialect.misread_date:
        test = breakable(dialect.misread_date).format(x=cell.name)
        if dialect.loosely_typed and "%Y-%d" in "".join(column.date_formats):
            test = _IN_SQLITE  # It would swap the day and the month.
        yield _unless_missing(cell, test), "holds no ISO date in UTC"
    boundaries = (date_boundary(threshold).time() for threshold in cell.thresholds)
    if dialect.is_portable and any(boundary != time() for boundary in boundaries):
        zone = f"LTRIM(SUBSTR({cell.trimmed}, 17), ' :.0123456789')"
        tests = [_IN_SQLITE, f"RTRIM({zone}, '+-:0Z') <> ''"]
        yield tests, "has a time zone in SQLite, which needs its own dialect"
    if cell.is_parsed and "%y" not in "".join(column.date_formats):
        test = f"NOT REGEXP_MATCHES({cell.trimmed}, '[0-9]{{4}}')"
        yield [test, cell.is_marker(negated=True)], "holds a date with no full year"
    # A database takes two-digit years as strptime does, so these are a century off.
    may_be_loaded = dialect.is_portable or not dialect.misread_date
    if column.last_year != DEFAULT_LAST_YEAR and may_be_loaded:
        shift = 100 * (column.last_year > DEFAULT_LAST_YEAR) - 1
        years = sorted((column.last_year - shift, DEFAULT_LAST_YEAR - shift))
        sides = zip((">=", "<"), years, strict=True)
        tests = [compare_date(cell, sign, datetime(year, 1, 1)) for sign, year in sides]
        yield tests, "has a two-digit year in the wrong century"


def _boolean(cell: Cell) -> Checks:
    if text := truth_text(cell):
        test = among(cell.dialect, text, list(TRUTH), negated=True)
        yield [test, cell.is_marker(negated=True)], "holds no boolean"


def _category(cell: Cell) -> Checks:
    """Loading a file can turn categories into numbers or times that lose them."""
    dialect, column, x = cell.dialect, cell.column, cell.name
    if dialect.is_portable and cell.has_twins:
        # A constant takes on the collation of the text that it is joined to.
        test = f"SUBSTR({cell.text}, 1, 0) || 'a' IN ('A', 'á')"
        yield [test], "ignores case or accents, which needs the dialect of its engine"
    converts = "{texts}" in dialect.among_numerals
    first: dict[float, str] = {}
    for text in filter(is_numeral, column.seen_codes):
        twin = first.setdefault(float(text), text)
        may_merge = converts or dialect.loosely_typed
        if column.codes[twin] != column.codes[text] and may_merge:
            both = [among(dialect, x, [each]) for each in (twin, text)]
            yield both, "holds numbers, so that 1.1 and 1.10 are one category"
    times = list(filter(_TIME_OR_DATE.fullmatch, column.seen_codes))
    if times and converts:
        changed = among(dialect, cell.text, times, negated=True)
        yield [among(dialect, x, times), changed], "holds times or dates, not text"


def _unless_missing(cell: Cell, test: str) -> list[str]:
    """Only SQLite's tests take text for missing. Other engines must refuse it too."""
    return [test] + [cell.is_marker(negated=True)] * cell.dialect.loosely_typed


_BY_KIND = {
    Kind.NUMBER: _number,
    Kind.DATE: _date,
    Kind.BOOLEAN: _boolean,
    Kind.CATEGORY: _category,
}
