"""The points of all of a card's bins, fitted together by Newton's method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.scorecard.blocks import Bin
from treegen.learn.scorecard.losses import Targets

# Rows are multiplied out this many at a time, which bounds the memory.
_ROWS_AT_ONCE = 8_192
_MOST_HALVINGS = 8


class Equations(NamedTuple):
    """The loss around the present points, to the second order.

    The unknowns are the changes to the base score, to each bin, and to any further sets
    of rows.
    """

    # By unknown and row: whether the unknown adds to that row's score.
    design: Array
    hessian: Floats
    gradient: Floats

    def change_of_scores(self, changes: Floats) -> Floats:
        scores = np.zeros(self.design.shape[1])
        for rows, change in zip(self.design, changes.tolist(), strict=True):
            scores += change * rows
        return scores


class Fit:
    def __init__(self, targets: Targets, ridge_rows: float) -> None:
        self.targets, self.base = targets, targets.constant_score
        self.scores = np.full(len(targets.values), self.base)
        curvature = targets.slopes(self.scores)[1].sum()
        # That of a row of weight 1, at the constant score.
        self.usual_curvature = float(curvature / targets.weights.sum())
        self.ridge = ridge_rows * self.usual_curvature

    def equations(self, bins: list[Bin], further: Sequence[Array] = ()) -> Equations:
        slopes, curvatures = self.targets.slopes(self.scores)
        everyone = np.ones(len(slopes), bool)
        design = np.array([everyone, *(own.holds for own in bins), *further])
        hessian, gradient = np.zeros((len(design), len(design))), np.zeros(len(design))
        roots = np.sqrt(curvatures)
        for start in range(0, len(slopes), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            scaled = design[:, rows] * roots[rows]
            hessian += scaled @ scaled.T
            gradient += scaled @ (slopes[rows] / roots[rows])
        but_the_base = np.arange(1, len(design))
        hessian[but_the_base, but_the_base] += self.ridge
        gaps = np.array([own.points - own.prior for own in bins])
        gradient[1 : len(bins) + 1] -= self.ridge * gaps
        return Equations(design, hessian, gradient)

    def improve(self, bins: list[Bin]) -> Equations:
        """Take one step, and return the equations that gave it."""
        equations = self.equations(bins)
        step: Floats = np.linalg.solve(equations.hessian, equations.gradient).astype(
            float
        )
        change, loss = equations.change_of_scores(step), self.targets.loss(self.scores)
        # Far from the best points, a full step can overshoot. The ridge may raise the
        # loss a little on purpose.
        for _ in range(_MOST_HALVINGS):
            if self.targets.loss(self.scores + change) <= 1.02 * loss:
                break
            step, change = step / 2, change / 2
        self.move(bins, step, change)
        return equations

    def move(self, bins: list[Bin], step: Floats, change_of_scores: Floats) -> None:
        self.base += float(step[0])
        for own, change in zip(bins, step[1:].tolist(), strict=True):
            own.points += change
        self.scores = self.scores + change_of_scores
