"""Whether new rows still look like those that a tree learned from."""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats
from treegen.columns.names import has_name
from treegen.errors import TreegenError
from treegen.evaluation.drift.decay import Check, checks_of
from treegen.evaluation.drift.shifts import Shift, find_shifts, is_weighted
from treegen.evaluation.tallying.sources import engine_for, tally_batch
from treegen.files import FilePath
from treegen.importers.loading import imported
from treegen.tables.scoring.batches import raw_batches
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import Weighing
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.rules import node_rules
from treegen.tree.storage import as_tree
from treegen.views.outline import printable
from treegen.wording import aligned, counted, percent, rounded

_SEGMENTS_LISTED = 10


@dataclass(frozen=True, repr=False)
class Drift:
    rows: int
    train_rows: int
    shifts: list[Shift]
    # As in the JSON.
    columns: list[dict[str, Any]]
    segments: list[dict[str, Any]]
    # Empty where no row has a label.
    checks: list[Check]
    notes: list[str]

    @property
    def drifted(self) -> bool:
        return bool(self.shifts)

    @property
    def at_fault(self) -> list[str]:
        return list(dict.fromkeys(shift.column for shift in self.shifts))

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["checks"]
        verdict: dict[str, Any] = {"drifted": self.drifted, "at_fault": self.at_fault}
        for check in self.checks:
            verdict[check.name] = check.now
            verdict[f"{check.expected_from}_{check.name}"] = check.expected
        return verdict | fields

    def __repr__(self) -> str:
        verdict = "Drift" if self.drifted else "No drift"
        lines = [
            f"{verdict}: {counted(self.rows)}, against {self.train_rows:,} in training."
        ]
        lines += [f"  {shift}" for shift in self.shifts]
        lines.append(self._answers())
        lines += [f"{check.words}." for check in self.checks]
        parts = [
            "\n".join([*lines, *self.notes, ""]),
            self._columns(),
            self._segments(),
        ]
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

    def _segments(self) -> str:
        ranked = sorted(
            self.segments, key=lambda each: -abs(each["now"] - each["training"])
        )
        table = [
            (
                str(each["segment"]),
                percent(each["training"], 1),
                percent(each["now"], 1),
                printable(each["answer"]),
                each["rule"],
            )
            for each in ranked[:_SEGMENTS_LISTED]
        ]
        more = len(ranked) - len(table)
        rest = f"and {more:,} that moved less (the JSON has all)\n" if more else ""
        heading = ("Segment", "Training", "Now", "Answer", "Rule")
        return aligned([heading, *table], (3, 4)) + rest


def drift(
    tree: Tree | FilePath,
    source: Any,
    *,
    label: str | None = None,
    weight: str | None = None,
    count: str | None = None,
    **reading: Any,
) -> Drift:
    """Compare a table with the training rows of a tree, or of its file.

    `label`, `weight` and `count` name those columns, if not as training did. The other
    keywords are the reading options.
    """
    # Unseen values are counted by column, so their rows can go on to a segment.
    tree = replace(as_tree(imported(tree)), unseen="fallback")
    tally, labelled, has_weights = _survey(
        tree, source, label, Weighing(weight, count), reading
    )
    if not tally.size.weight:
        raise TreegenError("The table has no rows to compare.")
    notes, comparable = [], has_weights or not is_weighted(tree)
    if not comparable:
        notes.append(
            "The tree learned from weighted rows and these have no weights, so only "
            "blanks and unseen values are judged. Name the column with "
            f"{option('weight')}."
        )
    if any(column.blank_share is None for column in tree.columns):
        notes.append("The tree does not record its training rows' blanks.")
    shifts = find_shifts(tree, tally, by_split=comparable)
    checks = checks_of(tree, labelled) if labelled and labelled.size.weight else []
    # A column at fault explains the worse answers.
    if comparable and not shifts:
        shifts = [each.shift(tree.label) for each in checks if each.fault]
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
            tree.columns, tally.blanks, tally.unseen, strict=True
        )
    ]
    segments = _segments(tree, tally)
    return Drift(
        tally.size.rows, tree.origin.rows, shifts, columns, segments, checks, notes
    )


def _survey(
    tree: Tree,
    source: Any,
    label: str | None,
    given: Weighing,
    reading: dict[str, Any],
) -> tuple[Tally, Tally | None, bool]:
    """Tallies of all rows and of any labelled ones, and whether they have weights."""
    usual = Weighing(*map(tree.origin.options.get, ("weight", "count")))

    def named(names: list[str]) -> tuple[str | None, Weighing]:
        """A column that the user names must be there, and one of training's may be."""

        def found(name: str | None) -> str | None:
            return name if name and has_name(name, names) else None

        return label or found(tree.label), Weighing(
            given.weight or found(usual.weight), given.count or found(usual.count)
        )

    possible = Weighing(given.weight or usual.weight, given.count or usual.count)
    with engine_for(tree, source, reading, label or tree.label, possible) as engine:
        if engine:
            label, weighing = named(engine.relation.names)
            labelled = engine.tally(label, weighing) if label else None
            return engine.tally(None, weighing), labelled, bool(weighing.names)
    rows, with_labels = [], []
    for batch in raw_batches(tree, source, strict=False, **reading):
        label, weighing = named(batch.names)
        rows.append(tally_batch(batch, None, weighing))
        if label:
            with_labels.append(tally_batch(batch, label, weighing))
    labelled = Tally.total(with_labels) if with_labels else None
    has_weights = bool(weighing.names) or batch.block.weights is not None
    return Tally.total(rows), labelled, has_weights


def _segments(tree: Tree, tally: Tally) -> list[dict[str, Any]]:
    rules, trained = node_rules(tree, brief=True), tree.nodes[0].stats.rows or 1
    shares = tally.sums.sums() / tally.size.weight
    return [
        {
            "segment": int(tree.node_segments[at]),
            "answer": tree.prediction(node),
            "training": node.stats.rows / trained,
            "now": float(shares[at]),
            "rule": rules[at],
        }
        for at, node in enumerate(tree.nodes)
        if isinstance(node, Leaf)
    ]
