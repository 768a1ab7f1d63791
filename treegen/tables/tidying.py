"""The rows of a CSV file or sheet that are no data: blanks, headers, notes, totals."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import Array, Indices
from treegen.columns.cells import spell
from treegen.tables.formats.header import is_figure, list_rows
from treegen.tables.formats.source import Block, Source, take_rows
from treegen.tables.kinds.numbers import looks_like_number
from treegen.tables.kinds.texts import MARKERS, Texts
from treegen.wording import counted

# Counts of skipped rows. A key is the reason and, for notes and totals, the cells.
Skipped = Counter[tuple[str, tuple[str, ...]]]

_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|mean|average|median|count):?", re.I
)
_FEW_ROWS = 10
# In a table as wide as this, a note may fill two cells, such as Source: and a name.
_WIDE = 5
_LISTED = ("note", "totals row")


def tidy(block: Block, source: Source) -> tuple[Block, Skipped]:
    """The block with only its rows of data, and a count of the rows left out."""
    extra = extra_rows(block, source)
    if not extra:
        return block, Counter()
    skipped: Skipped = Counter()
    for reason, rows in extra.items():
        if reason in _LISTED:
            skipped.update((reason, _cells(block, row)) for row in rows.tolist())
        else:
            skipped[reason, ()] = len(rows)
    keep = np.delete(np.arange(len(block)), np.concatenate(list(extra.values())))
    return block.take(keep), skipped


def describe_skipped(skipped: Skipped) -> list[str]:
    notes = []
    for reason in dict.fromkeys(reason for reason, _ in skipped):
        own = {cells: n for (its, cells), n in skipped.items() if its == reason}
        listed = f": {list_rows(list(own))}" if reason in _LISTED else ""
        notes.append(f"Skipped {counted(sum(own.values()), reason)}{listed}.")
    return notes


def extra_rows(block: Block, source: Source) -> dict[str, Indices]:
    """The rows that do not look like data, by the reason."""
    if not source.handmade:
        return {}
    blank = [""] * len(source.headings)
    headers = [[heading.strip() for heading in source.headings]] * source.has_header
    headers += [[*cells, *blank][: len(blank)] for cells in source.subheadings]
    starts = ["", *(cells[0] for cells in headers)]
    may_be_extra = _among(block.columns[0], starts)
    suspects = np.flatnonzero(may_be_extra)
    repeats = [_rows_equal_to(cells, block.columns, suspects) for cells in headers]
    extra = {
        "empty row": _rows_equal_to(blank, block.columns, suspects),
        "repeated header": np.unique(np.concatenate([suspects[:0], *repeats])),
    }
    keep = np.ones(len(block), dtype=bool)
    keep[np.concatenate(list(extra.values()))] = False
    extra["note"] = _notes(block, may_be_extra, keep)
    keep[extra["note"]] = False
    last = np.flatnonzero(keep)[:-_FEW_ROWS:-1].tolist()
    totals = list(takewhile(lambda row: _is_total(block, row), last))
    extra["totals row"] = np.array(totals[::-1], dtype=np.intp)
    return {reason: rows for reason, rows in extra.items() if len(rows)}


def cell_text(cell: Any) -> str:
    cell = cell.as_py() if hasattr(cell, "as_py") else cell
    return "" if cell is None else spell(cell).strip()


def _cells(block: Block, row: int) -> tuple[str, ...]:
    return tuple(cell_text(column[row]) for column in block.columns)


def _among(column: Any, texts: Sequence[str]) -> Array:
    if isinstance(column, np.ndarray):
        wanted = set(texts)
        return np.array([cell_text(cell) in wanted for cell in column], dtype=bool)
    return arrow.among(pc.ascii_trim_whitespace(column), texts)


def _rows_equal_to(texts: Sequence[str], columns: list[Any], rows: Indices) -> Indices:
    for column, text in zip(columns, texts, strict=True):
        if not len(rows):
            break
        rows = rows[_among(take_rows(column, rows), [text])]
    return rows


def _notes(block: Block, suspected: Array, is_data: Array) -> Indices:
    """Rows with only a cell or two, of words that no other row has in that column."""
    columns = block.columns
    rows = np.flatnonzero((suspected | _among(columns[-1], [""])) & is_data)
    filled = np.zeros(len(rows), dtype=np.intp)
    for column in columns:
        if not len(rows):
            return rows
        filled += ~_among(take_rows(column, rows), [""])
        is_lone = filled <= 1 + (len(columns) >= _WIDE)
        rows, filled = rows[is_lone], filled[is_lone]
    others = np.setdiff1d(np.flatnonzero(is_data), rows, assume_unique=True)
    if not len(others) or len(rows) > max(len(others), _FEW_ROWS):
        return rows[:0]  # Such rows are this table's data.
    for column in columns:
        if len(rows):
            texts = [cell_text(cell) for cell in take_rows(column, rows)]
            odd = _misfits(set(texts) - {""}, column, others, len(columns))
            rows = rows[[not text or text in odd for text in texts]]
    return rows


def _misfits(texts: set[str], column: Any, data: Indices, width: int) -> set[str]:
    """Those of `texts` that are unlike the column's cells in the rows `data`."""
    words = {t for t in texts if not is_figure(t) and t.lower() not in MARKERS}
    if not words:
        return words
    cells = take_rows(column, data)
    usual = [text for cell in cells[:_FEW_ROWS] if (text := cell_text(cell))]
    known = Texts.of(take_rows(cells, np.flatnonzero(_among(cells, list(words)))))
    words -= {text.strip() for text in known.values}
    if sum(map(is_figure, usual)) * 2 > len(usual):
        return words
    # A number with a unit is no note. In a table of two columns, a word or two beside
    # a blank may be a row of data that lacks its label.
    return {
        text
        for text in words
        if not looks_like_number(text) and (width > 2 or len(text.split()) > 2)
    }


def _is_total(block: Block, row: int) -> bool:
    """Whether the row is numbers and a word such as Total that no other row has."""
    cells = ((column, cell_text(column[row])) for column in block.columns)
    words = (pair for pair in cells if pair[1] and not looks_like_number(pair[1]))
    column, word = next(words, (None, ""))
    if not _SUMMARY.fullmatch(word) or next(words, None) is not None:
        return False
    # In a short table, a real category called Total may occur only once.
    plausible = row >= _FEW_ROWS or not all(_cells(block, row))
    return plausible and bool(_among(column, [word]).sum() == 1)
