"""A tree as a picture.

Each node is a card, with a tag before it that says which values lead there. Tag and
card are laid out as one piece, so no text can overlap.
"""

import math
from collections.abc import Container
from dataclasses import dataclass
from itertools import accumulate

from treegen.tree.model import Tree
from treegen.views.colours import tint
from treegen.views.lettering import text_width, wrap, wrap_list
from treegen.views.outline import Item, legend, outline, printable, size_of
from treegen.views.placement import spread
from treegen.views.shapes import (
    MUTED,
    PAPER,
    RULE,
    Box,
    Curve,
    Font,
    Picture,
    Point,
)

_TITLE, _NOTE = Font(20, bold=True), Font(11, colour=MUTED)
_HEADING, _COUNTS, _TAG = Font(13, bold=True), Font(10.5, colour=MUTED), Font(11.5)
MARGIN, _PADDING, _GAP, _STEM, _BAR, _DOT = 28, 10, 14, 8, 5, 7
_TEXT_WIDTH, _LEAST_WIDTH = 190, 420
# A tree that would be wider than this grows to the right, to be scrolled downwards.
_MOST_WIDTH = 1800
_CLASSES_IN_LEGEND = 40
_DOT_FILLS = {"missing": MUTED, "unseen": PAPER}
_DOT_NOTES = {
    "unseen": "unseen categories go here",
    "missing": "missing values go here",
}


@dataclass
class _Piece:
    """A node's card and tag. Each size is a width and a height."""

    item: Item
    heading: list[str]
    card: tuple[float, float]
    values: list[str]
    dots: list[str]
    tag: tuple[float, float]

    @classmethod
    def of(cls, item: Item) -> _Piece:
        heading = wrap(item.heading, _HEADING, _TEXT_WIDTH)
        width = max(_widest(heading, _HEADING), text_width(item.counts, _COUNTS), 44)
        height = len(heading) * _HEADING.line_height + _COUNTS.line_height
        card = (width + 2 * _PADDING, height + _BAR + 16)
        if item.branch is None:
            return cls(item, heading, card, [], [], (0, 0))
        listed, dots = item.branch.values, item.branch.also
        if not listed:
            listed, dots = dots or ["nothing"], []
        values = wrap_list(listed, _TAG, _TEXT_WIDTH)
        width = _widest(values, _TAG) + 14 + len(dots) * (_DOT + 4)
        tag = (width, len(values) * _TAG.line_height + 4)
        return cls(item, heading, card, values, dots, tag)


def draw(tree: Tree, title: str, note: str, depth: int | None) -> Picture:
    pieces = [_Piece.of(item) for item in outline(tree, depth)]
    children = [piece.item.children for piece in pieces]
    # `across` is the axis along which siblings lie: 0 for x, 1 for y.
    for across in (0, 1):
        breadths = [max(piece.card[across], piece.tag[across]) for piece in pieces]
        centres = spread(children, breadths, _GAP / (1 + across))
        breadth = max(c + b / 2 for c, b in zip(centres, breadths, strict=True))
        if breadth <= _MOST_WIDTH:
            break
    starts, turns = _levels(pieces, centres, 1 - across)
    width, height = (starts[-1], breadth) if across else (breadth, starts[-1])

    picture = Picture(title or f"Decision tree for {printable(tree.label)}")
    picture.width = max(width, _LEAST_WIDTH) + 2 * MARGIN
    keys = [
        (colour, f"{_cut(meaning)} ({remark})")
        for colour, meaning, remark in legend(tree, _CLASSES_IN_LEGEND)
    ]
    if (rest := len(tree.classes) - _CLASSES_IN_LEGEND) > 0:
        keys.append((PAPER, f"and {rest:,} more"))
    used = {dot for piece in pieces for dot in piece.dots}
    top = draw_heading(picture, [size_of(tree), note], keys, used) + 22
    left = (picture.width - width) / 2

    def point(at: int, along: float) -> Point:
        x, y = (along, centres[at]) if across else (centres[at], along)
        return left + x, top + y

    def join(parent: int, begin: float, child: int, turned: float, end: float) -> None:
        """A branch, as thick as the child's share of the rows."""
        item, middle = pieces[child].item, (begin + turned) / 2
        points: tuple[Point, ...]
        points = (point(parent, begin), point(parent, middle), point(child, middle))
        points += (point(child, turned), point(child, end))
        thickness = 1.8 + 13 * item.rows / (pieces[0].item.rows or 1)
        colour = tint(item.colour, 0.5)
        picture.curves.append(Curve(points, thickness, colour))

    for at, piece in enumerate(pieces):
        level = piece.item.depth
        start, length = starts[level], piece.card[1 - across]
        _draw_card(picture, piece, *point(at, start + length / 2))
        if piece.values:
            reach = _STEM + piece.tag[1 - across] / 2
            _draw_tag(picture, piece, *point(at, start - reach))
        if piece.item.children:
            begin, turned = turns[level + 1]
            # A trunk carries the branches past the longer cards of this level.
            join(at, start + length / 2, at, begin, begin + 0.5)
            for child in piece.item.children:
                join(at, begin, child, turned, starts[level + 1])
    picture.curves.sort(key=lambda curve: -curve.width)
    picture.height = top + height + MARGIN
    return picture


