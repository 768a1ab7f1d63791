"""How the answers for the rows of a table change."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import spell
from treegen.evaluation.diff.cases import Case
from treegen.tree.ensemble import Model
from treegen.tree.outputs import Answers
from treegen.tree.statistics import Moments

# A smaller move is slight: in probability, and in standard deviations of a label.
_SLIGHT_SHARE, _SLIGHT_DEVIATIONS = 0.02, 0.04
# A large move is this many times that.
LARGE = 5
# What stands for the label of a model of numbers, where it does not abstain.
_A_NUMBER = "a number"

Answered = tuple[Answers, Array]


def slight_move(model: Model) -> float:
    """A round number, or 0 for a model that does not record its labels' spread."""
    if isinstance(model.training, Moments):
        return float(f"{_SLIGHT_DEVIATIONS * model.training.deviation:.0e}")
    return _SLIGHT_SHARE


@dataclass
class Impact:
    slight: float
    rows: int = 0
    changed: float = 0.0
    # By the old label and the new one, where None is no answer.
    relabelled: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    # The rows that move slightly, moderately and far; and the sum of their moves.
    moved: Floats = field(default_factory=lambda: np.zeros(3))
    total_move: float = 0.0

    def add_cases(self, cases: list[Case]) -> None:
        """Those of two trees."""
        for case in cases:
            if case.is_relabelled and case.rows:
                self.relabelled[_name(case.old), _name(case.new)] += case.rows
        rows = np.array([case.rows or 0 for case in cases])
        self.changed += float(rows.sum())
        self._add_moves(np.array([case.move or 0.0 for case in cases]), rows)

    def add_rows(
        self,
        models: tuple[Model, Model],
        answered: list[Answered],
        weights: Floats,
        *,
        proba: bool,
    ) -> None:
        """`answered` is what each model's `answer` gives for the rows."""
        old, new = map(_labels, models, answered, strict=True)
        relabelled, moves = old != new, np.zeros(len(weights))
        for at in np.flatnonzero(relabelled).tolist():
            self.relabelled[old[at], new[at]] += weights[at]
        if not models[0].classes:
            first, second = (own.predictions[groups] for own, groups in answered)
            moves = np.abs(second - first)
        elif proba:
            moves = _probability_moved(models, answered)
        moves = np.nan_to_num(moves)
        self.rows += len(weights)
        self.changed += float(weights @ (relabelled | (moves > 0)))
        self._add_moves(moves, weights)

    def _add_moves(self, moves: Floats, weights: Array) -> None:
        sizes = np.digitize(moves, [self.slight, LARGE * self.slight])
        self.moved += np.bincount(sizes, weights * (moves > 0), 3)
        self.total_move += float(moves @ weights)


def _name(answer: object) -> str | None:
    if answer is None:
        return None
    return _A_NUMBER if isinstance(answer, float) else spell(answer)


def _labels(model: Model, answered: Answered) -> Array:
    answers, groups = answered
    if not model.classes:
        return np.where(answers.answered, _A_NUMBER, np.array(None))[groups]
    names = np.array([*map(_name, model.classes), None], object)
    return np.asarray(names[answers.class_positions[groups]])


def _probability_moved(models: tuple[Model, Model], answered: list[Answered]) -> Floats:
    old, new = (
        dict(zip(map(spell, model.classes), own.probabilities(groups).T, strict=True))
        for model, (own, groups) in zip(models, answered, strict=True)
    )
    gains = [(shares - old.get(name, 0)).clip(min=0) for name, shares in new.items()]
    return np.asarray(np.sum(gains, axis=0).round(12))
