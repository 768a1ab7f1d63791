"""The cases to which two trees give different answers."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from treegen.advice import option
from treegen.columns.cells import spell
from treegen.columns.names import fold
from treegen.errors import TreegenError
from treegen.evaluation.diff.overlay import overlay
from treegen.evaluation.tallying.sources import tally_table
from treegen.files import FilePath
from treegen.importers.loading import imported
from treegen.tree.answers import as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Prediction
from treegen.tree.regions import Interval, Region, regions
from treegen.tree.rules import condition, node_rules
from treegen.tree.storage import as_tree
from treegen.views.outline import printable
from treegen.wording import aligned, counted, decimal, percent

_CASES_LISTED = 30

# With `proba`, a label and its classes' probabilities.
_Answer = tuple[Prediction, tuple[tuple[str, float], ...]] | None


@dataclass(frozen=True)
class Case:
    rule: str
    # Without the unseen values that meet it too, and the blanks if training had none.
    brief_rule: str
    # None where that tree abstains.
    old: Prediction | None
    new: Prediction | None
    # With a table: its rows that meet the rule.
    rows: int | None = None
    # With `proba`. A class with a probability of 0 is left out.
    old_probabilities: dict[str, float] | None = None
    new_probabilities: dict[str, float] | None = None


@dataclass(frozen=True, repr=False)
class Difference:
    # No two of them overlap.
    cases: list[Case]
    rows: int | None
    notes: list[str]

    @property
    def differs(self) -> bool:
        return bool(self.cases)

    @property
    def changed_rows(self) -> int | None:
        return None if self.rows is None else sum(case.rows or 0 for case in self.cases)

    def as_dict(self) -> dict[str, Any]:
        return {
            "differs": self.differs,
            "changed_rows": self.changed_rows,
            **asdict(self),
        }

    def __repr__(self) -> str:
        lines = ["The trees give every row the same answer."]
        if self.cases:
            lines = [
                f"The trees answer differently in {counted(len(self.cases), 'case')}."
            ]
        if self.rows is not None:
            changed = self.changed_rows or 0
            share = percent(changed / self.rows if self.rows else None, 1)
            lines.append(
                f"The answer changes for {changed:,} of {counted(self.rows)} ({share})."
            )
            lines += self._moves()
        parts = ["\n".join([*lines, *self.notes, ""]), self._table()]
        return "\n".join(filter(None, parts))

    def _moves(self) -> list[str]:
        """Numbers move in too many ways to list."""
        moves: Counter[tuple[str, str]] = Counter()
        for case in self.cases:
            if (
                case.rows
                and case.old != case.new
                and float not in (type(case.old), type(case.new))
            ):
                moves[_spelled(case.old, None), _spelled(case.new, None)] += case.rows
        return [
            f"  {rows:,} from {old} to {new}"
            for (old, new), rows in moves.most_common(6)
        ]

    def _table(self) -> str:
        if not self.cases:
            return ""
        table = [["Rows", "Old", "New", "Rule"]] + [
            [
                f"{case.rows or 0:,}",
                _spelled(case.old, case.old_probabilities),
                _spelled(case.new, case.new_probabilities),
                case.brief_rule,
            ]
            for case in self.cases[:_CASES_LISTED]
        ]
        more = len(self.cases) - _CASES_LISTED
        rest = f"and {more:,} more (the JSON has them all)\n" if more > 0 else ""
        if any(case.rule != case.brief_rule for case in self.cases):
            rest += (
                "The JSON also says which blanks and unseen values meet each rule.\n"
            )
        if self.rows is None:
            return aligned([row[1:] for row in table], (0, 1, 2)) + rest
        return aligned(table, (1, 2, 3)) + rest


def diff(
    old: Tree | FilePath,
    new: Tree | FilePath,
    source: Any = None,
    *,
    proba: bool = False,
    **reading: Any,
) -> Difference:
    """Compare the answers of two trees or their files; with `proba`, the probabilities.

    The other keywords are the options for reading `source`, a table whose rows
    are counted.
    """
    old, new = as_tree(imported(old)), as_tree(imported(new))
    if old.task != new.task:
        raise TreegenError("One tree predicts classes and the other a number.")
    if proba:
        old.require_classes(option("proba", True))
    if source is None and reading:
        raise TreegenError(
            f"Without a table, {option(min(reading))} can change nothing."
        )

    def outcome(
        first: Leaf | None, second: Leaf | None
    ) -> tuple[_Answer, _Answer] | None:
        answers = _answer(old, first, proba), _answer(new, second, proba)
        keys = [answer and (spell(answer[0]), answer[1]) for answer in answers]
        return None if keys[0] == keys[1] else answers

    both, outcomes = overlay(old, new, outcome)
    tally = None if source is None else tally_table(both, source, reading, None)
    counts = tally.sums.sums() if tally else None
    rules, ranked = node_rules(both), []
    for at, region in regions(both):
        if both.node_is_leaf[at] and (pair := outcomes[both.node_classes[at]]):
            rows = None if counts is None else round(counts[at])
            labels = [answer and answer[0] for answer in pair]
            shares = [dict(answer[1]) if answer and proba else None for answer in pair]
            case = Case(
                rules[at],
                _brief_rule(both, region),
                labels[0],
                labels[1],
                rows,
                *shares,
            )
            ranked.append(((-(rows or 0), _is_unusual(region), at), case))
    cases = [case for _, case in sorted(ranked, key=lambda entry: entry[0])]
    names = Counter(fold(column.name) for column in both.columns)
    notes = [
        f"The trees read {name!r} in different ways, so some cases may be impossible."
        for name, count in names.items()
        if count > 1
    ]
    if old.classes and not (cases or proba):
        notes.append(
            f"Only labels were compared. {option('proba', True)} compares the "
            "probabilities."
        )
    return Difference(cases, tally.size.rows if tally else None, notes)


def _answer(tree: Tree, leaf: Leaf | None, proba: bool) -> _Answer:
    if leaf is None:
        return None
    shares = (
        zip(tree.classes, as_class(leaf.answer).probabilities, strict=True)
        if proba
        else ()
    )
    return tree.prediction(leaf), tuple(sorted((spell(c), p) for c, p in shares if p))


def _brief_rule(tree: Tree, region: Region) -> str:
    parts = []
    for at, allowed in region.items():
        column = tree.columns[at]
        named = frozenset(["missing"] if column.blank_share else [])
        parts.append(condition(column, allowed, named))
    return " and ".join(filter(None, parts)) or "always"


def _is_unusual(region: Region) -> bool:
    """Whether only a row with a blank or an unseen value can be in it."""
    return any(
        part.low >= part.high if isinstance(part, Interval) else not part.codes
        for part in region.values()
    )


def _spelled(answer: Prediction | None, shares: dict[str, float] | None) -> str:
    if answer is None:
        return "(none)"
    if isinstance(answer, float):
        return decimal(answer)
    return printable(answer) + (
        f" {percent(shares.get(spell(answer), 0))}" if shares else ""
    )
