"""Dates as the tree holds them: whole seconds since 1970, in UTC."""

import math
import re
from datetime import UTC, date, datetime, timedelta

# Every date column reads these, after its own formats.
ISO_FORMATS = (
    "%Y-%m-%d",
    *(
        f"%Y-%m-%d{gap}%H:%M:%S{fraction}{zone}"
        for gap in " T"
        for fraction in ("", ".%f")
        for zone in ("", "%z")
    ),
)

# The latest year that `strptime` takes two digits for.
DEFAULT_LAST_YEAR = 2068

# `strptime` takes at most six decimals of a second. SQL Server writes seven.
_SURPLUS_DECIMALS = re.compile(r"(?<=:\d\d[.,]\d{6})\d+")
_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)


def to_seconds(moment: date) -> float:
    """A date or a time as the tree holds it."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return float((moment - _EPOCH) // _SECOND)


def date_boundary(threshold: float) -> datetime:
    """The moment `b` for which `x <= threshold` means `x < b`."""
    return _EPOCH + timedelta(seconds=math.floor(threshold) + 1)


def is_date_format(form: str) -> bool:
    try:
        datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(form), form)
    except ValueError, TypeError, re.error:
        return False
    return "%" in form


def parse_date(text: str, form: str, last_year: int = DEFAULT_LAST_YEAR) -> datetime:
    moment = datetime.strptime(_SURPLUS_DECIMALS.sub("", text), form)
    if "%y" not in form:
        return moment
    return moment.replace(year=last_year - (last_year - moment.year) % 100)
