"""The class that reports are about."""

from treegen.tree.ensemble import Model
from treegen.tree.statistics import as_counts
from treegen.tree.support import rarest


def positive_class(model: Model) -> int:
    """The position of the one that was named, or else of the rarest in training."""
    if model.positive is not None:
        return model.positive
    assert model.training is not None
    return rarest(list(as_counts(model.training).weights))
