"""Counts of a column's texts over all rows, when only a sample fits in memory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from treegen.columns import arrow
from treegen.tables.kinds.texts import Texts
from treegen.tables.parts import Gathered

MOST_TEXTS = 200_000
_MOST_SHAPES = 2_000
_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)


class Vocabulary:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.is_complete = True
        self._shapes: set[str] = set()

    def add(self, texts: Texts, counts: Iterable[int] | None = None) -> None:
        """`counts` says how many rows each row of `texts` stands for."""
        totals = texts.counts
        if counts is not None:
            weights = np.fromiter(counts, np.float64)
            totals = np.bincount(texts.positions + 1, weights, len(totals) + 1)[1:]
        if self.is_complete:
            pairs = zip(texts.values, map(int, totals.tolist()), strict=True)
            self.counts.update(dict(pairs))
            self.is_complete = len(self.counts) <= MOST_TEXTS
        elif len(self._shapes) < _MOST_SHAPES:
            # Past the limit, keep one text for each pattern of digits, so that a word
            # among many numbers or dates is still seen.
            shapes, places = arrow.encode(arrow.translate(texts.distinct, _SHAPE))
            firsts = np.unique(places, return_index=True)[1].tolist()
            for shape, first in zip(shapes.to_pylist(), firsts, strict=True):
                if shape not in self._shapes:
                    self._shapes.add(shape)
                    self.counts[texts.distinct[first].as_py()] += int(totals[first])

    def widen(self, column: Gathered) -> None:
        """Add to the sample's column the texts that only unsampled rows have."""
        sample = column.joined()
        if not isinstance(sample, Texts):
            return
        values = sample.values + sorted(self.counts.keys() - set(sample.values))
        totals = np.array([self.counts[value] or 1 for value in values], dtype=np.int64)
        column.parts = [
            replace(sample, distinct=arrow.from_texts(values), totals=totals)
        ]
