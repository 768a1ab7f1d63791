"""What every view says about a scorecard, and the card as text."""

import math
import textwrap
from itertools import groupby
from typing import NamedTuple

import numpy as np

from treegen.tree.links import Link
from treegen.tree.scorecard import Scorecard
from treegen.views.colours import HIGH, LOW
from treegen.views.grid import Grid
from treegen.views.outline import printable
from treegen.views.parts import as_level, parts_of
from treegen.views.records import records
from treegen.wording import amount, counted, rounded

_NOTE_WIDTH = 88


class Step(NamedTuple):
    """A bin as it is shown."""

    node: int
    rule: str
    points: str
    rows: str
    observed: str
    # Where its points lie on the card's one scale, from 0 to 1.
    place: float
    colour: str


class Block(NamedTuple):
    name: str
    steps: list[Step]


class Card(NamedTuple):
    base: Step
    # In the order of the model's members.
    blocks: list[Block]
    # Where no points lie on the scale.
    zero: float
    # The headings of a step's points, and of its observed rate or mean.
    unit: str
    observed: str


def card_of(model: Scorecard) -> Card:
    base, *bins = records(model)
    values = [0.0, *(record["points"] for record in bins)]
    low, span = min(values), (max(values) - min(values)) or 1.0
    # The base has a digit more than the bins, whose points line up.
    least, sign = max(map(places_of, values)), _rising(model)

    def step(node: int, record: dict[str, float]) -> Step:
        points = record["points"]
        text = f"{points:,.{max(least, places_of(points))}f}"
        return Step(
            node,
            str(record["bin"]),
            rounded(record["factor"], 4) if model.link is Link.EXP else text,
            amount(record["rows"]),
            as_level(model, record["observed"]),
            (points - low) / span,
            HIGH if sign * points > 0 else LOW,
        )

    pairs = zip(parts_of(model), bins, strict=True)
    blocks = [
        Block(printable(name), [step(part.node, record) for part, record in own])
        for (_, name), own in groupby(pairs, lambda p: (p[0].tree, p[1]["column"]))
    ]
    unit = "Factor" if model.link is Link.EXP else "Points"
    what = _subject(model) if model.classes else "mean"
    return Card(step(0, base), blocks, -low / span, unit, f"Observed {what}")


def card_text(model: Scorecard, title: str) -> str:
    card = card_of(model)
    table = [("Column", "Bin", card.unit, "Rows", card.observed)]
    for name, steps in (Block("(base)", [card.base]), *card.blocks):
        table += [
            (name * (at == 0), step.rule, step.points, step.rows, step.observed)
            for at, step in enumerate(steps)
        ]
    first, last = (
        textwrap.fill(words, _NOTE_WIDTH) + "\n"
        for words in (f"A scorecard of {model.size}. {reading(model)}", routes(model))
    )
    grid = str(Grid(table, (0, 1)))
    return "\n".join([*[f"{title}\n"] * bool(title), first, grid, last])


def card_size(model: Scorecard) -> str:
    return f"{model.size}, {counted(model.training.rows, 'training row')}"


def reading(model: Scorecard) -> str:
    """How to get from the table to an answer."""
    label = printable(model.label)
    if model.link is Link.EXP:
        return f"{label} is the base times a factor from each block."
    if not model.classes:
        return f"{label} is the base plus the points from each block."
    assert model.cutoff is not None
    start = "The score is the base plus the points from each block."
    above, cutoff = printable(model.classes[model.sides[0]]), model.cutoff.value
    if not model.in_points:
        return (
            f"{start} It is the log odds that {label} is {above}, which is the answer "
            f"above {cutoff:.4g}."
        )
    return (
        f"{start} The odds that {label} is {above} are even at {model.centre:,.1f}, "
        f"and double with every {math.log(2) / abs(model.slope):.4g} points more. That "
        f"is the answer from {math.floor(cutoff) + 1:,} up."
    )


def routes(model: Scorecard) -> str:
    """What becomes of the values that no bin mentions."""
    nearest = (
        "gets the bin whose points are nearest to the average. In a block of several "
        "columns, it goes the way of most rows."
    )
    if model.abstains:
        return (
            "A row with an unseen category gets no answer. A missing value, in a "
            f"column that had none, {nearest}"
        )
    return (
        f"An unseen category, or a missing value in a column that had none, {nearest} "
        "Where rare categories share a bin, an unseen one joins them."
    )


def colour_keys(model: Scorecard) -> list[tuple[str, str]]:
    what = f"the risk of {_subject(model)}" if model.classes else printable(model.label)
    return [(LOW, f"lowers {what}"), (HIGH, f"raises {what}")]


def places_of(number: float) -> int:
    return len(np.format_float_positional(number).partition(".")[2])


def _subject(model: Scorecard) -> str:
    return printable(model.classes[model.positive_class])


def _rising(model: Scorecard) -> int:
    """1 if more points mean more of the positive class, or a higher number, else -1."""
    return 1 if not model.classes or model.sides[0] == model.positive_class else -1
