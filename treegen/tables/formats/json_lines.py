"""JSON Lines, or one JSON array of objects."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from treegen.columns import arrow
from treegen.columns.arrays import unwrap
from treegen.errors import TreegenError
from treegen.tables.formats.source import Block, Job, Source
from treegen.tables.formats.text import Text
from treegen.tables.limits import check_width

_SPACE = re.compile(r"\s*")
_ITEM = re.compile(r"\s*[\[,]\s*")
_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*+")\s*:\s*')
_VALUES = json.JSONDecoder()
_SPELLINGS = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def open_json(text: Text) -> Source:
    # A key may first appear on any line, so finding the names takes a pass.
    keys: dict[str, Any] = {}
    for piece in _pieces(text):
        for _, row in piece.rows(_SPELLINGS):
            keys |= row
        check_width(text.name, len(keys))
    names = list(keys)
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


@dataclass
class _Piece:
    text: Text
    line: int
    data: bytes
    is_array: bool = False

    def block(self, names: list[str]) -> Block:
        rows = [row for _, row in self.rows(_VALUES)]
        columns = [_column([row.get(name) for row in rows]) for name in names]
        return Block(columns, written=partial(self._written, names))

    def rows(self, decoder: json.JSONDecoder) -> Iterator[tuple[str, dict[str, Any]]]:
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

    def _written(self, names: list[str]) -> list[Any]:
        rows = []
        for source, row in self.rows(_SPELLINGS):
            if "[" in source or source.count("{") > 1:
                row |= _nested_texts(source)
            rows.append(row)
        cells = ([row.get(name) for row in rows] for name in names)
        return [
            unwrap(some) if True in some or False in some else arrow.from_texts(some)
            for some in cells
        ]


def _column(cells: list[Any]) -> Any:
    types = set(map(type, cells)) - {type(None)}
    if types == {float}:
        return np.array(cells, np.float64)
    return arrow.from_texts(cells) if types == {str} else unwrap(cells)


def _nested_texts(source: str) -> dict[str, str]:
    """The lists and objects among the members of an object, as they are written."""
    texts, end = {}, 0
    while key := _KEY.match(source, end):
        value, end = _SPELLINGS.raw_decode(source, key.end())
        if isinstance(value, list | dict):
            texts[json.loads(key[1])] = source[key.end() : end]
    return texts
