"""The figures of each period that `--order-by` tests."""

from collections.abc import Sequence
from typing import Any

from treegen.evaluation.held_out.figures import Figures

_OF_CLASSES, _OF_NUMBERS = ("accuracy", "auc", "ks"), ("rmse", "mae", "r2")


def by_period(result: Figures, starts: Sequence[str]) -> list[dict[str, Any]]:
    """As in the JSON. `starts` has the first value of each tally's period."""
    classes, found = result.model.classes, []
    for start, tally in zip(starts, result.tallies, strict=False):
        own = Figures(start, [tally], result.scores.positive if classes else None)
        # Where the model abstains on every row, a number has no error.
        has_figures = classes or tally.answers.answered[tally.sums.nodes].any()
        names = (*(_OF_CLASSES if classes else _OF_NUMBERS), "predicted", "observed")
        found.append(
            {"start": start, "train_rows": own.train_rows, "test_rows": own.test_rows}
            | {name: getattr(own, name) if has_figures else None for name in names}
        )
    return found
