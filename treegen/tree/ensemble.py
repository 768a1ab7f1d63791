"""The ensemble: trees whose leaves add up to scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

import numpy as np

from treegen.advice import Placeholder, option
from treegen.columns.arrays import Array, Floats, Indices
from treegen.columns.cells import UNSEEN
from treegen.columns.names import unused_name
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.tree import interpreter
from treegen.tree.answers import NumberAnswer, as_numbers
from treegen.tree.attribution import N_REASONS, Attribution
from treegen.tree.calibration import Calibration
from treegen.tree.links import Link
from treegen.tree.masks import Masks, build_masks, masks_pay
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf, Member, Node
from treegen.tree.outputs import Answers, Output
from treegen.tree.predictor import Label, Origin, Predictor, Unseen
from treegen.tree.simplify import simplify
from treegen.tree.statistics import Moments, Stats
from treegen.tree.walks import Walk, build_walk
from treegen.wording import counted

if TYPE_CHECKING:
    import pandas as pd


class Cutoff(NamedTuple):
    """Of two classes, a row gets the one that a high score favours if it is above."""

    score: int
    value: float


@dataclass(frozen=True, repr=False)
class Ensemble(Predictor):
    """Raw scores are `(start + members) * scale / divisor + offset`.

    Members are added in order, and each sum is rounded to `precision` bits. There is
    a score for each class, or a single one: for a number, or for the second of two
    classes.
    """

    members: tuple[Member, ...]
    columns: tuple[Column, ...]
    label: str
    classes: tuple[Label, ...]
    # These have an entry for each score.
    start: tuple[float, ...]
    offset: tuple[float, ...]
    precision: int = 64
    scale: float = 1.0
    divisor: float = 1.0
    # The link takes `(raw score - centre) * slope`.
    link: Link = Link.IDENTITY
    slope: float = 1.0
    # Without one, the first of the highest scores gives the label.
    cutoff: Cutoff | None = None
    origin: Origin = field(default_factory=Origin)
    positive: int | None = None
    centre: float = 0.0
    # With two classes and one score, it takes what the link gives.
    calibration: Calibration | None = None
    # A model that abstains has no score for a row with an unseen value in any column.
    unseen: Unseen = "fallback"

    noun = "ensemble"
    on_unseen = "The model's library decides where such a value goes."

    @property
    def training(self) -> Stats | None:
        return None

    @property
    def decimals(self) -> int | None:
        """The decimal places that hold every leaf's value, if they are few."""
        return None

    @property
    def for_labels(self) -> Self:
        return self

    @property
    def n_scores(self) -> int:
        return len(self.start)

    @cached_property
    def n_leaves(self) -> int:
        return sum(len(member.values) for member in self.members)

    @property
    def n_tests(self) -> int:
        return self.n_leaves - len(self.members)

    @property
    def width(self) -> int:
        """The values in each leaf: one, or one for each score."""
        return len(self.members[0].values[0])

    @property
    def size(self) -> str:
        leaves = counted(self.n_leaves, "leaf", "leaves")
        return f"{counted(len(self.members), 'tree')} and {leaves}"

    @cached_property
    def trees(self) -> tuple[Tree, ...]:
        """Each member as a tree of numbers, with all of the ensemble's columns."""
        return tuple(Tree(m.nodes, self.columns, self.label, ()) for m in self.members)

    @property
    def order_of_terms(self) -> list[int]:
        """The members' positions, with those of each score together."""
        return sorted(range(len(self.members)), key=lambda at: self.members[at].score)

    def predict_raw(self, rows: Any) -> Floats:
        """The scores before the link: a column for each, or a vector if there is one.

        `rows` is as for `predict`.
        """
        scores = self.scores(*self.read(rows))
        return scores[:, 0] if self.n_scores == 1 else scores

    def contributions(self, rows: Any) -> pd.DataFrame:
        """What each column adds to the raw score of the positive class, and `base`."""
        import pandas as pd

        arrays, n_rows = self.read(rows)
        names = [column.name for column in self.columns]
        frame = pd.DataFrame(
            self.attribution.contributions(arrays, n_rows),
            index=rows.index if isinstance(rows, pd.DataFrame) else None,
            columns=names,
        )
        frame[unused_name("base", names)] = self.attribution.base
        frame.loc[self._unanswered(arrays, n_rows)] = np.nan
        return frame

    @cached_property
    def attribution(self) -> Attribution:
        if len(self.classes) > 2 and self.positive is None:
            raise TreegenError(
                f"Reasons are about one class, and this {self.noun} has "
                f"{len(self.classes)}. Name it with "
                f"{option('positive', Placeholder('LABEL'))}."
            )
        return Attribution(self)

    def explanation(self) -> list[Output]:
        _ = self.attribution  # This refuses where the class is not known.
        if not self.columns:
            raise TreegenError(
                f"This {self.noun} tests no column, so it has no reasons."
            )
        return [
            Output("base"),
            *(Output("contribution", at) for at in range(len(self.columns))),
            *(Output("reason", at) for at in range(N_REASONS)),
        ]

    def answer(self, arrays: Sequence[Array], n_rows: int) -> tuple[Answers, Indices]:
        return ScoreAnswers(self, self.scores(arrays, n_rows)), np.arange(n_rows)

    def scores(self, arrays: Sequence[Array], n_rows: int) -> Floats:
        """The raw scores, by row and score, given the columns as typed arrays."""
        totals = self._starts(n_rows)
        self._tables.add(totals, arrays)
        return self._finished(totals, arrays)

    def interpret(self, arrays: Sequence[Array], n_rows: int) -> Floats:
        """As `scores`, by routing the rows through each member. This defines them."""
        totals = self._starts(n_rows)
        for member, tree in zip(self.members, self.trees, strict=True):
            leaves = tree.node_segments[interpreter.route(tree, arrays, n_rows)] - 1
            values = np.array(member.values, totals.dtype)[leaves]
            totals[member.score : member.score + self.width] += values.T
        return self._finished(totals, arrays)

    def class_positions(self, scores: Floats) -> Indices:
        """Each row's position in `classes`, or -1 if it has no score."""
        if self.cutoff is None:
            positions: Indices = scores.argmax(axis=1)
            return positions
        score = scores[:, self.cutoff.score]
        sides = np.where(score > self.cutoff.value, *self.sides)
        return np.where(np.isnan(score), -1, sides)

    @property
    def sides(self) -> tuple[int, int]:
        """The positions of the classes above the cutoff and below it."""
        assert self.cutoff is not None
        falls = self.cutoff.score == 0 if self.n_scores == 2 else self.slope < 0
        return (0, 1) if falls else (1, 0)

    def linked(self, scores: Floats) -> Floats:
        """The raw scores as probabilities, or as the predicted number."""
        linked = self.link.apply((scores - self.centre) * self.slope)
        return self.calibration.apply(linked) if self.calibration else linked

    def predictions(self, scores: Floats) -> Array:
        if not self.classes:
            return self.linked(scores)[:, 0]
        choices = [*self.classes, None] if self.abstains else self.classes
        dtype = object if isinstance(self.classes[0], str) else None
        labels: Array = np.array(choices, dtype)[self.class_positions(scores)]
        return labels

    def probabilities(self, scores: Floats) -> Floats:
        self.require_probabilities("A probability")
        shares = self.linked(scores)
        return np.hstack([1 - shares, shares]) if self.n_scores == 1 else shares

    def require_probabilities(self, purpose: str) -> None:
        self.require_classes(purpose)
        if self.n_scores == 1 and self.link is Link.IDENTITY and not self.calibration:
            raise TreegenError(
                f"{purpose} needs a model of probabilities, and this one's objective "
                "gives only labels."
            )

    def require_segments(self, purpose: str) -> NoReturn:
        raise TreegenError(
            f"{purpose} is for a single tree, and this {self.noun} has {self.size}. "
            "`treegen show --member N` shows one of them."
        )

    @property
    def nodes(self) -> tuple[Node, ...]:
        """Those of every member, for code that looks at each test on its own."""
        return tuple([node for member in self.members for node in member.nodes])

    def reach(self) -> Floats:
        """A bound on the size of each score's sum, at any step."""
        bounds: Floats = np.abs(np.array(self.start))
        for member in self.members:
            largest = np.abs(np.array(member.values)).max(axis=0)
            bounds[member.score : member.score + self.width] += largest
        return bounds

    def with_trees(
        self, trees: Iterable[tuple[Tree, int]], *, all_columns: bool = False
    ) -> Ensemble:
        """Other members: each a tree on some of these columns, and its score."""
        pairs = list(trees)
        tested = {column.name for tree, _ in pairs for column in tree.columns}
        columns = tuple(c for c in self.columns if all_columns or c.name in tested)
        position = {column.name: at for at, column in enumerate(columns)}

        def moved(tree: Tree, node: Node) -> Node:
            if isinstance(node, Leaf):
                return node
            return replace(node, column=position[tree.columns[node.column].name])

        members = [
            Member(tuple([moved(tree, node) for node in tree.nodes]), score)
            for tree, score in pairs
        ]
        return replace(self, members=tuple(members), columns=columns)

    def simplified(self, *, all_columns: bool = False) -> Ensemble:
        """The same scores, with no test that changes nothing."""
        scores = (member.score for member in self.members)
        trees = zip(map(simplify, self.trees), scores, strict=True)
        return self.with_trees(trees, all_columns=all_columns or self.abstains)

    def one_value_per_leaf(self) -> Ensemble:
        """The same scores, with a copy of a member for each score that it adds to."""
        if self.width == 1:
            return self

        def part(tree: Tree, score: int) -> Tree:
            def narrowed(_: int, leaf: Leaf) -> Leaf:
                value = as_numbers(leaf.answer)[score]
                return Leaf(NumberAnswer((value,)), Moments(leaf.stats.rows, value, 0))

            return tree.with_leaves(narrowed)

        return self.with_trees(
            (part(tree, score), score)
            for tree in self.trees
            for score in range(self.width)
        )

    @cached_property
    def _tables(self) -> Masks | Walk:
        bits = 64 if any(len(member.values) > 32 for member in self.members) else 32
        return build_masks(self, bits) if masks_pay(self, bits) else build_walk(self)

    def _starts(self, n_rows: int) -> Array:
        start = np.array(self.start, f"float{self.precision}")
        return start[:, None].repeat(n_rows, axis=1)

    def _finished(self, totals: Array, arrays: Sequence[Array]) -> Floats:
        scores: Floats = totals.T.astype(np.float64) * self.scale / self.divisor
        scores += np.array(self.offset)
        scores[self._unanswered(arrays, len(scores))] = np.nan
        return scores

    def _unanswered(self, arrays: Sequence[Array], n_rows: int) -> Array:
        unanswered = np.zeros(n_rows, bool)
        for column, array in zip(self.columns, arrays, strict=True):
            if self.abstains and column.kind is Kind.CATEGORY:
                unanswered |= array == UNSEEN
        return unanswered

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {self.label!r}: {self.size}>"


