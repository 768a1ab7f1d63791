"""Sending values into their bins, and rows down binary splits."""

from typing import NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.kernels import jit
from treegen.learn.kernels.entropy import x_log_x
from treegen.learn.kernels.rows import (
    LEVELS,
    BinnedColumns,
    Rows,
    Spans,
    add_up,
    add_up_levels,
    span,
)
from treegen.learn.kernels.splits import ERRORS, VARIANCE

_BLOCK = 512
_ROUTED_TOGETHER = 16


class Nodes(NamedTuple):
    """Binary trees as arrays with one entry for each node."""

    column: Array  # -1 for a leaf
    left: Array  # the right child is `left + 1`
    bits: Array  # one for each code of the column, set for those that go right
    start: Array  # a node has the rows from `start` to `stop`
    stop: Array
    depth: Array
    weight: Floats
    # What the node would answer as a leaf, and the loss of that on its rows.
    answer: Array
    loss: Floats


def partition(
    codes: Array,
    rows: Rows,
    nodes: Nodes,
    parents: Array,
    loss: tuple[int, float],
    n_totals: int,
) -> None:
    """Divide the rows of each split between its children, and summarise those.

    A leaf among `parents` is summarised itself. `loss` is its measure and scale.
    """
    sizes = nodes.stop[parents] - nodes.start[parents]

    def arguments(job: slice) -> tuple[object, ...]:
        room = sizes[job].max(initial=0)
        spare = Rows(*(np.empty(room, array.dtype) for array in rows))
        return (
            codes,
            rows,
            spare,
            nodes,
            parents[job],
            *loss,
            np.empty(n_totals),
        )

    jit.run(_partition, arguments, 5 * sizes, 40 * len(parents) + sizes.sum() / 30)


def route(codes: Array, ids: Array, nodes: Nodes, starts: Array) -> Array:
    """The leaf at which each row ends, if row `ids[i]` starts at node `starts[i]`."""
    ends = starts.astype(np.int64)
    jit.run(
        _route,
        lambda job: (codes, nodes.column, nodes.left, nodes.bits, ids[job], ends[job]),
        jit.Alike(len(ids), 8),
        200 + len(ids) / 5,
    )
    return ends


def codes_present(binned: BinnedColumns, spans: Spans, columns: Array) -> Array:
    """By node and code: whether a row of node `i` has it in `columns[i]`."""
    present = np.zeros((len(columns), binned.n_codes[columns].max(initial=2)), np.bool_)
    bounds = columns.tolist(), spans.starts.tolist(), spans.stops.tolist()
    for marks, column, start, stop in zip(present, *bounds, strict=True):
        marks[binned.codes[column].take(spans.rows.ids[start:stop])] = True
    return present


def place_in_bins(values: Floats, edges: Floats, codes: Array) -> None:
    """Each value's code: one more than the number of edges below it, or 0 for NaN."""
    heap = _as_heap(edges)
    jit.run(
        _place, lambda job: (values, heap, codes), jit.Alike(1, 0), len(values) / 20
    )


def goes_right(bits: Array) -> Array:
    """A split's bits as one boolean for each code."""
    return np.unpackbits(bits, axis=-1, bitorder="little").view(np.bool_)


@jit.kernel
def _partition(
    codes: Array,
    rows: Rows,
    spare: Rows,
    nodes: Nodes,
    parents: Array,
    measure: int,
    scale: float,
    totals: Floats,
) -> None:
    start, stop = nodes.start, nodes.stop
    for parent in parents:
        first, last = parent, parent
        if nodes.column[parent] >= 0:
            own = span(rows, start[parent], stop[parent])
            column, bits = codes[nodes.column[parent]], nodes.bits[parent]
            n_left = _left_first(column, bits, own, spare)
            first, last = nodes.left[parent], nodes.left[parent] + 1
            start[first], stop[last] = start[parent], stop[parent]
            stop[first] = start[last] = start[parent] + n_left
        for node in range(first, last + 1):
            summary = _summarise(
                span(rows, start[node], stop[node]), measure, scale, totals
            )
            nodes.weight[node], nodes.answer[node], nodes.loss[node] = summary


