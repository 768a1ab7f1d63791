"""A table made ready for learning: the label set apart from the columns."""

from dataclasses import dataclass, field, replace

from treegen.columns.arrays import Array, Floats
from treegen.columns.schema import Column
from treegen.tables.weighing import RowWeights
from treegen.tree.predictor import Label, Origin, Task


@dataclass(frozen=True, eq=False, repr=False)
class Examples:
    """Labelled rows. Categories and classes are in declared, else sorted, order."""

    columns: tuple[Column, ...]
    arrays: tuple[Array, ...]
    label: str
    # Empty where the label is a number to predict.
    classes: tuple[Label, ...]
    # Each row's position in `classes`, as int32; or its number, as a finite float64.
    labels: Array
    # As in `RowWeights`.
    weights: Floats | None = None
    counts: Floats | None = None
    # The source, without the rows and options that learning adds.
    origin: Origin = field(default_factory=Origin)
    # For the summary, a sentence each: first the label and how to choose another,
    # then the reader's notes, and the rows and columns left out with the reasons.
    notes: tuple[str, ...] = ()
    # Where they are only a sample: the labelled rows of the whole table.
    sampled_from: int | None = None
    # The column of `--order-by`, whether or not it is among `columns`.
    order: tuple[Column, Array] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_rows(self) -> int:
        """The rows that these stand for."""
        return len(self) if self.counts is None else int(self.counts.sum())

    @property
    def row_weights(self) -> RowWeights:
        return RowWeights(self.weights, self.counts)

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def take(self, rows: Array) -> Examples:
        return replace(
            self,
            arrays=tuple(array[rows] for array in self.arrays),
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
            counts=None if self.counts is None else self.counts[rows],
            order=self.order and (self.order[0], self.order[1][rows]),
        )
