"""Numbers and dates from an Arrow column of text, all rows at once.

These read a subset of what `cells.read_cell` reads, and give the same values.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treegen.columns import arrow, dates
from treegen.columns.dates import DEFAULT_LAST_YEAR
from treegen.columns.schema import COMMON_MARKERS, Column, NumberFormat

Parsed = tuple[NDArray[np.float64], set[str]]

_SWAP_MARKS = bytes.maketrans(b",.", b".,")
_COMMON = sorted({"", *COMMON_MARKERS})
# Arrow takes long to fail on a column that is not numbers, so these rows go first.
_TRIAL_ROWS = 64
_FEW_DATES = 200
_DATE_FIELDS = {
    **{letter: rf"(?P<{letter}>\d\d?)" for letter in "mdHIMS"},
    "Y": r"(?P<Y>\d{4})",
    "y": r"(?P<y>\d\d)",
    "f": r"\d+",
    "p": r"(?P<p>[ap])m",
    "z": r"(?:(?-i:Z)|(?P<sign>[+-])(?P<zH>[01]\d):?(?P<zM>[0-5]\d))",
}


def parse_numbers(column: Column, texts: Any) -> Parsed | None:
    """The numbers, and the markers met among them. None if a text is neither."""
    # Three tries, the quickest first: with no marker, with only the column's own
    # markers, and with padding and any common marker.
    if not any(map(_is_float, column.markers)):
        start = _read_numbers(column.number_format, texts[:_TRIAL_ROWS])
        numbers = start if start is None else _read_numbers(column.number_format, texts)
        if numbers is not None:
            return numbers, set()
    marked = arrow.among(texts, column.markers)
    if _read_marked(column, texts[:_TRIAL_ROWS], marked[:_TRIAL_ROWS]) is not None:
        parsed = _read_marked(column, texts, marked)
        if parsed is not None:
            return parsed
    texts = pc.utf8_trim_whitespace(texts)
    marked = arrow.among(pc.ascii_lower(texts), _COMMON)
    return _read_marked(column, texts, marked | arrow.among(texts, column.markers))


def _read_marked(
    column: Column, texts: Any, marked: NDArray[np.bool_]
) -> Parsed | None:
    present = _read_numbers(
        column.number_format, texts.filter(arrow.from_numpy(~marked))
    )
    if present is None:
        return None
    numbers = np.full(len(marked), np.nan)
    numbers[~marked] = present
    if column.missing_numbers:
        numbers[np.isin(numbers, column.missing_numbers)] = np.nan
    return numbers, set(texts.filter(arrow.from_numpy(marked)).unique().to_pylist())


def _read_numbers(form: NumberFormat, texts: Any) -> NDArray[np.float64] | None:
    for old, new in form.replacements:
        texts = pc.utf8_trim_whitespace(pc.replace_substring(texts, old, new))
    if form.percent and pc.any(pc.ends_with(texts, "%")).as_py():
        texts = pc.replace_substring_regex(texts, r"\s*%$", "e-2")
    if form.thousands:
        # Python escapes spaces, which Arrow's expressions do not allow.
        pattern = str(form.pattern).replace("\\ ", " ")
        if pc.all(pc.match_substring_regex(texts, f"^{pattern}$")).as_py() is False:
            return None
        texts = pc.replace_substring(texts, form.thousands, "")
    if form.decimal == ",":
        # A point becomes a comma, and so is refused.
        texts = arrow.translate(texts, _SWAP_MARKS)
    elif form.decimal != ".":
        return None
    numbers = _cast(texts)
    unwritable = form.pattern and numbers is not None and np.isinf(numbers).any()
    return None if unwritable else numbers


def parse_dates(
    texts: Any, form: str, last_year: int = DEFAULT_LAST_YEAR
) -> NDArray[np.float64]:
    """Seconds for each text that is in the `strptime` format, and NaN for the rest."""
    pattern = _date_pattern(form) if len(texts) > _FEW_DATES else None
    if pattern is None:
        return np.array(
            [parse_date(text, form, last_year) for text in texts.to_pylist()]
        )
    found = pc.extract_regex(texts, pattern)
    parts = dict(zip(found.type.names, found.drop_null().flatten(), strict=True))
    seconds = np.full(len(texts), np.nan)
    seconds[arrow.to_numpy(found.is_valid(), bool)] = _assemble(parts, last_year)
    return seconds


def parse_date(text: str, form: str, last_year: int = DEFAULT_LAST_YEAR) -> float:
    try:
        return dates.to_seconds(dates.parse_date(text, form, last_year))
    except ValueError, OverflowError:
        return np.nan


def _is_float(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _cast(texts: Any) -> NDArray[np.float64] | None:
    try:
        numbers = arrow.to_numpy(texts, np.float64, np.nan)
    except pa.ArrowInvalid:
        return None
    # The text "nan" is a marker, and must be reported as one.
    return numbers if np.count_nonzero(np.isnan(numbers)) == texts.null_count else None


def _date_pattern(form: str) -> str | None:
    """The format as a regular expression, unless it has words or adjacent fields."""
    letters = set(re.findall("%(.)", form))
    whole_date = {"m", "d"} < letters and len(letters & {"Y", "y"}) == 1
    if not whole_date or letters - set(_DATE_FIELDS) or re.search("%.%[^zp]", form):
        return None
    if "f" in letters and not re.search(":%S[.,]%f", form):
        return None
    if ("I" in letters) != ("p" in letters) or {"I", "H"} <= letters:
        return None
    pieces = [
        _DATE_FIELDS[piece[1]]
        if piece[0] == "%"
        else (r"\s+" if piece.isspace() else re.escape(piece))
        for piece in re.findall(r"%.|\s+|[^%]", form)
    ]
    return f"(?i)^{''.join(pieces)}$"


def _assemble(parts: dict[str, Any], last_year: int) -> NDArray[np.float64]:
    def field(name: str) -> Any:
        if name not in parts:
            return 0
        return arrow.to_numpy(pc.ascii_lpad(parts[name], 1, "0"), np.int64)

    year = field("Y") if "Y" in parts else last_year - (last_year - field("y")) % 100
    month, day, hour, minute, second = map(field, "mdHMS")
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    valid = (days.astype("datetime64[M]") == months) & (month >= 1) & (month <= 12)
    valid &= (year > 1) & (year < 9999) & (hour < 24) & (minute < 60) & (second < 60)
    if "I" in parts:
        hour = field("I")
        valid &= (hour >= 1) & (hour <= 12)
        hour = hour % 12 + 12 * arrow.among(parts["p"], ["p", "P"])
    if "sign" in parts:
        sign = np.where(arrow.among(parts["sign"], ["-"]), -1, 1)
        minute = minute - sign * (field("zH") * 60 + field("zM"))
    seconds = days.astype(np.int64) * 86400 + hour * 3600 + minute * 60 + second
    return np.where(valid, seconds, np.nan)
