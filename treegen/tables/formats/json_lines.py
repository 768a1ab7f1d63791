"""JSON Lines, or one JSON array of objects."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from treegen.columns import arrow
from treegen.columns.arrays import unwrap
from treegen.errors import TreegenError
from treegen.tables.formats.json_scanning import has_only_keys, value_texts
from treegen.tables.formats.source import Block, Job, Source, in_order
from treegen.tables.formats.text import Text
from treegen.tables.limits import EXACT_INTEGERS, check_width

_SPACE = re.compile(r"\s*")
_ITEM = re.compile(r"\s*[\[,]\s*")
_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*+")\s*:\s*')
_VALUES = json.JSONDecoder()
_SPELLINGS = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def open_json(text: Text) -> Source:
    # A key may first appear on any line, so finding the names takes a pass.
    names: list[str] = []
    searches = (partial(piece.names, names) for piece in _pieces(text))
    for found in in_order(searches):
        names = list(dict.fromkeys(names + found))
    if not names:
        raise TreegenError(f"{text.name} is empty.")

    def jobs() -> Iterator[Job]:
        return (partial(piece.block, names) for piece in _pieces(text))

    return Source(text.name, names, jobs, text.notes, text=text)


def _pieces(text: Text) -> Iterator["_Piece"]:
    if text.head.lstrip().startswith(b"["):
        whole = b"".join(data for _, data in text.pieces())
        yield _Piece(text, 1, whole, is_array=True)
    else:
        yield from (_Piece(text, *piece) for piece in text.pieces())


class _Piece:
    """Arrow parses flat rows with one type for each key, and `json` the others."""

    def __init__(
        self, text: Text, line: int, data: bytes, is_array: bool = False
    ) -> None:
        self.text, self.line, self.data, self.is_array = text, line, data, is_array

    def names(self, known: list[str]) -> list[str]:
        """At least those that are not `known`."""
        if known and has_only_keys(self.data, known):
            return []
        if (table := self._table()) is not None:
            return list(table.column_names)
        names = list({name: None for _, row in self._rows(_VALUES) for name in row})
        check_width(self.text.name, len(names))
        return names

    def block(self, names: list[str]) -> Block:
        if (table := self._table()) is None:
            rows = [row for _, row in self._rows(_VALUES)]
            columns = [unwrap([row.get(name) for row in rows]) for name in names]
        else:
            found = dict(zip(table.column_names, table.columns, strict=True))
            absent = pa.chunked_array([pa.nulls(len(table))])
            columns = [found.get(name, absent).combine_chunks() for name in names]
            if not any(pa.types.is_floating(t) for t in table.schema.types):
                return Block(columns)
            return Block(columns, written=partial(self._spelled, names, columns))
        return Block(columns, written=partial(self._written, names))

    def _table(self) -> Any:
        # Arrow makes a full column of each key of a nested object.
        if self.is_array or self.data.count(b"{") > self.data.count(b"\n{") + 1:
            return None
        try:
            table = self._read([])
            # Arrow takes some texts for dates, which the cells must keep as written.
            if dated := [f.name for f in table.schema if pa.types.is_timestamp(f.type)]:
                table = self._read(dated).select(table.column_names)
        except pa.ArrowException:
            return None
        return None if any(map(_may_be_changed, table.columns)) else table

    def _read(self, texts: list[str]) -> Any:
        schema = pa.schema([(name, pa.string()) for name in texts])
        return pyarrow.json.read_json(
            pa.BufferReader(self.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(self.data) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema),
        )

    def _rows(self, decoder: json.JSONDecoder) -> Iterator[tuple[str, dict[str, Any]]]:
        """The text of each object, and its members."""
        source, end, count = self.data.decode(), 0, 0
        try:
            if self.is_array:
                decoder.decode(source)  # Checks the brackets and commas.
            while gap := (_ITEM if self.is_array else _SPACE).match(source, end):
                if (start := gap.end()) == len(source):
                    return
                row, end = decoder.raw_decode(source, start)
                count += 1
                if not isinstance(row, dict):
                    raise json.JSONDecodeError("Expecting an object", source, start)
                yield source[start:end], row
        except json.JSONDecodeError as error:
            # In JSON Lines, an object that is cut short fails on a later line.
            at = error.pos if self.is_array else start
            problem = f"this is not JSON with one object for each row ({error.msg})."
            raise self._fault(source, at, problem) from None
        except (ValueError, RecursionError):
            problem = "a value is too long or too deeply nested."
            raise self._fault(source, end + bool(count), problem) from None

    def _fault(self, source: str, position: int, problem: str) -> TreegenError:
        return self.text.fault(self.line + source.count("\n", 0, position), problem)

    def _spelled(self, names: list[str], columns: list[Any]) -> list[Any]:
        """Arrow's columns, with each decimal as it was written."""
        floats = [
            n
            for n, c in zip(names, columns, strict=True)
            if pa.types.is_floating(c.type)
        ]
        texts = value_texts(self.data, floats)
        return [texts.get(name, own) for name, own in zip(names, columns, strict=True)]

    def _written(self, names: list[str]) -> list[Any]:
        rows = []
        for source, row in self._rows(_SPELLINGS):
            if "[" in source or source.count("{") > 1:
                row |= _nested_texts(source)
            rows.append(row)
        cells = ([row.get(name) for row in rows] for name in names)
        return [
            unwrap(some) if True in some or False in some else arrow.from_texts(some)
            for some in cells
        ]


def _may_be_changed(column: Any) -> bool:
    """Arrow rounds a whole number past 63 bits, or one in a column of decimals."""
    if pa.types.is_floating(column.type):
        return bool((pc.max(pc.abs(column)).as_py() or 0) >= EXACT_INTEGERS)
    return bool(pa.types.is_nested(column.type))


def _nested_texts(source: str) -> dict[str, str]:
    """The lists and objects among the members of an object, as they are written."""
    texts, end = {}, 0
    while key := _KEY.match(source, end):
        value, end = _SPELLINGS.raw_decode(source, key.end())
        if isinstance(value, list | dict):
            texts[json.loads(key[1])] = source[key.end() : end]
    return texts
