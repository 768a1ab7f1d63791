"""The cases in which two trees differ, or two blocks of scorecards."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from treegen.columns.arrays import Floats
from treegen.columns.cells import spell
from treegen.columns.names import fold
from treegen.evaluation.diff.overlay import overlay
from treegen.tree.answers import NumberAnswer, as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Prediction
from treegen.tree.regions import Interval, Region, regions
from treegen.tree.rules import brief_rule, leaf_rules, node_rules
from treegen.tree.scorecard import Scorecard

# With `proba`, a label and its classes' probabilities.
_Answer = tuple[Prediction, tuple[tuple[str, float], ...]] | None


@dataclass(frozen=True)
class Case:
    rule: str
    # Without the unseen values that meet it too, and the blanks if training had none.
    brief_rule: str
    # For scorecards, the points of one block. None where that model abstains.
    old: Prediction | None
    new: Prediction | None
    # With a table: its rows that meet the rule.
    rows: int | None = None
    # With `proba`. A class with a probability of 0 is left out.
    old_probabilities: dict[str, float] | None = None
    new_probabilities: dict[str, float] | None = None

    @property
    def is_relabelled(self) -> bool:
        """Whether the label changes, or just one of the models answers."""
        if self.old is None or self.new is None:
            return True
        return not isinstance(self.old, float) and spell(self.old) != spell(self.new)

    @property
    def move(self) -> float | None:
        """How far the number moves, or how much probability goes to other classes."""
        if isinstance(self.old, float) and isinstance(self.new, float):
            return abs(self.new - self.old)
        old, new = self.old_probabilities, self.new_probabilities
        if old is None or new is None:
            return None
        return round(sum(max(p - old.get(name, 0), 0) for name, p in new.items()), 12)


class Comparison:
    def __init__(self, old: Tree, new: Tree, *, proba: bool = False) -> None:
        # The most training rows that each pair of answers can have had.
        self._sizes: dict[tuple[_Answer, _Answer], float] = defaultdict(float)

        def outcome(
            first: Leaf | None, second: Leaf | None
        ) -> tuple[_Answer, _Answer] | None:
            answers = _answer(old, first, proba), _answer(new, second, proba)
            keys = [answer and (spell(answer[0]), answer[1]) for answer in answers]
            rows = first.stats.rows if first and second else 0
            rows = min(rows, second.stats.rows if second else 0)
            self._sizes[answers] = max(self._sizes[answers], rows)
            return None if keys[0] == keys[1] else answers

        self.proba = proba
        self.overlay, self._outcomes = overlay(old, new, outcome)

    def cases(self, counts: Floats | None) -> Iterator[tuple[Case, float]]:
        """Each with its rows, from `counts` by node of the overlay, or else a guess."""
        both, rules = self.overlay, node_rules(self.overlay)
        for at, region in regions(both):
            if both.node_is_leaf[at] and (
                pair := self._outcomes[both.node_classes[at]]
            ):
                rows = None if counts is None else round(counts[at])
                old, new = (answer and answer[0] for answer in pair)
                shares = [dict(own[1]) if own and self.proba else None for own in pair]
                case = Case(
                    rules[at], brief_rule(both, region), old, new, rows, *shares
                )
                # A case that no row has comes last, and an unusual one after that.
                guess = -1 if _is_unusual(region) else self._sizes[pair]
                yield case, guess if rows is None else rows or min(guess, 0)


def paired_blocks(old: Scorecard, new: Scorecard) -> Iterator[tuple[Tree, Tree]]:
    """Blocks on the same columns. One that a card lacks gives no points there."""
    blocks: dict[frozenset[str], tuple[list[Tree], list[Tree]]] = {}
    for side, card in enumerate((old, new)):
        for tree in sorted(card.trees, key=leaf_rules):
            splits = (node for node in tree.nodes if not isinstance(node, Leaf))
            names = frozenset(fold(card.columns[s.column].name) for s in splits)
            own = replace(tree, unseen=card.unseen, origin=card.origin)
            blocks.setdefault(names, ([], []))[side].append(own)
    for both in blocks.values():
        for first, second in zip_longest(*both):
            yield first or _no_points(old), second or _no_points(new)


def _no_points(card: Scorecard) -> Tree:
    leaf = Leaf(NumberAnswer((0.0,)), card.trees[0].training)
    return replace(card.trees[0], nodes=(leaf,), origin=card.origin)


def _answer(tree: Tree, leaf: Leaf | None, proba: bool) -> _Answer:
    if leaf is None:
        return None
    shares = (
        zip(tree.classes, as_class(leaf.answer).probabilities, strict=True)
        if proba
        else ()
    )
    return tree.prediction(leaf), tuple(sorted((spell(c), p) for c, p in shares if p))


def _is_unusual(region: Region) -> bool:
    """Whether only a row with a blank or an unseen value can be in it."""
    return any(
        part.low >= part.high if isinstance(part, Interval) else not part.codes
        for part in region.values()
    )
