"""Measuring and wrapping text.

Widths are those of DejaVu Sans, which matplotlib brings. It is a wide face, so text
also fits where a viewer of an SVG file takes another.
"""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

from treegen.views.shapes import Font

FAMILY = "DejaVu Sans"
_MOST_LINES = 3
_MEASURING_SIZE = 100
# A line may end after a hyphen, but not after a minus sign.
_PAUSE = re.compile(r"[ _/]|(?<=\w)-")


def text_width(text: str, font: Font) -> float:
    return font.size * sum([_advance(letter, font.bold) for letter in text])


def has_glyph(letter: str) -> bool:
    return bool(_face(False).get_char_index(ord(letter)))


def wrap(text: str, font: Font, width: float, most: float = _MOST_LINES) -> list[str]:
    """At `most` so many lines that each fit, with an ellipsis if text is left."""
    lines: list[str] = []
    while text and len(lines) < most:
        end = _fitting(text, font, width)
        if end < len(text) and len(lines) == most - 1:
            return [*lines, text[: end - 1] + "…"]
        if end < len(text):
            pause = max(
                (mark.end() for mark in _PAUSE.finditer(text, 0, end)), default=0
            )
            end = pause if pause > end / 3 else end
        lines.append(text[:end].rstrip())
        text = text[end:].lstrip()
    return lines


def wrap_list(values: list[str], font: Font, width: float) -> list[str]:
    """Values with commas between, and a count of those for which there is no room."""
    lines: list[str] = []
    for at, value in enumerate(values):
        piece = value + "," * (at < len(values) - 1)
        if lines and text_width(f"{lines[-1]} {piece}", font) <= width:
            lines[-1] += f" {piece}"
        elif len(lines) < _MOST_LINES or at == len(values) - 1:
            lines += wrap(piece, font, width)
        else:
            return [*lines, f"and {len(values) - at:,} more"]
    return lines


def _fitting(text: str, font: Font, width: float) -> int:
    for end, letter in enumerate(text):
        width -= font.size * _advance(letter, font.bold)
        if width < 0:
            return max(end, 1)
    return len(text)


@cache
def _advance(letter: str, bold: bool) -> float:
    """In ems. A letter that the face lacks gets as much as it is likely to need."""
    from matplotlib.ft2font import LoadFlags

    face, category = _face(bold), unicodedata.category(letter)
    wide = unicodedata.east_asian_width(letter) in "WF"
    if category == "So" and wide:
        return 1.35  # an emoji
    if not face.get_char_index(ord(letter)):
        return 0.0 if category == "Mn" else 1.15
    glyph = face.load_char(ord(letter), LoadFlags.NO_HINTING)
    return float(glyph.linearHoriAdvance / 65536 / _MEASURING_SIZE)


@cache
def _face(bold: bool) -> Any:
    from matplotlib import get_data_path
    from matplotlib.ft2font import FT2Font

    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    face = FT2Font(str(Path(get_data_path(), "fonts", "ttf", name)))
    face.set_size(_MEASURING_SIZE, 72)
    return face
