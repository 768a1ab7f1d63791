"""What `evaluate` returns."""

from dataclasses import dataclass
from typing import Any

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.evaluation.held_out import fields, report
from treegen.evaluation.held_out.figures import Figures
from treegen.evaluation.held_out.sizes import SizeComparison


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Figures):
    # With `sizes=True`.
    comparison: SizeComparison | None = None

    @property
    def sizes(self) -> tuple[Figures, ...]:
        """The figures for each `max_leaves` that was tried, from small to large."""
        return self.comparison.sizes if self.comparison else ()

    @property
    def suggested(self) -> Figures:
        if self.comparison is None:
            raise TreegenError(
                f"A size is suggested only with {option('sizes', True)}."
            )
        return self.comparison.suggested

    def as_dict(self) -> dict[str, Any]:
        return fields.as_dict(self, self.comparison)

    def __repr__(self) -> str:
        return report.as_text(self, self.comparison)
