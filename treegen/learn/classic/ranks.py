"""Columns coded without loss: categories as they are, numbers by rank."""

from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.parallel import parallel_map
from treegen.tables.examples import Examples


class Ranks(NamedTuple):
    codes: Array  # by column and row, with 0 for missing
    n_codes: Array
    ordered: Array
    # A number's value is `values[offsets[column] + code]`.
    offsets: Array
    values: Floats


def rank_columns(examples: Examples) -> Ranks:
    codes = np.empty((len(examples.columns), len(examples)), np.uint32)

    def rank(at: int) -> Floats:
        column, array = examples.columns[at], examples.arrays[at]
        if not column.kind.is_ordered:
            codes[at] = array + 1
            return np.zeros(len(column.values) + 1)
        distinct, positions = np.unique(array, return_inverse=True)
        codes[at] = np.where(np.isnan(array), 0, positions + 1)
        return np.append(np.nan, distinct[~np.isnan(distinct)])

    values = parallel_map(rank, range(len(codes)), worthwhile=codes.size > 200_000)
    n_codes = np.array([len(part) for part in values], np.int64)
    return Ranks(
        codes,
        n_codes,
        np.array([column.kind.is_ordered for column in examples.columns], np.bool_),
        np.cumsum(n_codes) - n_codes,
        np.concatenate([np.empty(0), *values]),
    )
