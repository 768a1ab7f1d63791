"""The ways in which a column of text could be numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import Floats
from treegen.columns.cells import LIMIT_SIGNS
from treegen.columns.schema import NumberFormat
from treegen.columns.times import TIME

DEFAULT_FORMAT = NumberFormat()

_FLOAT = re.compile(
    r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE
)
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪¢])"
_GROUP_MARKS = " \u00a0\u202f\u2009'’"
_WITH_SIGNS = re.compile(
    rf"(?:[<>]=?\s?|[≤≥]\s?)?(?P<open>\()?[-+−－]?(?P<before>{_CURRENCY})?\s?[-+−－]?"
    rf"[.,]?\d(?:[\d.,．]|[{_GROUP_MARKS}]\d)*(?:[eE][-+]?\d+)?"
    rf"\s?(?P<after>{_CURRENCY}|%|°?[^\W\d_]{{1,8}}(?:/[^\W\d_]{{1,3}})?|°)?(?(open)\))"
)
_TYPOGRAPHIC = (("−", "-"), ("－", "-"), ("．", "."))
_LEADING_ZERO = re.compile(r"0[0-9]+")
# With fewer different values, `4WD` and `36 months` are taken for categories.
_VALUES_FOR_A_UNIT = 10
_FEW, _MOST_BOXES = 5, 20
_PAIR = re.compile(r"([1-9]\d?),([1-9]\d?)")
_ONES = str.maketrans("023456789", "1" * 9)
_PERCENT = ("%", "")
_SAMPLE, _NEARLY_ALL = 10_000, 0.95


def looks_like_number(text: str) -> bool:
    return bool(_FLOAT.fullmatch(text) or _WITH_SIGNS.fullmatch(text))


def unit_of(text: str) -> str | None:
    """The unit or currency of one number, "" if it has none, or None for other text."""
    return _unit_of_shape(text.translate(_ONES))


@lru_cache(maxsize=4096)
def _unit_of_shape(shape: str) -> str | None:
    # Beside a second value, (1) is a negative number and not a numbered item.
    formats = number_formats([shape, "1"], None, surely=True)
    if not formats:
        return None
    return "%" if formats[0].percent else "".join(units_of(formats[0]))


def is_word_unit(unit: str) -> bool:
    return unit not in ("", "%") and not is_currency(unit)


def is_whole(values: Sequence[str]) -> bool:
    joined = "".join(values)
    return "." not in joined and "," not in joined


def with_marks(values: Sequence[str]) -> list[str]:
    """The values that hold a point or a comma."""
    return [value for value in values if "." in value or "," in value]


def number_formats(
    values: Sequence[str], decimal: str | None, *, surely: bool = False
) -> list[NumberFormat]:
    """The formats that read every value.

    For values such as `1,234` there are two, and the decimal point comes first. Unless
    they are `surely` numbers, values that look more like codes or bands have none.
    """
    if not values or not all(map(looks_like_number, values[:20])):
        return []
    if limits := [value for value in values if value.startswith((*LIMIT_SIGNS,))]:
        if not (surely or _are_limits(limits, values)):
            return []
        bare = [value.lstrip(LIMIT_SIGNS).strip() for value in values]
        forms = number_formats(bare, decimal, surely=surely)
        return [replace(form, limits=True) for form in forms]
    whole = is_whole(values)
    if whole and not surely and any(map(_LEADING_ZERO.fullmatch, values)):
        return []
    replacements: tuple[tuple[str, str], ...] | None = ()
    are_floats = all(map(_FLOAT.fullmatch, values))
    if are_floats and whole and decimal != ",":
        return [DEFAULT_FORMAT] if re.search(r"\d", "".join(values)) else []
    if not are_floats:
        replacements = _replacements(values, surely)
    if replacements is None:
        return []
    for old, new in replacements:
        values = [value.replace(old, new).strip() for value in values]
    marks = set("".join(values))
    signs = tuple(pair for pair in replacements if pair != _PERCENT)
    formats = []
    for point in decimal or ("." if whole else ".,"):
        thousands = marks.intersection(_GROUP_MARKS + ".,") - {point}
        form = NumberFormat(
            point, min(thousands, default=""), signs, signs != replacements
        )
        shape = re.compile(form.pattern) if form.pattern else _FLOAT
        if all(map(shape.fullmatch, values)):
            formats.append(form)
    return formats


def _are_limits(limits: Sequence[str], values: Sequence[str]) -> bool:
    """Whether cells such as <50 are a few limits among measurements, and not bands."""
    return len(set(values)) - len(set(limits)) >= max(_FEW, len(set(limits)))


def are_times(values: Sequence[str], *, surely: bool = False) -> bool:
    """Whether all are times of day. A few, such as three shifts, are categories."""
    if len(values) < _FEW and not surely:
        return False
    times = list(takewhile(bool, map(TIME.fullmatch, values)))
    if len(times) < len(values):
        return False
    # Beside 1:02:03, 59:30 is minutes and seconds.
    past_midnight = any(time and int(time[1]) > 24 for time in times)
    return not past_midnight or len({bool(time and time[3]) for time in times}) == 1


def may_be_lists(values: Sequence[str]) -> bool:
    """Whether `1,2` may be two ticked boxes: small codes, always in rising order."""
    pairs = [_PAIR.fullmatch(value) for value in values if "," in value]
    rising = [(int(p[1]), int(p[2])) for p in pairs if p and int(p[1]) < int(p[2])]
    # Amounts such as 3,99 and 2,5 rise too.
    codes = {second for _, second in rising}
    return len(rising) == len(pairs) > 0 and codes != {5} and max(codes) <= _MOST_BOXES


def fitted_format(form: NumberFormat, numbers: Floats) -> NumberFormat:
    """The format, with `whole` or `percent` set if the column's values suit it."""
    if form.thousands == "." and not (np.floor(numbers) < numbers).any():
        return replace(form, whole=True)
    # A workbook holds 41% as 0.41, and the CSV file saved from it will say 41%.
    sizes = np.abs(numbers[:: len(numbers) // _SAMPLE + 1])
    if units_of(form) or not ((sizes > 0) & (sizes < 1)).any():
        return form
    # Zeros say nothing of the scale, and the sample may hold little else.
    sizes = np.abs(numbers) if (sizes == 0).any() else sizes
    are_fractions = np.count_nonzero(sizes > 1) <= (1 - _NEARLY_ALL) * (sizes > 0).sum()
    return replace(form, percent=True) if are_fractions else form


def units_of(form: NumberFormat) -> list[str]:
    return [old for old, new in form.replacements if not new and old != ")"]


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def _replacements(
    values: Sequence[str], surely: bool
) -> tuple[tuple[str, str], ...] | None:
    """The replacements that remove a column's unit and make its minus signs ASCII."""
    units: set[str] = set()
    bare = bracketed = 0
    for value in values:
        match = _WITH_SIGNS.fullmatch(value)
        if match is None:
            if not _FLOAT.fullmatch(value):
                return None
            continue
        units.update(filter(None, match.group("before", "after")))
        bare += match["after"] is None
        bracketed += match["open"] is not None
    if len(units) > 1 or bracketed == len(values):
        return None
    is_word = any(map(is_word_unit, units))
    if is_word and not surely and (bare or len(set(values)) < _VALUES_FOR_A_UNIT):
        return None
    replacements = [(unit, "") for unit in units]
    if bracketed:
        replacements += [("(", "-"), (")", "")]
    marks = set("".join(values))
    replacements += [pair for pair in _TYPOGRAPHIC if pair[0] in marks]
    return tuple(replacements)


def has_comma_number(texts: Any) -> bool:
    pattern = r"^\PL*(\pL{1,2}\$ ?)?\d*,\d"
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def has_leading_zero(texts: Any) -> bool:
    """Whether an Arrow column holds a code such as 007."""
    for chunk in arrow.chunks(texts):
        data, bounds = arrow.text_bytes(chunk)
        longer = np.diff(bounds) > 1
        starts = bounds[:-1][longer]
        first, second = data[starts], data[starts + 1]
        suspect = ((first == ord("0")) & (second >= ord("0"))) | (first == ord(" "))
        if suspect.any() and pc.any(pc.match_substring_regex(chunk, r"^ *0\d")).as_py():
            return True
    return False
