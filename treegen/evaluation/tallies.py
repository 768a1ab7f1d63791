"""The test rows of one tree, summed by the node at which they end.

Every figure follows from these sums, so memory does not grow with the rows, and an
engine can return them in place of its table. A row that gets no answer ends at a split.
"""

from dataclasses import dataclass

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.tables.weighing import RowWeights, SampleSize
from treegen.tree.model import Label, Tree
from treegen.tree.per_class import Entries
from treegen.tree.statistics import Moments


@dataclass(frozen=True, eq=False)
class Tally:
    tree: Tree
    # A row for each node. It has the weight of each of `classes`; or, for a number,
    # the sums of `tally_numbers`.
    sums: Entries
    size: SampleSize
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
    weights: RowWeights,
) -> Tally:
    """`labels` are positions in `classes`."""
    sums = Entries.summed(
        (len(tree.nodes), len(classes)), ends, labels, weights.weights
    )
    return Tally(tree, sums, SampleSize.of(len(ends), weights), classes)


def tally_numbers(
    tree: Tree, ends: Array, labels: Floats, weights: RowWeights
) -> Tally:
    """Sums of errors lose no digits where labels are large, as sums of labels would."""
    errors = labels - np.nan_to_num(tree.node_predictions)[ends]
    from_mean = labels - training_mean(tree)
    terms = [1, errors, errors**2, errors**4, abs(errors), abs(from_mean)]
    each = np.ones(len(ends)) if weights.weights is None else weights.weights
    sums = [np.bincount(ends, each * term, len(tree.nodes)) for term in terms]
    return Tally(
        tree, Entries.of(np.column_stack(sums)), SampleSize.of(len(ends), weights)
    )


def training_mean(tree: Tree) -> float:
    stats = tree.nodes[0].stats
    assert isinstance(stats, Moments)
    return stats.mean
