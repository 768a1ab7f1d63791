"""The interpreter, which defines the right answer for every row."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.errors import TreegenError
from treegen.parallel import parallel_map
from treegen.tree.arrays import Array, Indices, read_array
from treegen.tree.cells import MISSING, UNSEEN
from treegen.tree.names import find_name
from treegen.tree.nodes import CategorySplit, Leaf, Split

if TYPE_CHECKING:
    from treegen.tree.model import Tree

ABSTAIN = -1
_ROWS_PER_THREAD = 1 << 18


def read_rows(tree: "Tree", rows: Any) -> tuple[list[Array], int]:
    """A typed array for each of the tree's columns, and the number of rows."""
    raw, n_rows = raw_columns(getattr(rows, "frame", rows) if _is_table(rows) else rows)
    names = [str(name) for name, _ in raw]
    pairs = [(c, raw[find_name(c.name, names)][1]) for c in tree.columns]
    arrays = parallel_map(
        lambda pair: read_array(*pair), pairs, worthwhile=n_rows > _ROWS_PER_THREAD
    )
    return arrays, n_rows


def route(tree: "Tree", arrays: Sequence[Array], n_rows: int) -> Indices:
    """The node at which each row ends, given the tree's columns as typed arrays."""
    ends = np.empty(n_rows, dtype=np.intp)

    def descend(start: int) -> None:
        pending = [(0, np.arange(start, min(start + _ROWS_PER_THREAD, n_rows)))]
        while pending:
            index, rows = pending.pop()
            node = tree.nodes[index]
            if isinstance(node, Leaf):
                ends[rows] = index
            elif len(rows):
                taken = branches(tree, node, arrays[node.column].take(rows))
                if tree.abstains:
                    ends[rows[taken == ABSTAIN]] = index
                for branch, child in enumerate(node.children):
                    pending.append((child, rows.compress(taken == branch)))

    parallel_map(descend, range(0, n_rows, _ROWS_PER_THREAD))
    return ends


def branches(tree: "Tree", split: Split, values: Array) -> Array:
    """The position of the child that each typed value takes, or `ABSTAIN`."""
    if isinstance(split, CategorySplit):
        # MISSING and UNSEEN are negative, so they index the two spare places.
        routes = np.full(len(tree.columns[split.column].values) + 2, split.fallback)
        for branch, group in enumerate(split.groups):
            routes[list(group)] = branch
        routes[MISSING] = split.missing
        routes[UNSEEN] = ABSTAIN if tree.abstains else split.fallback
        return routes.take(values)
    # NaN fails either comparison.
    if split.missing == 0:
        return (values > split.threshold).view(np.int8)
    return (~(values <= split.threshold)).view(np.int8)


def _is_table(rows: Any) -> bool:
    return hasattr(type(rows), "frame")


def raw_columns(rows: Any) -> tuple[list[tuple[Any, Any]], int]:
    if hasattr(type(rows), "column_names"):
        return list(zip(rows.column_names, rows.columns, strict=True)), len(rows)
    if hasattr(type(rows), "get_columns"):
        return [(series.name, series) for series in rows.get_columns()], len(rows)
    if hasattr(type(rows), "iterrows"):
        return list(rows.items()), len(rows)
    if isinstance(rows, Mapping) and all(map(_is_column, rows.values())):
        lengths = {len(values) for values in rows.values()}
        if len(lengths) == 1:
            return list(rows.items()), lengths.pop()
    if isinstance(rows, list) and rows and all(isinstance(r, Mapping) for r in rows):
        names = [name for name in rows[0] if all(name in row for row in rows)]
        return [(name, [row[name] for row in rows]) for name in names], len(rows)
    raise TreegenError(
        "Give the rows as a DataFrame, a list of dicts, or a dict of columns of one "
        "length. For a single row, use [row]."
    )


def _is_column(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str)
