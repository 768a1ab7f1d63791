"""JSON Lines, or one JSON array of objects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import unwrap
from treegen.errors import TreegenError
from treegen.tables.formats.source import Block, Job, Source
from treegen.tables.formats.text import Text, count_lines
from treegen.tables.limits import check_width

# Python and JavaScript write three things that strict JSON lacks: NaN, Infinity, and
# half of a surrogate pair. In each pattern, the first group is text to leave alone.
_NOT_FINITE = re.compile(
    rb'((?:"(?:[^"\\]++|\\.)*+"|[^"NI-]++|-\d)*+)(NaN|-?Infinity)?'
)
_HALF_PAIR = re.compile(rb"\\(?:(\\|ud[89ab]..\\ud[c-f]..)|ud[89a-f]..)", re.IGNORECASE)
_AS_VALUES = {b"NaN": b"null", b"Infinity": b"1e999", b"-Infinity": b"-1e999"}
_AS_TEXTS = {word: b'"%b"' % word for word in _AS_VALUES}


def open_json(text: Text) -> Source:
    # A key may first appear on any line, so finding the names takes a pass.
    keys: dict[str, Any] = {}
    for piece in _pieces(text):
        for row in piece.rows(msgspec.Raw):
            keys |= row
        check_width(text.name, len(keys))
    names = list(keys)
    if not names:
        raise TreegenError(f"{text.name} is empty.")

    def jobs() -> Iterator[Job]:
        return (partial(piece.block, names) for piece in _pieces(text))

    return Source(text.name, names, jobs, text.notes, text=text)


def _pieces(text: Text) -> Iterator[_Piece]:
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
        rows = self.rows(Any)
        columns = [_column(_members(rows, name, None)) for name in names]
        return Block(columns, written=partial(self._written, names))

    def rows(self, member: Any) -> list[dict[str, Any]]:
        """`member` is Any for each member's value, or Raw for its JSON text."""
        data = _as_strict_json(self.data, _AS_VALUES if member is Any else _AS_TEXTS)
        type_ = list[dict[str, member]] if self.is_array else dict[str, member]
        # With the hook, a number too large for a float is infinite, and no error.
        decoder: Any = msgspec.json.Decoder(type_, float_hook=float)
        try:
            return list(
                (decoder.decode if self.is_array else decoder.decode_lines)(data)
            )
        except (msgspec.DecodeError, RecursionError) as error:
            problem, _, byte = str(error).partition(" (byte ")
        if self.is_array:
            line = count_lines(data[: int(byte.rstrip(")") or 0)])
        else:
            # An object that is cut short fails only on a later line, so try each.
            lines = enumerate(data.splitlines())
            line = next((at for at, one in lines if _fails(decoder, one)), 0)
        raise self.text.fault(
            self.line + line, f"expected JSON with one object for each row. {problem}."
        )

    def _written(self, names: list[str]) -> list[Any]:
        rows = self.rows(msgspec.Raw)
        return [_spellings(_members(rows, name, b"null")) for name in names]


def _as_strict_json(data: bytes, words: dict[bytes, bytes]) -> bytes:
    if b"NaN" in data or b"Infinity" in data:
        data = _NOT_FINITE.sub(lambda found: found[1] + words.get(found[2], b""), data)
    return _HALF_PAIR.sub(lambda found: found[0] if found[1] else b"?", data)


def _fails(decoder: Any, line: bytes) -> bool:
    try:
        decoder.decode_lines(line)
    except msgspec.DecodeError, RecursionError:
        return True
    return False


def _members(rows: list[dict[str, Any]], name: str, default: Any) -> list[Any]:
    return list(map(dict.get, rows, repeat(name), repeat(default)))


def _spellings(members: list[Any]) -> Any:
    """Strings without their quotes, and other values as the file has them."""
    # JSON holds no bare NUL, so one can part the members.
    joined = b"\0".join(members).decode()
    if "\\" in joined or not members:
        return arrow.from_texts(
            [
                msgspec.json.decode(t) if t[0] in '"n' else t
                for t in joined.split("\0")
                if t
            ]
        )
    texts = pc.split_pattern(arrow.from_texts([joined]), "\0").flatten()
    null = arrow.from_texts([None])[0]
    return pc.if_else(pc.starts_with(texts, "n"), null, pc.ascii_trim(texts, '"'))


def _column(cells: list[Any]) -> Any:
    types = set(map(type, cells)) - {type(None)}
    if types == {float}:
        return np.array(cells, np.float64)
    return arrow.from_texts(cells) if types == {str} else unwrap(cells)
