"""ARFF rows, as Weka reads them.

Arrow parses the rows as CSV. Most already are that. The others, which have padding,
escapes, comments, weights or the sparse form, are first rewritten as CSV.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import try_read_array
from treegen.columns.schema import Column, Kind
from treegen.tables.formats.arff_header import read_header, split_tokens, unquote
from treegen.tables.formats.delimited import parse_columns
from treegen.tables.formats.source import Block, Job, Source
from treegen.tables.formats.text import Text, piece_size
from treegen.tables.kinds.years import has_short_year

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CSV_CELL = r"""(?:[^\s,{}%'"]++|'[^'\\]*+')"""


def open_arff(text: Text) -> Source:
    columns, skip = read_header(text)
    parser = _Parser(text, columns)

    def jobs() -> Iterator[Job]:
        for line, data in text.pieces(skip, piece_size(len(columns))):
            yield partial(parser.parse, data, line)

    names = [column.name for column in columns]
    declared = dict(enumerate(columns))
    return Source(text.name, names, jobs, text.notes, declared=declared, text=text)


class _Parser:
    def __init__(self, text: Text, columns: list[Column]) -> None:
        self.text, self.columns = text, columns
        # What a sparse row leaves out is zero: the first value, or the year 1970.
        self.zeros = [_quoted(_zero(column)) for column in columns]
        self.csv_row = re.compile(f"{_CSV_CELL}(?:,{_CSV_CELL}){{{len(columns) - 1}}}")

    def parse(self, data: bytes, line: int) -> Block:
        lines, rows, weights = [], [], []
        for number, row in enumerate(map(bytes.decode, data.splitlines()), line):
            weight = 1.0
            if not self.csv_row.fullmatch(row):
                row, weight = self._as_csv(row, number)
            if row:
                lines.append(number)
                rows.append(row)
                weights.append(weight)
        csv = "\n".join(rows).encode() + b"\n"
        texts = parse_columns(csv, len(self.columns), null="?", quote_char="'")
        columns = [
            self._convert_or_locate(column, text, lines)
            for column, text in zip(self.columns, texts, strict=True)
        ]
        weighted = any(weight != 1 for weight in weights)
        return Block(columns, np.array(weights) if weighted else None, lambda: texts)

    def _as_csv(self, row: str, line: int) -> tuple[str, float]:
        """The row as CSV, which is empty for a comment, and its weight."""
        try:
            tokens = split_tokens(row)
            weight = _pop_weight(tokens)
            return ",".join(tokens and self._cells(tokens)), weight
        except ValueError as error:
            raise self.text.fault(line, f"{error}.") from None

    def _cells(self, tokens: list[str]) -> list[str]:
        width = len(self.columns)
        tokens = [_quoted(unquote(t)) if t[0] in "'\"" else t for t in tokens]
        if tokens[0] != "{":
            if len(tokens) != width:
                raise ValueError(
                    f"the row has {len(tokens):,} values for {width:,} attributes"
                )
            return tokens
        if tokens[-1] != "}" or len(tokens) % 2:
            raise ValueError("a sparse row is written {index value, index value}")
        row = self.zeros.copy()
        for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
            if not index.isdecimal() or int(index) >= width:
                raise ValueError(f"there is no attribute number {index}")
            row[int(index)] = token
        return row

    def _convert_or_locate(self, column: Column, texts: Any, lines: list[int]) -> Any:
        """The converted column, or an error with the line of its first bad value."""
        if (converted := _convert(column, texts)) is not None:
            return converted
        bad = bisect_left(
            range(len(texts)),
            True,
            key=lambda at: _convert(column, texts[: at + 1]) is None,
        )
        wanted = "declared value" if column.declared else column.kind
        raise self.text.fault(
            lines[bad],
            f"{texts[bad].as_py()!r} is not a {wanted} of {column.name!r}.",
        )


def _quoted(text: str | None) -> str:
    return "?" if text is None else "'" + text.replace("'", "''") + "'"


def _zero(column: Column) -> str | None:
    if column.kind is Kind.DATE:
        return _EPOCH.strftime((*column.date_formats, "%Y-%m-%d")[0])
    return "0" if column.kind is Kind.NUMBER else next(iter(column.values), None)


def _pop_weight(tokens: list[str]) -> float:
    if len(tokens) < 4 or (tokens[-3], tokens[-1]) != ("{", "}"):
        return 1.0
    text = tokens[-2]
    del tokens[-3:]
    if not re.fullmatch(r"(\d+(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", text):
        raise ValueError(f"the weight {text!r} is not a number from 0 up")
    return float(text)


def _convert(column: Column, texts: Any) -> Any:
    """None if a text is not a value of the column."""
    if column.kind is Kind.NUMBER:
        return try_read_array(column, texts)
    if column.kind is Kind.DATE:
        if any("%z" in form for form in column.date_formats):
            texts = pc.replace_substring_regex(texts, "(UTC|GMT)$", "Z")
        if (seconds := try_read_array(column, texts)) is None:
            return None
        moments = seconds.astype("datetime64[s]")
        # Only the whole column shows the century of two-digit years.
        return texts if has_short_year(column.date_formats) else moments
    if not column.declared:
        return texts
    values = arrow.from_texts(column.values).cast(pa.string())
    codes = pc.index_in(texts, values)
    if codes.null_count > texts.null_count:
        return None
    return pa.DictionaryArray.from_arrays(codes, values, ordered=True, safe=False)
