"""Dates and times in Stata, SPSS and SAS: numbers whose format gives the unit."""

import re

import numpy as np

from treegen.columns.arrays import Array
from treegen.columns.times import LAST_TIME

_DAY = 86_400.0
_CALENDAR = np.array(["0001-01-01", "9999-12-31"], "datetime64[s]")
_SAS_DAYS = (
    "DATE|DAY|DOWNAME|JULDAY|JULIAN|MINGUO|MONNAME|MONTH|MONYY|NENGO|QTRR?|YEAR|YYMON"
    "|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(WEEK|WORD)DAT[EX]|WEEK(DAY|[UVW])"
    "|YYWEEK[UVW]|(B|E|IS)8601DA|NLDATE[A-Z]*|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SAS_SECONDS = (
    "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)"
    "|NLDATM[A-Z]*|EURDFDT"
)
_WIDTH = r"\d*(\.\d*)?"
# Each pattern of a format, with the unit in seconds.
_SAS: dict[str, float] = {
    f"({_SAS_DAYS}){_WIDTH}": _DAY,
    f"({_SAS_SECONDS}){_WIDTH}": 1,
}
_UNITS: dict[str, dict[str, float]] = {
    "dta": {"%-?t?d.*": _DAY, "%-?t[cC].*": 0.001},
    "sav": {f"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR){_WIDTH}": 1},
    "sas7bdat": _SAS,
    "xport": _SAS,
}
_TIME = re.compile(
    f"%-?t[cC]HH:MM(:SS)?|(D?TIME|HHMM|TOD|TIMEAMPM|(B|E|IS)8601TM){_WIDTH}"
)
_STATA_PERIODS_IN_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def as_displayed(numbers: Array, display: str, format: str) -> Array:
    """Dates or times, if the format `display` shows them. A period is its first day."""
    if _TIME.fullmatch(display):
        seconds = numbers / 1000 if format == "dta" else numbers
        # These formats show only the time of a number that may hold a date too.
        return _times(seconds % _DAY if display.startswith(("%", "TOD")) else seconds)
    if period := re.match("%-?t([wmqh])", display):
        return _period_starts(numbers, _STATA_PERIODS_IN_A_YEAR[period[1]])
    start = np.datetime64("1582-10-14" if format == "sav" else "1960-01-01", "s")
    for pattern, unit in _UNITS[format].items():
        if re.fullmatch(pattern, display):
            moments = start + np.floor(numbers * unit).astype("timedelta64[s]")
            return np.asarray(moments.clip(*_CALENDAR))
    return numbers


def _times(seconds: Array) -> Array:
    """As text such as 08:30:00. Durations that do not fit that stay seconds."""
    if ((seconds < 0) | (seconds > LAST_TIME)).any():
        return seconds
    texts = np.full(len(seconds), None)
    known = ~np.isnan(seconds)
    whole = seconds[known].astype(int).tolist()
    texts[known] = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in whole]
    return texts


def _period_starts(periods: Array, in_a_year: int) -> Array:
    """Stata's weeks start anew on each 1 January, and the last one is longer."""
    years, rest = np.divmod(periods, in_a_year)
    months, days = 12 * years, 7 * rest
    if in_a_year != 52:
        months, days = months + rest * 12 / in_a_year, 0 * rest
    month = np.datetime64("1960-01") + months.astype("timedelta64[M]")
    moments = np.asarray(month + days.astype("timedelta64[D]"), "datetime64[s]")
    return np.asarray(moments.clip(*_CALENDAR))
