"""A column that must hold numbers: row weights, or the label of a regression tree."""

from contextlib import suppress
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats, read_array, unwrap
from treegen.columns.cells import read_cell
from treegen.columns.schema import Column, Kind, spell_number
from treegen.errors import TreegenError
from treegen.tables.kinds.inference import TextColumn, Typed
from treegen.tables.kinds.texts import Texts
from treegen.tables.limits import LARGEST_LABEL
from treegen.tables.options import ReadingOptions


def type_cells(
    name: str, cells: Any, options: ReadingOptions, delimiter: str | None
) -> Typed:
    """Raw cells, typed as training would type a table that held only them."""
    cells = unwrap(cells)
    if str(getattr(cells, "type", None) or cells.dtype) in ("double", "float64"):
        column = Column(name, Kind.NUMBER, markers=options.markers)
        return Typed(column, read_array(column, cells))
    texts = TextColumn(name, Texts.of(cells), options)
    return texts.as_typed(set(), delimiter) or texts.as_categories(set(), False)


def label_numbers(typed: Typed) -> Floats:
    """NaN where a row has no label."""
    numbers, texts = _numbers(typed, "The label")
    if (rows := np.flatnonzero(texts)).size:
        text = typed.column.values[typed.array[rows[0]]]
        raise TreegenError(
            f"The label {typed.column.name!r} holds {text!r}, which is not a number. "
            f"If that means missing, give {option('missing', [text])}."
        )
    require_finite(typed.column.name, numbers)
    return numbers


def require_finite(label: str, numbers: Floats) -> None:
    if (too_large := np.abs(numbers) > LARGEST_LABEL).any():
        raise TreegenError(
            f"The label {label!r} holds {numbers[too_large][0]:g}, and a label must be "
            f"finite and at most {LARGEST_LABEL:g} in size. Mend those cells, leave "
            "them blank, or scale the column down."
        )


def row_weights(typed: Typed, role: str, labelled: Array, first_row: int = 1) -> Floats:
    """Rows that are not `labelled` need no weight, and get 0."""
    numbers, texts = _numbers(typed, f"The {role}")
    faulty = labelled & ~(np.isfinite(numbers) & (numbers >= 0))
    if not faulty.any():
        return np.where(labelled, numbers, 0.0)
    row = int(faulty.argmax())
    if texts[row]:
        found = repr(typed.column.values[typed.array[row]])
    elif np.isnan(numbers[row]):
        found = "blank or not a number"
    else:
        found = spell_number(float(numbers[row]))
    raise TreegenError(
        f"The {role} {typed.column.name!r} is {found} in row {first_row + row:,} of "
        f"the data. A {role} is a finite number, 0 or more."
    )


def _numbers(typed: Typed, role: str) -> tuple[Floats, Array]:
    """Each row's number or NaN, and whether the row holds other text."""
    column, array = typed.column, typed.array
    if typed.doubt:
        raise TreegenError(typed.doubt)
    if column.kind is Kind.DATE:
        raise TreegenError(f"{role} {column.name!r} holds dates, not numbers.")
    if column.kind is Kind.NUMBER:
        return array, np.zeros(len(array), dtype=bool)
    per_value = np.full(len(column.values) + 1, np.nan)
    is_text = np.arange(len(per_value)) < len(column.values)
    for code, value in enumerate(column.values):
        with suppress(TreegenError):
            cell = code if column.kind is Kind.BOOLEAN else value
            per_value[code] = read_cell(Column("", Kind.NUMBER), cell)
            is_text[code] = False
    return per_value[array], is_text[array]
