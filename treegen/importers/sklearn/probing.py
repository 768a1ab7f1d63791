"""Running a pipeline's steps on chosen raw values, to see what features they become.

The pipeline's own arithmetic and encoding give each answer, so none is imitated here.
"""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treegen.columns.arrays import Array, Floats
from treegen.importers.sklearn.inputs import Input
from treegen.importers.sklearn.steps import Feature
from treegen.tree.floats import from_ranks, to_ranks

# By precision: a number beyond any threshold, which scaling still cannot overflow.
_FAR = {32: 1e150, 64: 1e301}
_CELLS_PER_CALL = 1 << 18


@dataclass(frozen=True)
class Prober:
    # The pipeline's steps before its tree.
    steps: list[Any]
    inputs: list[Input]
    features: list[Feature]
    # Whether the pipeline was fitted on a frame, and so finds columns by name.
    is_named: bool
    # The bits of the floats that the model compares.
    precision: int

    def rows(self, values: Mapping[int, Sequence[Any] | Array], n_rows: int) -> Any:
        """Rows for the pipeline, from lists of values by raw column.

        A list that is short or absent is filled up with a value that it takes.
        """
        columns = {}
        for at, source in enumerate(self.inputs):
            given = values.get(at, ())
            cells = np.full(n_rows, source.sample, dtype=source.dtype_for(given))
            cells[: len(given)] = given
            # As a bare array, text would get pandas' own type, in which None is NaN.
            columns[source.column.name] = (
                pd.Series(cells, dtype=object) if source.is_text else cells
            )
        frame = pd.DataFrame(columns)
        return frame if self.is_named else frame.to_numpy()

    def transform(self, values: Mapping[int, Sequence[Any] | Array]) -> Any:
        """The matrix of features, dense or sparse, for lists of values by raw column.

        Each feature depends on one column, so the lists need not belong together.
        """
        matrix = self.rows(values, max(1, *map(len, values.values())))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Encoders warn of the unseen values.
            for step in self.steps:
                matrix = step.transform(matrix)
        return matrix.tocsr() if hasattr(matrix, "tocsr") else np.asarray(matrix)

    def outcomes(self, kind: str, features: Sequence[int]) -> dict[int, Floats]:
        """Each feature's results for the raw values in its Input's field `kind`."""
        asked = {at: getattr(source, kind) for at, source in enumerate(self.inputs)}
        matrix, found = self.transform(asked), {}
        for at in features:
            rows = np.arange(len(asked[self.features[at].source]))
            found[at] = self._pick(matrix, rows, np.full(len(rows), at))
        return found

    def _pick(self, matrix: Any, rows: Array, features: Array) -> Floats:
        """Entries of a dense or sparse matrix, as the floats that the model sees."""
        if not len(rows):
            return np.empty(0)
        with np.errstate(over="ignore"):
            entries = np.asarray(matrix[rows, features], dtype=np.float64).ravel()
            return entries.astype(f"float{self.precision}").astype(np.float64)

    def boundaries(self, features: Array, thresholds: Floats) -> tuple[Floats, Array]:
        """For each test of a number, its threshold on the raw column.

        That is the last float that takes the same branch as the lowest floats. The
        second array says whether that branch is the left one.

        Scaling and rounding keep the order of floats, so a search finds that float. It
        is infinite where all numbers go one way.
        """
        members: dict[int, list[int]] = defaultdict(list)
        rows = np.empty(len(features), np.intp)
        for test, feature in enumerate(features):
            alike = members[self.features[feature].source]
            rows[test] = len(alike)
            alike.append(test)

        def left(ranks: Array) -> Array:
            """Whether each float goes left. `ranks` has a row of them for each test."""
            numbers, width = from_ranks(ranks), ranks.shape[1]
            asked = {
                at: self.inputs[at].past_marker(numbers[tests].ravel())
                for at, tests in members.items()
            }
            places = (rows[:, None] * width + np.arange(width)).ravel()
            values = self._pick(self.transform(asked), places, features.repeat(width))
            return np.less_equal(values.reshape(-1, width), thresholds[:, None])

        # A call costs much and a cell little, so try many floats in each call.
        cells = (rows.max() + 1) * (len(self.inputs) + len(self.features))
        parts = int(np.clip(_CELLS_PER_CALL // cells, 2, 256))
        far = _FAR[self.precision]
        bounds = np.tile(to_ranks(np.array([-far, far])), (len(features), 1))
        first, last = left(bounds).T
        while (bounds[:, 0] + 1 < bounds[:, 1]).any():
            low, high = bounds[:, :1], bounds[:, 1:]
            step = np.maximum(high // parts - low // parts, 1)
            inner = np.minimum(low + step * np.arange(1, parts), high)
            n_same = (left(inner) == first[:, None]).sum(axis=1, keepdims=True)
            marks = np.hstack([low, inner, high])
            bounds = np.take_along_axis(marks, n_same + np.arange(2), axis=1)
        return np.where(first == last, np.inf, from_ranks(bounds[:, 0])), first
