"""A scorecard as a table, with a line for each bin."""

import csv
import io
import math
from typing import Any

import numpy as np

from treegen.columns.cells import spell
from treegen.tables.scoring.csv_cells import as_text
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.regions import Region, regions
from treegen.tree.rules import condition
from treegen.tree.scorecard import Scorecard
from treegen.tree.simplify import simplify
from treegen.tree.statistics import Stats, as_counts, as_moments
from treegen.tree.support import rarest
from treegen.views.outline import printable
from treegen.wording import aligned, amount, percent, rounded

_UNSEEN = """\
A new category, or a blank in a column that had none, gets the bin whose points are
nearest to the average. In a block of several columns, it goes the way of most rows.
Where rare categories share a bin, a new one joins them.
"""


def card_lines(card: Scorecard) -> list[dict[str, Any]]:
    """The base score, and then each bin, the most important block first.

    `observed` is the mean label of a bin's training rows, or their rate of the positive
    class.
    """
    whole = card.trees[0].training
    lines = [_line(card, "(base)", "always", card.start[0], whole)]
    for tree in map(simplify, card.trees if card.n_tests else ()):
        name = " and ".join(column.name for column in tree.columns)
        bins = [
            _line(
                card,
                name,
                _rule(tree, region),
                float(tree.prediction(leaf)),
                leaf.stats,
            )
            for at, region in regions(tree)
            if isinstance(leaf := tree.nodes[at], Leaf)
        ]
        if not any(column.kind.is_ordered for column in tree.columns):
            bins.sort(key=lambda line: line["points"])
        lines += bins
    return lines


def card_text(card: Scorecard, title: str) -> str:
    observed = (
        f"Rate of {printable(card.classes[_positive(card)])}"
        if card.classes
        else "Mean"
    )
    is_product = card.link is Link.EXP
    table = [("Column", "Bin", "Factor" if is_product else "Points", "Rows", observed)]
    lines, previous = card_lines(card), None
    # The base has a digit more than the bins, whose points line up.
    places = max((_places(line["points"]) for line in lines[1:]), default=0)
    for line in lines:
        points = f"{line['points']:,.{max(places, _places(line['points']))}f}"
        table.append(
            (
                printable(line["column"]) if line["column"] != previous else "",
                line["bin"],
                rounded(line["factor"], 4) if is_product else points,
                amount(line["rows"]),
                percent(line["observed"], 1)
                if card.classes
                else rounded(line["observed"], 4),
            )
        )
        previous = line["column"]
    parts = [f"{title}\n"] * bool(title)
    return "\n".join([*parts, f"{_reading(card)}\n", aligned(table, (0, 1)), _UNSEEN])


def card_csv(card: Scorecard) -> str:
    lines, text = card_lines(card), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(lines[0])
    writer.writerows([as_text(value) for value in line.values()] for line in lines)
    return text.getvalue()


def _places(number: float) -> int:
    return len(np.format_float_positional(number).partition(".")[2])


def _rule(tree: Tree, region: Region) -> str:
    """It names blanks where training had some. `_UNSEEN` says the rest."""
    parts = []
    for at, allowed in region.items():
        column = tree.columns[at]
        named = frozenset(["missing"] if column.blank_share else [])
        parts.append(condition(column, allowed, named, alone=len(region) == 1))
    return " and ".join(filter(None, parts))


def _line(
    card: Scorecard, column: str, rule: str, points: float, stats: Stats
) -> dict[str, Any]:
    rows, mean = as_moments(stats).rows, as_moments(stats).mean
    observed = 1 - mean if card.classes and not _positive(card) else mean
    line: dict[str, Any] = {"column": column, "bin": rule, "points": points}
    if card.link is Link.EXP:
        line["factor"] = float(f"{math.exp(points):.6g}")
    return line | {"rows": rows, "observed": float(f"{observed:.6g}")}


def _positive(card: Scorecard) -> int:
    if card.positive is not None:
        return card.positive
    return rarest(list(as_counts(card.training).weights))


def _reading(card: Scorecard) -> str:
    """How to get from the table to an answer."""
    start, label = f"A scorecard of {card.size}.", printable(card.label)
    if card.link is Link.EXP:
        return f"{start} {label} is the base times a factor from each block."
    if not card.classes:
        return f"{start} {label} is the base plus the points from each block."
    assert card.cutoff is not None
    second = printable(spell(card.classes[1]))
    return (
        f"{start} Add the base and the points from each block.\nThe sum is the log "
        f"odds that {label} is {second}, which is the answer above "
        f"{card.cutoff.value:.4g}."
    )
