"""Repeating an evaluation for models of several sizes."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from treegen.evaluation.held_out.aims import Aim, aim_of
from treegen.evaluation.held_out.figures import Figures
from treegen.learn.fitting import Progress
from treegen.learn.options import LearningOptions

# Evaluates trees that are learned with these options.
Trial = Callable[[LearningOptions, Progress], Figures]

ROUND_SIZES = sorted([5, *(step << shift for shift in range(24) for step in (2, 3))])
_MOST_SIZES = 16
# Limits rise to this many times the best one so far, and at least to the second
# number: a few more leaves often change nothing, where twice as many do.
_REACH, _LEAST_REACH = 3, 16
# Past the usual size, a limit that no tree fills this far is as good as any higher one.
_FAR_BELOW = 0.75


class SizeComparison(NamedTuple):
    aim: Aim
    # From small to large.
    sizes: tuple[Figures, ...]

    @property
    def best(self) -> Figures:
        return min(self.sizes, key=self.aim.loss)

    @property
    def suggested(self) -> Figures:
        """The smallest within one standard error of the best."""
        most = self.aim.loss(self.best) + self.aim.measure(self.best).standard_error
        return next(size for size in self.sizes if self.aim.loss(size) <= most)


def across_sizes(
    trial: Trial, options: LearningOptions, progress: Progress
) -> tuple[Figures, SizeComparison]:
    """The figures for `options`, and those for other limits on leaves or tests."""
    usual = trial(options, part_of(progress, 0, _MOST_SIZES))
    aim = aim_of(options, usual)
    search = _smaller_cards if options.algorithm == "scorecard" else _other_trees
    tried = search(trial, options, progress, usual, aim)
    best_by_size: dict[float, Figures] = {}
    for result in sorted(tried, key=lambda each: (aim.size(each), aim.loss(each))):
        best_by_size.setdefault(aim.size(result), result)
    return usual, SizeComparison(aim, tuple(best_by_size.values()))


def _smaller_cards(
    trial: Trial, options: LearningOptions, progress: Progress, usual: Figures, aim: Aim
) -> list[Figures]:
    """A limit above the size that a card chooses changes nothing."""
    tried = [replace(usual, max_tests=options.max_tests)]
    limits = [limit for limit in (1, *ROUND_SIZES) if limit < aim.size(usual)]
    for at, limit in enumerate(limits, 1):
        step = part_of(progress, at, len(limits) + 1)
        result = trial(replace(options, max_tests=limit), step)
        tried.append(replace(result, max_tests=limit))
    return tried


def _other_trees(
    trial: Trial, options: LearningOptions, progress: Progress, usual: Figures, aim: Aim
) -> list[Figures]:
    """The limits rise while larger trees do better.

    A limit tells `compact` what size will do, so one above the size that it would
    choose can give a larger tree.
    """

    def reach() -> float:
        best = min(tried, key=lambda result: (aim.loss(result), aim.size(result)))
        size = max(best.max_leaves or 0, aim.size(usual))
        return max(_REACH * size, _LEAST_REACH) if aim.loss(best) > 0 else size

    tried = [replace(usual, max_leaves=options.max_leaves)]
    limits = [n for n in ROUND_SIZES if n < (options.max_leaves or n + 1)]
    if sum(limit < aim.size(usual) for limit in limits) >= _MOST_SIZES:
        limits = [limit for limit in limits if limit.bit_count() == 1]
    expected = sum(limit <= reach() for limit in limits) + 1
    for at, limit in enumerate(limits, 1):
        if limit > reach():
            break
        step = part_of(progress, at, expected)
        result = trial(replace(options, max_leaves=limit), step)
        tried.append(replace(result, max_leaves=limit))
        largest = max(tally.model.n_leaves for tally in result.tallies)
        if limit >= max(_LEAST_REACH, usual.segments) and largest < _FAR_BELOW * limit:
            break
    return tried


def part_of(progress: Progress, at: int, count: int) -> Progress:
    return lambda share: progress(min((at + share) / count, 1.0))
