"""What `diff` returns, and its text: the labels first, and slight moves last."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from treegen.columns.cells import spell
from treegen.evaluation.diff.cases import Case
from treegen.evaluation.diff.impact import LARGE, Impact
from treegen.tree.predictor import Prediction
from treegen.views.outline import printable
from treegen.wording import aligned, amount, counted, decimal, percent, rounded

_CASES_LISTED = 20


@dataclass(frozen=True, repr=False)
class Difference:
    differs: bool
    structure_changed: bool
    # Of two trees, no two overlap. Of two scorecards, those of one block do not.
    cases: list[Case]
    notes: list[str]
    # With a table.
    impact: Impact | None
    # A case of two trees with a smaller move, and the same label, is not listed.
    slight: float
    # What is compared: "label", "probability" or "number".
    compared: str
    # Of two classes: the one whose probability is shown.
    positive: str | None

    @property
    def rows(self) -> int | None:
        return self.impact.rows if self.impact else None

    @property
    def changed_rows(self) -> int | None:
        return round(self.impact.changed) if self.impact else None

    @property
    def relabelled_rows(self) -> int | None:
        return round(self.impact.relabelled.total()) if self.impact else None

    @property
    def mean_move(self) -> float | None:
        if not self.impact or self.compared == "label":
            return None
        return self.impact.total_move / (self.impact.rows or 1)

    def as_dict(self) -> dict[str, Any]:
        names = ["differs", "structure_changed", "rows", "changed_rows"]
        names += ["relabelled_rows", "mean_move", "notes"]
        cases = [asdict(case) | {"move": case.move} for case in self.cases]
        return {name: getattr(self, name) for name in names} | {"cases": cases}

    def __repr__(self) -> str:
        lines = self._of_rows(self.impact) if self.impact else []
        if not self.differs:
            lines = ["The models give every row the same answer."]
        elif self.cases and not self.impact:
            lines = [f"The models differ in {counted(len(self.cases), 'case')}."]
        parts = ["\n".join([*lines, *self.notes, ""]), self._table()]
        return "\n".join(filter(None, parts))

    def _of_rows(self, impact: Impact) -> list[str]:
        def share(rows: float) -> str:
            return percent(rows / impact.rows if impact.rows else None, 1)

        lines, rows = [], impact.relabelled.total()
        if rows or self.compared != "number":
            lines.append(
                f"The {'answer' if self.compared == 'number' else 'label'} changes for "
                f"{amount(rows)} of {counted(impact.rows)} ({share(rows)})."
            )
        lines += [
            f"  {amount(rows)} from {_spelled(old)} to {_spelled(new)}"
            for (old, new), rows in impact.relabelled.most_common(6)
        ]
        if self.mean_move is None:
            return lines
        lines.append(
            f"The {self.compared} moves by {self._size(self.mean_move)} on average, "
            f"over {counted(impact.rows)}."
        )
        low, high = map(self._size, (impact.slight, LARGE * impact.slight))
        sizes = f"less than {low}", f"{low.split()[0]} to {high}", f"{high} or more"
        moved = [*zip(sizes, impact.moved.tolist(), strict=True)] * (impact.slight > 0)
        return lines + [
            f"  {amount(rows)} ({share(rows)}) by {size}"
            for size, rows in reversed(moved)
            if rows
        ]

    def _size(self, move: float) -> str:
        if self.compared == "number":
            return rounded(move)
        return f"{rounded(100 * move, 2)} percentage points"

    def _table(self) -> str:
        shown = [
            case
            for case in self.cases
            if case.is_relabelled or (case.move or 0) >= self.slight
        ]
        table = [["Rows", "Old", "New", "Rule"]] + [
            [
                f"{case.rows or 0:,}",
                self._answer(case.old, case.old_probabilities),
                self._answer(case.new, case.new_probabilities),
                case.brief_rule,
            ]
            for case in shown[:_CASES_LISTED]
        ]
        if self.impact is None:
            listing = aligned([row[1:] for row in table], (0, 1, 2))
        else:
            listing = aligned(table, (1, 2, 3))
        return listing * bool(shown) + "".join(f"{x}\n" for x in self._ending(shown))

    def _ending(self, shown: list[Case]) -> Iterator[str]:
        if len(shown) > _CASES_LISTED:
            yield f"and {len(shown) - _CASES_LISTED:,} more (the JSON has them all)"
        if slight := len(self.cases) - len(shown):
            yield (
                f"Not listed: {counted(slight, 'case')} with a move of less than "
                f"{self._size(self.slight)}."
            )
        if self.positive is not None and any(c.new_probabilities for c in shown):
            yield f"Percentages are the probability of {self.positive!r}."
        if any(case.rule != case.brief_rule for case in shown):
            yield "The JSON also says which blanks and unseen values meet each rule."

    def _answer(
        self, answer: Prediction | None, shares: dict[str, float] | None
    ) -> str:
        if not shares:
            return _spelled(answer)
        name = spell(answer) if self.positive is None else self.positive
        return f"{_spelled(answer)} {percent(shares.get(name, 0), 1)}"


def _spelled(answer: Prediction | None) -> str:
    if answer is None:
        return "(none)"
    return decimal(answer) if isinstance(answer, float) else printable(answer)
