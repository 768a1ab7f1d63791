"""A column of text as categories, with the spellings of one value merged."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import Array, read_array
from treegen.columns.schema import Column, Kind
from treegen.tables.kinds.texts import Texts

# Case matters in a doubled letter: AA, Aa and aa are three genotypes.
_DOUBLED_LETTER = re.compile(r"([^\W\d])\1")
# Curly quotes and the like. They are merged with the ASCII form if both occur.
_CURLY = str.maketrans("‘’“”–\u00a0", "''\"\"- ")


def read_categories(
    name: str, texts: Texts, markers: tuple[str, ...]
) -> tuple[Column, Array]:
    raw = texts.values
    cleaned = list(map(str.strip, raw))
    if not "".join(raw).isascii():
        cleaned = [unicodedata.normalize("NFC", text) for text in cleaned]
        typed = set(cleaned)
        straight = (text.translate(_CURLY) for text in cleaned)
        cleaned = [
            s if s in typed else t for s, t in zip(straight, cleaned, strict=True)
        ]
    merged = _merge_cases(cleaned, texts, markers)
    if cleaned == raw and not merged:
        return _read_unchanged(name, texts, markers)
    spellings, blanks = set(), set()
    for text, clean in zip(raw, cleaned, strict=True):
        if clean in markers:
            blanks.add(text.strip(" "))
        else:
            spellings.add((text.strip(" "), merged.get(clean, clean)))
    column = Column(
        name,
        Kind.CATEGORY,
        values=tuple(sorted({value for _, value in spellings})),
        markers=(*markers, *sorted(blanks.difference(markers))),
        spellings=tuple(sorted(pair for pair in spellings if pair[0] != pair[1])),
    )
    return column, texts.spread(read_array(column, raw))


def _read_unchanged(
    name: str, texts: Texts, markers: tuple[str, ...]
) -> tuple[Column, Array]:
    """A quick path in Arrow, for a column with nothing to trim or merge."""
    order = arrow.to_numpy(pc.sort_indices(texts.distinct), np.intp)
    order = order[~arrow.among(texts.distinct, markers)[order]]
    codes = np.full(len(texts.distinct), -1, dtype=np.int32)
    codes[order] = np.arange(len(order))
    values = tuple(np.array(texts.values, dtype=object)[order])
    return Column(name, Kind.CATEGORY, values, markers), texts.spread(codes)


def _merge_cases(
    cleaned: list[str], texts: Texts, markers: Sequence[str]
) -> dict[str, str]:
    """The commonest spelling for each that differs from it only in letter case."""
    if len(set(map(str.lower, cleaned))) == len(cleaned):
        return {}
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in zip(cleaned, texts.counts.tolist(), strict=True):
        if text not in markers:
            groups[text.lower()][text] += count
    merged: dict[str, str] = {}
    for lower, counts in groups.items():
        if len(counts) == 1:
            continue
        if not all(map(has_ordinary_case, counts)) or _DOUBLED_LETTER.fullmatch(lower):
            return {}
        if is_word(lower):
            commonest = max(counts, key=lambda text: (counts[text], text))
            merged |= dict.fromkeys(counts.keys() - {commonest}, commonest)
    return merged


def has_ordinary_case(text: str) -> bool:
    """Lower, upper or title case. In a text such as hId, the case means something."""
    words = " ".join(word.capitalize() for word in text.split(" "))
    return text in (text.lower(), text.upper(), text.title(), text.capitalize(), words)


def is_word(text: str) -> bool:
    """Whether it has several letters. As codes, `a` and `A` often differ."""
    return sum(map(str.isalpha, text)) > 1
