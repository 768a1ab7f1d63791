"""Running a tree over labelled rows, wherever they are."""

import operator
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from typing import TYPE_CHECKING, Any

from treegen.columns.names import list_names
from treegen.errors import TreegenError
from treegen.evaluation.tallies import Tally, tally_classes, tally_numbers
from treegen.learn.fitting import route_examples
from treegen.tables.examples import Examples
from treegen.tables.locations import in_engine
from treegen.tables.roles.labels import is_labelled
from treegen.tables.weighing import UNWEIGHED, Weighing
from treegen.tree.interpreter import route
from treegen.tree.model import Tree

if TYPE_CHECKING:
    from treegen.evaluation.in_engine import TreeInEngine
    from treegen.tables.scoring.batches import Batch


def tally_examples(tree: Tree, examples: Examples) -> Tally:
    """The rows are from the table that the tree learned from."""
    ends, weights = route_examples(tree, examples), examples.row_weights
    labels = examples.labels
    if tree.classes:
        return tally_classes(tree, ends, examples.classes, labels, weights)
    return tally_numbers(tree, ends, labels, weights)


def tally_table(
    tree: Tree,
    source: Any,
    label: str | None,
    reading: dict[str, Any],
    weighing: Weighing,
) -> Tally:
    from treegen.tables.scoring.batches import raw_batches
    from treegen.tables.scoring.unseen import require_known_values

    label, tally = tree.label if label is None else label, None
    with engine_for(tree, source, reading, label, weighing) as engine:
        if engine:
            require_known_values(engine.tree.columns, engine.relation)
            tally = engine.tally(label, weighing)
    if tally is None:
        batches = raw_batches(tree, source, **reading)
        tally = reduce(
            operator.add, (tally_batch(batch, label, weighing) for batch in batches)
        )
    return checked_tally(tally)


def checked_tally(tally: Tally) -> Tally:
    tree = tally.tree
    if not tally.size.weight:
        raise TreegenError("The test table has no row with a label.")
    if tree.classes and (tally.sums.labels >= len(tree.classes)).all():
        raise TreegenError(
            "No row of the test table has a label that the tree knows. It has "
            f"{list_names(tally.classes[len(tree.classes) :])}, and the tree "
            f"answers {list_names(tree.classes)}."
        )
    return tally


def engine_for(
    tree: Tree,
    source: Any,
    reading: dict[str, Any],
    label: str | None = None,
    weighing: Weighing = UNWEIGHED,
) -> AbstractContextManager["TreeInEngine | None"]:
    """None where the rows must be read in batches."""
    if not in_engine(source):
        return nullcontext()
    from treegen.evaluation.in_engine import open_in_engine

    numbers = weighing.names if tree.classes else [*weighing.names, label]
    return open_in_engine(tree, source, reading, numbers)


def tally_batch(batch: "Batch", label: str | None, weighing: Weighing) -> Tally:
    """Rows without a label are left out."""
    tree = batch.tree
    assert isinstance(tree, Tree)
    classes, labels = batch.labels(label)
    known = is_labelled(labels)
    ends = route(tree, batch.arrays, len(batch))[known]
    weights = batch.weights(weighing, known)
    if not tree.classes:
        return tally_numbers(tree, ends, labels[known], weights)
    return tally_classes(tree, ends, classes, labels[known], weights)
