"""Labels for an imported model's classes."""

from collections.abc import Iterable
from typing import Any

from treegen.columns.cells import spell
from treegen.tree.predictor import Label


def as_labels(classes: Iterable[Any]) -> tuple[Label, ...]:
    """Booleans and text stay as they are, and whole numbers become integers."""
    values = [value.item() if hasattr(value, "item") else value for value in classes]
    if all(isinstance(value, bool) for value in values):
        return tuple(values)
    if all(isinstance(value, int | float) and value % 1 == 0 for value in values):
        return tuple(map(int, values))
    return tuple(map(spell, values))
