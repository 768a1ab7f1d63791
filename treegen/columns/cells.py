"""One raw value in, one typed value out. Generated Python follows these rules."""

import math
import re
from datetime import date
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from treegen.columns.dates import to_seconds
from treegen.columns.schema import (
    COMMON_MARKERS,
    TRUTH,
    Column,
    Kind,
    NumberFormat,
    spell_decimal,
    spell_number,
)
from treegen.columns.times import TIME, time_seconds
from treegen.errors import TreegenError

# The codes of a category or boolean that is not in `Column.values`.
MISSING = -1
UNSEEN = -2
LIMIT_SIGNS = "<>=≤≥"


def read_cell(column: Column, value: Any) -> float:
    """The float or code that `value` stands for in `column`."""
    if column.kind is Kind.CATEGORY:
        return _category(column, value)
    if isinstance(value, str):
        value = value.strip()
        blank = value in column.markers or value.lower() in COMMON_MARKERS or not value
    else:
        blank = is_null(value)
    if blank:
        return math.nan if column.kind.is_ordered else MISSING
    try:
        if column.kind is Kind.NUMBER:
            return _number(column, value)
        if column.kind is Kind.DATE:
            return _date(column, value)
        return TRUTH[spell(value).lower()]
    except ValueError, TypeError, KeyError, OverflowError:
        raise TreegenError(
            f"Column {column.name!r} holds {value!r}, which is not a {column.kind}."
        ) from None


def is_null(value: Any) -> bool:
    """None, NaN, NaT or pd.NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pd.NA has no truth value
        return True


def spell(value: Any) -> str:
    """The text by which a value is compared with categories."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Decimal):
        return spell_decimal(value)
    if hasattr(value, "as_integer_ratio"):
        return spell_number(float(value))
    return str(value)


def _category(column: Column, value: Any) -> int:
    if isinstance(value, str):
        text = value.strip(" ") if column.trims else value
    elif is_null(value):
        return MISSING
    else:
        text = spell(value)
        text = column.numeral_spellings.get(text, text)
    return MISSING if text in column.missing_texts else column.codes.get(text, UNSEEN)


def _number(column: Column, value: Any) -> float:
    form, side = column.number_format, 0
    if form.time and (time := TIME.fullmatch(str(value))):
        value = time_seconds(time)
    if form.limits and isinstance(value, str):
        side = 0 if "=" in value else {"<": -1, ">": 1}.get(value[0], 0)
        value = value.lstrip(LIMIT_SIGNS).strip()
    number = float(_for_float(value, form) if isinstance(value, str) else value)
    if side:
        # Generated Python must run on 3.8, which lacks `math.nextafter`.
        number += side * (abs(number) or 1) * 1e-15
    return math.nan if number in column.missing_numbers else number


def _for_float(text: str, form: NumberFormat) -> str:
    """A number's text as `float` reads it."""
    for old, new in form.replacements:
        text = text.replace(old, new).strip()
    if form.percent and text.endswith("%"):
        # An exponent divides exactly: 41.3 / 100 is not the float 0.413.
        text = text[:-1].strip() + "e-2"
    if form.pattern is not None and re.fullmatch(form.pattern, text):
        text = text.replace(form.thousands, "").replace(form.decimal, ".")
    return text


def _date(column: Column, value: Any) -> float:
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[s]").item()
    seconds = to_seconds(value if isinstance(value, date) else column.parse_date(value))
    return math.nan if seconds in column.missing_numbers else seconds
