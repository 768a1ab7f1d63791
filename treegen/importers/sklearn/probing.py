"""Running a pipeline's steps on chosen raw values, to see what features they become.

The pipeline's own arithmetic and encoding give each answer, so none is imitated here.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from treegen.columns.arrays import Array, Floats
from treegen.errors import TreegenError
from treegen.importers.self_check import accepted
from treegen.importers.sklearn.inputs import Input
from treegen.importers.sklearn.steps import MOST_BINS, OUTSIDE, Feature
from treegen.tree.floats import from_ranks, to_ranks

# Lists of values, by the position of their raw column.
Values = Mapping[int, Sequence[Any] | Array]

_CELLS_PER_CALL = 1 << 23
# Where the search for a step's edges starts. Small whole numbers and rows of nines
# are the likeliest to be treated apart.
_SIZES = np.hstack(
    [
        np.arange(1000),
        10.0 ** np.arange(4, 10) - 1,
        np.geomspace(1e-6, 1e12, 400),
        [1e-300, 1e38, 1e150, 1e300],
    ]
)


@dataclass(frozen=True)
class Prober:
    # The pipeline's steps before its model.
    steps: list[Any]
    inputs: list[Input]
    features: list[Feature]
    # Whether the pipeline was fitted on a frame, and so finds columns by name.
    is_named: bool

    def rows(self, values: Values, n_rows: int) -> Any:
        """Rows for the pipeline. A list that is short or absent is filled up."""
        frame = pd.DataFrame(
            {
                source.column.name: source.cells(values.get(at, ()), n_rows)
                for at, source in enumerate(self.inputs)
            }
        )
        return frame if self.is_named else frame.to_numpy()

    def outcomes(
        self, values: Values, features: Collection[int], absent: float = 0.0
    ) -> dict[int, Array]:
        """Each feature's results for the values of its column.

        A feature depends on one column, so the lists need not belong together.
        `absent` stands for an entry that a sparse matrix leaves out.
        """
        parts: dict[int, list[Array]] = {at: [] for at in features}
        step = 1 + _CELLS_PER_CALL // (len(self.inputs) + len(self.features))
        for start in range(0, _longest(values), step):
            some = {at: own[start : start + step] for at, own in values.items()}
            # The search passes through numbers whose results overflow.
            with config_context(assume_finite=True):
                matrix = self._transform(some)
            for at, own in parts.items():
                count = len(some[self.features[at].source])
                own.append(_column(matrix, at, absent)[:count])
        return {at: np.concatenate(own) for at, own in parts.items()}

    def without_rejected(self) -> Prober:
        """The same, less the missing and unseen values at which a step fails."""
        inputs = list(self.inputs)
        for kind in ("missing", "unseen"):
            asked = {at: getattr(source, kind) for at, source in enumerate(inputs)}
            for at in asked.keys() - self._taken(asked):
                inputs[at] = replace(inputs[at], **{kind: ()})  # type: ignore[arg-type]
        return replace(self, inputs=inputs)

    def pieces(self, cuts: Mapping[int, Floats]) -> dict[int, Floats]:
        """For each raw column of numbers, the last float of each of its pieces.

        `cuts` has thresholds by feature. Within a piece no feature passes a threshold,
        so any test has one result. Between two floats whose results differ, bisection
        finds every edge.
        """
        read: dict[int, list[int]] = {self.features[at].source: [] for at in cuts}
        for at, feature in enumerate(self.features):
            # The bins that no test reads show the way to the others.
            if feature.source in read and (at in cuts or feature.is_binned):
                read[feature.source].append(at)

        def places(ranks: Mapping[int, Array]) -> dict[int, Array]:
            """By column, float and feature: where the result lies among the cuts."""
            asked = {
                at: self.inputs[at].past_marker(from_ranks(r))
                for at, r in ranks.items()
            }
            found = self.outcomes(asked, [f for at in ranks for f in read[at]])
            for at, results in found.items():
                numbers = results.astype(np.float64)
                place: Array = np.searchsorted(cuts.get(at, [0.5]), numbers)
                if self.features[at].is_discrete:
                    place = numbers
                found[at] = np.where(np.isnan(numbers), -np.inf, place)
            return {at: np.column_stack([found[f] for f in read[at]]) for at in ranks}

        grids = self._grids(read)
        gaps = {
            at: _Gaps(grids[at][:-1], grids[at][1:], found[:-1], found[1:]).changing()
            for at, found in places(grids).items()
        }
        while middles := {at: g.middles for at, g in gaps.items() if g.is_wide}:
            for at, found in places(middles).items():
                gaps[at] = gaps[at].halved(found)
                n_cuts = sum(len(cuts.get(f, ())) for f in read[at])
                if len(gaps[at].lows) > 4 * n_cuts + MOST_BINS:
                    raise irregular(self.inputs[at])
        return {
            at: from_ranks(np.append(np.sort(own.lows), grids[at][-1]))
            for at, own in gaps.items()
        }

    def _grids(self, columns: Collection[int]) -> dict[int, Array]:
        """The ranks of many numbers; only positive ones if a step takes no others."""
        grids = {
            at: np.unique(np.hstack([-_SIZES, _SIZES, self.inputs[at].seen]))
            for at in columns
        }
        with config_context(assume_finite=True):
            whole = self._taken(grids)
        return {
            at: to_ranks(grid if at in whole else grid[grid > 0])
            for at, grid in grids.items()
        }

    def _taken(self, values: Values) -> list[int]:
        """The columns whose values the steps take."""
        return accepted(
            list(values), lambda some: self._transform({at: values[at] for at in some})
        )

    def _transform(self, values: Values) -> Any:
        matrix = self.rows(values, _longest(values))
        for step in self.steps:
            matrix = step.transform(matrix)
        return matrix.tocsc() if hasattr(matrix, "tocsc") else matrix


@dataclass(frozen=True)
class _Gaps:
    """Ranges of floats, as ranks, with the results at both ends."""

    lows: Array
    highs: Array
    at_lows: Array
    at_highs: Array

    @property
    def is_wide(self) -> bool:
        return bool((self.lows + 1 < self.highs).any())

    @property
    def middles(self) -> Array:
        middles: Array = self.lows + (self.highs - self.lows) // 2
        return middles

    def changing(self) -> _Gaps:
        kept = (self.at_lows != self.at_highs).any(axis=1) & (self.lows < self.highs)
        return _Gaps(*(part[kept] for part in vars(self).values()))

    def halved(self, at_middles: Array) -> _Gaps:
        return _Gaps(
            np.hstack([self.lows, self.middles]),
            np.hstack([self.middles, self.highs]),
            np.vstack([self.at_lows, at_middles]),
            np.vstack([at_middles, self.at_highs]),
        ).changing()


def irregular(source: Input) -> TreegenError:
    return TreegenError(
        f"treegen cannot fold away the steps on {source.column.name!r}: their results "
        f"do not follow the order of its numbers closely enough. {OUTSIDE}"
    )


def _longest(values: Values) -> int:
    return max([1, *map(len, values.values())])


def _column(matrix: Any, at: int, absent: float) -> Array:
    if hasattr(matrix, "tocsc"):
        stored = slice(*matrix.indptr[at : at + 2])
        column = np.full(matrix.shape[0], absent)
        column[matrix.indices[stored]] = matrix.data[stored]
        return column
    is_pandas = isinstance(matrix, pd.DataFrame)
    return np.asarray(matrix.iloc[:, at] if is_pandas else matrix[:, at]).ravel()
