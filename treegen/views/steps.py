"""A scorecard as a picture: each block's points as steps, all on one scale."""

from itertools import accumulate, pairwise

from treegen.tree.scorecard import Scorecard
from treegen.views.card import (
    Block,
    Card,
    card_of,
    card_size,
    colour_keys,
    reading,
    routes,
)
from treegen.views.colours import tint
from treegen.views.drawing import MARGIN, draw_heading
from treegen.views.lettering import text_width, wrap
from treegen.views.outline import printable
from treegen.views.shapes import INK, MUTED, RULE, Box, Font, Picture

_NAME, _BIN, _FIGURE = Font(13, bold=True), Font(11.5), Font(10.5, colour=MUTED)
_RULE_WIDTH, _SCALE_WIDTH, _PADDING, _GAP, _LINE = 220, 170, 6, 36, 1.5
# The blocks go into one column more, up to the most, for each time they pass this.
_HEIGHT, _MOST_COLUMNS = 650, 3


def draw_card(model: Scorecard, title: str) -> Picture:
    card = card_of(model)
    layout = _Layout(card)
    heights = [layout.draw(Picture(""), block, 0, 0) for block in card.blocks]
    n_columns = min(int(sum(heights) // _HEIGHT) + 1, _MOST_COLUMNS, len(heights) or 1)
    picture = Picture(title or f"Scorecard for {printable(model.label)}")
    picture.width = n_columns * (layout.width + _GAP) - _GAP + 2 * MARGIN
    lines = [card_size(model), f"The base is {card.base.points}. {reading(model)}"]
    top = draw_heading(picture, [*lines, routes(model)], colour_keys(model)) + 12
    ends = [top] * n_columns
    for block, height, end in zip(
        card.blocks, heights, accumulate(heights), strict=True
    ):
        column = int((end - height / 2) / sum(heights) * n_columns)
        left = MARGIN + column * (layout.width + _GAP)
        ends[column] = layout.draw(picture, block, left, ends[column])
    picture.height = max(ends) + MARGIN / 2
    return picture


class _Layout:
    """All blocks have the same columns: rule, steps, points and rows."""

    def __init__(self, card: Card) -> None:
        self.card, self.headings = card, (card.unit, "Rows")
        steps = [step for block in card.blocks for step in block.steps]
        columns = zip(self.headings, *((s.points, s.rows) for s in steps), strict=True)
        widths = [max(text_width(x, _BIN) for x in texts) + 14 for texts in columns]
        # Where each column of figures ends.
        self.ends = list(accumulate(widths, initial=_RULE_WIDTH + _SCALE_WIDTH + 10))[
            1:
        ]
        self.width = self.ends[-1]

    def draw(self, picture: Picture, block: Block, left: float, top: float) -> float:
        """Returns where the next block may start."""

        def write_figures(
            texts: tuple[str, str], fonts: tuple[Font, Font], y: float
        ) -> None:
            for text, font, end in zip(texts, fonts, self.ends, strict=True):
                picture.write(left + end, y, [text], font, "end")

        def along(place: float) -> float:
            return left + _RULE_WIDTH + 10 + place * _SCALE_WIDTH

        name = wrap(block.name, _NAME, _RULE_WIDTH + _SCALE_WIDTH)
        top = picture.write(left, top, name, _NAME) + 2
        write_figures(self.headings, (_FIGURE, _FIGURE), top - _NAME.line_height)
        picture.boxes.append(Box(left, top, self.width, 1, RULE))
        tops, zero = [top + 3], along(self.card.zero)
        for step in block.steps:
            y, x = tops[-1], along(step.place)
            lines = wrap(step.rule, _BIN, _RULE_WIDTH)
            tops.append(
                picture.write(left, y + _PADDING / 2, lines, _BIN) + _PADDING / 2
            )
            height, fill = tops[-1] - y, tint(step.colour, 0.45)
            middle = y + (height - _BIN.line_height) / 2
            write_figures((step.points, step.rows), (_BIN, _FIGURE), middle)
            picture.boxes.append(Box(min(x, zero), y, abs(x - zero), height, fill))
            picture.boxes.append(Box(x - _LINE / 2, y, _LINE, height, INK))
        picture.boxes.append(Box(zero - 0.4, tops[0], 0.8, tops[-1] - tops[0], MUTED))
        for y, pair in zip(tops[1:], pairwise(block.steps), strict=False):
            start, end = sorted(along(step.place) for step in pair)
            corner = start - _LINE / 2, y - _LINE / 2
            picture.boxes.append(Box(*corner, end - start + _LINE, _LINE, INK))
        return tops[-1] + 18
