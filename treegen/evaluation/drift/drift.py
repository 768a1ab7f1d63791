"""Whether new rows still look like those that a model learned from."""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats
from treegen.errors import TreegenError
from treegen.evaluation.drift.decay import Check, checks_of
from treegen.evaluation.drift.shares import Share, psi
from treegen.evaluation.drift.shifts import Shift, find_shifts
from treegen.evaluation.drift.survey import Survey, survey
from treegen.files import FilePath
from treegen.importers.loading import open_model
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import Weighing
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree, fitted_model
from treegen.tree.scorecard import Scorecard
from treegen.tree.storage import as_tree
from treegen.views.outline import printable
from treegen.views.parts import parts_of
from treegen.wording import aligned, counted, percent, rounded

_PARTS_LISTED = 10


@dataclass(frozen=True, repr=False)
class Drift:
    rows: int
    train_rows: int
    shifts: list[Shift]
    # As in the JSON. A tree has segments, and a scorecard has bins.
    columns: list[dict[str, Any]]
    segments: list[dict[str, Any]]
    bins: list[dict[str, Any]]
    # Empty where no row has a label.
    checks: list[Check]
    notes: list[str]

    @property
    def drifted(self) -> bool:
        return bool(self.shifts)

    @property
    def at_fault(self) -> list[str]:
        return list(dict.fromkeys(shift.column for shift in self.shifts))

    @property
    def verdict(self) -> str:
        found = "Drift" if self.drifted else "No drift"
        return (
            f"{found}: {counted(self.rows)}, against {self.train_rows:,} in training."
        )

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["checks"], fields["bins" if self.segments else "segments"]
        verdict: dict[str, Any] = {"drifted": self.drifted, "at_fault": self.at_fault}
        for check in self.checks:
            verdict[check.name] = check.now
            verdict[f"{check.expected_from}_{check.name}"] = check.expected
        return verdict | fields

    def __repr__(self) -> str:
        lines = [self.verdict, *(f"  {shift}" for shift in self.shifts)]
        lines += [self._answers()] if self.segments else []
        lines += [f"{check.words}." for check in self.checks]
        parts = ["\n".join([*lines, *self.notes, ""]), self._columns(), self._parts()]
        return "\n".join(filter(None, parts))

    def _answers(self) -> str:
        """The mean prediction, or the share of the answer that moved most."""
        times = ("now", "training")
        if isinstance(self.segments[0]["answer"], float):
            now, before = (
                rounded(sum(each[time] * each["answer"] for each in self.segments), 4)
                for time in times
            )
            return f"The mean prediction is {now}, against {before} in training."
        shares: dict[Any, Floats] = defaultdict(lambda: np.zeros(2))
        for each in self.segments:
            shares[each["answer"]] += [each[time] for time in times]
        # With two classes both shares move equally far, and the rarer one is shown.
        answer = max(shares, key=lambda a: (round(np.ptp(shares[a]), 9), -shares[a][1]))
        now, before = map(percent, shares[answer])
        name = printable(answer)
        return f"The answer is {name} for {now}, against {before} in training."

    def _columns(self) -> str:
        keys = ("training_blank", "blank", "unseen")
        table = [
            (printable(column["name"]), *(percent(column[key], 1) for key in keys))
            for column in self.columns
        ]
        heading = ("Column", "Blank in training", "Blank now", "Unseen now")
        return aligned([heading, *table]) if table else ""

    def _parts(self) -> str:
        names = ("segment", "answer", "rule")
        if not self.segments:
            names = ("column", "points", "bin")
        first, *rest = names
        ranked = sorted(
            self.segments or self.bins,
            key=lambda each: -abs(each["now"] - each["training"]),
        )
        table = [
            (
                printable(each[first]),
                percent(each["training"], 1),
                percent(each["now"], 1),
                *(printable(each[name]) for name in rest),
            )
            for each in ranked[:_PARTS_LISTED]
        ]
        more = len(ranked) - len(table)
        note = f"and {more:,} that moved less (the JSON has all)\n" if more else ""
        heading = [name.capitalize() for name in (first, "training", "now", *rest)]
        texts = (3, 4) if self.segments else (0, 4)
        return aligned([heading, *table], texts) + note if table else ""


def drift(
    tree: Model | FilePath,
    source: Any,
    *,
    label: str | None = None,
    weight: str | None = None,
    count: str | None = None,
    **reading: Any,
) -> Drift:
    """Compare a table with the training rows of a tree or scorecard, or of its file.

    `label`, `weight` and `count` name those columns, if not as training did. The other
    keywords are the reading options.
    """
    found = open_model(tree) if isinstance(tree, str | PathLike) else fitted_model(tree)
    model = found if isinstance(found, Scorecard) else as_tree(found)
    # Unseen values are counted by column, so their rows can go on to an answer.
    model = replace(model, unseen="fallback")
    return compare(survey(model, source, label, Weighing(weight, count), reading))


def compare(surveyed: Survey) -> Drift:
    """The survey's model must not abstain."""
    tally, labelled, _ = surveyed
    model = tally.model
    if not tally.size.weight:
        raise TreegenError("The table has no rows to compare.")
    notes, comparable = [], surveyed.is_comparable
    if not comparable:
        notes.append(
            f"The {model.noun} learned from weighted rows and these have no weights, "
            "so only blanks and unseen values are judged. Name the column with "
            f"{option('weight')}."
        )
    if any(column.blank_share is None for column in model.columns):
        notes.append(f"The {model.noun} does not record its training rows' blanks.")
    shifts = find_shifts(tally, by_split=comparable)
    checks = checks_of(labelled) if labelled and labelled.size.weight else []
    # A column at fault explains the worse answers.
    if comparable and not shifts:
        shifts = [each.shift(model.label) for each in checks if each.fault]
    columns = [
        {
            "name": column.name,
            "training_blank": column.blank_share,
            "blank": float(blank / tally.size.weight),
            "unseen": None
            if column.kind.is_ordered
            else float(unseen / tally.size.weight),
        }
        for column, blank, unseen in zip(
            model.columns, tally.blanks, tally.unseen, strict=True
        )
    ]
    parts = shares_of_parts(tally)
    segments, bins = (parts, []) if isinstance(model, Tree) else ([], parts)
    return Drift(
        tally.size.rows,
        model.origin.rows,
        shifts,
        columns,
        segments,
        bins,
        checks,
        notes,
    )


def shares_of_parts(tally: Tally) -> list[dict[str, Any]]:
    """Each segment or bin, with its share of the training rows and of these."""
    model, reached = tally.model, tally.by_node(tally.sums.sums())
    found = []
    for part in parts_of(model):
        trained = part.stats.rows / (model.nodes[0].stats.rows or 1)
        now = float(reached[part.tree][part.node] / tally.size.weight)
        index = psi(Share(trained, model.origin.rows), Share(now, tally.size.rows))
        found.append(part.names | {"training": trained, "now": now, "psi": index})
    return found