@dataclass(frozen=True, eq=False)
class ScoreAnswers(Answers):
    ensemble: Ensemble
    # By row and score.
    scores: Floats
    # By row and column, once `with_outputs` has asked for them.
    contributions: Floats | None = None

    @property
    def answered(self) -> Array:
        return ~np.isnan(self.scores[:, 0])

    @cached_property
    def predictions(self) -> Array:
        return self.ensemble.predictions(self.scores)

    @property
    def class_positions(self) -> Indices:
        return self.ensemble.class_positions(self.scores)

    def probabilities(self, groups: Indices) -> Floats:
        return self._probabilities[groups]

    def values(self, output: Output) -> list[Any]:
        values: list[Any] = self._column(output).tolist()
        for at in np.flatnonzero(~self.answered):
            values[at] = None
        return values

    def with_outputs(self, outputs: Sequence[Output], arrays: Sequence[Array]) -> Self:
        if Output("base") not in outputs:
            return self
        found = self.ensemble.attribution.contributions(arrays, len(self.scores))
        return replace(self, contributions=found)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> tuple[Self, list[int]]:
        *starts, _ = accumulate((len(part.scores) for part in parts), initial=0)
        scores = np.vstack([part.scores for part in parts])
        found = [part.contributions for part in parts if part.contributions is not None]
        return cls(
            parts[0].ensemble, scores, np.vstack(found) if found else None
        ), starts

    def _column(self, output: Output) -> Array:
        if output.kind == "prediction":
            return self.predictions
        if output.kind == "base":
            return np.full(len(self.scores), self.ensemble.attribution.base)
        if output.kind == "contribution":
            assert self.contributions is not None
            return self.contributions[:, output.position]
        if output.kind == "reason":
            return self._reasons[:, output.position]
        table = self.scores if output.kind == "score" else self._probabilities
        return table[:, output.position]

    @cached_property
    def _reasons(self) -> Array:
        assert self.contributions is not None
        names = np.array([*(c.name for c in self.ensemble.columns), None], object)
        reasons: Array = names[self.ensemble.attribution.reasons(self.contributions)]
        return reasons

    @cached_property
    def _probabilities(self) -> Floats:
        return self.ensemble.probabilities(self.scores)


Model = Tree | Ensemble
