"""Excel and OpenDocument workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from itertools import pairwise
from typing import IO, Any, NamedTuple

import python_calamine

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.arrays import unwrap
from treegen.columns.cells import spell
from treegen.columns.names import fold, list_names
from treegen.errors import TreegenError
from treegen.tables.formats.header import SAMPLE_ROWS, find_header, is_figure
from treegen.tables.formats.source import Block, Source
from treegen.tables.options import ReadingOptions

_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
# A longer run of blank rows or columns is cut to one: only stray cells lie past it.
_LONGEST_GAP = 1_000
_FEW_CELLS = 1_000_000
_MUCH_LARGER, _TOO_LARGE_FOR_NOTES = 10, 10_000
# openpyxl has no error class of its own for a damaged file.
_DAMAGE = (python_calamine.CalamineError, SyntaxError, KeyError, TypeError, ValueError)

Row = Sequence[Any]


class _Merged(NamedTuple):
    """A cell of a merged range, right of its first column. In a header it is blank."""

    value: Any


@dataclass(frozen=True)
class _Sheet:
    name: str
    rows: list[Row]
    # The number that a spreadsheet shows beside each row.
    numbers: list[int]
    # The first rows, as text.
    head: list[list[str]]

    def fitness(self, sought: set[str]) -> tuple[int, bool, bool]:
        """How likely the sheet is to hold the table, as a key to sort by.

        It has the most `sought` names that one row holds, whether the rows under that
        one look like data, and whether they have several columns.
        """
        found = [len(sought.intersection(map(fold, row))) for row in self.head[:-1]]
        most = max(found, default=0)
        body = self.head[found.index(most) + 1 :] if found else []
        columns = [[*filter(None, cells)] for cells in zip(*body, strict=True)]
        # A cover page or a list of variables has few columns, or only unique words.
        has_data = any(
            len(cells) > 1
            and (
                2 * len({*cells}) <= len(cells) + 1
                or 2 * sum(map(is_figure, cells)) > len(cells)
            )
            for cells in columns
        )
        return most, len(columns) > 1 and has_data, len(columns) > 1

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.rows[0]) if self.rows else 0


def open_workbook(stream: IO[bytes], name: str, options: ReadingOptions) -> Source:
    try:
        is_sparse = _is_sparse(stream)
        stream.seek(0)
        workbook = python_calamine.CalamineWorkbook.from_filelike(stream)
        names = workbook.sheet_names
        chosen = _find_sheet(names, name, options)
        sheets = (
            _read_sheet(
                title,
                _sparse_rows(stream, title) if is_sparse else _rows(workbook, title),
                options,
            )
            for title in ([chosen] if chosen else _visible_sheets(workbook))
        )
        sheet = _likeliest(sheets, options.sought)
    except TreegenError:
        raise
    except _DAMAGE as error:
        raise TreegenError(f"Cannot read {name} as a workbook: {error}.") from error
    header = find_header(sheet.head, sheet.numbers, name, options)
    notes = []
    if len(names) > 1 and options.sheet is None:
        notes.append(
            f"Read the sheet {sheet.name!r}, of {list_names(names)}. "
            f"{option('sheet')} picks another."
        )
    body = list(zip(*map(_unmerged, sheet.rows[header.start :]), strict=True))
    block = Block(list(map(_column, body)), written=partial(_written, body))
    top = sheet.numbers[header.start if header.position is None else header.position]
    return Source(
        name,
        header.headings,
        lambda: iter([lambda: block] if body else []),
        notes + header.notes,
        handmade=True,
        has_header=header.position is not None,
        subheadings=header.subheadings,
        place=f"from row {top:,} of the sheet {sheet.name!r}",
        sheet=chosen,
    )


def _likeliest(sheets: Iterable[_Sheet], sought: set[str]) -> _Sheet:
    """The first of the fittest sheets, unless a later one is many times as large.

    Notes on a table name its columns too, but fill far fewer cells.
    """
    best, most = _Sheet("", [], [], []), (-1, False, False)
    for sheet in sheets:
        fitness = sheet.fitness(sought)
        if (fitness, sheet.size) > (most, _MUCH_LARGER * best.size):
            best, most = sheet, fitness
        if most == (len(sought), True, True) and best.size > _TOO_LARGE_FOR_NOTES:
            break
    return best


def _rows(workbook: Any, name: str) -> list[list[Any]]:
    """The rows from row 1, with the value of each merged range in all of its cells."""
    try:
        page = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = page.merged_cell_ranges or []
    except python_calamine.MergedCellsNotSupported:  # OpenDocument
        page, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    rows: list[list[Any]] = page.to_python(preserve_errors=True)
    top, left = page.start or (0, 0)
    for (first, start), (last, end) in merged:
        if not (top <= first < top + len(rows) and left <= start < left + page.width):
            continue
        value, width = rows[first - top][start - left], min(end + 1 - left, page.width)
        for row in rows[first - top : last + 1 - top]:
            across = [_Merged(value)] * (width - (start - left) - 1)
            row[start - left : width] = [value, *across]
    return [[]] * top + rows


def _unmerged(row: Row) -> Row:
    """Give merged cells their value, unless the range is a title, alone in its row."""
    if _Merged not in map(type, row):
        return row
    is_title = sum(map(_is_filled, row)) == 1
    return [("" if is_title else c.value) if type(c) is _Merged else c for c in row]


def _find_sheet(sheets: list[str], name: str, options: ReadingOptions) -> str:
    """The sheet that the user named, else that of training if it is here, else none."""
    wanted = options.trained_sheet if options.sheet is None else str(options.sheet)
    found = [sheet for sheet in sheets if fold(sheet) == fold(wanted)]
    if not found and options.sheet is not None:
        raise TreegenError(
            f"{name} has no sheet {wanted!r}. Its sheets are {list_names(sheets)}."
        )
    return found[0] if found else ""


def _visible_sheets(workbook: Any) -> list[str]:
    visible = python_calamine.SheetVisibleEnum.Visible
    return [s.name for s in workbook.sheets_metadata if s.visible == visible]


def _is_sparse(stream: IO[bytes]) -> bool:
    """Whether a sheet of an .xlsx file spans more cells than it has bytes.

    calamine would allocate every one of them, where openpyxl streams the rows.
    """
    if not zipfile.is_zipfile(stream):
        return False
    with zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                continue
            with archive.open(member) as part:
                corner = _DIMENSION.search(part.read(4096))
            if corner:
                letters = enumerate(reversed(corner[1]))
                width = sum((letter - ord("A") + 1) * 26**at for at, letter in letters)
                if width * int(corner[2]) > max(member.file_size, _FEW_CELLS):
                    return True
    return False


def _sparse_rows(stream: IO[bytes], sheet: str) -> Iterator[Row]:
    import openpyxl

    # It warns of styles and extensions, which play no part here.
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        page: Any = book[sheet]
        if page not in book.worksheets:
            return  # A chart.
        page.reset_dimensions()
        for row in page.values:
            yield row and ["" if cell is None else cell for cell in row]


def _read_sheet(name: str, rows: Iterable[Row], options: ReadingOptions) -> _Sheet:
    """The rectangle around the cells that are not blank."""
    filled = {
        at: row for at, row in enumerate(rows) if row and any(map(_is_filled, row))
    }
    width = max(map(len, filled.values()), default=0)
    blank = set(range(width))
    for row in filled.values():
        blank -= {at for at in blank if at < len(row) and _is_filled(row[at])}
    columns = _with_short_gaps(sorted(set(range(width)) - blank))
    numbers = _with_short_gaps(list(filled))
    cells = [
        row
        if len(row := filled.get(number, ())) == width == len(columns)
        else [row[at] if at < len(row) else "" for at in columns]
        for number in numbers
    ]
    head = cells[: SAMPLE_ROWS + (options.header_row or 0)]
    texts = [list(map(_spell, row)) for row in head]
    return _Sheet(name, cells, [number + 1 for number in numbers], texts)


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else type(cell) is not _Merged


def _with_short_gaps(filled: list[int]) -> list[int]:
    """The positions from the first to the last, with each long gap cut to one."""
    kept: list[int] = []
    for at, following in pairwise(filled):
        kept += range(at, following if following - at <= _LONGEST_GAP else at + 2)
    return kept + filled[-1:]


def _spell(cell: Any) -> str:
    if isinstance(cell, python_calamine.CellError | _Merged):
        return ""
    if isinstance(cell, datetime) and cell.time() == time.min:
        cell = cell.date()
    return spell(cell)


def _column(cells: Row) -> Any:
    """Numbers stay numbers, so that no decimal mark is ever applied to them."""
    if any(type(cell) in (float, int) for cell in cells):
        error = python_calamine.CellError
        return unwrap([None if c == "" or type(c) is error else c for c in cells])
    return arrow.from_texts(list(map(_spell, cells)))


def _written(columns: list[Any]) -> list[Any]:
    def written(cell: Any) -> Any:
        if isinstance(cell, python_calamine.CellError):
            return cell.value
        is_day = isinstance(cell, datetime) and cell.time() == time.min
        return cell.date() if is_day else cell

    return [unwrap(list(map(written, cells))) for cells in columns]
