"""A picture as a PNG file, painted by matplotlib's renderer."""

import io
import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.views.lettering import FAMILY, has_glyph, text_width
from treegen.views.shapes import PAPER, Box, Font, Picture

# Small pictures are drawn at twice their size, for sharp screens. Below the least
# scale, text cannot be read.
_BEST_SCALE, _LEAST_SCALE = 2.0, 0.75
_ENOUGH_PIXELS = 24e6
# Viewers refuse, or warn of, pictures past these.
_MOST_PIXELS, _LONGEST_SIDE = 80e6, 65_000
_CURVE = [Path.MOVETO, *[Path.CURVE4] * 3, Path.LINETO]
_ROUNDED = [Path.MOVETO, *[Path.CURVE3, Path.CURVE3, Path.LINETO] * 4, Path.CLOSEPOLY]


def png(picture: Picture) -> bytes:
    area = picture.width * picture.height
    scale = min(
        _BEST_SCALE,
        max(math.sqrt(_ENOUGH_PIXELS / area), 1.0),
        math.sqrt(_MOST_PIXELS / area),
        _LONGEST_SIDE / max(picture.width, picture.height),
    )
    if scale < _LEAST_SCALE:
        raise TreegenError(
            "This tree is too large to read in a PNG file. Write .svg or .html, or "
            f"draw its top with {option('depth')}."
        )
    size = math.ceil(picture.width * scale), math.ceil(picture.height * scale)
    renderer: Any = RendererAgg(*size, 72 * scale)  # type: ignore[no-untyped-call]
    families = font_families("".join(text.words for text in picture.texts))
    _paint_shapes(renderer, picture, scale)
    with matplotlib.rc_context({"text.hinting": "none"}), _quiet_about_fonts():
        _paint_texts(renderer, picture, scale, families)
    image = Image.frombuffer("RGBA", size, renderer.buffer_rgba(), "raw", "RGBA", 0, 1)
    stream = io.BytesIO()
    image.convert("RGB").save(stream, "png", compress_level=3)
    return stream.getvalue()


@contextmanager
def _quiet_about_fonts() -> Iterator[None]:
    """matplotlib remarks on each absent letter, and on each face that has no bold."""
    logger = logging.getLogger("matplotlib.font_manager")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently")
            yield
    finally:
        logger.setLevel(level)


def _paint_shapes(renderer: Any, picture: Picture, scale: float) -> None:
    flip = Affine2D().scale(scale, -scale).translate(0, renderer.height)
    pen = renderer.new_gc()
    pen.set_snap(False)

    def paint(box: Box) -> None:
        pen.set_linewidth(0 if box.stroke == "none" else 1.2)
        pen.set_foreground(box.stroke)
        renderer.draw_path(pen, _outline(box), flip, to_rgba(box.fill))

    paint(Box(-2, -2, picture.width + 4, picture.height + 4, PAPER))
    for curve in picture.curves:
        pen.set_linewidth(curve.width)
        pen.set_foreground(curve.colour)
        renderer.draw_path(pen, Path(curve.points, _CURVE), flip)
    for box in picture.boxes:
        paint(box)


def _outline(box: Box) -> Path:
    left, top, radius = box.x, box.y, box.radius
    if 2 * radius == box.width:
        return Path.circle((left + radius, top + radius), radius)
    right, bottom = left + box.width, top + box.height
    points = [
        *((left, top + radius), (left, top), (left + radius, top)),
        *((right - radius, top), (right, top), (right, top + radius)),
        *((right, bottom - radius), (right, bottom), (right - radius, bottom)),
        *((left + radius, bottom), (left, bottom), (left, bottom - radius)),
    ]
    return Path([*points, points[0], points[0]], _ROUNDED)


def _paint_texts(
    renderer: Any, picture: Picture, scale: float, families: list[str]
) -> None:
    @cache
    def face(font: Font) -> FontProperties:
        weight = "bold" if font.bold else "normal"
        return FontProperties(family=families, weight=weight, size=font.size)

    pen = renderer.new_gc()
    for x, baseline, words, font, anchor in picture.texts:
        left, back = x * scale, {"start": 0, "middle": 0.5, "end": 1}[anchor]
        if back and words.isascii():
            left -= back * text_width(words, font) * scale
        elif back:
            size = renderer.get_text_width_height_descent(words, face(font), False)
            left -= back * size[0]
        pen.set_foreground(font.colour)
        renderer.draw_text(
            pen, left, baseline * scale, words, face(font), 0, ismath=False
        )


def font_families(text: str) -> list[str]:
    """Our face, then installed ones for the letters that it lacks."""
    families = [FAMILY]
    lacking = {letter for letter in set(text) if not has_glyph(letter)}
    upright = (entry for entry in fontManager.ttflist if entry.style == "normal")
    for entry in sorted(upright, key=lambda e: ("Sans" not in e.name, e.name)):
        if not lacking:
            break
        if entry.name.startswith("Last Resort") or entry.name in families:
            continue
        try:
            face = FT2Font(entry.fname)
        except OSError, RuntimeError:  # removed since matplotlib listed it
            continue
        if found := {letter for letter in lacking if face.get_char_index(ord(letter))}:
            families.append(entry.name)
            lacking -= found
    if lacking:
        warnings.warn(
            f"No installed font has {''.join(sorted(lacking)[:10])!r}, so the PNG file "
            "shows boxes there. An .svg file uses the fonts of whoever opens it.",
            stacklevel=2,
        )
    return families
