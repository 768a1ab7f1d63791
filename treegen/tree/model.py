"""The tree: what learners make and backends read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from treegen.columns.arrays import Array, Floats, Indices
from treegen.columns.schema import Column
from treegen.errors import TreegenError
from treegen.tree import interpreter
from treegen.tree.answers import ClassAnswer, as_class
from treegen.tree.nodes import Leaf, Node
from treegen.tree.per_class import as_array
from treegen.tree.statistics import as_counts

Label = str | int | bool
# A label, or the number of a regression tree.
Prediction = Label | float
Task = Literal["classification", "regression"]
Unseen = Literal["fallback", "abstain"]


@dataclass(frozen=True)
class Origin:
    """Where a tree came from, for headers and for reading further tables."""

    # A file or table name, with no folder, host or password.
    source: str = ""
    rows: int = 0
    # By keyword: the algorithm, then each option that differs from its default.
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # The SQL dialect of the engine that held the table. It is the default for SQL.
    dialect: str = ""
    # The code page that training read, given or detected, and its `--sheet`.
    encoding: str = ""
    sheet: str = ""
    # The names of all its columns. An engine may confuse an untested one with a tested.
    columns: tuple[str, ...] = ()
    # In a database, the type of each of those: integer, number, text, date and so on.
    types: tuple[str, ...] = ()
    # The names that stand for a blank or repeated heading in a CSV file.
    invented: tuple[str, ...] = ()
    # The headings that have spaces around the name, as the file writes them.
    padded: tuple[str, ...] = ()

    def heading(self, name: str) -> str:
        """A column's name with the padding that its file has."""
        return next((own for own in self.padded if own.strip() == name), name)


class Predictor:
    """What a tree and an ensemble share."""

    noun: ClassVar[str]
    label: str
    classes: tuple[Label, ...]
    unseen: Unseen
    # The position in `classes` of the one that `--positive` named, if it was given.
    positive: int | None

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def prediction_type(self) -> type[Prediction]:
        return type(self.classes[0]) if self.classes else float

    @property
    def abstains(self) -> bool:
        return self.unseen == "abstain"

    def require_classes(self, purpose: str) -> None:
        if not self.classes:
            raise TreegenError(
                f"{purpose} is for classes, and this {self.noun} predicts the number "
                f"{self.label!r}."
            )


@dataclass(frozen=True, repr=False)
class Tree(Predictor):
    """An immutable decision tree. `nodes[0]` is the root."""

    nodes: tuple[Node, ...]
    # Exactly the columns that the nodes test.
    columns: tuple[Column, ...]
    label: str
    # Empty in a regression tree.
    classes: tuple[Label, ...]
    unseen: Unseen = "fallback"
    origin: Origin = Origin()
    positive: int | None = None

    noun = "tree"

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
        """The node at which each row ends: a leaf, or the split that abstained.

        `rows` is a pandas, Polars or Arrow frame, a `Table`, a mapping from names
        to columns, or a list of mappings.
        """
        return interpreter.route(self, *interpreter.read_rows(self, rows))

    def predict(self, rows: Any, *, threshold: Any = None, recall: Any = None) -> Array:
        """One label or number per row. Where the tree abstains: None, or NaN.

        It reads only the columns that labels depend on, as generated code does.
        """
        from treegen.tree.decisions import decide

        tree = decide(self, threshold, recall).label_tree
        return tree.node_predictions[tree.apply(rows)]

    def predict_proba(self, rows: Any) -> Floats:
        """One column per entry of `classes`. NaN where the tree abstains."""
        return self.probabilities_at(self.apply(rows))

    def prediction(self, leaf: Leaf) -> Prediction:
        answer = leaf.answer
        if isinstance(answer, ClassAnswer):
            return self.classes[answer.label]
        return answer.values[0]

    def with_leaves(self, change: Callable[[int, Leaf], Leaf]) -> "Tree":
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
    def label_tree(self) -> "Tree":
        """The smallest tree that gives the same labels or numbers."""
        from treegen.tree.simplify import simplify

        return simplify(self)

    @property
    def probability_columns(self) -> list[str]:
        """The names of the columns that change probabilities, but never a label."""
        for_labels = {column.name for column in self.label_tree.columns}
        return [c.name for c in self.columns if c.name not in for_labels]

    def _repr_svg_(self) -> str:
        """What a notebook shows."""
        from treegen.views.show import notebook_svg

        return notebook_svg(self)

    def __repr__(self) -> str:
        return f"<Tree for {self.label!r}: {self.n_leaves} leaves, depth {self.depth}>"


def fitted_tree(model: Any) -> Any:
    """The tree of one of treegen's estimators. Anything else is returned as it is."""
    if not hasattr(type(model), "fit"):
        return model
    if isinstance(tree := getattr(model, "tree_", None), Tree):
        return tree
    raise TreegenError(
        f"This {type(model).__name__} holds no tree of treegen's. Call its fit first "
        "or, if it is another library's model, import it."
    )
