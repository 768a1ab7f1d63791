"""How much each column, by itself, tells of the label: `treegen rank`."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.schema import Column
from treegen.learn.classic.candidates import GAIN, SPLIT_INFORMATION, score_root
from treegen.learn.classic.ranks import rank_columns
from treegen.learn.examples import prepare
from treegen.learn.kernels.entropy import information
from treegen.learn.objective import objective_for
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples
from treegen.training.driver import read_examples
from treegen.views.outline import printable
from treegen.wording import aligned, counted, percent, rounded


@dataclass(frozen=True)
class ColumnScore:
    """A number or date is scored at its best threshold."""

    name: str
    kind: str
    # For classes, in bits.
    gain: float | None = None
    split_information: float | None = None
    gain_ratio: float | None = None
    # For a number. More groups explain more, even by chance.
    variance_explained: float | None = None
    groups: int | None = None


@dataclass(frozen=True, repr=False)
class Ranking:
    label: str
    rows: int
    # Of the label: the first for classes, and the second for a number.
    entropy: float | None
    variance: float | None
    # The most telling first, and equals in the table's order.
    columns: tuple[ColumnScore, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(
            self, dict_factory=lambda pairs: {k: v for k, v in pairs if v is not None}
        )

    def __repr__(self) -> str:
        start = f"Entropy of {printable(self.label)}: {self.entropy or 0:.4f} bits"
        formats: dict[str, Callable[[Any], str]] = dict.fromkeys(
            ("gain", "split_information", "gain_ratio"), "{:.4f}".format
        )
        if self.variance is not None:
            deviation = rounded(math.sqrt(self.variance), 4)
            start = f"Standard deviation of {printable(self.label)}: {deviation}"
            formats = {"variance_explained": percent, "groups": "{:,}".format}
        table = [
            ("Column", "Kind", *(n.replace("_", " ").capitalize() for n in formats))
        ]
        for score in self.columns:
            figures = (text(getattr(score, name)) for name, text in formats.items())
            table.append((printable(score.name), score.kind, *figures))
        return f"{start}, over {counted(self.rows)}.\n\n{aligned(table, (0, 1))}"


def rank(
    source: Any, *, on_note: Callable[[str], None] = lambda text: None, **options: Any
) -> Ranking:
    """Score each column of a `Table`, a frame or a path. Keywords are `train`'s."""
    learning, reading = LearningOptions.split(options)
    examples = read_examples(source, learning, reading)
    on_note("\n".join(examples.notes))
    examples, entropy, variance = prepare(examples, learning), None, None
    if examples.classes:
        entropy, scores = _gains(examples, learning)
    else:
        variance, scores = _variances_explained(examples)
    scores.sort(
        key=lambda score: -round(score.gain or score.variance_explained or 0, 10)
    )
    return Ranking(examples.label, examples.n_rows, entropy, variance, tuple(scores))


def _gains(
    examples: Examples, options: LearningOptions
) -> tuple[float, list[ColumnScore]]:
    objective = objective_for(examples, options)
    rows, scores = objective.rows(examples), []
    if examples.columns:
        found = score_root(rank_columns(examples), rows, objective.n_totals).tolist()
        for column, candidate in zip(examples.columns, found, strict=True):
            gain, split = candidate[GAIN], candidate[SPLIT_INFORMATION]
            figures = (gain, split, gain / split) if gain >= 0 < split else (0.0,) * 3
            scores.append(ColumnScore(column.name, str(column.kind), *figures))
    (weights,) = objective.add_up(rows)
    return float(information(weights) / weights.sum()), scores


def _variances_explained(examples: Examples) -> tuple[float, list[ColumnScore]]:
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    # Taking a label away first makes equal labels exactly 0.
    labels = examples.labels - examples.labels[0]
    labels -= np.average(labels, weights=weights)
    total, scores = float(weights @ labels**2), []
    for column, array in zip(examples.columns, examples.arrays, strict=True):
        rows, sums = _groups(column, array, weights, weights * labels)
        share = min(float(_between(rows, sums).sum()) / total, 1.0) if total else 0.0
        groups = int(np.count_nonzero(rows))
        scores.append(
            ColumnScore(
                column.name, str(column.kind), variance_explained=share, groups=groups
            )
        )
    return total / float(weights.sum()), scores


def _groups(column: Column, array: Array, weights: Floats, sums: Floats) -> Floats:
    """The weights and label sums of the blanks, and of each category or either side of
    the best threshold."""
    if not column.kind.is_ordered:
        return np.array([np.bincount(array + 1, part) for part in (weights, sums)])
    known, parts = ~np.isnan(array), np.array([weights, sums])
    blanks = parts[:, ~known].sum(axis=1)
    _, places = np.unique(array[known], return_inverse=True)
    by_value = np.array([np.bincount(places, part, 1) for part in parts[:, known]])
    left = by_value.cumsum(axis=1)
    right = left[:, -1:] - left
    best = (_between(*left) + _between(*right)).argmax()
    return np.column_stack([blanks, left[:, best], right[:, best]])


def _between(rows: Floats, sums: Floats) -> Floats:
    """The squared error that a group's own mean saves, where the overall mean is 0."""
    return np.asarray(sums**2 / np.where(rows > 0, rows, np.inf))
