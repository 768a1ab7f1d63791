"""Choosing a card's tests: adding those that pay, and then dropping those that do not.

All points are fitted together after each round, so a test is judged by what it adds
to the others.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.kernels.rows import BinnedColumns
from treegen.learn.scorecard import settings
from treegen.learn.scorecard.blocks import Bin, CardBlock, CodeTest, lowest_code
from treegen.learn.scorecard.candidates import Candidate, Finder, seeds
from treegen.learn.scorecard.fit import Fit

# A row that the card is sure of has almost no curvature, and so a huge Newton residual.
_LEAST_CURVATURE = 0.05

_Pair = tuple[CardBlock, Bin, Bin, int]


@dataclass(frozen=True)
class Limits:
    max_tests: int
    # By column: 1 if its points may only rise, -1 if they may only fall, else 0.
    directions: Array
    # The least of the table's own rows in a bin, and how many each row stands for. A
    # synthetic row stands for none.
    min_rows: float
    real_rows: Floats


class Search:
    def __init__(
        self,
        binned: BinnedColumns,
        fit: Fit,
        limits: Limits,
        price: Callable[[int, Floats], float],
    ) -> None:
        """`price` gives what a test must gain, given the card's tests and scores."""
        self.binned, self.fit, self.limits, self.price = binned, fit, limits, price
        everyone = np.ones(binned.codes.shape[1], bool)
        self.blocks = [
            CardBlock(
                column, [Bin((CodeTest(column, np.ones(n_codes, bool)),), everyone)]
            )
            for column, n_codes in enumerate(binned.n_codes.tolist())
        ]
        self.random = np.random.default_rng(0)

    @property
    def n_tests(self) -> int:
        return sum(block.n_tests for block in self.blocks)

    @property
    def used(self) -> list[CardBlock]:
        return [block for block in self.blocks if block.n_tests]

    @property
    def bins(self) -> list[Bin]:
        return [own for block in self.used for own in block.bins]

    @property
    def loss(self) -> float:
        return self.fit.targets.loss(self.fit.scores)

    def copy(self) -> Search:
        """A search that goes on from here by itself. Arrays are never changed."""
        other = copy.copy(self)
        other.fit = copy.copy(self.fit)
        other.blocks = [
            CardBlock(block.column, list(map(copy.copy, block.bins)))
            for block in self.blocks
        ]
        return other

    def grow(self, progress: Callable[[float], None], *, interactions: bool) -> None:
        room = math.ceil(settings.ROOM * self.limits.max_tests) + 4
        room = min(room, max(settings.MOST_TESTS, self.limits.max_tests))
        for number in range(1, settings.MOST_ROUNDS + 1):
            if not self._add_tests(room, interactions):
                break
            self.drop_tests(settings.PRICE_TO_STAY, room)
            progress(number / (number + 10))
        self.settle(1.0)

    def settle(self, price_share: float) -> None:
        """Fit the points and drop tests in turn, until neither changes much."""
        steady = 0
        while steady < 3:
            dropped = self.drop_tests(price_share, self.limits.max_tests)
            steady = 0 if dropped else steady + 1

    def drop_tests(self, price_share: float, most: int) -> bool:
        """Improve the points, and merge the bins whose difference does not pay.

        Each merge moves the other points as the equations say that a new fit would.
        """
        bins = self.bins
        equations = self.fit.improve(bins)
        position = {own: at for at, own in enumerate(bins, 1)}
        covariance = np.linalg.inv(equations.hessian)
        before = points = np.array([self.fit.base, *(own.points for own in bins)])
        while pairs := self._mergeable():
            a, b = np.array([(position[x], position[y]) for _, x, y, _ in pairs]).T
            costs, directions = np.array([(p[0].cost, p[3]) for p in pairs]).T
            rises = points[b] - points[a]
            # Turns count only at the full price, once the card has stopped growing.
            if price_share == 1:
                costs = costs + settings.TURN_COST * self._turns(pairs, rises)
            spreads = covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]
            losses = rises**2 / (2 * spreads.clip(min=1e-300) * costs)
            losses[directions * rises < 0] = -1
            at = int(losses.argmin())
            is_paid = losses[at] >= price_share * self._price
            if is_paid and self.n_tests <= most:
                break
            block, first, second, _ = pairs[at]
            block.merge(first, second)
            shared = covariance[a[at]] - covariance[b[at]]
            points = points + shared * rises[at] / spreads[at]
            covariance = covariance - np.outer(shared, shared) / spreads[at]
        if points is before:
            return False
        self.fit.move(
            bins, points - before, equations.change_of_scores(points - before)
        )
        for block in self.blocks:
            if not block.n_tests:
                self.fit.base += block.bins[0].points
                block.bins[0].points = 0.0
        return True

    @property
    def _price(self) -> float:
        return self.price(self.n_tests, self.fit.scores)

    def _mergeable(self) -> list[_Pair]:
        """Pairs of bins, each with the way in which the points must go between them."""
        pairs = []
        for block in self.used:
            way = 0 if block.column is None else self.limits.directions[block.column]
            for first, second in block.mergeable(self.binned.ordered):
                # A missing value has no place in the order.
                pairs.append(
                    (block, first, second, way and way * bool(lowest_code(first)))
                )
        return pairs

    def _turns(self, pairs: list[_Pair], rises: Floats) -> Array:
        """For each pair: how many fewer turns its column's points take if it merges."""
        is_step = [
            block.column is not None
            and self.binned.ordered[block.column]
            and lowest_code(first) > 0
            for block, first, _, _ in pairs
        ]
        # A step follows the one before it if they share a bin.
        follows = np.array([one[2] is other[1] for one, other in pairwise(pairs)], bool)
        follows &= np.logical_and(is_step[:-1], is_step[1:])
        turn = follows & (rises[:-1] * rises[1:] < 0)
        before, after = np.append(False, turn), np.append(turn, False)
        is_inner = np.append(False, follows) & np.append(follows, False)
        return np.asarray(np.where(is_inner, 2 * (before & after), before | after))

    def _add_tests(self, most: int, interactions: bool) -> bool:
        candidates, passing = self._candidates(interactions)
        if not candidates:
            return False
        sets = [
            c.parent.holds & rows for c, rows in zip(candidates, passing, strict=True)
        ]
        _, hessian, gradient = self.fit.equations(self.bins, sets)
        # What is left of the candidates' equations once the card's points follow them.
        n = len(gradient) - len(sets)
        following = np.linalg.solve(hessian[:n, :n], hessian[:n, n:])
        slopes = gradient[n:] - following.T @ gradient[:n]
        hessian = hessian[n:, n:] - hessian[n:, :n] @ following
        costs = np.array([candidate.cost for candidate in candidates])
        before, least = self.n_tests, 0.0
        for _ in range(max(2, math.ceil(settings.ROUND_SHARE * before))):
            gains = slopes**2 / (2 * hessian.diagonal().clip(min=1e-300) * costs)
            at = int(_steady(gains).argmax())
            least = max(least, settings.SHARE_OF_BEST * gains[at])
            price = settings.PRICE_TO_ADD * self._price
            if gains[at] <= max(least, price) or self.n_tests >= most:
                break
            block, parent, test, *_ = candidates[at]
            block.split(parent, test, passing[at])
            if block not in self.blocks:
                self.blocks.append(block)
            costs[[other.parent is parent for other in candidates]] = np.inf
            ratios = hessian[at] / hessian[at, at]
            slopes = slopes - ratios * slopes[at]
            hessian = hessian - np.outer(ratios, hessian[at])
        return self.n_tests > before

    def _candidates(self, interactions: bool) -> tuple[list[Candidate], list[Array]]:
        """The most promising, and for each the rows that pass its test."""
        fit, limits = self.fit, self.limits
        slopes, curvatures = fit.targets.slopes(fit.scores)
        floor = _LEAST_CURVATURE * fit.usual_curvature * fit.targets.weights
        weights = np.maximum(curvatures, floor)
        least = limits.min_rows * _LEAST_CURVATURE * fit.usual_curvature
        finder = Finder(
            self.binned, slopes / weights, weights, least, limits.directions
        )
        on_columns = [block for block in self.blocks if block.column is not None]
        found = finder.in_columns(on_columns)
        # An interaction could undo the order of a monotone column, so it tests none.
        free = np.flatnonzero(limits.directions == 0).tolist()
        if interactions and len(free) > 1:
            begun = [block for block in self.used if block.column is None]
            cut = [block for block in self.used if block.column in free]
            found += finder.interactions(begun, free, are_new=False)
            new = seeds(cut, self.binned, self.random)
            found += finder.interactions(new, free, are_new=True)
        order = np.argsort(-_steady(np.array([c.gain for c in found])), kind="stable")
        candidates, passing = [], []
        for candidate in (found[at] for at in order):
            rows, holds = candidate.test.rows(self.binned), candidate.parent.holds
            sides = (limits.real_rows @ (holds & side) for side in (rows, ~rows))
            if min(sides) >= limits.min_rows:
                candidates.append(candidate)
                passing.append(rows)
            if len(candidates) == settings.CANDIDATES:
                break
        return candidates, passing


def _steady(gains: Floats) -> Array:
    """Without the last bits, in which processors differ, so that ties stay ties."""
    return (gains / (gains.max(initial=0) or 1)).astype(np.float32)
