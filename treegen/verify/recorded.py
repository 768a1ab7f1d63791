"""Comparing a model with the answers that its library wrote into a table."""

from dataclasses import replace
from typing import Any

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.tables.scoring.batches import Batch, raw_batches
from treegen.tree.ensemble import Model
from treegen.verify.comparison import Differences
from treegen.verify.rows import Reply, Rows

# Relative to a number, or near zero to the column's mean size. It allows for a
# library's 32-bit arithmetic, and for numbers that were written with six digits.
_RELATIVE, _NEAR_ZERO = 1e-5, 1e-6


def check_against(model: Model, source: Any, name: str, **reading: Any) -> Differences:
    """Column `name` holds labels, numbers, or the second class's probability."""
    differences = Differences()
    for batch in raw_batches(model, source, **reading):
        own, recorded, agree = _compare(batch, name)
        rows = Rows(len(batch), batch.raw)
        for at in np.flatnonzero(~agree).tolist():
            differences.note(rows, at, Reply(own.item(at)), Reply(recorded.item(at)))
        differences.rows += len(batch)
    return differences


def _compare(batch: Batch, name: str) -> tuple[Array, Array, Array]:
    """The model's answers, the column's, and whether each pair agrees."""
    model, rows = batch.model, batch.rows()
    labels, recorded = batch.labels(name)
    if not model.classes:
        own = model.predict(rows).astype(float)
        return own, recorded, _are_close(own, recorded)
    if len(model.classes) == 2 and _are_shares(labels[2:]):
        own = model.predict_proba(rows)[:, 1]
        _, recorded = replace(batch, model=replace(model, classes=())).labels(name)
        return own, recorded, _are_close(own, recorded)
    own, recorded = model.predict(rows), np.array([*labels, None], object)[recorded]
    return own, recorded, own == recorded


def _are_shares(labels: tuple[Any, ...]) -> bool:
    """Whether the labels that the model lacks are fractions between 0 and 1."""
    try:
        shares = [float(str(label).replace(",", ".")) for label in labels]
    except ValueError:
        return False
    return any(0 < share < 1 for share in shares)


def _are_close(own: Floats, recorded: Floats) -> Array:
    size = np.abs(np.nan_to_num(own)).sum() / max(len(own), 1)
    return np.asarray(
        np.isclose(own, recorded, _RELATIVE, _NEAR_ZERO * size, equal_nan=True)
    )
