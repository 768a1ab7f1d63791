"""The learning options, declared once for every interface."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.wording import decimal

if TYPE_CHECKING:
    from treegen.tables.weighing import Weighing

ALGORITHMS = ("compact", "scorecard", "c45", "id3")
EFFORTS = ("fast", "normal", "thorough")
TASKS = ("classification", "regression")
OBJECTIVES = ("accuracy", "log-loss")
LINKS = ("log",)
UNSEEN_RULES = ("fallback", "abstain")
_TREES = ("compact", "c45", "id3")
# The options that only some algorithms take.
_TAKEN_BY = {
    "monotone": ("compact", "scorecard"),
    **dict.fromkeys(("objective", "split_first"), ("compact",)),
    **dict.fromkeys(("max_leaves", "max_depth", "prune"), _TREES),
    **dict.fromkeys(("max_tests", "interactions", "link", "points"), ("scorecard",)),
}
# Sums of points then stay exact in every target.
_MOST_POINTS = 100_000


@dataclass(frozen=True)
class LearningOptions:
    label: str | None = None
    algorithm: str = "compact"
    task: Literal["classification", "regression"] | None = None
    weight: str | None = None
    count: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    max_leaves: int | None = None
    max_depth: int | None = None
    min_leaf: int | None = None
    max_tests: int | None = None
    interactions: bool = True
    link: str | None = None
    # SCORE:ODDS:DOUBLE. Three numbers are taken too.
    points: str | None = None
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None
    unseen: Literal["fallback", "abstain"] = "fallback"
    effort: str = "normal"
    objective: str = "accuracy"
    monotone: Mapping[str, str] | None = None
    split_first: str | None = None
    prune: bool = True
    threshold: Mapping[Any, float] | None = None
    recall: Mapping[Any, float] | None = None
    positive: Any = None

    def __post_init__(self) -> None:
        for name in ("ignore", "keep", "categorical"):
            names = getattr(self, name)
            listed = [names] if isinstance(names, str) else names
            object.__setattr__(self, name, () if listed is None else tuple(listed))
        self._check_choice("algorithm", ALGORITHMS)
        if self.task is not None:
            self._check_choice("task", TASKS)
        self._check_choice("effort", EFFORTS)
        self._check_choice("unseen", UNSEEN_RULES)
        self._check_choice("objective", OBJECTIVES)
        if self.link is not None:
            self._check_choice("link", LINKS)
        if self.points is not None:
            text = ":".join(map(decimal, read_points(self.points)))
            object.__setattr__(self, "points", text)
        self._check_monotone()
        self._check_algorithm()
        self._check_count("max_tests", 0)
        self._check_count("max_leaves", 1)
        self._check_count("max_depth", 0)
        if self.split_first is not None and (
            self.max_leaves == 1 or self.max_depth == 0
        ):
            raise TreegenError(
                f"{option('split_first')} needs a test, for which "
                f"{option('max_leaves', 1)} and {option('max_depth', 0)} leave no room."
            )
        self._check_count("min_leaf", 1)
        if self.threshold is not None or self.recall is not None:
            from treegen.tree.decisions import check_decision

            check_decision(self.threshold, self.recall)
        weights = self.class_weight
        if weights not in (None, "balanced") and not (
            isinstance(weights, Mapping) and all(map(_is_weight, weights.values()))
        ):
            raise TreegenError(
                f"{option('class_weight')} takes 'balanced', or a number above 0 for "
                f"each label that it names, not {weights!r}."
            )

    @classmethod
    def split(
        cls, keywords: Mapping[str, Any]
    ) -> tuple[LearningOptions, dict[str, Any]]:
        """The learning options among `keywords`, and the reading options."""
        rest = dict(keywords)
        for switch in ("prune", "interactions"):
            if f"no_{switch}" in rest:
                rest[switch] = not rest.pop(f"no_{switch}")
        own = {f.name: rest.pop(f.name) for f in fields(cls) if f.name in rest}
        if rest:
            # Imported late, so that `--help` does not wait for NumPy.
            from treegen.tables.options import check_keyword

            for keyword in rest:
                check_keyword(keyword, [f.name for f in fields(cls)])
        return cls(**own), rest

    @property
    def weighing(self) -> Weighing:
        from treegen.tables.weighing import Weighing

        return Weighing(self.weight, self.count)

    def changed(self) -> dict[str, Any]:
        """For `Origin.options`: the algorithm, and each other option that was set."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {"algorithm": self.algorithm} | {
            name: _as_json(value)
            for name, value in values.items()
            if name != "label" and value != getattr(LearningOptions, name)
        }

    def _check_monotone(self) -> None:
        ways = self.monotone
        if ways is not None and not (
            isinstance(ways, Mapping)
            and all(w in ("up", "down") for w in ways.values())
        ):
            raise TreegenError(
                f"{option('monotone')} takes up or down for each column, not {ways!r}."
            )

    def _check_algorithm(self) -> None:
        for name, takers in _TAKEN_BY.items():
            value = getattr(self, name)
            is_set = value not in (getattr(LearningOptions, name), {})
            if is_set and self.algorithm not in takers:
                given = option(name, value if isinstance(value, bool) else None)
                raise TreegenError(
                    f"{given} needs {option('algorithm', takers[0])}, not "
                    f"{self.algorithm}."
                )

    def _check_choice(self, name: str, choices: tuple[str, ...]) -> None:
        value = getattr(self, name)
        if value not in choices:
            raise TreegenError(
                f"{option(name)} is one of {', '.join(choices)}, not {value!r}."
            )

    def _check_count(self, name: str, least: int) -> None:
        value = getattr(self, name)
        if value is not None and not (
            isinstance(value, Integral) and int(value) >= least
        ):
            raise TreegenError(
                f"{option(name)} takes a whole number from {least} up, not {value!r}."
            )


def read_points(given: Any) -> tuple[float, float, float]:
    """SCORE, ODDS and DOUBLE."""
    with suppress(TypeError, ValueError):
        score, odds, double = map(
            float, given.split(":") if isinstance(given, str) else given
        )
        if (
            abs(score) <= _MOST_POINTS
            and 1 / _MOST_POINTS <= odds <= _MOST_POINTS
            and 1 <= double <= _MOST_POINTS
        ):
            return score, odds, double
    raise TreegenError(
        f"{option('points')} takes SCORE:ODDS:DOUBLE, not {given!r}. With "
        f"{option('points', '600:50:20')}, 600 points mean odds of 50 to 1, and 20 "
        "more double them. ODDS is above 0, DOUBLE at least 1, and none above "
        f"{_MOST_POINTS:,}."
    )


def _is_weight(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < math.inf


def _as_json(value: Any) -> Any:
    """In the types that a saved tree gives back."""
    from treegen.columns.cells import spell

    if isinstance(value, Mapping):
        return {
            spell(k): v if isinstance(v, str) else float(v) for k, v in value.items()
        }
    if isinstance(value, tuple):
        return list(map(str, value))
    if isinstance(value, bool):
        return value
    return int(value) if isinstance(value, Integral) else spell(value)
