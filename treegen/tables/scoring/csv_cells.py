"""Cells of any type as the text of a CSV file, with nothing lost."""

import json
import re
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.columns import arrow
from treegen.columns.arrays import factorize, unwrap
from treegen.columns.cells import is_null, spell
from treegen.tables.limits import EXACT_INTEGERS

# A spreadsheet computes text that starts so, unless it is a number or only signs.
_FORMULA = re.compile(r"\s*[-+=@＝＋－＠]")
_HARMLESS = re.compile(r"[-+=@\s]*+|\s*[-+][$€£]?[\d.,]++([eE][-+]?\d+)?%?\s*")


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)


def as_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{value}" if isinstance(value, str) and is_formula(value) else value


def answer_cells(values: list[Any]) -> Any:
    """A new column, for `quoted`. An ensemble has numbers for each row to spell."""
    if isinstance(next((v for v in values if v is not None), None), float):
        numbers = np.array(values, np.float64) + 0.0
        return arrow.from_numpy(numbers, ~np.isnan(numbers))
    distinct, positions = factorize(values)
    return unwrap(list(map(as_text, distinct)))[positions]


def join(columns: list[Any], separator: str) -> Any:
    return pc.binary_join_element_wise(
        *columns, _scalar(separator), null_handling="replace"
    )


def quoted(cells: Any, delimiter: str) -> Any:
    """Quotes only where a cell needs them. Arrow's writer would quote all text."""
    texts, marks = _texts(cells), f'{delimiter}"\r\n'
    if not arrow.has_any(texts, marks):
        return texts
    doubled = pc.replace_substring(texts, '"', '""')
    enclosed = join([_scalar('"'), doubled, _scalar('"')], "")
    return pc.if_else(pc.match_substring_regex(texts, f"[{marks}]"), enclosed, texts)


def _scalar(text: str) -> Any:
    return arrow.from_texts([text])[0]


def _texts(cells: Any) -> Any:
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if not isinstance(cells, np.ndarray):
        # Arrow spells nanoseconds, which Python's times would lose.
        is_fine = cells.type == pa.time64("ns")
        if arrow.is_text(cells) or arrow.is_number(cells) or is_fine:
            return cells.cast(pa.large_string())
    values, positions = factorize(cells)
    texts = arrow.from_texts(["" if is_null(v) else full_text(v) for v in values])
    return texts.take(arrow.from_numpy(positions % len(values)))


def full_text(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, float) and abs(value) >= EXACT_INTEGERS:
        return repr(value)
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    return _json(value) if isinstance(value, list | dict) else spell(value)


def _json(value: Any) -> str:
    """As `json.dumps`, which cannot write a Decimal as a number."""
    if isinstance(value, dict):
        members = (f"{_json(key)}: {_json(item)}" for key, item in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_json, value)) + "]"
    if isinstance(value, Decimal):
        return full_text(value)
    return json.dumps(value, ensure_ascii=False, default=full_text)
