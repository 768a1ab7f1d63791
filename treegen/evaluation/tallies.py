"""The test rows of one tree, summed by the node at which they end.

Every figure follows from these sums, so memory does not grow with the rows, and an
engine can return them in place of its table. A row that gets no answer ends at a split.
"""

from dataclasses import dataclass

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.tree.model import Label, Tree
from treegen.tree.per_class import Entries
from treegen.tree.statistics import Moments


@dataclass(frozen=True)
class Size:
    """How much evidence some rows are."""

    rows: int = 0
    weight: float = 0.0
    # The sum of the squared weights, which is `rows` if each counts once.
    squares: float = 0.0

    @classmethod
    def of(cls, rows: int, weights: Floats | None) -> "Size":
        if weights is None:
            return cls(rows, rows, rows)
        return cls(rows, float(weights.sum()), float(weights @ weights))

    def __add__(self, other: "Size") -> "Size":
        return Size(
            self.rows + other.rows,
            self.weight + other.weight,
            self.squares + other.squares,
        )

    @property
    def effective_rows(self) -> float:
        """Kish's count: uneven weights tell as much as fewer even ones."""
        return self.weight**2 / self.squares


@dataclass(frozen=True, eq=False)
class Tally:
    tree: Tree
    # A row for each node. It has the weight of each of `classes`; or, for a number,
    # the sums of `tally_numbers`.
    sums: Entries
    size: Size
    # The tree's classes, then any that only the test rows have.
    classes: tuple[Label, ...] = ()

    def __add__(self, other: "Tally") -> "Tally":
        """Classes are matched by value, so either side may have some of its own."""
        classes = tuple(dict.fromkeys(self.classes + other.classes))
        own, more = self.sums, other.sums
        if classes != other.classes:
            position = {label: at for at, label in enumerate(classes)}
            moved = np.array([position[label] for label in other.classes])
            more = more._replace(labels=moved[more.labels])
        sums = Entries.summed(
            (own.shape[0], len(classes) or own.shape[1]),
            np.append(own.nodes, more.nodes),
            np.append(own.labels, more.labels),
            np.append(own.amounts, more.amounts),
        )
        return Tally(self.tree, sums, self.size + other.size, classes)


def tally_classes(
    tree: Tree,
    ends: Array,
    classes: tuple[Label, ...],
    labels: Array,
    weights: Floats | None,
) -> Tally:
    """`labels` are positions in `classes`."""
    sums = Entries.summed((len(tree.nodes), len(classes)), ends, labels, weights)
    return Tally(tree, sums, Size.of(len(ends), weights), classes)


def tally_numbers(
    tree: Tree, ends: Array, labels: Floats, weights: Floats | None
) -> Tally:
    """Sums of errors lose no digits where labels are large, as sums of labels would."""
    errors = labels - np.nan_to_num(tree.node_predictions)[ends]
    from_mean = labels - training_mean(tree)
    terms = [1, errors, errors**2, errors**4, abs(errors), abs(from_mean)]
    each = np.ones(len(ends)) if weights is None else weights
    sums = [np.bincount(ends, each * term, len(tree.nodes)) for term in terms]
    return Tally(tree, Entries.of(np.column_stack(sums)), Size.of(len(ends), weights))


def training_mean(tree: Tree) -> float:
    stats = tree.nodes[0].stats
    assert isinstance(stats, Moments)
    return stats.mean
