"""Tallying a model's answers for rows, wherever those are."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.columns.names import list_names
from treegen.errors import TreegenError
from treegen.learn.fitting import arrays_for
from treegen.tables.examples import Examples
from treegen.tables.locations import in_engine
from treegen.tables.roles.labels import is_labelled
from treegen.tables.scoring.batches import Batch, raw_batches
from treegen.tables.scoring.tally import Tally
from treegen.tables.scoring.unseen import require_known_values
from treegen.tables.weighing import UNWEIGHED, Weighing
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree

if TYPE_CHECKING:
    from treegen.evaluation.tallying.in_engine import TreeInEngine


def tally_examples(model: Model, examples: Examples) -> Tally:
    """The rows are from the table that the model learned from."""
    answered = model.answer(arrays_for(model, examples), len(examples))
    labels, weights = examples.labels, examples.row_weights
    if not model.classes:
        return Tally.of_numbers(model, answered, labels, weights)
    # A scorecard leaves out the classes that no training row has.
    classes = tuple(dict.fromkeys(model.classes + examples.classes))
    position = {label: at for at, label in enumerate(classes)}
    labels = np.take([position[label] for label in examples.classes], labels)
    return Tally.of_classes(model, answered, classes, labels, weights)


def tally_table(
    model: Model,
    source: Any,
    reading: dict[str, Any],
    label: str | None,
    weighing: Weighing = UNWEIGHED,
) -> Tally:
    """The rows that have a `label` or, without one, all rows."""
    with engine_for(model, source, reading, label, weighing) as engine:
        if engine:
            require_known_values(engine.tree.columns, engine.relation)
            return engine.tally(label, weighing)
    batches = raw_batches(model, source, **reading)
    return Tally.total([tally_batch(batch, label, weighing) for batch in batches])


def require_labels(tally: Tally) -> Tally:
    model = tally.model
    if not tally.size.weight:
        raise TreegenError("The test table has no row with a label.")
    if model.classes and (tally.sums.labels >= len(model.classes)).all():
        raise TreegenError(
            f"No row of the test table has a label that the {model.noun} knows. It has "
            f"{list_names(tally.classes[len(model.classes) :])}, and the {model.noun} "
            f"answers {list_names(model.classes)}."
        )
    return tally


def engine_for(
    model: Model,
    source: Any,
    reading: dict[str, Any],
    label: str | None,
    weighing: Weighing,
) -> AbstractContextManager[TreeInEngine | None]:
    """None where the rows must be read in batches."""
    if not (in_engine(source) and isinstance(model, Tree)):
        return nullcontext()
    from treegen.evaluation.tallying.in_engine import open_in_engine

    numbers = weighing.names if model.classes else [*weighing.names, label]
    return open_in_engine(model, source, reading, numbers)


def tally_batch(batch: Batch, label: str | None, weighing: Weighing) -> Tally:
    model = batch.model
    if label is None:
        weights = batch.weights(weighing, np.ones(len(batch), bool))
        return Tally.of_rows(model, batch.answered, batch.arrays, weights)
    if model.classes:
        model.require_probabilities("Evaluating")
    (answers, groups), (classes, labels) = batch.answered, batch.labels(label)
    known = is_labelled(labels)
    answered, weights = (answers, groups[known]), batch.weights(weighing, known)
    if model.classes:
        return Tally.of_classes(model, answered, classes, labels[known], weights)
    return Tally.of_numbers(model, answered, labels[known], weights)
