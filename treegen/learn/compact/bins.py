"""Columns coded as a few hundred bins each, so that a node's cost follows its rows."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from treegen.columns.arrays import Array, Floats
from treegen.columns.schema import Column
from treegen.learn import settings
from treegen.learn.examples import weight_of_a_row
from treegen.learn.kernels import jit
from treegen.learn.kernels.partition import place_in_bins
from treegen.learn.kernels.rows import BinnedColumns
from treegen.parallel import parallel_map
from treegen.tables.examples import Examples


@dataclass(frozen=True, eq=False)
class Bins:
    # Of a number column: the largest value of each bin, from code 1 on.
    edges: Floats
    # Whether each of those bins holds just that value.
    exact: bool = True
    # Of a category column: each value's code.
    value_codes: Array = field(default_factory=lambda: np.empty(0, int))
    # The code that its rare values share, or 0.
    rare_code: int = 0


def bin_columns(
    examples: Examples,
    strata: Array,
    *,
    pool_rare: bool,
    edges_of: Callable[[Column, Floats], Floats] | None = None,
) -> tuple[BinnedColumns, list[Bins]]:
    """`strata` is the label of each row. Each stratum gets edges around its range.

    If given, `edges_of` chooses the edges of each column of numbers or dates instead.
    """
    codes = np.empty((len(examples.columns), len(strata)), np.uint16)
    sample = _sample(strata)
    labels = strata[sample]
    sizes = np.bincount(labels)
    rarest = [c for c in np.argsort(sizes, kind="stable") if sizes[c]]
    members = [
        np.flatnonzero(labels == c) for c in rarest[: settings.CLASSES_WITH_OWN_EDGES]
    ]
    unit = weight_of_a_row(examples)
    jit.expect(codes.size / 20)

    def encode(at: int) -> tuple[Bins, int]:
        column, array = examples.columns[at], examples.arrays[at]
        if not column.kind.is_ordered:
            counts = np.bincount(array + 1, examples.weights, len(column.values) + 1)
            bins = _category_bins(counts[1:] / unit, pool_rare)
            codes[at] = np.append(bins.value_codes, 0).astype(np.uint16)[array]
            return bins, bins.value_codes.max(initial=0) + 1
        array = np.ascontiguousarray(array)
        if edges_of:
            bins = Bins(edges_of(column, array), exact=False)
        else:
            bins = _number_bins(array[sample], members, whole=len(labels) == len(array))
        place_in_bins(array, bins.edges, codes[at])
        return bins, len(bins.edges) + 1

    pairs = parallel_map(encode, range(len(codes)), worthwhile=len(strata) > 20_000)
    ordered = np.array([column.kind.is_ordered for column in examples.columns])
    n_codes = np.array([count for _, count in pairs], np.int64)
    return BinnedColumns(codes, n_codes, ordered), [bins for bins, _ in pairs]


def _sample(strata: Array) -> Array | slice:
    """Evenly spaced rows, and more of the rare classes: all rows of the rarest."""
    n_rows = len(strata)
    if n_rows <= settings.ROWS_TO_BIN_WHOLE:
        return slice(None)
    stride = n_rows // settings.BIN_SAMPLE_ROWS
    sizes = np.bincount(strata)
    rare = np.flatnonzero(
        (sizes < settings.BIN_SAMPLE_ROWS_OF_A_CLASS * stride)[strata]
    )
    strides = sizes[strata[rare]] // settings.BIN_SAMPLE_ROWS_OF_A_CLASS + 1
    return np.union1d(
        _scattered(n_rows, stride), rare[np.arange(len(rare)) % strides == 0]
    )


def _scattered(n_rows: int, stride: int) -> Array:
    """One row from each stretch, at random so that no period in the data is missed."""
    starts = np.arange(0, n_rows - stride + 1, stride)
    return starts + np.random.default_rng(0).integers(stride, size=len(starts))


def _category_bins(counts: Floats, pool_rare: bool) -> Bins:
    """A bin for each value. Many rare values share one, so no split lists them."""
    rare = counts < settings.RARE_VALUE_ROWS
    rare &= pool_rare and rare.sum() >= settings.MANY_RARE_VALUES
    rare[np.argsort(-counts, kind="stable")[settings.CATEGORY_BINS - 1 :]] = True
    rare_code = int(np.count_nonzero(~rare)) + 1 if rare.any() else 0
    codes = np.where(rare, rare_code, np.cumsum(~rare))
    return Bins(np.empty(0), True, codes, rare_code)


def _number_bins(values: Floats, members: list[Array], *, whole: bool) -> Bins:
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    lasts = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], len(ordered) > 0))
    distinct = ordered[lasts]
    if len(distinct) <= settings.NUMBER_BINS:
        return Bins(distinct) if whole else Bins(np.union1d(distinct, np.inf), False)
    # A frequent value gets a bin to itself, and no more than one.
    counts = np.diff(lasts, prepend=-1)
    frequent = counts > len(ordered) / settings.NUMBER_BINS
    reached = np.cumsum(np.minimum(counts, len(ordered) / settings.NUMBER_BINS))
    steps = np.linspace(0, reached[-1], settings.NUMBER_BINS - 2 * len(members))[1:-1]
    edges: list[ArrayLike] = [
        distinct[reached.searchsorted(steps)],
        distinct[:-1][frequent[1:]],
        [np.inf],
    ]
    # Where a class begins or ends, a clean rule may have its boundary.
    for rows in members:
        own = values.take(rows)
        edges.append([np.nextafter(np.fmin.reduce(own), -np.inf), np.fmax.reduce(own)])
    merged = np.unique(np.concatenate(edges))
    return Bins(merged[~np.isnan(merged)], False)
