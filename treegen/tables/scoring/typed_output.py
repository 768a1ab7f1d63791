"""Columns as Parquet or as a workbook, with their types and with nothing lost."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import Indices, as_list, unwrap
from treegen.columns.cells import is_null
from treegen.errors import TreegenError
from treegen.tables.scoring.csv_cells import full_text

# A CSV column gets the first type whose pattern fits every cell that is filled. Codes
# such as 007, and numbers with more digits than the type holds, stay text.
_TYPES = (
    (r"0|-?[1-9]\d*", pa.int64()),
    (r"-?(0|[1-9]\d{0,14})(\.\d{1,20})?([eE][-+]\d\d?)?", pa.float64()),
    (r"\d{4}-\d\d-\d\d", pa.date32()),
    (r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d", pa.timestamp("s")),
)
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
SHEET_DIGITS = 15
# A workbook writes these as _x001B_, and so must escape text that looks like that.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True, slots=True)
class Formula:
    """A cell that the sheet computes. Any other text stays text."""

    text: str


def joined(pieces: Sequence[Any], is_untyped: bool) -> Any:
    """One Arrow array or, where the cells have several types, an array of objects."""
    is_arrow = not any(isinstance(piece, np.ndarray) for piece in pieces)
    if not is_arrow or len({piece.type for piece in pieces}) > 1:
        return unwrap([cell for piece in pieces for cell in as_list(piece)])
    whole = pa.chunked_array(
        [c for piece in pieces for c in arrow.chunks(piece)], pieces[0].type
    )
    return _typed(whole) if is_untyped and arrow.is_text(whole) else whole


def spread(by_group: Sequence[Any], groups: Indices) -> Any:
    return pa.array(by_group, from_pandas=True).take(arrow.from_numpy(groups))


def write_parquet(stream: BinaryIO, names: list[str], columns: list[Any]) -> None:
    import pyarrow.parquet

    pyarrow.parquet.write_table(
        pa.table(list(map(_of_one_type, columns)), names), stream
    )


def write_workbook(stream: BinaryIO, names: list[str], columns: list[Any]) -> None:
    import openpyxl

    if len(columns[0]) >= SHEET_ROWS or len(columns) > SHEET_COLUMNS:
        raise TreegenError(
            f"A sheet holds at most {SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} "
            "columns. Write a .csv or .parquet file."
        )
    values = [[_for_sheet(cell) for cell in as_list(c)] for c in columns]
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Predictions")
    sheet.freeze_panes = "A2"

    for row in (map(_for_sheet, names), *zip(*values, strict=True)):
        sheet.append([_cell(sheet, value) for value in row])
    workbook.save(stream)


def sheet_cells(sheet: Any, row: Sequence[Any]) -> list[Any]:
    """A row of values as the cells to append to one of openpyxl's sheets."""
    return [_cell(sheet, _for_sheet(value)) for value in row]


def _cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, Formula):
        return value.text
    if not isinstance(value, str | float):
        return value
    # openpyxl would take =A1 for a formula, and keep 16 digits of a float.
    cell = WriteOnlyCell(sheet, str(value))
    cell.data_type = "s" if isinstance(value, str) else "n"
    return cell


def _typed(texts: Any) -> Any:
    filled = pc.if_else(pc.equal(texts, ""), None, texts)
    for pattern, type_ in _TYPES:
        if pc.all(pc.match_substring_regex(filled, f"^({pattern})$")).as_py():
            with suppress(pa.ArrowInvalid):
                return filled.cast(type_)
    return filled


def _of_one_type(column: Any) -> Any:
    if not isinstance(column, np.ndarray):
        return column
    cells = [None if _is_blank(cell) else cell for cell in column.tolist()]
    types = {type(cell) for cell in cells if cell is not None}
    if types == {date, datetime}:
        cells = [datetime.combine(c, time.min) if type(c) is date else c for c in cells]
    if len(types) == 1 or types in ({date, datetime}, {int, float}):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(cells)
    return arrow.from_texts([None if c is None else full_text(c) for c in cells])


def _is_blank(cell: Any) -> bool:
    return cell == "" or is_null(cell)


def _for_sheet(value: Any) -> Any:
    """The value to put in a cell. What a sheet cannot hold exactly becomes text."""
    if _is_blank(value):
        return None
    if isinstance(value, Formula) or (
        isinstance(value, float) and math.isfinite(value)
    ):
        return value
    if isinstance(value, int | Decimal) and len(str(value)) <= SHEET_DIGITS:
        return value
    is_moment = isinstance(value, date | time | timedelta)
    if (
        is_moment
        and not getattr(value, "tzinfo", None)
        and getattr(value, "year", 1900) >= 1900
    ):
        return value
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", full_text(value))
    if len(text) > CELL_CHARACTERS:
        raise TreegenError(
            f"A cell of a sheet holds at most {CELL_CHARACTERS:,} characters, and one "
            f"that starts {text[:30]!r} has more. Write a .csv file."
        )
    return text
