"""Refusing a table in which a tested column has no value that the tree knows.

Such a column is nearly always spelled another way, and every row would take the
fallback.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.columns.arrays import Array, factorize, read_array
from treegen.columns.cells import UNSEEN, spell
from treegen.columns.names import find_name, fold, list_names
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError

if TYPE_CHECKING:
    from treegen.tables.databases.relation import Relation

# Fewer rows than this may all hold new categories by chance.
_FEW_ROWS = 5
_EXAMPLES = 5
_FIRST_ROWS = 1_000


class KnownValues:
    """Takes rows in batches, until each category column has shown a known value."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        # For each column with no known value so far: some unseen values, with counts.
        self.unseen: dict[int, Counter[str]] = {
            at: Counter() for at, c in enumerate(columns) if c.kind is Kind.CATEGORY
        }

    @property
    def is_settled(self) -> bool:
        return not self.unseen

    def add(self, cells: Sequence[Any]) -> None:
        """`cells` has the raw values of each column."""
        for at in list(self.unseen):
            self.add_column(at, cells[at])

    def add_column(self, at: int, cells: Any, counts: Array | None = None) -> None:
        """`counts` says how many rows each cell stands for."""
        values, positions = factorize(cells)
        rows = np.bincount(positions % len(values), counts, len(values))
        codes = read_array(self.columns[at], values)
        if rows[codes >= 0].any():
            del self.unseen[at]
            return
        for place in np.flatnonzero((codes == UNSEEN) & (rows > 0))[:_EXAMPLES]:
            self.unseen[at][spell(values[place])] += int(rows[place])

    def require(self) -> None:
        for at, unseen in self.unseen.items():
            column = self.columns[at]
            if unseen and not _may_be_new(column, unseen):
                raise TreegenError(
                    f"Column {column.name!r} has no value that the tree knows. It "
                    f"holds values such as {list_names(list(unseen)[:_EXAMPLES])}, "
                    f"and the tree knows {list_names(column.values)}. Spell them as "
                    "training did, or learn the tree again."
                )


def require_known_values(columns: Sequence[Column], relation: Relation) -> None:
    """The same check on a table in an engine, which fetches few of its rows."""
    known = KnownValues(columns)
    for at in list(known.unseen):
        place = find_name(columns[at].name, relation.names)
        cell, trial = relation.cell(place), KnownValues([columns[at]])
        for cells in relation.batches(relation.select([cell], f"LIMIT {_FIRST_ROWS}")):
            trial.add(cells)
        if trial.is_settled:
            continue
        for _, cells, counts in relation.grouped([relation.key(place), cell]):
            if at in known.unseen:
                known.add_column(at, cells, np.array(counts.to_pylist(), np.float64))
    known.require()


def _may_be_new(column: Column, unseen: Counter[str]) -> bool:
    """Whether a few rows hold new categories, and not the old ones in another form."""
    respelled = set(map(fold, unseen)) & set(map(fold, column.values))
    replaced = len(unseen) >= max(len(column.values), 2)
    return unseen.total() < _FEW_ROWS and not respelled and not replaced