def _levels(
    pieces: list[_Piece], centres: list[float], along: int
) -> tuple[list[float], list[tuple[float, float]]]:
    """Where each level's cards start, followed by the tree's end; and the stretch
    before each level, free of cards and tags, in which branches turn."""
    count = 1 + max(piece.item.depth for piece in pieces)
    cards, tags, bends = [0.0] * count, [0.0] * count, [0.0] * count
    for at, piece in enumerate(pieces):
        level = piece.item.depth
        cards[level] = max(cards[level], piece.card[along])
        for child in piece.item.children:
            tags[level + 1] = max(tags[level + 1], pieces[child].tag[along] + _STEM)
            # A branch that swings far needs more room to turn.
            swing = abs(centres[child] - centres[at])
            bends[level + 1] = max(bends[level + 1], min(30 + swing / 9, 110))
    steps = [cards[at - 1] + bends[at] + tags[at] for at in range(1, count)]
    starts = list(accumulate([0.0, *steps, cards[-1]]))
    ends = [starts[at] - tags[at] for at in range(count)]
    return starts, [(end - bend, end) for end, bend in zip(ends, bends, strict=True)]


def _draw_card(picture: Picture, piece: _Piece, x: float, y: float) -> None:
    item, (width, height) = piece.item, piece.card
    left, top = x - width / 2, y - height / 2
    colour = item.colour
    paint = (tint(colour, 0.25), colour) if item.is_leaf else (PAPER, RULE)
    picture.boxes.append(Box(left, top, width, height, *paint, radius=7))
    top = picture.write(x, top + 5, piece.heading, _HEADING, "middle")
    top = picture.write(x, top, [item.counts], _COUNTS, "middle") + 3
    left, length = left + _PADDING, width - 2 * _PADDING
    for share, fill in item.bar:
        if share * length > 0.05:
            picture.boxes.append(Box(left, top, share * length, _BAR, fill))
        left += share * length


def _draw_tag(picture: Picture, piece: _Piece, x: float, y: float) -> None:
    width, height = piece.tag
    fill = "#f1f3f7"
    picture.boxes.append(
        Box(x - width / 2, y - height / 2, width, height, fill, radius=9)
    )
    room = len(piece.dots) * (_DOT + 4)
    picture.write(x - room / 2, y - height / 2 + 2, piece.values, _TAG, "middle")
    for at, dot in enumerate(piece.dots):
        left = x + width / 2 - room - 3 + at * (_DOT + 4)
        picture.boxes.append(_dot(left, y, dot))


def _dot(left: float, middle: float, kind: str) -> Box:
    return Box(left, middle - _DOT / 2, _DOT, _DOT, _DOT_FILLS[kind], MUTED, _DOT / 2)


def draw_heading(
    picture: Picture,
    notes: list[str],
    colours: list[tuple[str, str]],
    used_dots: Container[str] = (),
) -> float:
    """The title, the notes, and what each colour means. Returns where they end."""
    room = min(picture.width, _MOST_WIDTH) - 2 * MARGIN
    top = picture.write(MARGIN, MARGIN - 6, wrap(picture.title, _TITLE, room), _TITLE)
    for note in notes:
        top = picture.write(MARGIN, top, wrap(note, _NOTE, room, math.inf), _NOTE)
    keys = [
        (
            Box(0, -5.5, 11, 11, colour, radius=3),
            wrap(words, _TAG, room - 16, 1)[0],
            _TAG,
        )
        for colour, words in colours
    ]
    dots = [(_dot(2, 0, k), x, _NOTE) for k, x in _DOT_NOTES.items() if k in used_dots]

    top += 6
    for row in filter(None, (keys, dots)):
        x = 0.0
        for mark, words, font in row:
            width = 16 + text_width(words, font)
            if x and x + width > room:
                x, top = 0, top + 19
            left = MARGIN + x
            picture.boxes.append(mark._replace(x=left + mark.x, y=top + 8 + mark.y))
            picture.write(left + 16, top, [words], font)
            x += width + 16
        top += 19
    return top


def _cut(name: str) -> str:
    return wrap(name, _TAG, 300, 1)[0]


def _widest(lines: list[str], font: Font) -> float:
    return max(text_width(line, font) for line in lines)
