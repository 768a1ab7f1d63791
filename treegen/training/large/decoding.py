"""Reading further rows exactly as the first sample was read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.columns.arrays import Array, read_array
from treegen.columns.cells import MISSING, spell
from treegen.columns.schema import Column, Kind
from treegen.tables.examples import Examples
from treegen.tables.formats.source import Block
from treegen.tables.table import Table


class Decoder:
    def __init__(
        self, names: list[str], label: Column, table: Table, examples: Examples
    ) -> None:
        self.positions = {name: at for at, name in enumerate(names)}
        self.label, self.label_position = label, self.positions[label.name]
        # Everything about the examples but their rows.
        self.empty = examples.take(np.empty(0, np.intp))
        self._numbers = None
        if label.kind.is_ordered:
            numbers = np.unique(table.arrays[table.names.index(label.name)])
            self._numbers = np.append(numbers[~np.isnan(numbers)], np.nan)

    def labels(self, raw: Any) -> Array:
        """Positions among the classes, or -1 for a label that is blank or new."""
        typed = read_array(self.label, raw)
        if self._numbers is None:
            return np.maximum(typed, MISSING)
        places = np.searchsorted(self._numbers, typed).astype(np.int32)
        return np.where(self._numbers[places] == typed, places, MISSING)

    def arrays(self, block: Block, columns: Sequence[Column]) -> list[Array]:
        return [read_array(c, block.columns[self.positions[c.name]]) for c in columns]

    def examples(self, blocks: Iterable[Block]) -> Examples:
        empty = self.empty
        # They grow in place, where lists of arrays would be copied whole at the end.
        buffers = [bytearray() for _ in range(len(empty.columns) + 1)]
        likes = (*empty.arrays, empty.labels)
        for block in blocks:
            labels = self.labels(block.columns[self.label_position])
            arrays, known = self.arrays(block, empty.columns), labels >= 0
            for buffer, array, like in zip(
                buffers, (*arrays, labels), likes, strict=True
            ):
                if like.dtype.kind == "i":
                    # The learner has no code for a value past the limit of a column.
                    array = np.maximum(array, MISSING)
                buffer += array[known].astype(like.dtype, copy=False).tobytes()
        *arrays, labels = map(
            np.frombuffer, buffers, (like.dtype for like in likes), strict=True
        )
        return replace(empty, arrays=tuple(arrays), labels=labels)


def label_column(table: Table, name: str, markers: tuple[str, ...]) -> Column:
    """The column whose codes are the classes. As a label, `NA` may be a value."""
    column = table.schema[table.names.index(name)]
    if name not in table.as_labels or column.declared:
        return column
    values = tuple(map(spell, table.as_labels[name][0]))
    return Column(name, Kind.CATEGORY, values, markers, column.spellings)
