"""The tree: what learners make and backends read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from treegen import notebook
from treegen.columns.arrays import Array, Floats, Indices
from treegen.columns.schema import Column
from treegen.errors import TreegenError
from treegen.tree import interpreter
from treegen.tree.answers import ClassAnswer, as_class
from treegen.tree.nodes import Leaf, Node
from treegen.tree.outputs import Answers, Output
from treegen.tree.per_class import as_array
from treegen.tree.predictor import Label, Origin, Prediction, Predictor, Unseen
from treegen.tree.statistics import Stats, as_counts


@dataclass(frozen=True, repr=False)
class Tree(Predictor):
    """An immutable decision tree. `nodes[0]` is the root."""

    nodes: tuple[Node, ...]
    columns: tuple[Column, ...]
    label: str
    classes: tuple[Label, ...]
    unseen: Unseen = "fallback"
    origin: Origin = field(default_factory=Origin)
    positive: int | None = None

    noun = "tree"
    on_unseen = "Where the tree tests such a value, it takes the heaviest branch."

    @cached_property
    def n_leaves(self) -> int:
        return sum(isinstance(node, Leaf) for node in self.nodes)

    @cached_property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return int(self.node_depths.max())

    @cached_property
    def node_depths(self) -> Indices:
        depths = [0] * len(self.nodes)
        for index, node in enumerate(self.nodes):
            if not isinstance(node, Leaf):
                for child in node.children:
                    depths[child] = depths[index] + 1
        return np.array(depths)

    def apply(self, rows: Any) -> Indices:
        """The node at which each row ends: a leaf, or the split that abstained."""
        return interpreter.route(self, *self.read(rows))

    def answer(self, arrays: Sequence[Array], n_rows: int) -> tuple[Answers, Indices]:
        return self.answers, interpreter.route(self, arrays, n_rows)

    @cached_property
    def answers(self) -> Answers:
        return _NodeAnswers(self)

    @property
    def trees(self) -> tuple[Tree]:
        """As for an ensemble."""
        return (self,)

    @property
    def n_tests(self) -> int:
        return self.n_leaves - 1

    @property
    def n_scores(self) -> int:
        return 0

    @property
    def training(self) -> Stats:
        return self.nodes[0].stats

    def require_segments(self, purpose: str) -> None:
        """A tree always has them."""

    def prediction(self, leaf: Leaf) -> Prediction:
        answer = leaf.answer
        if isinstance(answer, ClassAnswer):
            return self.classes[answer.label]
        return answer.values[0]

    def with_leaves(self, change: Callable[[int, Leaf], Leaf]) -> Tree:
        """The same tests. `change` takes each leaf, after its position."""
        nodes = [
            change(at, node) if isinstance(node, Leaf) else node
            for at, node in enumerate(self.nodes)
        ]
        return replace(self, nodes=tuple(nodes))

    @cached_property
    def node_predictions(self) -> Array:
        """The answer for a row that ends at each node."""
        if not self.classes:
            return np.array(
                [
                    self.prediction(node) if isinstance(node, Leaf) else np.nan
                    for node in self.nodes
                ]
            )
        if self.abstains or isinstance(self.classes[0], str):
            return np.array([*self.classes, None], dtype=object)[self.node_classes]
        return np.array(self.classes)[self.node_classes]

    @cached_property
    def node_is_leaf(self) -> Array:
        return np.array([isinstance(node, Leaf) for node in self.nodes])

    @cached_property
    def node_segments(self) -> Indices:
        """Each leaf's number, from 1 in preorder, and 0 for a split."""
        segments: Indices = np.cumsum(self.node_is_leaf) * self.node_is_leaf
        return segments

    @cached_property
    def node_classes(self) -> Indices:
        """Each leaf's position in `classes`, and -1 for a split."""
        return np.array(
            [
                as_class(node.answer).label if isinstance(node, Leaf) else -1
                for node in self.nodes
            ]
        )

    @cached_property
    def node_probabilities(self) -> Floats:
        return self.probabilities_at(np.arange(len(self.nodes)))

    def probabilities_at(self, nodes: Indices) -> Floats:
        """By class, for rows that end at these nodes. NaN for a split."""
        self.require_classes("A probability")
        distinct, places = np.arange(len(self.nodes)), nodes
        if len(nodes) < len(distinct):
            distinct, places = np.unique(nodes, return_inverse=True)
        none = (np.nan,) * len(self.classes)
        shares = [
            as_class(node.answer).probabilities if isinstance(node, Leaf) else none
            for node in map(self.nodes.__getitem__, distinct.tolist())
        ]
        return as_array(shares, len(self.classes))[places]

    @property
    def node_counts(self) -> Floats:
        """The training rows, by node and class."""
        counts = [as_counts(node.stats).weights for node in self.nodes]
        return as_array(counts, len(self.classes))

    @cached_property
    def for_labels(self) -> Tree:
        from treegen.tree.simplify import simplify

        return simplify(self)

    @property
    def probability_columns(self) -> list[str]:
        """The names of the columns that change probabilities, but never a label."""
        for_labels = {column.name for column in self.for_labels.columns}
        return [c.name for c in self.columns if c.name not in for_labels]

    def _repr_svg_(self) -> str:
        """What a notebook shows."""
        return notebook.draw(self)

    def __repr__(self) -> str:
        return f"<Tree for {self.label!r}: {self.n_leaves} leaves, depth {self.depth}>"


@dataclass(frozen=True, eq=False)
class _NodeAnswers(Answers):
    tree: Tree

    @property
    def answered(self) -> Array:
        return self.tree.node_is_leaf

    @property
    def predictions(self) -> Array:
        return self.tree.node_predictions

    @property
    def class_positions(self) -> Indices:
        return self.tree.node_classes

    def probabilities(self, groups: Indices) -> Floats:
        return self.tree.probabilities_at(groups)

    def values(self, output: Output) -> list[Any]:
        from treegen.tree.rules import node_rules

        match output.kind:
            case "probability":
                return list(self.tree.node_probabilities[:, output.position].tolist())
            case "segment":
                return [number or None for number in self.tree.node_segments.tolist()]
            case "rule":
                return list(node_rules(self.tree, brief=True))
        return list(self.predictions.tolist())

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> tuple[Self, list[int]]:
        return parts[0], [0] * len(parts)


def fitted_model(model: Any) -> Any:
    """The model in one of treegen's estimators. Anything else is returned as it is."""
    if not hasattr(type(model), "fit"):
        return model
    if isinstance(tree := getattr(model, "tree_", None), Predictor):
        return tree
    raise TreegenError(
        f"This {type(model).__name__} holds no tree of treegen's. Call its fit first "
        "or, if it is another library's model, import it."
    )
