"""One pass over new rows, for all that is compared with training."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treegen.columns.arrays import Array
from treegen.columns.names import has_name
from treegen.evaluation.drift.shifts import is_weighted
from treegen.evaluation.tallying.sources import engine_for, tally_batch
from treegen.tables.scoring.batches import Batch, raw_batches
from treegen.tables.scoring.tally import Tally
from treegen.tables.scoring.unseen import require_known_values
from treegen.tables.weighing import Weighing
from treegen.tree.ensemble import Model
from treegen.tree.interpreter import route
from treegen.tree.scorecard import Scorecard


class Survey(NamedTuple):
    rows: Tally
    # None if the table has no label column.
    labelled: Tally | None
    has_weights: bool

    @property
    def is_comparable(self) -> bool:
        """Shares of plain rows say nothing beside shares of weighted ones."""
        return self.has_weights or not is_weighted(self.rows.model)


def survey(
    model: Model,
    source: Any,
    label: str | None,
    given: Weighing,
    reading: dict[str, Any],
    *,
    strict: bool = False,
) -> Survey:
    """If `strict`, a column that is clearly in other words or units is an error."""
    usual = Weighing(*map(model.origin.options.get, ("weight", "count")))

    def named(names: list[str]) -> tuple[str | None, Weighing]:
        """A column that the user names must be there, and one of training's may be."""

        def found(name: str | None) -> str | None:
            return name if name and has_name(name, names) else None

        return label or found(model.label), Weighing(
            given.weight or found(usual.weight), given.count or found(usual.count)
        )

    possible = Weighing(given.weight or usual.weight, given.count or usual.count)
    with engine_for(model, source, reading, label or model.label, possible) as engine:
        if engine:
            if strict:
                require_known_values(engine.tree.columns, engine.relation)
            label, weighing = named(engine.relation.names)
            labelled = engine.tally(label, weighing) if label else None
            return Survey(engine.tally(None, weighing), labelled, bool(weighing.names))
    rows, with_labels, bins = [], [], []
    for batch in raw_batches(model, source, strict=strict, **reading):
        label, weighing = named(batch.names)
        rows.append(tally_batch(batch, None, weighing))
        if label:
            with_labels.append(tally_batch(batch, label, weighing))
        if isinstance(model, Scorecard):
            bins.append(_bins(batch))
    ends = np.hstack(bins) if bins else None
    return Survey(
        replace(Tally.total(rows), bins=ends),
        replace(Tally.total(with_labels), bins=ends) if with_labels else None,
        bool(weighing.names) or batch.block.weights is not None,
    )


def _bins(batch: Batch) -> Array:
    ends = [route(tree, batch.arrays, len(batch)) for tree in batch.model.trees]
    return np.array(ends, np.min_scalar_type(len(batch.model.nodes)))
