"""Two questions about lines of flat JSON objects that need no parsing of the values."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.columns import arrow

# With longer keys in all, the pattern's automaton outgrows its memory and is slow.
_MOST_KEY_BYTES = 4_000
_IS_MARK = bytes(byte in b'"{}:,' for byte in range(256))


def has_only_keys(data: bytes, names: list[str]) -> bool:
    """False wherever that is in doubt, as with a nested value."""
    keys = {json.dumps(n, ensure_ascii=e) for n in names for e in (True, False)}
    spelled = [key.encode(errors="surrogatepass") for key in keys]
    if sum(map(len, spelled)) > _MOST_KEY_BYTES:
        return False
    known = "|".join("".join(f"\\x{byte:02x}" for byte in key) for key in spelled)
    member = rf'(?:{known})\s*:\s*(?:"(?:[^"\\]|\\.)*"|[-+.\w]+)\s*'
    rows = rf"^\s*(?:\{{\s*(?:{member}(?:,\s*{member})*)?\}}\s*)*$"
    return arrow.matches(data, rows)


def value_texts(data: bytes, names: list[str]) -> dict[str, Any]:
    """By name, a column of the values as they are written. `data` must be valid."""
    plain = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    places = np.flatnonzero(np.frombuffer(plain.translate(_IS_MARK), np.bool_))
    marks = np.frombuffer(plain, np.uint8)[places]
    quotes = marks == ord('"')
    outside = np.flatnonzero(~(np.logical_xor.accumulate(quotes) | quotes))
    places, marks = places[outside], marks[outside]
    # Each token runs from one mark to the next: a key before a colon, a value after.
    tokens = arrow.cut(data, places, pa.large_string())
    colons = np.flatnonzero(marks == ord(":"))
    opened = np.cumsum(marks == ord("{"))
    keys, key_codes = arrow.encode(tokens.take(arrow.from_numpy(colons - 1)))
    position = {name: at for at, name in enumerate(names)}
    columns = np.array(
        [position.get(json.loads(key[1:]), -1) for key in keys.to_pylist()]
    )
    # The last row of this table takes the members that are not wanted.
    found = np.zeros((len(names) + 1, opened[-1]), np.int64)
    found[columns[key_codes], opened[colons] - 1] = colons
    texts = {}
    for name, own in zip(names, found, strict=False):
        cells = tokens.take(arrow.from_numpy(own))
        cells = pc.ascii_trim(cells, ": \t\r\n")
        is_known = (own > 0) & ~arrow.among(cells, ["null"])
        texts[name] = cells.take(arrow.from_numpy(np.arange(len(own)), valid=is_known))
    return texts
