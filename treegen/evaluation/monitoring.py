"""Whether new rows still look like those that a tree learned from."""

import shlex
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from treegen.columns.arrays import Floats
from treegen.columns.names import has_name
from treegen.errors import TreegenError
from treegen.evaluation.decay import Quality, quality_of
from treegen.evaluation.shifts import Shift, find_shifts, is_weighted
from treegen.evaluation.tallies import Tally
from treegen.evaluation.testing import engine_for, tally_batch
from treegen.files import FilePath
from treegen.importers.loading import imported
from treegen.tables.scoring.batches import raw_batches
from treegen.tables.scoring.census import Census
from treegen.tree.interpreter import route
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.rules import node_rules
from treegen.tree.storage import as_tree
from treegen.views.outline import plain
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
    # None where no row has a label.
    quality: Quality | None
    notes: list[str]

    @property
    def drifted(self) -> bool:
        return bool(self.shifts)

    @property
    def at_fault(self) -> list[str]:
        return [shift.column for shift in self.shifts]

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["quality"]
        if own := self.quality:
            fields = {own.name: own.now, f"training_{own.name}": own.training, **fields}
        return {"drifted": self.drifted, "at_fault": self.at_fault, **fields}

    def __repr__(self) -> str:
        verdict = "Drift" if self.drifted else "No drift"
        lines = [
            f"{verdict}: {counted(self.rows)}, against {self.train_rows:,} in training."
        ]
        lines += [f"  {shift}" for shift in self.shifts]
        lines.append(self._answers())
        lines += [f"{self.quality}."] if self.quality else []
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
        # Of two answers, which move alike, the rarer says more.
        answer = max(shares, key=lambda a: (round(np.ptp(shares[a]), 9), -shares[a][1]))
        now, before = map(percent, shares[answer])
        return f"The answer is {plain(answer)} for {now}, against {before} in training."

    def _columns(self) -> str:
        keys = ("training_blank", "blank", "unseen")
        table = [
            (plain(column["name"]), *(percent(column[key], 1) for key in keys))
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
                plain(each["answer"]),
                each["rule"],
            )
            for each in ranked[:_SEGMENTS_LISTED]
        ]
        more = len(ranked) - len(table)
        rest = f"and {more:,} that moved less (--json has them all)\n" if more else ""
        heading = ("Segment", "Training", "Now", "Answer", "Rule")
        return aligned([heading, *table], (3, 4)) + rest


def drift(
    tree: Tree | FilePath,
    source: Any,
    *,
    label: str | None = None,
    weight: str | None = None,
    **reading: Any,
) -> Drift:
    """Compare a table with the training rows of a tree, or of its file.

    `label` and `weight` name those columns, if not as training did. The other keywords
    are the reading options.
    """
    # Unseen values are counted by column, so their rows can go on to a segment.
    tree = replace(as_tree(imported(tree)), unseen="fallback")
    census, tally, has_weights = _survey(tree, source, label, weight, reading)
    if not census.weight:
        raise TreegenError("The table has no rows to compare.")
    notes, comparable = [], has_weights or not is_weighted(tree)
    if not comparable:
        notes.append(
            "The tree learned from weighted rows and these have no weights, so only "
            "blanks and unseen values are judged. Name the column with --weight."
        )
    if any(column.blank_share is None for column in tree.columns):
        notes.append("The tree does not record its training rows' blanks.")
    shifts = find_shifts(tree, census, by_split=comparable)
    quality = quality_of(tally) if tally and tally.size.weight else None
    # A column at fault explains the worse answers.
    if quality and quality.has_decayed and comparable and not shifts:
        shifts.append(quality.shift(tree.label))
    columns = [
        {
            "name": column.name,
            "training_blank": column.blank_share,
            "blank": float(blank / census.weight),
            "unseen": None if column.kind.is_ordered else float(unseen / census.weight),
        }
        for column, blank, unseen in zip(
            tree.columns, census.blanks, census.unseen, strict=True
        )
    ]
    segments = _segments(tree, census)
    return Drift(
        census.rows, tree.origin.rows, shifts, columns, segments, quality, notes
    )


def _survey(
    tree: Tree,
    source: Any,
    label: str | None,
    weight: str | None,
    reading: dict[str, Any],
) -> tuple[Census, Tally | None, bool]:
    """Where the rows end, their labels if any, and whether they have weights."""
    usual = [
        shlex.split(o)[1] for o in tree.origin.options if o.startswith("--weight ")
    ]
    usual_weight = next(iter(usual), None)

    def named(names: list[str]) -> tuple[str | None, str | None]:
        """A column that the user names must be there, and one of training's may be."""
        found = [
            n if n and has_name(n, names) else None for n in (tree.label, usual_weight)
        ]
        return label or found[0], weight or found[1]

    with engine_for(
        tree, source, reading, label or tree.label, weight or usual_weight
    ) as engine:
        if engine:
            label, weight = named(engine.relation.names)
            tally = engine.tally(label, weight) if label else None
            return engine.census(weight), tally, weight is not None
    census = tally = weights = None
    for batch in raw_batches(tree, source, strict=False, **reading):
        label, weight = named(batch.names)
        weights = batch.weights_from(weight, np.ones(len(batch), bool))
        census = (
            Census.of(batch, route(tree, batch.arrays, len(batch)), weights) + census
        )
        if label:
            own = tally_batch(batch, label, weight)
            tally = tally + own if tally else own
    assert census
    return census, tally, weights is not None


def _segments(tree: Tree, census: Census) -> list[dict[str, Any]]:
    rules, trained = node_rules(tree, brief=True), tree.nodes[0].stats.rows or 1
    return [
        {
            "segment": int(tree.node_segments[at]),
            "answer": tree.prediction(node),
            "training": node.stats.rows / trained,
            "now": float(census.ends[at] / census.weight),
            "rule": rules[at],
        }
        for at, node in enumerate(tree.nodes)
        if isinstance(node, Leaf)
    ]
