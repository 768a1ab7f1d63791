"""The ways in which a column of text could be dates."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.arrays import Floats
from treegen.columns.bulk import parse_date, parse_dates
from treegen.columns.dates import ISO_FORMATS
from treegen.errors import TreegenError

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<a>\d{{4}}|\d\d?|{_MONTH})(?P<gap>[-/.]|\.? +|(?<=\d)(?=[a-z]))"
    rf"(?P<b>\d\d?|{_MONTH})(?P<next_gap>[-/.]|[,.]? +|(?<=[a-z]))"
    r"(?P<c>\d{4}|\d\d?)"
    r"(?:(?P<lead>[T:]|,? +)\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>[.,]\d+)?)?"
    r"(?P<half> ?[ap]m)?(?P<zone> ?(?:Z|[-+]\d\d:?\d\d)| UTC| GMT)?)?",
    re.IGNORECASE,
)
_MOST_FORMATS = 8


@dataclass(frozen=True, eq=False)
class DateReading:
    formats: tuple[str, ...]
    seconds: Floats


def looks_like_date(text: str) -> bool:
    return any(_format_of(text, day_first) for day_first in (True, False))


def date_readings(texts: Any, given: str | None) -> list[DateReading]:
    """The ways to read all of these trimmed Arrow texts as dates.

    If the order is ambiguous there are two: day first, then month first.
    """
    if given is not None:
        reading = _read(texts, lambda text: _given_or_iso(text, given), (given,))
        if reading is not None and given in reading.formats:
            return [reading]
    day_first = _read(texts, lambda text: _format_of(text, day_first=True))
    if day_first is not None and not any(map(_has_an_order, day_first.formats)):
        return [day_first]
    month_first = _read(texts, lambda text: _format_of(text, day_first=False))
    return [reading for reading in (day_first, month_first) if reading is not None]


def only_reading(name: str, texts: Any, given: str | None) -> DateReading | None:
    """As `date_readings`, with an error if there are two."""
    readings = date_readings(texts, given)
    if len(readings) > 1:
        first, second = (option("date_format", each.formats[0]) for each in readings)
        raise TreegenError(
            f"Column {name!r} has dates such as {min(texts.to_pylist())!r}, which "
            f"could be day first or month first. Give {first} or {second}."
        )
    return readings[0] if readings else None


def _has_an_order(form: str) -> bool:
    return bool(re.match(r"(%[aA],? )?%d\W+%m", form))


def _given_or_iso(text: str, given: str) -> str | None:
    fitting = (f for f in (given, *ISO_FORMATS) if not math.isnan(parse_date(text, f)))
    return next(fitting, None)


def _read(texts: Any, format_of: Any, named: Sequence[str] = ()) -> DateReading | None:
    """Add the format of the first unread text, until every text is read."""
    seconds = np.full(len(texts), np.nan)
    pending = np.arange(len(texts))
    formats: list[str] = []
    while len(pending):
        form = format_of(texts[int(pending[0])].as_py())
        if form is None or form in formats or len(formats) == _MOST_FORMATS:
            return None
        formats.append(form)
        seconds[pending] = parse_dates(texts.take(arrow.from_numpy(pending)), form)
        pending = pending[np.isnan(seconds[pending])]
    own = sorted(form for form in formats if form in named or form not in ISO_FORMATS)
    return DateReading(tuple(own), seconds)


def _format_of(text: str, day_first: bool) -> str | None:
    match = _DATE.fullmatch(text)
    if match is None:
        return None
    a, gap, b, next_gap, c = match.group("a", "gap", "b", "next_gap", "c")
    year = "%Y" if len(c) == 4 else "%y"
    if a.isalpha():
        fields = (_name(a, "%b"), "%d", year)
    elif len(a) == 4:
        fields = ("%Y", _name(b, "%b") if b.isalpha() else "%m", "%d")
    elif b.isalpha():
        fields = ("%d", _name(b, "%b"), year)
    elif gap != next_gap or (len(c) < 4 and gap != "/" and len(a + b) < 4):
        return None  # A version such as 1.2.10, or a score.
    else:
        fields = ("%d", "%m", year) if day_first else ("%m", "%d", year)
    form = fields[0] + gap + fields[1] + next_gap + fields[2] + _time_format(match)
    if weekday := match["weekday"]:
        word = weekday.rstrip(", ")
        form = _name(word, "%a") + weekday[len(word) :] + form
    form = re.sub(" +", " ", form)
    return None if math.isnan(parse_date(text, form)) else form


def _name(word: str, short: str) -> str:
    return short if len(word) == 3 else short.upper()


def _time_format(match: re.Match[str]) -> str:
    if match["lead"] is None:
        return ""
    form = match["lead"] + ("%I:%M" if match["half"] else "%H:%M")
    if match["seconds"]:
        form += ":%S"
    if match["fraction"]:
        form += match["fraction"][0] + "%f"
    if match["half"]:
        form += match["half"][:-2] + "%p"
    if zone := match["zone"]:
        form += zone if zone in (" UTC", " GMT") else " " * (zone[0] == " ") + "%z"
    return form
