"""The histogram of one column at one node: the weight of each class at each code.

It is sparse. It has one *group* for each code present, in ascending order, and a group
is a run of *entries*, each a class and a weight. So its size follows the rows, never
the number of codes times the number of classes.
"""

from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.kernels.jit import compiles_as, kernel
from treegen.learn.kernels.rows import LEVELS, Rows, add_up, add_up_levels

_MOST_CELLS = 1 << 18
_FEW_ROWS = 32
_POSITION_BITS = 32
# Columns are counted this many at a time, each in its own *lane*. They share the
# reading of a row, and one's addition need not wait for another's.
LANES = 4


class Histogram(NamedTuple):
    """Its indices are unsigned, so that Numba does not test for negative ones."""

    totals: Floats  # of the node
    classes: Array  # those present at the node
    codes: Array  # of each group
    starts: Array  # of each group's entries
    entry_classes: Array
    entry_weights: Floats
    # Whether labels are levels, each of which is shared between classes 0 and 1.
    of_levels: bool

    @classmethod
    def with_room(
        cls, n_rows: int, n_codes: int, n_classes: int, of_levels: bool = False
    ) -> Histogram:
        n_groups, n_entries = min(n_rows, n_codes), 2 * n_rows + 1
        return cls(
            np.empty(n_classes),
            np.empty(n_classes, np.uint32),
            np.empty(n_groups + 1, np.uint32),
            np.empty(n_groups + 1, np.uint32),
            np.empty(n_entries, np.uint32),
            np.empty(n_entries),
            of_levels,
        )


class Scratch(NamedTuple):
    """Space for counting, which is too costly to allocate for each column."""

    cells: Floats  # the weight by code, class and lane
    seen: Array  # by code and lane: whether a row has it
    keys: Array  # for sorting

    @classmethod
    def with_room(cls, n_rows: int, n_codes: int, n_classes: int) -> Scratch:
        n_cells = min(n_codes * n_classes, _MOST_CELLS)
        cells = np.empty(LANES * n_cells)
        seen = np.empty(LANES * min(n_codes, n_cells), np.bool_)
        return cls(cells, seen, np.empty(2 * n_rows + 256, np.int64))


def uncompiled_steps(node_sizes: Array, n_codes: Array, n_classes: int) -> float:
    """About how long uncompiled Python takes to count and score these columns."""
    entries = min(
        float(node_sizes.sum()) * len(n_codes),
        float(n_codes.sum()) * n_classes * len(node_sizes),
    )
    return 20.0 * len(node_sizes) * len(n_codes) + 4 * entries


@kernel
def count_classes(rows: Rows, histogram: Histogram) -> tuple[int, float]:
    """Add up a node's rows. Returns how many classes it has, and any squared error."""
    squared_error = 0.0
    if histogram.of_levels:
        squared_error = add_up_levels(rows, histogram.totals)
    else:
        add_up(rows, histogram.totals)
    n_present = 0
    for label in range(len(histogram.totals)):
        if histogram.totals[label] > 0:
            histogram.classes[n_present] = label
            n_present += 1
    return n_present, squared_error


