"""The named columns of a frame, whichever library made it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treegen.columns.arrays import Array, read_array
from treegen.columns.names import find_name, list_names
from treegen.columns.schema import Column
from treegen.errors import TreegenError
from treegen.parallel import parallel_map

_ROWS_WORTH_THREADS = 1 << 18


def raw_columns(rows: Any) -> tuple[list[tuple[Any, Any]], int]:
    if hasattr(type(rows), "column_names"):
        return list(zip(rows.column_names, rows.columns, strict=True)), len(rows)
    if hasattr(type(rows), "get_columns"):
        return [(series.name, series) for series in rows.get_columns()], len(rows)
    if hasattr(type(rows), "iterrows"):
        return list(rows.items()), len(rows)
    if isinstance(rows, Mapping) and all(map(_is_column, rows.values())):
        lengths = {len(values) for values in rows.values()}
        if len(lengths) == 1:
            return list(rows.items()), lengths.pop()
    if isinstance(rows, list) and rows and all(isinstance(r, Mapping) for r in rows):
        names = [name for name in rows[0] if all(name in row for row in rows)]
        return [(name, [row[name] for row in rows]) for name in names], len(rows)
    raise TreegenError(
        "Give the rows as a DataFrame, a list of dicts, or a dict of columns of one "
        "length. For a single row, use [row]."
    )


def _is_column(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str)


def _named(rows: Array, columns: Sequence[Column], order: Sequence[str]) -> Any:
    if rows.dtype.names:
        return {name: rows[name] for name in rows.dtype.names}
    if rows.ndim != 2:
        raise TreegenError("Give an array two dimensions. For a single row, use [row].")
    names = order or numbered_names(rows.shape[1])
    if len(names) != rows.shape[1] or not {c.name for c in columns} <= set(names):
        wanted = list_names(order or [column.name for column in columns])
        raise TreegenError(
            f"The array's {rows.shape[1]:,} columns do not fit the model's: {wanted}. "
            "Give a DataFrame, whose columns have names."
        )
    return dict(zip(names, np.asarray(rows).T, strict=True))


def numbered_names(count: int) -> list[str]:
    """The columns of an array, named like those of a file without a header."""
    return [f"column_{at + 1}" for at in range(count)]


def read_rows(
    columns: Sequence[Column], rows: Any, order: Sequence[str] = ()
) -> tuple[list[Array], int]:
    """A typed array for each of `columns`, and the number of rows.

    `order` has the names of an array's columns, if the model knows them.
    """
    if isinstance(rows, np.ndarray):
        rows = _named(rows, columns, order)
    is_table = hasattr(type(rows), "frame")
    raw, n_rows = raw_columns(rows.frame if is_table else rows)
    names = [str(name) for name, _ in raw]
    pairs = [(column, raw[find_name(column.name, names)][1]) for column in columns]
    large = n_rows > _ROWS_WORTH_THREADS
    return parallel_map(lambda pair: read_array(*pair), pairs, worthwhile=large), n_rows
