"""A column as distinct texts, so that each is examined once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import Array, factorize
from treegen.columns.cells import is_null, spell
from treegen.columns.schema import COMMON_MARKERS

# Missing in a number or date column too, but generated code must be told of them.
_RARER_MARKERS = frozenset(
    {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#na", "#nv"}
    | {"nil", "n.a", "n.d.", "n/d", "(null)", "(blank)", "no data", "not reported"}
    | {"---", "..", "...", "0000-00-00", "0000-00-00 00:00:00"}
)
MARKERS = COMMON_MARKERS | _RARER_MARKERS
_SORTED_MARKERS = tuple(sorted(MARKERS))


@dataclass(frozen=True, eq=False)
class Texts:
    # The different texts that the rows hold, as an Arrow array.
    distinct: Any
    # Each row's position in `distinct`, or -1 for null.
    positions: Array
    # Where the rows are a sample: how often the whole table has each text.
    totals: Array | None = None
    # The values that the source lists for the column, as ARFF and pandas can.
    declared: list[Any] | None = None

    @classmethod
    def of(cls, raw: Any) -> Texts:
        if arrow.is_text(raw):
            distinct, positions = arrow.encode(raw)
            return cls(distinct.cast(pa.large_string()), positions)
        values, positions = factorize(raw)
        used = np.zeros(len(values), dtype=bool)
        used[positions] = True
        texts = [
            spell(value) if present and not is_null(value) else None
            for value, present in zip(values, used.tolist(), strict=True)
        ]
        distinct, places = arrow.encode(arrow.from_texts(texts))
        return cls(distinct, places.take(positions))

    @classmethod
    def join(cls, parts: Sequence[Texts]) -> Texts:
        if len(parts) == 1:
            return parts[0]
        distinct, places = arrow.encode(pa.chunked_array([p.distinct for p in parts]))
        ends = np.cumsum([len(part.distinct) for part in parts])
        pairs = zip(parts, np.split(places, ends[:-1]), strict=True)
        positions = np.concatenate([part.spread(own) for part, own in pairs])
        lists = [part.declared for part in parts if part.declared is not None]
        declared = list(dict.fromkeys(chain(*lists))) if lists else None
        return cls(distinct, positions, declared=declared)

    @cached_property
    def values(self) -> list[str]:
        return list(self.distinct.to_pylist())

    @cached_property
    def trimmed(self) -> Any:
        return pc.utf8_trim_whitespace(self.distinct)

    @cached_property
    def counts(self) -> Array:
        if self.totals is not None:
            return self.totals
        return np.bincount(self.positions + 1, minlength=len(self.distinct) + 1)[1:]

    def only(self, rows: Array) -> Texts:
        used, positions = np.unique(
            np.append(-1, self.positions[rows]), return_inverse=True
        )
        distinct = self.distinct.take(arrow.from_numpy(used[1:]))
        return Texts(
            distinct, positions[1:].astype(np.int32) - 1, declared=self.declared
        )

    def spread(self, per_text: Array) -> Array:
        """From one entry per text to one per row, with NaN or -1 for null."""
        missing = np.nan if per_text.dtype.kind == "f" else -1
        return np.append(per_text, per_text.dtype.type(missing)).take(self.positions)


def split_markers(
    trimmed: Any, given: Sequence[str]
) -> tuple[Any, tuple[str, ...], Array]:
    """Set apart the texts that mean missing.

    Returns the other texts, `given` with any further markers that were found, and a
    mask of the markers in `trimmed`.
    """
    marked = arrow.among(pc.ascii_lower(trimmed), _SORTED_MARKERS)
    marked |= arrow.among(trimmed, given)
    if not marked.any():
        return trimmed, tuple(given), marked
    found = set(trimmed.filter(arrow.from_numpy(marked)).to_pylist())
    return trimmed.filter(arrow.from_numpy(~marked)), with_markers(given, found), marked


def with_markers(given: Sequence[str], found: set[str]) -> tuple[str, ...]:
    return (*given, *sorted(found.difference(given)))


def signs_in(texts: Any) -> tuple[str, ...]:
    """What `Column.seen_signs` records of these texts."""
    patterns = {" ": r"^\s+$", "%": r"%\s*$", "?": r"^\s*\?\s*$"}
    found = {s: pc.match_substring_regex(texts, own) for s, own in patterns.items()}
    return tuple(sign for sign, cells in found.items() if pc.any(cells).as_py())
