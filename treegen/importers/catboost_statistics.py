"""CatBoost's target statistics, which are tables from categories to numbers.

A statistic's *elements* are columns of categories, and tests that a row passes or
fails. A test on it is a test on which cells of their grid a row lies in.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.columns.arrays import Array
from treegen.importers.building import Document, check_fields, unknown_part

_FIELDS = """
borders ctr_type elements identifier prior_denomerator prior_numerator scale shift
target_border_idx
"""
_MULTIPLIER = np.uint64(0x4906BA494954CB65)
_EMPTY = 2**64 - 1


class Counts:
    """What training counted for each cell of one grid, by the cell's hash."""

    def __init__(self, stored: Document) -> None:
        check_fields("CatBoost", stored, "counter_denominator hash_map hash_stride")
        entries = np.array(stored["hash_map"], object).reshape(
            -1, stored["hash_stride"]
        )
        keys = np.array([int(key) for key in entries[:, 0]], np.uint64)
        kept = np.argsort(keys)[: np.count_nonzero(keys != _EMPTY)]
        self.keys = keys[kept]
        # The last row is for a cell that training never saw.
        self.counts = np.pad(entries[kept, 1:].astype(float), ((0, 1), (0, 0)))
        self.denominator = stored["counter_denominator"]

    def find(self, axes: Sequence[Sequence[int]]) -> Array:
        """The row of `counts` for each cell, or -1. An axis has its values' hashes."""
        hashes = np.zeros((), np.uint64)
        for axis in axes:
            # CatBoost widens the hash of a category as a signed number.
            own = np.array(axis, np.uint32).view(np.int32).astype(np.uint64)
            hashes = _MULTIPLIER * np.add.outer(hashes, _MULTIPLIER * own)
        rows = self.keys.searchsorted(hashes)
        return np.where(self.keys.take(rows, mode="clip") == hashes, rows, -1)

    def values(self, statistic: Document) -> Array:
        """The statistic for each row of `counts`, in 32 bits as CatBoost has it."""
        check_fields("CatBoost", statistic, _FIELDS)
        counts, nth = self.counts, statistic["target_border_idx"]
        whole: Any = counts.sum(axis=1)
        match statistic["ctr_type"]:
            case "Borders":
                part = counts[:, nth + 1 :].sum(axis=1)
            case "Buckets":
                part = counts[:, nth]
            case "Counter" | "FeatureFreq":
                part, whole = counts[:, 0], self.denominator
            case "BinarizedTargetMeanValue" | "FloatTargetMeanValue":
                part, whole = counts.T
            case other:
                raise unknown_part("CatBoost", f"the statistic {other!r}")
        real = np.float32
        share = (real(part) + real(statistic["prior_numerator"])) / (
            real(whole) + real(statistic["prior_denomerator"])
        )
        return np.asarray((share + real(statistic["shift"])) * real(statistic["scale"]))
