"""The century of years that are written with two digits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.bulk import parse_dates
from treegen.columns.dates import DEFAULT_LAST_YEAR
from treegen.errors import TreegenError

# Fixed, so that the same file gives the same tree in any year.
_PRESENT = 2027
# Dates often lie a little in the future, and at times much further.
_LIKELY_END, _POSSIBLE_END = _PRESENT + 10, _PRESENT + 40


def has_short_year(formats: Sequence[str]) -> bool:
    return any("%y" in form for form in formats)


def find_last_year(name: str, texts: Any, formats: Sequence[str]) -> int:
    """The latest year that two digits stand for, in an Arrow column of dates.

    The years are taken to be the shortest run on the cycle of 100 years.
    """
    parsed = [parse_dates(texts, form) for form in formats if "%y" in form]
    seconds = np.concatenate([np.empty(0), *parsed])
    moments = seconds[~np.isnan(seconds)].astype("datetime64[s]")
    years = np.unique((moments.astype("datetime64[Y]").astype(int) + 1970) % 100)
    if not len(years):
        return DEFAULT_LAST_YEAR
    gaps = np.diff(years, append=years[0] + 100)
    end = _LIKELY_END - (_LIKELY_END - int(years[gaps.argmax()])) % 100
    start = end - (100 - int(gaps.max()))
    if end + 100 <= _POSSIBLE_END or np.count_nonzero(gaps == gaps.max()) > 1:
        raise TreegenError(
            f"Column {name!r} has years of two digits, such as {end % 100:02}, which "
            f"could be {end} or {end + 100}. Give the latest year that they can stand "
            f"for, such as {option('last_year', _PRESENT)} or "
            f"{option('last_year', _PRESENT + 50)}."
        )
    if start > DEFAULT_LAST_YEAR - 100:
        return DEFAULT_LAST_YEAR
    return min(_LIKELY_END, start + 99)
