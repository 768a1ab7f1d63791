"""A tree as a table with a row for each segment, numbered as `--explain` does."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from treegen.columns.cells import spell
from treegen.tables.scoring.csv_cells import as_text
from treegen.tables.scoring.typed_output import sheet_cells
from treegen.tree.answers import as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.rules import node_rules
from treegen.tree.statistics import Moments, as_counts
from treegen.tree.support import reported_class
from treegen.views.outline import printable, routes_note

Segment = dict[str, Any]

_NUMBER_FORMATS = {
    "share": "0.0%",
    "rate": "0.0%",
    "probability": "0.0%",
    "lift": "0.00",
}
_RULE_WIDTH, _WIDTH = 80, 13


def segments(tree: Tree) -> list[Segment]:
    """A figure that has no value, such as the rate among no rows, is None."""
    total, rare = tree.nodes[0].stats, reported_class(tree)
    table: list[Segment] = []
    for leaf, rule in zip(tree.nodes, node_rules(tree, brief=True), strict=True):
        if not isinstance(leaf, Leaf):
            continue
        stats, answer = leaf.stats, tree.prediction(leaf)
        row = {"segment": len(table) + 1, "rule": rule, "rows": stats.rows}
        row |= {"share": _ratio(stats.rows, total.rows), "answer": answer}
        if isinstance(stats, Moments):
            assert isinstance(total, Moments)
            # Against a mean that is not positive, a ratio says nothing.
            lift = _ratio(stats.mean, total.mean) if stats.rows else None
            row |= {"deviation": stats.deviation, "lift": lift}
        else:
            own, probabilities = as_class(leaf.answer)
            label = own if rare is None else rare
            rate = _ratio(stats.weights[label], stats.rows)
            average = _ratio(as_counts(total).weights[label], total.rows)
            row |= {"rate": rate, "lift": _ratio(rate, average)}
            row |= {"probability": probabilities[label], "of": tree.classes[label]}
        table.append(row)
    return table


def as_csv(tree: Tree) -> str:
    table, text = segments(tree), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table[0])
    for row in table:
        writer.writerow(as_text(_cell(name, value)) for name, value in row.items())
    return text.getvalue()


def as_workbook(tree: Tree, title: str) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    table, book, stream = segments(tree), Workbook(), io.BytesIO()
    sheet, about = book.worksheets[0], book.create_sheet("About")
    sheet.title, sheet.freeze_panes = "Segments", "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for row in (table[0], *(segment.values() for segment in table)):
        _append(sheet, row)
    for name, (heading, *cells) in zip(table[0], sheet.columns, strict=True):
        heading.font = Font(bold=True)
        width = _RULE_WIDTH if name == "rule" else _WIDTH
        sheet.column_dimensions[heading.column_letter].width = width
        for cell in cells:
            cell.alignment = wrapped
            cell.number_format = _NUMBER_FORMATS.get(name, "General")
    sheet.auto_filter.ref = sheet.dimensions
    about.column_dimensions["A"].width = _RULE_WIDTH
    notes = (
        title,
        f"Predicts {printable(tree.label)}.",
        _meanings(tree),
        routes_note(tree),
    )
    for line, note in enumerate(filter(None, notes), 1):
        _append(about, [note])
        about.cell(line, 1).alignment = wrapped
    book.save(stream)
    return stream.getvalue()


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole and whole > 0 else None


def _cell(name: str, value: Any) -> str:
    if value is None:
        return ""
    is_figure = name in _NUMBER_FORMATS or name == "deviation"
    text = spell(float(f"{value:.6g}") if is_figure else value)
    return text if text.isprintable() else printable(text)


def _append(sheet: Any, row: Iterable[Any]) -> None:
    shown = [
        printable(v) if isinstance(v, str) and not v.isprintable() else v for v in row
    ]
    sheet.append(sheet_cells(sheet, shown))


def _meanings(tree: Tree) -> str:
    start = "Rows and share count the training rows of a segment."
    if not tree.classes:
        return (
            f"{start} Deviation is their standard deviation, and lift is their mean "
            "over the mean of all rows."
        )
    return (
        f"{start} Rate is how many of them have the class under 'of', and lift is that "
        "rate over the rate in all rows. Probability is the estimate for new rows."
    )
