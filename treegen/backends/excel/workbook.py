"""A table as a workbook, with live formulas beside it."""

import math
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain
from typing import Any, BinaryIO

from openpyxl.cell.cell import ERROR_CODES

from treegen.backends.excel.cells import DAY, FIRST_DATE, takes_whole_numbers
from treegen.backends.excel.formula import new_columns
from treegen.backends.excel.references import letters, moved
from treegen.backends.program import Program
from treegen.columns.arrays import as_list, unwrap
from treegen.columns.cells import LIMIT_SIGNS, MISSING, UNSEEN, spell
from treegen.columns.dates import date_boundary
from treegen.columns.schema import Column, Kind
from treegen.tables.scoring import typed_output
from treegen.tables.scoring.batches import Batch, raw_batches
from treegen.tables.scoring.predictions import added_names, own_columns
from treegen.tables.scoring.typed_output import SHEET_ROWS, Formula


def write_scored(
    program: Program, source: Any, stream: BinaryIO, **reading: Any
) -> int:
    """Returns the number of rows."""
    program.check("excel")
    batches = list(raw_batches(program.learned, source, **reading))
    first, count = batches[0], sum(map(len, batches))
    pairs = zip(program.original.columns, first.positions, strict=True)
    # The last row has the longest references, so limits that hold there hold for all.
    last = min(count + 1, SHEET_ROWS)
    places = {c.name: f"{letters(at)}{last}" for c, at in pairs}
    width = len(first.source.headings)
    found = new_columns(program, places, lambda at, _: f"{letters(width + at)}{last}")

    columns = own_columns(batches)
    for tested, at in enumerate(first.positions):
        columns[at] = unwrap(list(_readable(batches, tested, columns[at])))
    for _, formula in found:
        columns.append(
            unwrap([Formula(moved(formula, row + 2)) for row in range(count)])
        )
    names = added_names(first, [each.heading for each in found])
    typed_output.write_workbook(stream, [*first.source.headings, *names], columns)
    return count


def sheet_value(column: Column, value: float) -> float | datetime | time:
    """A number, date or time of the tree's, as a sheet holds it."""
    if column.kind is Kind.DATE:
        return date_boundary(value - 1)
    if column.number_format.time and 0 <= value < DAY:
        return date_boundary(value - 1).time()
    return value


def _readable(batches: list[Batch], tested: int, own: Any) -> Iterator[Any]:
    """A tested column, in which text such as `$1,200` is what treegen read it as."""
    column = batches[0].model.columns[tested]
    raws = chain(*(batch.raw[column.name] for batch in batches))
    values = chain(*(batch.arrays[tested].tolist() for batch in batches))
    for cell, raw, value in zip(as_list(own), raws, values, strict=True):
        if column.kind is Kind.CATEGORY:
            yield _category(column, cell, raw, value)
        elif column.kind is Kind.BOOLEAN:
            yield cell if value == MISSING else bool(value)
        elif math.isnan(value):
            yield raw or cell
        elif isinstance(raw, str) and raw.strip()[0] in LIMIT_SIGNS:
            yield raw
        else:
            held = sheet_value(column, value)
            if (
                isinstance(held, datetime)
                and held >= FIRST_DATE
                and held.time() == time.min
            ):
                yield held.date()
            else:
                yield held


def _category(column: Column, cell: Any, raw: Any, code: int) -> Any:
    """Text, except for the whole numbers that the formula reads as they are."""
    if raw in (None, ""):
        # An error value is missing to treegen. As text it would be an unseen category.
        return Formula(f"={cell}") if cell in ERROR_CODES else None
    is_whole = type(cell) in (int, float) and cell % 1 == 0
    if is_whole and spell(cell) == spell(raw) and takes_whole_numbers(column):
        return cell
    if isinstance(raw, str) or code in (MISSING, UNSEEN):
        return spell(raw)
    return column.values[code]
