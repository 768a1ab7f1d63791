"""What `evaluate` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.evaluation.held_out import fields, report
from treegen.evaluation.held_out.figures import Figures
from treegen.evaluation.held_out.periods import by_period
from treegen.evaluation.held_out.sizes import SizeComparison


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Figures):
    # With `sizes=True`.
    comparison: SizeComparison | None = None
    # With `order_by`: the first value of each period.
    starts: Sequence[str] = ()

    @property
    def periods(self) -> list[dict[str, Any]]:
        return by_period(self, self.starts)

    @property
    def sizes(self) -> tuple[Figures, ...]:
        """The figures for each limit that was tried, from small to large."""
        return self.comparison.sizes if self.comparison else ()

    @property
    def suggested(self) -> Figures:
        if self.comparison is None:
            raise TreegenError(
                f"A size is suggested only with {option('sizes', True)}."
            )
        return self.comparison.suggested

    def as_dict(self) -> dict[str, Any]:
        periods = {"periods": self.periods} if self.starts else {}
        return fields.as_dict(self, self.comparison) | periods

    def __repr__(self) -> str:
        return report.as_text(self, self.comparison, self.periods)