@jit.kernel
def _summarise(
    rows: Rows, measure: int, scale: float, totals: Floats
) -> tuple[float, int, float]:
    """A node's weight, answer and loss."""
    if measure == VARIANCE:
        loss = scale * add_up_levels(rows, totals)
        weight = totals[0] + totals[1]
        return weight, int(LEVELS * totals[1] / weight + 0.5) if weight else 0, loss
    add_up(rows, totals)
    best, weight = 0, 0.0
    for label in range(len(totals)):
        weight += totals[label]
        if totals[label] > totals[best]:
            best = label
    if measure == ERRORS:
        return weight, best, weight - totals[best]
    loss = x_log_x(weight)
    for label in range(len(totals)):
        loss -= x_log_x(totals[label])
    return weight, best, loss


def _left_first_loop(column: Array, bits: Array, rows: Rows, spare: Rows) -> int:
    n_left = n_right = np.uint64(0)
    for at in range(len(rows.ids)):
        row, label, weight = rows.ids[at], rows.labels[at], rows.weights[at]
        code = np.uint64(column[row])
        right = (bits[code >> np.uint64(3)] >> (code & np.uint64(7))) & np.uint64(1)
        # Writing to both sides costs less than a branch that cannot be predicted.
        rows.ids[n_left] = spare.ids[n_right] = row
        rows.labels[n_left] = spare.labels[n_right] = label
        rows.weights[n_left] = spare.weights[n_right] = weight
        n_left += np.uint64(1) - right
        n_right += right
    for moved in range(n_right):
        rows.ids[n_left + moved] = spare.ids[moved]
        rows.labels[n_left + moved] = spare.labels[moved]
        rows.weights[n_left + moved] = spare.weights[moved]
    return np.int64(n_left)  # type: ignore[return-value]


@jit.compiles_as(_left_first_loop)
def _left_first(column: Array, bits: Array, rows: Rows, spare: Rows) -> int:
    """Put the rows that go left first, keeping their order. Returns their number."""
    right = goes_right(bits).take(column.take(rows.ids))
    order = np.argsort(right, kind="stable")
    for array in rows:
        array[:] = array.take(order)
    return len(right) - int(np.count_nonzero(right))


def _route_loop(
    codes: Array, column: Array, left: Array, bits: Array, ids: Array, nodes: Array
) -> None:
    # A level at a time for a block of rows, so that their steps overlap.
    for start in range(0, len(ids), _ROUTED_TOGETHER):
        moving = True
        while moving:
            moving = False
            for at in range(start, min(start + _ROUTED_TOGETHER, len(ids))):
                node = np.uint64(nodes[np.uint64(at)])
                inner = column[node] >= 0
                code = codes[np.uint64(column[node] * inner), ids[np.uint64(at)]]
                child = left[node] + ((bits[node, code >> 3] >> (code & 7)) & 1)
                nodes[np.uint64(at)] += inner * (child - np.int64(node))
                moving |= inner


@jit.compiles_as(_route_loop)
def _route(
    codes: Array, column: Array, left: Array, bits: Array, ids: Array, nodes: Array
) -> None:
    while len(moving := np.flatnonzero(column[nodes] >= 0)):
        at = nodes[moving]
        code = codes[column[at], ids[moving]]
        nodes[moving] = left[at] + ((bits[at, code >> 3] >> (code & 7)) & 1)


def _as_heap(edges: Floats) -> Floats:
    """The edges as a full search tree: node `i` has children `2i` and `2i + 1`."""
    size = 1 << len(edges).bit_length()
    padded = np.append(edges, np.full(size - 1 - len(edges), np.inf))
    steps = (size >> level for level in range(size.bit_length() - 1))
    return np.concatenate(
        [[np.nan], *(padded[step // 2 - 1 :: step] for step in steps)]
    )


def _place_loop(values: Floats, heap: Floats, codes: Array) -> None:
    # A level at a time for a block of rows, which compiles without branches.
    for start in range(0, len(values), _BLOCK):
        block, nodes = values[start : start + _BLOCK], codes[start : start + _BLOCK]
        for row in range(len(block)):
            nodes[row] = 1
        size = 1
        while size < len(heap):
            for row in range(len(block)):
                nodes[row] = 2 * nodes[row] + (heap[nodes[row]] < block[row])
            size *= 2
        for row in range(len(block)):
            nodes[row] += (block[row] == block[row]) - size


@jit.compiles_as(_place_loop)
def _place(values: Floats, heap: Floats, codes: Array) -> None:
    below = np.sort(heap[1:]).searchsorted(values)
    codes[:] = np.where(np.isnan(values), 0, below + 1)