@kernel
def count_column(
    codes: Array,
    n_codes: Array,
    columns: Array,
    rows: Rows,
    n_present: int,
    histogram: Histogram,
    scratch: Scratch,
    lane: int,
) -> tuple[int, int]:
    """Fill `histogram` for the first of `columns`. The others are those to come.

    Returns the number of groups, and the `lane` for the next call. Start with 0.
    """
    n_rows, n_classes = len(rows.ids), len(histogram.classes)
    # Many rows are counted into a dense table, and few are sorted by code.
    most = min(32 * n_rows // (n_classes + 2) + 4, _MOST_CELLS // n_classes)
    if n_present > 4:
        most = min(most, (4 * n_rows + 16) // n_present)
    column = columns[0]
    if n_codes[column] > most:
        at = _sort_keys(codes[column], n_codes[column], rows.ids, scratch.keys)
        return _group_rows(scratch.keys, at, rows, histogram), lane
    if lane == 0:
        second = _next_dense(columns, 0, n_codes, most)
        third = _next_dense(columns, second, n_codes, most)
        fourth = _next_dense(columns, third, n_codes, most)
        batch = column, columns[second], columns[third], columns[fourth]
        _add_to_cells(
            codes, n_codes, batch, rows, n_classes, histogram.of_levels, scratch
        )

    cells, present, starts = scratch.cells, histogram.codes, histogram.starts
    classes, weights = histogram.entry_classes, histogram.entry_weights
    n_groups = _list_seen(scratch.seen, lane, n_codes[column], present)
    n_entries = starts[0] = 0
    for group in range(n_groups):
        first = int(present[group]) * n_classes
        for at in range(n_present):
            label = histogram.classes[at]
            weight = cells[(first + label) * LANES + lane]
            # With two classes, groups of one length make the later loops predictable.
            if n_present == 2 or weight > 0:
                classes[n_entries], weights[n_entries] = label, weight
                n_entries += 1
        starts[group + 1] = n_entries
    return n_groups, (lane + 1) % LANES


@kernel
def _next_dense(columns: Array, place: int, n_codes: Array, most: int) -> int:
    """The next place whose column has at most `most` codes, or else the same one."""
    for later in range(place + 1, len(columns)):
        if n_codes[columns[later]] <= most:
            return later
    return place


def _add_to_cells_loop(
    codes: Array,
    n_codes: Array,
    batch: tuple[int, ...],
    rows: Rows,
    n_classes: int,
    of_levels: bool,
    scratch: Scratch,
) -> None:
    (ids, labels, weights), cells, seen = rows, scratch.cells, scratch.seen
    most = 0
    for column in batch:
        most = max(most, n_codes[column])
    for cell in range(LANES * most * n_classes):
        cells[cell] = 0.0
    for code in range(LANES * most):
        seen[code] = False
    # Unsigned indices need no test for a negative one.
    one, two, three, lanes = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(LANES)
    width = np.uint64(LANES * n_classes)
    first, second = codes[batch[0]], codes[batch[1]]
    third, fourth = codes[batch[2]], codes[batch[3]]
    for side in range(1 + of_levels):
        for at in range(len(ids)):
            row, label, part = ids[at], np.uint64(labels[at]), weights[at]
            if of_levels:
                upper = part * (label / LEVELS)
                label, part = np.uint64(side), upper if side else part - upper
            # All are read before any is written, which the processor does far faster.
            a, b, c, d = first[row], second[row], third[row], fourth[row]
            offset = label * lanes
            cells[a * width + offset] += part
            cells[b * width + offset + one] += part
            cells[c * width + offset + two] += part
            cells[d * width + offset + three] += part
            seen[a * lanes] = seen[b * lanes + one] = True
            seen[c * lanes + two] = seen[d * lanes + three] = True


@compiles_as(_add_to_cells_loop)
def _add_to_cells(
    codes: Array,
    n_codes: Array,
    batch: tuple[int, ...],
    rows: Rows,
    n_classes: int,
    of_levels: bool,
    scratch: Scratch,
) -> None:
    for lane, column in enumerate(batch):
        if lane and column == batch[lane - 1]:
            break
        own, size = codes[column].take(rows.ids).astype(np.intp), n_codes[column]
        scratch.seen[lane::LANES][:size] = np.bincount(own, minlength=size) > 0
        cells = scratch.cells[lane::LANES][: size * n_classes]
        if of_levels:
            upper = rows.weights * (rows.labels / LEVELS)
            cells[::2] = np.bincount(own, rows.weights - upper, size)
            cells[1::2] = np.bincount(own, upper, size)
        else:
            cells[:] = np.bincount(
                own * n_classes + rows.labels, rows.weights, len(cells)
            )


@kernel
def _list_seen(seen: Array, lane: int, n_codes: int, present: Array) -> int:
    """Fill `present` with the codes that the lane has seen. Returns their number."""
    count = 0
    for code in range(n_codes):
        present[count] = code
        count += int(seen[code * LANES + lane])
    return count


@kernel
def _group_rows(keys: Array, first: int, rows: Rows, histogram: Histogram) -> int:
    """Give each row its own entry, in the order of the sorted keys from `first` on."""
    classes, weights = histogram.entry_classes, histogram.entry_weights
    codes, starts, previous = histogram.codes, histogram.starts, -1
    n_groups = n_entries = starts[0] = 0
    for place in range(first, first + len(rows.ids)):
        code = keys[place] >> _POSITION_BITS
        at = keys[place] & ((1 << _POSITION_BITS) - 1)
        label, weight = rows.labels[at], rows.weights[at]
        if histogram.of_levels:
            upper = weight * (label / LEVELS)
            classes[n_entries], weights[n_entries] = 0, weight - upper
            n_entries += 1
            classes[n_entries], weights[n_entries] = 1, upper
        else:
            classes[n_entries], weights[n_entries] = label, weight
        n_entries += 1
        n_groups += int(code != previous)
        codes[n_groups - 1] = previous = code
        starts[n_groups] = n_entries
    return n_groups


def _sort_keys_loop(column: Array, n_codes: int, ids: Array, room: Array) -> int:
    n = len(ids)
    keys, spare, buckets = room[:n], room[n : 2 * n], room[2 * n : 2 * n + 256]
    for at in range(n):
        keys[at] = (np.int64(column[ids[at]]) << _POSITION_BITS) + at
    if n <= _FEW_ROWS:
        for key in keys:
            rank = 0
            for at in range(n):
                rank += keys[at] < key
            spare[rank] = key
        return n
    # A radix sort, a byte of the code at a time.
    shift, highest = _POSITION_BITS, n_codes - 1
    while highest > 0:
        n_buckets = min(highest + 1, 256)
        for bucket in range(n_buckets):
            buckets[bucket] = 0
        for key in keys:
            buckets[(key >> shift) & 255] += 1
        start = 0
        for bucket in range(n_buckets):
            buckets[bucket], start = start, start + buckets[bucket]
        for key in keys:
            bucket = (key >> shift) & 255
            spare[buckets[bucket]] = key
            buckets[bucket] += 1
        keys, spare = spare, keys
        shift, highest = shift + 8, highest >> 8
    return n * ((shift - _POSITION_BITS) // 8 % 2)


@compiles_as(_sort_keys_loop)
def _sort_keys(column: Array, n_codes: int, ids: Array, room: Array) -> int:
    """Each row's code and position in one integer, sorted. Returns where in `room`."""
    codes = column.take(ids).astype(np.int64)
    room[: len(ids)] = np.sort((codes << _POSITION_BITS) + np.arange(len(ids)))
    return 0
