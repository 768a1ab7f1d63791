"""The colours of answers: one for each class, or a scale for risks or numbers."""

import colorsys
import math

from treegen.tree.answers import as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf, Node
from treegen.tree.statistics import ClassCounts, as_counts
from treegen.tree.support import reported_class

_PALETTE = (
    *("#3b7dd8", "#ee8434", "#3aa876", "#d6455d", "#8e6bc9", "#d9b310"),
    *("#2fb1c4", "#e377b8", "#9a6b4f", "#8fb339", "#5a6b8c", "#f2a08d"),
)
_GOLDEN_TURN = 0.381966
LOW, HIGH = "#3b7dd8", "#e0592a"
_SCALE = (LOW, "#a9a5ad", HIGH)
_SCALE_STEPS = 20
# The scale of risk ends at so many times the average odds, and so much less.
_ODDS_AT_THE_ENDS = 6


class Colours:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        numbers = [0.0] if tree.classes else tree.node_predictions[tree.node_is_leaf]
        self.low, self.high = float(min(numbers)), float(max(numbers))
        # The class by whose risk nodes are coloured, if any.
        self.rare = reported_class(tree) if len(tree.classes) == 2 else None
        leaves = [node for node in tree.nodes if isinstance(node, Leaf)]
        if self.rare is not None:
            risks = sum(self._risk(leaf) * leaf.stats.rows for leaf in leaves)
            self.average = risks / tree.training.rows

    def of_class(self, label: int) -> str:
        if self.rare is None:
            return class_colour(label)
        return HIGH if label == self.rare else LOW

    def of(self, node: Node) -> str:
        """A leaf has the colour of its answer or risk, and a split that of its rows."""
        if self.rare is not None:
            gap = _log_odds(self._risk(node)) - _log_odds(self.average)
            position = 0.5 + gap / math.log(_ODDS_AT_THE_ENDS) / 2
            return scale_colour(min(max(position, 0), 1))
        if not isinstance(node.stats, ClassCounts):
            return scale_colour(self._position(node))
        return class_colour(
            as_class(node.answer).label
            if isinstance(node, Leaf)
            else node.stats.majority
        )

    def bar(self, node: Node) -> list[tuple[float, str]]:
        """The lengths and colours of a bar: class shares, or how high a number is."""
        stats = node.stats
        if not isinstance(stats, ClassCounts):
            return [(0.05 + 0.95 * self._position(node), self.of(node))]
        rows = stats.rows
        return [(w / rows, self.of_class(c)) for c, w in stats.present()]

    def _risk(self, node: Node) -> float:
        """The probability that a view gives, or else the rate."""
        assert self.rare is not None
        if isinstance(node, Leaf) and (shares := as_class(node.answer).probabilities):
            return shares[self.rare]
        return as_counts(node.stats).weights[self.rare] / (node.stats.rows or 1)

    def _position(self, node: Node) -> float:
        assert not isinstance(node.stats, ClassCounts)
        number = (
            float(self.tree.prediction(node))
            if isinstance(node, Leaf)
            else node.stats.mean
        )
        span = self.high - self.low
        return min(max((number - self.low) / span, 0.0), 1.0) if span else 0.5


def _log_odds(share: float) -> float:
    return math.log((share + 1e-9) / (1 - share + 1e-9))


def class_colour(label: int) -> str:
    if label < len(_PALETTE):
        return _PALETTE[label]
    lightness = (0.42, 0.55, 0.66)[label % 3]
    parts = colorsys.hls_to_rgb(label * _GOLDEN_TURN % 1, lightness, 0.55)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def tint(colour: str, strength: float) -> str:
    """`colour` mixed into white."""
    parts = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - (255 - part) * strength) for part in parts).hex()


def scale_colour(position: float) -> str:
    """`position` runs from 0 to 1."""
    along = round(position * _SCALE_STEPS) / _SCALE_STEPS * (len(_SCALE) - 1)
    first = min(int(along), len(_SCALE) - 2)
    start, end = (bytes.fromhex(colour[1:]) for colour in _SCALE[first : first + 2])
    mixed = (a + (b - a) * (along - first) for a, b in zip(start, end, strict=True))
    return "#" + bytes(map(round, mixed)).hex()
