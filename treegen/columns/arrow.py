"""Conversions between Arrow and NumPy, and small helpers for Arrow arrays.

They work on buffers because `pa.array` and `to_numpy` import pandas, which would add
about half a second to every command.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def is_text(array: Any) -> bool:
    return isinstance(array, pa.Array | pa.ChunkedArray) and (
        pa.types.is_string(array.type) or pa.types.is_large_string(array.type)
    )


def is_number(array: Any) -> bool:
    return bool(pa.types.is_integer(array.type) or pa.types.is_floating(array.type))


def is_moment(array: Any) -> bool:
    return bool(pa.types.is_timestamp(array.type) or pa.types.is_date(array.type))


def chunks(array: Any) -> list[Any]:
    return list(getattr(array, "chunks", [array])) or [pa.nulls(0, array.type)]


def from_texts(texts: Sequence[str | None]) -> Any:
    encoded = [text.encode(errors="replace") if text else b"" for text in texts]
    offsets = np.zeros(len(texts) + 1, dtype=np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(texts)), out=offsets[1:])
    valid = _bits([text is not None for text in texts]) if None in texts else None
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def from_numpy(values: NDArray[Any], valid: NDArray[np.bool_] | None = None) -> Any:
    values = np.ascontiguousarray(values)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(values.view("u1"))
    buffers = [None if valid is None else _bits(valid), data]
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), buffers
    )


def to_numpy(array: Any, dtype: Any, null: float = 0) -> NDArray[Any]:
    """Numbers or booleans as `dtype`, with no copy where none is needed."""
    wanted = np.dtype(np.uint8 if dtype is bool else dtype)
    if array.type != pa.from_numpy_dtype(wanted):
        array = array.cast(pa.from_numpy_dtype(wanted), safe=False)
    parts = []
    for chunk in filter(len, chunks(array)):
        start = chunk.offset * wanted.itemsize
        part = np.frombuffer(chunk.buffers()[1], wanted, len(chunk), start)
        if chunk.null_count:
            part = np.where(to_numpy(chunk.is_null(), bool), wanted.type(null), part)
        parts.append(part)
    whole = (
        parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, wanted), *parts])
    )
    return np.asarray(whole.view(dtype))


def to_seconds(moments: Any) -> NDArray[np.float64]:
    """Dates or timestamps as whole seconds since 1970, with NaN for null."""
    if pa.types.is_date(moments.type):
        moments = moments.cast(pa.timestamp("s"))
    ticks = 1000 ** ("s", "ms", "us", "ns").index(moments.type.unit)
    seconds = to_numpy(moments.cast(pa.int64()), np.int64) // ticks
    return np.where(to_numpy(moments.is_null(), bool), np.nan, seconds)


def text_bytes(texts: Any) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """The UTF-8 bytes of one chunk, and where each text starts and the last ends."""
    _, offsets, data = texts.buffers()
    width = np.int32 if pa.types.is_string(texts.type) else np.int64
    bounds = np.frombuffer(offsets, width, texts.offset + len(texts) + 1)
    bounds, encoded = bounds[texts.offset :], np.frombuffer(data or b"", np.uint8)
    return encoded[bounds[0] : bounds[-1]], bounds - bounds[0]


def has_any(texts: Any, marks: str) -> bool:
    """Whether any text holds one of these ASCII characters."""
    data = (text_bytes(chunk)[0] for chunk in chunks(texts))
    return any(ord(mark) in some for some in data for mark in marks)


def matches(data: bytes, pattern: str) -> bool:
    """Search with RE2, which is much faster than `re` and releases the GIL."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    whole = pa.Array.from_buffers(
        pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)]
    )
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


def translate(texts: Any, table: bytes) -> Any:
    """As `bytes.translate`, for a table that maps ASCII to ASCII."""
    parts = []
    for chunk in chunks(texts):
        data, bounds = text_bytes(chunk)
        valid = _bits(to_numpy(chunk.is_valid(), bool)) if chunk.null_count else None
        buffers = [pa.py_buffer(bounds), pa.py_buffer(data.tobytes().translate(table))]
        parts.append(pa.Array.from_buffers(chunk.type, len(chunk), [valid, *buffers]))
    return pa.chunked_array(parts)


def encode(array: Any) -> tuple[Any, NDArray[np.int32]]:
    """The distinct values, and each row's position among them, or -1 for null."""
    if not pa.types.is_dictionary(array.type):
        array = pc.dictionary_encode(array)
    elif isinstance(array, pa.ChunkedArray):
        wide = pa.dictionary(pa.int32(), array.type.value_type, array.type.ordered)
        array = array.cast(wide).unify_dictionaries()
    parts = chunks(array)
    positions = pa.chunked_array([part.indices for part in parts])
    return parts[-1].dictionary, to_numpy(positions, np.int32, -1)


def among(texts: Any, choices: Sequence[str]) -> NDArray[np.bool_]:
    return to_numpy(pc.is_in(texts, _choices(tuple(choices), texts.type)), bool)


@lru_cache(maxsize=64)
def _choices(texts: tuple[str, ...], text_type: Any) -> Any:
    return from_texts(texts).cast(text_type)


def _bits(flags: Any) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
