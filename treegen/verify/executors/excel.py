"""Generated formulas, in LibreOffice Calc."""

import math
import re
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import openpyxl
import python_calamine
from openpyxl.worksheet.table import Table, TableColumn

from treegen.backends.excel.cells import DAY, FIRST_DATE, PLAIN_DIGITS, blank_is_missing
from treegen.backends.excel.formula import sheet_outputs
from treegen.backends.excel.references import TABLE, as_stored, letters, moved
from treegen.backends.excel.workbook import sheet_value
from treegen.columns.schema import Column, Kind
from treegen.tables.scoring.typed_output import Formula, sheet_cells
from treegen.tree.ensemble import Ensemble
from treegen.verify.executors.base import CodeFailed
from treegen.verify.executors.process import ProcessExecutor
from treegen.verify.rows import Reply, Rows
from treegen.wording import counted

# The answers come back in an .xls file, since Calc rounds numbers in any other.
_ROWS_PER_FILE = 60_000


class ExcelExecutor(ProcessExecutor):
    @property
    def score_error(self) -> float:
        """A sheet makes a sum 0 where it is within a few bits of that."""
        model = self.program.model
        return (
            1e-13 * float(model.reach().max()) if isinstance(model, Ensemble) else 0.0
        )

    def prepare(self) -> None:
        # A profile of its own keeps it apart from a Calc that the user has open.
        profile = f"-env:UserInstallation={(self.folder / 'profile').as_uri()}"
        self.command = (self.tool("soffice", "libreoffice"), profile, "--headless")
        lines = [
            line.split("\t") for line in re.split(r"\r?\n", self.code.strip("\r\n"))
        ]
        self.formulas, self.outputs = lines[-1], sheet_outputs(self.program)
        # A reason names the columns of the contributions.
        self.headings = [
            heading if output.kind == "contribution" else f"treegen {at}"
            for at, (heading, output) in enumerate(
                zip(lines[0], self.outputs, strict=False)
            )
        ]
        wanted = len(self.outputs)
        if len(self.formulas) != wanted or not all(f[:1] == "=" for f in self.formulas):
            raise CodeFailed(f"It is not {counted(wanted, 'formula')} on one line.")

    def expressible(self, rows: Rows) -> Rows:
        columns = self.program.original.columns
        raw = {c.name: [_nearest(c, v) for v in rows.typed(c)] for c in columns}
        if self.program.options.plain:
            raw = {name: list(map(_rounded, own)) for name, own in raw.items()}
        return Rows(rows.count, raw)

    def run(self, rows: Rows) -> list[Reply]:
        columns = self.program.original.columns
        cells = [[_cell(c, value) for value in rows.typed(c)] for c in columns]
        return self.compute(list(zip(*cells, strict=True)) or [()] * rows.count)

    def compute(self, rows: Sequence[Sequence[Any]]) -> list[Reply]:
        """Each row has a sheet's cells for the tree's columns."""
        replies: list[Reply] = []
        for start in range(0, len(rows), _ROWS_PER_FILE):
            self._write(rows[start : start + _ROWS_PER_FILE])
            self.call([*self.command, "--convert-to", "xls", "rows.xlsx"])
            replies += map(self._reply, self._read())
        return replies

    def _write(self, rows: Sequence[Sequence[Any]]) -> None:
        tree, first = self.program.original, self.program.options.row
        tested = [tree.origin.heading(column.name) for column in tree.columns]
        names = [*map(tree.origin.heading, tree.origin.columns)] if first else tested
        added = self.headings
        workbook = openpyxl.Workbook(write_only=True)
        answers, sheet = workbook.create_sheet(), workbook.create_sheet("Rows")
        sheet.append(sheet_cells(sheet, [*names, *added]))
        if not first:
            corner = f"{letters(len(names) + len(added) - 1)}{len(rows) + 1}"
            headings = [
                TableColumn(at, name=n) for at, n in enumerate(names + added, 1)
            ]
            table = Table(displayName=TABLE, ref=f"A1:{corner}", tableColumns=headings)
            sheet.tables.add(table)
        stored = list(map(as_stored, self.formulas))
        places = [letters(len(names) + at) for at in range(len(added))]
        for number, row in enumerate(rows, 2):
            given = dict(zip(tested, row, strict=True))
            formulas = [Formula(moved(f, number) if first else f) for f in stored]
            sheet.append(sheet_cells(sheet, [*map(given.get, names), *formulas]))
            # The number keeps a row in which the tree abstains.
            answers.append([number, *(f"=Rows!{place}{number}" for place in places)])
        workbook.save(self.folder / "rows.xlsx")

    def _read(self) -> Iterator[list[Any]]:
        result = self.folder / "rows.xls"
        if not result.exists():
            raise CodeFailed("LibreOffice could not open a workbook that holds it.")
        with python_calamine.CalamineWorkbook.from_path(result) as workbook:
            sheet = workbook.get_sheet_by_index(0, load_merged_cells=False)
            rows = sheet.to_python(preserve_errors=True)
        result.unlink()
        return (row[1:] for row in rows)

    def _reply(self, cells: list[Any]) -> Reply:
        for cell in cells:
            if isinstance(cell, python_calamine.CellError):
                return Reply(None, error=cell.value)
        if all(cell == "" for cell in cells):
            return Reply(None)
        pairs = zip(cells, self.outputs, strict=True)
        return Reply.of([c or None if o.kind == "reason" else c for c, o in pairs])


def _nearest(column: Column, value: Any) -> Any:
    """Calc has no infinity, early date or carriage return, and one kind of blank."""
    if column.kind is Kind.CATEGORY and not value:
        return None if blank_is_missing(column) else ""
    if isinstance(value, str):
        return value.replace("\r", "")
    if isinstance(value, datetime):
        return max(value, FIRST_DATE)
    if not isinstance(value, float) or math.isnan(value):
        return value
    if column.number_format.time:
        return float(math.floor(min(max(value, 0), DAY - 1)))
    largest = sys.float_info.max
    return min(max(value, -largest), largest)


def _rounded(value: Any) -> Any:
    """A plain formula is for numbers that `<=` can tell apart."""
    is_number = isinstance(value, float) and abs(value) < 1e300
    return float(f"{value:.{PLAIN_DIGITS}g}") if is_number else value


def _cell(column: Column, value: Any) -> Any:
    return sheet_value(column, value) if isinstance(value, float) else value


EXECUTOR = ExcelExecutor
