"""Making a card's points short, or whole."""

import math
from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Floats
from treegen.learn.options import read_points
from treegen.learn.scorecard import settings
from treegen.learn.scorecard.blocks import CardBlock
from treegen.learn.scorecard.fit import Fit
from treegen.learn.scorecard.losses import Targets
from treegen.learn.scorecard.search import Search
from treegen.tree.links import Link


class Scale(NamedTuple):
    """The link takes `(sum of points - centre) * slope`."""

    # The decimal places of a bin's points, and of the base.
    digits: int
    base_digits: int
    centre: float = 0.0
    slope: float = 1.0

    @classmethod
    def for_lenders(cls, points: str, positive: int) -> Scale:
        """That of `--points`, on which the `positive` class scores low."""
        score, odds, double = read_points(points)
        slope = math.log(2) / double
        centre = score - double * math.log2(odds)
        return cls(0, 0, centre, -slope if positive else slope)


def round_points(search: Search, real: Targets, scale: Scale | None) -> Scale:
    """Centre each block's points on 0, and round them on `scale` or a suitable one.

    `real` has the labels of the search's first rows, which are not synthetic.
    """
    fit, shift = search.fit, 0.0
    for block in search.used:
        rows = [fit.targets.weights @ own.holds for own in block.bins]
        mean = float(np.average([own.points for own in block.bins], weights=rows))
        for own in block.bins:
            own.points -= mean
    if scale is None:
        digits = -math.floor(math.log10(settings.POINT_STEP * _unknown_of_a_row(fit)))
        scale = Scale(digits, digits + 1)
    else:
        shift = _shift_for_a_whole_base(search, real, scale)
    for block in search.used:
        for own in block.bins:
            own.points = round(own.points / scale.slope + shift, scale.digits) + 0.0
        _merge_equal_bins(block, search)
        if not block.n_tests:
            block.bins[0].points = 0.0
    return scale


def _shift_for_a_whole_base(search: Search, real: Targets, scale: Scale) -> float:
    """What to add to all points before they are rounded.

    Rounding the base would move every row's odds the same way. With the right shift,
    the base that suits the rounded points is nearly whole already.
    """
    holds = [own.holds[: len(real.values)] for own in search.bins]
    points = np.array([own.points for own in search.bins])
    scores = np.zeros(len(real.values))
    for rows, own in zip(holds, points.tolist(), strict=True):
        scores += own * rows
    base = real.base_for(scores)
    curvatures = real.slopes(scores + base)[1]
    shares = np.array([curvatures @ rows for rows in holds]) / curvatures.sum()
    exact = points / scale.slope

    def miss(shift: float) -> float:
        gained = shares @ (np.round(exact + shift) - exact)
        return abs(math.remainder(scale.centre + base / scale.slope - gained, 1))

    return min(settings.SHIFTS, key=lambda shift: round(miss(shift), 6))


def _unknown_of_a_row(fit: Fit) -> float:
    """How far a row's own score is from the card's, roughly."""
    if fit.targets.link is not Link.IDENTITY:
        return 1.0 if fit.targets.link is Link.SIGMOID else 0.1
    spreads: list[Floats] = [fit.targets.values - fit.scores, fit.targets.values / 100]
    # A median, since an outlier must not make every other row's points coarse.
    found = (float(np.median(np.abs(each - np.median(each)))) for each in spreads)
    return max(found) or float(np.ptp(fit.targets.values)) / 1000


def _merge_equal_bins(block: CardBlock, search: Search) -> None:
    while equal := [
        pair
        for pair in block.mergeable(search.binned.ordered)
        if pair[0].points == pair[1].points
    ]:
        block.merge(*equal[0])
