"""A whole column of raw values in, a typed array out, by the rules of `cells`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from treegen.tree.cells import read_cell
from treegen.tree.columns import Column, Kind

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def read_array(column: Column, raw: Any) -> Array:
    """float64 for an ordered column, else int32 codes.

    `raw` is a pandas or Polars series, an Arrow or NumPy array, or a list.
    """
    if column.kind is Kind.NUMBER and _numpy_kind(raw) in ("b", "i", "u", "f"):
        numbers = np.asarray(raw, dtype=np.float64)
        if column.missing_numbers:
            return np.where(np.isin(numbers, column.missing_numbers), np.nan, numbers)
        return numbers
    if column.kind is Kind.DATE and _numpy_kind(raw) == "M":
        moments = np.asarray(raw).astype("datetime64[s]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.float64))
    distinct, positions = factorize(raw)
    typed = [read_cell(column, value) for value in distinct]
    dtype = np.float64 if column.kind.is_ordered else np.int32
    return np.array(typed, dtype=dtype)[positions]


def factorize(raw: Any) -> tuple[list[Any], Array]:
    """The distinct values of `raw`, and each row's position among them."""
    if hasattr(raw, "to_arrow"):
        raw = raw.to_arrow()
    if hasattr(raw, "dictionary_encode"):
        encoded = raw.dictionary_encode()
        if hasattr(encoded, "combine_chunks"):
            encoded = encoded.combine_chunks()
        distinct = [*encoded.dictionary.to_pylist(), None]
        return distinct, encoded.indices.fill_null(len(distinct) - 1).to_numpy()

    import pandas as pd

    if isinstance(raw, list | tuple):
        raw = np.fromiter(raw, dtype=object, count=len(raw))
    if _numpy_kind(raw) == "O" and pd.api.types.infer_dtype(raw) != "string":
        # Hashing would take True for 1, and they spell different categories.
        return list(raw), np.arange(len(raw))
    positions, uniques = pd.factorize(raw)
    return [*uniques, None], positions


def _numpy_kind(raw: Any) -> str:
    dtype = getattr(raw, "dtype", None)
    return dtype.kind if isinstance(dtype, np.dtype) else ""
