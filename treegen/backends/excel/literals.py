"""Values as a formula spells them."""

import re
from collections.abc import Iterable
from fractions import Fraction

from treegen.errors import TreegenError
from treegen.tables.scoring.typed_output import SHEET_DIGITS
from treegen.tree.predictor import Prediction

# A literal holds 255 UTF-16 units, and a character may take two.
_LONGEST_TEXT = 255
_SMALLEST, _LARGEST = 1e-290, 9.99999999999999e307
_LARGEST_DENOMINATOR = 100_000
# A tab or a line break would end a pasted cell, and a workbook reads _x0041_ as A.
_PIECES = re.compile(r"([\x00-\x1f])|(?<=_)(?=x[0-9A-Fa-f]{4}_)")


def answer(value: Prediction) -> str:
    if isinstance(value, str):
        return text(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and abs(value) >= 10**SHEET_DIGITS:
        raise TreegenError(
            f"Excel keeps {SHEET_DIGITS} digits, so it cannot hold the label {value}. "
            "Give the labels as text."
        )
    return number(float(value))


def number(value: float) -> str:
    """A literal or, where 15 digits are too few, arithmetic that gives every bit."""
    if value and not _SMALLEST <= abs(value) <= _LARGEST:
        raise TreegenError(f"A formula in Excel cannot hold the number {value}.")
    head = f"{value:.{SHEET_DIGITS}G}"
    if float(head) == value:
        return head
    ratio = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    if float(ratio) == value and abs(ratio.numerator) < 10**SHEET_DIGITS:
        return str(ratio)
    tails = (f"{value - float(head):+.{digits}G}" for digits in range(1, SHEET_DIGITS))
    return head + next(tail for tail in tails if float(head) + float(tail) == value)


def text(value: str) -> str:
    return "&".join(_pieces(value)) or '""'


def fits_an_array(value: str) -> bool:
    """An array constant takes literals, and no arithmetic."""
    return text(value) == _quoted(value)


def array(literals: Iterable[str]) -> str:
    return "{" + ",".join(literals) + "}"


def _pieces(value: str) -> Iterable[str]:
    if re.search("[\0\ud800-\udfff\ufffe\uffff]", value):
        raise TreegenError(f"A formula in Excel cannot hold the text {value!r}.")
    for piece in filter(None, _PIECES.split(value)):
        if piece < " ":
            yield f"CHAR({ord(piece)})"
            continue
        step = _LONGEST_TEXT if max(piece) <= "\uffff" else _LONGEST_TEXT // 2
        yield from (_quoted(piece[at : at + step]) for at in range(0, len(piece), step))


def _quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'
