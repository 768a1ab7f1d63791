"""A model's segments or bins as a file for a spreadsheet."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from treegen.columns.cells import spell
from treegen.tables.scoring.csv_cells import as_text
from treegen.tables.scoring.typed_output import sheet_cells
from treegen.tree.model import Tree
from treegen.tree.scorecard import Scorecard
from treegen.views.card import reading, routes
from treegen.views.ledger import observed_is
from treegen.views.outline import printable, routes_note
from treegen.views.records import Record

_RATES = ["observed", "low", "high"]
_RATES += [f"test_{name}" for name in ("predicted", *_RATES)]
_NUMBER_FORMATS = {"lift": "0.00", "psi": "0.0000"}
_NUMBER_FORMATS |= dict.fromkeys(("share", "test_share", "rate", "probability"), "0.0%")
_FIGURES = {*_RATES, *_NUMBER_FORMATS, "deviation", "factor"}
_OF_CLASSES = (
    "Rows and share count the training rows of a segment. Rate is how many of them "
    "have the class under 'of', low and high are its 95% interval, and lift is that "
    "rate over the rate in all rows. Probability is the estimate for new rows."
)
_OF_NUMBERS = (
    "Rows and share count the training rows of a segment. Observed is their mean, low "
    "and high are its 95% interval, deviation is their standard deviation, and lift is "
    "their mean over the mean of all rows. The answer is the estimate for new rows."
)
_OF_TEST_ROWS = (
    "The columns that start with test_ are for the test rows: what the model predicts "
    "for them, and what is observed, with its 95% interval from low to high. PSI grows "
    "as their share moves from that in training."
)
_WIDTHS, _WIDTH = {"rule": 80, "bin": 50, "column": 24}, 15


def as_csv(table: list[Record]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table[0])
    for row in table:
        writer.writerow(as_text(_cell(name, value)) for name, value in row.items())
    return text.getvalue()


def as_workbook(table: list[Record], notes: list[str], *, of_rates: bool) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    book, stream = Workbook(), io.BytesIO()
    sheet, about = book.worksheets[0], book.create_sheet("About")
    sheet.title = "Segments" if "segment" in table[0] else "Bins"
    sheet.freeze_panes = "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    formats = _NUMBER_FORMATS | dict.fromkeys(_RATES * of_rates, "0.0%")
    for row in (table[0], *(record.values() for record in table)):
        _append(sheet, row)
    for name, (heading, *cells) in zip(table[0], sheet.columns, strict=True):
        heading.font = Font(bold=True)
        sheet.column_dimensions[heading.column_letter].width = _WIDTHS.get(name, _WIDTH)
        for cell in cells:
            cell.alignment = wrapped
            cell.number_format = formats.get(name, "General")
    sheet.auto_filter.ref = sheet.dimensions
    about.column_dimensions["A"].width = _WIDTHS["rule"]
    for line, note in enumerate(filter(None, notes), 1):
        _append(about, [note])
        about.cell(line, 1).alignment = wrapped
    book.save(stream)
    return stream.getvalue()


def about(model: Tree | Scorecard, table: list[Record]) -> list[str]:
    """What the workbook's columns mean."""
    notes = [f"Predicts {printable(model.label)}."]
    if isinstance(model, Scorecard):
        notes += [reading(model), observed_is(model), routes(model)]
    elif model.classes:
        notes += [_OF_CLASSES, routes_note(model)]
    else:
        notes += [_OF_NUMBERS, routes_note(model)]
    return notes + [_OF_TEST_ROWS] * ("test_rows" in table[0])


def _cell(name: str, value: Any) -> str:
    if value is None:
        return ""
    text = spell(float(f"{value:.6g}") if name in _FIGURES else value)
    return text if text.isprintable() else printable(text)


def _append(sheet: Any, row: Iterable[Any]) -> None:
    shown = [
        printable(v) if isinstance(v, str) and not v.isprintable() else v for v in row
    ]
    sheet.append(sheet_cells(sheet, shown))
