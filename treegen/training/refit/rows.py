"""The new rows, held only as their labels and the leaves at which they end."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, is_missing
from treegen.columns.cells import UNSEEN, spell
from treegen.columns.names import has_name, list_names
from treegen.errors import TreegenError
from treegen.tables.examples import Examples
from treegen.tables.roles.labels import is_labelled
from treegen.tables.scoring.batches import Batch, raw_batches
from treegen.tables.weighing import RowWeights, Weighing
from treegen.tree.ensemble import Model
from treegen.tree.interpreter import route
from treegen.tree.model import Tree


@dataclass(frozen=True, eq=False)
class NewRows:
    # Their arrays hold each row's node in each tree of the model, not its cells.
    examples: Examples
    # By column.
    blank_shares: dict[str, float]
    unseen: Counter[str]
    # The rows that were left out.
    unlabelled: int
    abstained: int


def read_rows(
    model: Model, source: Any, label: str | None, weighing: Weighing, **reading: Any
) -> NewRows:
    parts, blanks, unseen = [], np.zeros(len(model.columns)), Counter[str]()
    name, unlabelled, abstained = "", 0, 0
    for batch in raw_batches(model, source, **reading):
        name, labels = batch.source.name, _labels(batch, label)
        _require_weights(batch, weighing)
        ends = [
            route(tree, batch.arrays, len(batch)).astype(
                np.min_scalar_type(len(tree.nodes))
            )
            for tree in model.trees
        ]
        labelled = is_labelled(labels)
        kept = labelled & _is_answered(batch, ends)
        unlabelled += int(np.count_nonzero(~labelled))
        abstained += int(np.count_nonzero(labelled & ~kept))
        weights, counts = batch.weights(weighing, kept)
        for at, column in enumerate(model.columns):
            is_blank = is_missing(column, batch.arrays[at][kept])
            blanks[at] += is_blank.sum() if weights is None else weights @ is_blank
            if not column.kind.is_ordered:
                unseen[column.name] += int(np.sum(batch.arrays[at][labelled] == UNSEEN))
        parts.append((labels[kept], weights, counts, *(own[kept] for own in ends)))

    joined: list[Any] = [
        None if each[0] is None else np.concatenate(each)
        for each in zip(*parts, strict=True)
    ]
    labels, weights, counts, *ends = joined
    total = len(labels) if weights is None else weights.sum()
    if not total:
        why = f", and on which the {model.noun} does not abstain" * bool(abstained)
        raise TreegenError(f"The table has no row that has a label{why}.")
    examples = Examples(
        model.columns,
        tuple(ends),
        model.label,
        model.classes,
        labels,
        *RowWeights(weights, counts).normalised(),
    )
    if examples.weights is not None:
        examples = examples.take(np.flatnonzero(examples.weights))
    origin = replace(model.origin, source=name, rows=examples.n_rows)
    shares = {c.name: n / total for c, n in zip(model.columns, blanks, strict=True)}
    return NewRows(
        replace(examples, origin=origin), shares, +unseen, unlabelled, abstained
    )


def _labels(batch: Batch, name: str | None) -> Array:
    model = batch.model
    classes, labels = batch.labels(name)
    if new := classes[len(model.classes) :]:
        raise TreegenError(
            f"The table has the label {list_names(new)}, and the {model.noun} knows "
            f"only {list_names(model.classes)}. Learn a new {model.noun}, or leave "
            f"those rows out with {option('missing', [spell(new[0])])}."
        )
    return labels


def _require_weights(batch: Batch, weighing: Weighing) -> None:
    for keyword in ("weight", "count"):
        name = getattr(weighing, keyword)
        if name is not None and not has_name(name, batch.names):
            raise TreegenError(
                f"The rows are to be weighed by {name!r}, which the table lacks. Add "
                f"that column, or name another with {option(keyword)}."
            )


def _is_answered(batch: Batch, ends: list[Array]) -> Array:
    model = batch.model
    if isinstance(model, Tree):
        return np.asarray(model.node_is_leaf[ends[0]])
    if model.abstains:
        return batch.answered[0].answered
    return np.ones(len(batch), bool)
