"""What a picture is made of. Lengths are in pixels, and y grows downwards."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

INK, MUTED, RULE, PAPER = "#1f2733", "#5f6b7a", "#c5ccd6", "#ffffff"

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]


class Font(NamedTuple):
    size: float
    bold: bool = False
    colour: str = INK

    @property
    def line_height(self) -> float:
        return round(self.size * 1.35)


class Curve(NamedTuple):
    """A cubic Bézier curve, and a straight line on from its end."""

    points: tuple[Point, ...]
    width: float
    colour: str


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str = "none"
    radius: float = 0


class Text(NamedTuple):
    x: float
    baseline: float
    words: str
    font: Font
    anchor: Anchor = "start"


@dataclass
class Picture:
    """Curves lie under boxes, and boxes under text."""

    title: str
    width: float = 0
    height: float = 0
    curves: list[Curve] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def write(
        self,
        x: float,
        top: float,
        lines: list[str],
        font: Font,
        anchor: Anchor = "start",
    ) -> float:
        """Add lines of text, and return where they end."""
        for line in lines:
            baseline = top + font.line_height / 2 + 0.35 * font.size
            self.texts.append(Text(x, baseline, line, font, anchor))
            top += font.line_height
        return top
