"""A whole column of raw values in, a typed array out, by the rules of `cells`."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treegen.columns.cells import MISSING, read_cell
from treegen.columns.dates import ISO_FORMATS
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_SHORT = 256
_SAMPLE = 2048


def read_array(column: Column, raw: Any) -> Array:
    """float64 for an ordered column, else int32 codes.

    `raw` is a pandas or Polars series, an Arrow or NumPy array, or a list.
    """
    raw = unwrap(raw)
    if column.kind.is_ordered:
        read = _read_numpy if isinstance(raw, np.ndarray) else _read_arrow
        numbers = read(column, raw)
        if numbers is None:
            numbers = _read_distinct(column, raw)
        if column.missing_numbers:
            return np.where(np.isin(numbers, column.missing_numbers), np.nan, numbers)
        return numbers
    return _read_distinct(column, raw)


def try_read_array(column: Column, raw: Any) -> Array | None:
    """As `read_array`, with None in place of the error for a cell that does not fit."""
    try:
        return read_array(column, raw)
    except TreegenError:
        return None


def is_missing(column: Column, typed: Array) -> Array:
    missing: Array = np.isnan(typed) if column.kind.is_ordered else typed == MISSING
    return missing


def unwrap(raw: Any) -> Any:
    """The NumPy or Arrow array behind any column. Lists become arrays of objects."""
    if isinstance(raw, np.ndarray):
        return raw
    if isinstance(getattr(raw, "dtype", None), np.dtype):
        return np.asarray(raw)
    if not hasattr(raw, "dtype") and not hasattr(raw, "null_count"):
        return np.fromiter(raw, dtype=object, count=len(raw))

    import pyarrow as pa

    if hasattr(raw, "to_arrow"):
        if raw.dtype.is_object():
            return unwrap(raw.to_list())
        raw = raw.to_arrow()
    elif hasattr(raw, "dtype"):
        try:
            array = pa.array(raw)
        except pa.ArrowException, TypeError:
            return np.asarray(raw, dtype=object)
        # Periods and intervals stay objects, which are compared by their text.
        if isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
            return np.asarray(raw, dtype=object)
        raw = array
    return raw.cast(pa.large_string()) if pa.types.is_string_view(raw.type) else raw


def as_list(cells: Any) -> list[Any]:
    """The Python values in a NumPy or Arrow array."""
    if not isinstance(cells, np.ndarray):
        return list(cells.to_pylist())
    is_date = cells.dtype.kind == "M"
    return list((cells.astype("datetime64[us]") if is_date else cells).tolist())


def factorize(raw: Any) -> tuple[list[Any], Array]:
    """The different values of a column, and each row's position among them.

    A value that is not text may be listed more than once. The list ends with None, so
    that a null row can have the position -1.
    """
    raw = unwrap(raw)
    if not isinstance(raw, np.ndarray):
        import pyarrow as pa

        from treegen.columns import arrow

        try:
            distinct, positions = arrow.encode(raw)
        except pa.ArrowException:
            distinct, positions = raw, np.arange(len(raw), dtype=np.int32)
        return [*distinct.to_pylist(), None], positions
    # pandas is quickest at this, but importing it would take longer than it saves.
    if "pandas" in sys.modules and len(raw) > _SHORT and raw.dtype.kind in "Obiuf":
        import pandas as pd

        if raw.dtype.kind != "O":
            places, numbers = pd.factorize(raw)
            return [*numbers.tolist(), None], places
        return _factorize_objects(raw)
    if raw.dtype.kind == "O":
        cells = raw.tolist()
        if not set(map(type, cells)) <= {str, type(None)}:
            return [*cells, None], np.arange(len(cells))
        seen = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        return [*seen, None], np.fromiter(map(seen.get, cells), np.intp, len(cells))
    values, inverse = np.unique(raw, return_inverse=True)
    return [*as_list(values), None], inverse


def _factorize_objects(objects: Array) -> tuple[list[Any], Array]:
    import pandas as pd

    sample = objects[:: len(objects) // _SAMPLE + 1]
    repeated = len(set(map(id, sample))) < len(sample) // 2
    if not repeated and pd.api.types.infer_dtype(objects) == "string":
        positions, texts = pd.factorize(objects)
        return [*texts, None], positions
    # Group the objects by address, which is quick, and keeps True apart from 1.
    positions, addresses = pd.factorize(np.frombuffer(objects.tobytes(), np.intp))
    examples = np.empty(len(addresses), dtype=np.intp)
    examples[positions] = np.arange(len(objects))
    return [*objects[examples], None], positions


def _read_distinct(column: Column, raw: Any) -> Array:
    values, positions = factorize(raw)
    typed = np.full(len(values), np.nan)
    if column.kind.is_ordered and len(values) > _SHORT:
        typed = _read_texts(column, values)
    rest = np.flatnonzero(np.isnan(typed))
    typed[rest] = [read_cell(column, values[at]) for at in rest.tolist()]
    return (typed if column.kind.is_ordered else typed.astype(np.int32)).take(positions)


def _read_texts(column: Column, values: list[Any]) -> Floats:
    """Read texts in bulk. Values for which that fails are NaN, for `read_cell`."""
    from treegen.columns import arrow, bulk

    texts = [value.strip() if isinstance(value, str) else "" for value in values]
    pending = arrow.from_texts(texts)
    typed = np.full(len(texts), np.nan)
    if column.kind is Kind.NUMBER:
        parsed = bulk.parse_numbers(column, pending)
        return typed if parsed is None else parsed[0]
    rows = np.flatnonzero(~arrow.among(pending, ("", *column.markers)))
    for form in (*column.date_formats, *ISO_FORMATS):
        typed[rows] = bulk.parse_dates(
            pending.take(arrow.from_numpy(rows)), form, column.last_year
        )
        rows = rows[np.isnan(typed[rows])]
    return typed


def _read_numpy(column: Column, raw: Array) -> Floats | None:
    if column.kind is Kind.NUMBER and raw.dtype.kind in "biuf":
        return np.asarray(raw, dtype=np.float64)
    if column.kind is Kind.NUMBER and set(map(type, raw)) <= {int, float, type(None)}:
        with suppress(OverflowError):
            return raw.astype(np.float64)
    if column.kind is Kind.DATE and raw.dtype.kind == "M":
        moments = raw.astype("datetime64[s]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.float64))
    return None


def _read_arrow(column: Column, raw: Any) -> Floats | None:
    from treegen.columns import arrow, bulk

    if column.kind is Kind.DATE:
        return arrow.to_seconds(raw) if arrow.is_moment(raw) else None
    if arrow.is_number(raw):
        return arrow.to_numpy(raw, np.float64, np.nan)
    parsed = bulk.parse_numbers(column, raw) if arrow.is_text(raw) else None
    return None if parsed is None else parsed[0]
