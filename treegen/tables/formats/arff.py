"""ARFF rows, as Weka reads them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import read_array
from treegen.columns.schema import Column, Kind
from treegen.tables.formats.arff_header import read_header, split_tokens, unquote
from treegen.tables.formats.source import Block, Job, Source
from treegen.tables.formats.text import Text, piece_size
from treegen.tables.kinds.years import has_short_year

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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
        self.zeros = [_zero(column) for column in columns]

    def parse(self, data: bytes, line: int) -> Block:
        lines, rows, weights = [], [], []
        for number, raw in enumerate(data.splitlines(), line):
            try:
                if tokens := split_tokens(raw.decode()):
                    weights.append(_pop_weight(tokens))
                    rows.append(self._row(tokens))
                    lines.append(number)
            except ValueError as error:
                raise self.text.fault(number, f"{error}.") from None
        cells = zip(*rows, strict=True) if rows else [()] * len(self.columns)
        texts = [arrow.from_texts(column).cast(pa.string()) for column in cells]
        columns = [
            self._convert_or_locate(column, text, lines)
            for column, text in zip(self.columns, texts, strict=True)
        ]
        weighted = any(weight != 1 for weight in weights)
        return Block(columns, np.array(weights) if weighted else None, lambda: texts)

    def _row(self, tokens: list[str]) -> list[str | None]:
        width = len(self.columns)
        if tokens[0] != "{":
            if len(tokens) != width:
                raise ValueError(
                    f"the row has {len(tokens):,} values for {width:,} attributes"
                )
            return list(map(unquote, tokens))
        if tokens[-1] != "}" or len(tokens) % 2:
            raise ValueError("a sparse row is written {index value, index value}")
        row = self.zeros.copy()
        for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
            if not index.isdecimal() or int(index) >= width:
                raise ValueError(f"there is no attribute number {index}")
            row[int(index)] = unquote(token)
        return row

    def _convert_or_locate(self, column: Column, texts: Any, lines: list[int]) -> Any:
        try:
            return _convert(column, texts)
        except ValueError:
            good, bad = 0, len(texts)
        while bad - good > 1:
            middle = (good + bad) // 2
            try:
                _convert(column, texts[good:middle])
                good = middle
            except ValueError:
                bad = middle
        wanted = "declared value" if column.declared else column.kind
        raise self.text.fault(
            lines[good],
            f"{texts[good].as_py()!r} is not a {wanted} of {column.name!r}.",
        )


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
    if column.kind is Kind.NUMBER:
        return read_array(column, texts)
    if column.kind is Kind.DATE:
        if any("%z" in form for form in column.date_formats):
            texts = pc.replace_substring_regex(texts, "(UTC|GMT)$", "Z")
        moments = read_array(column, texts).astype("datetime64[s]")
        # Only the whole column shows the century of two-digit years.
        return texts if has_short_year(column.date_formats) else moments
    if not column.declared:
        return texts
    values = arrow.from_texts(column.values).cast(pa.string())
    codes = pc.index_in(texts, values)
    if codes.null_count > texts.null_count:
        raise ValueError(column.name)
    return pa.DictionaryArray.from_arrays(codes, values, ordered=True, safe=False)
