"""A table of typed columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.names import Names
from treegen.columns.schema import Column, Kind
from treegen.tables.kinds.inference import Typed
from treegen.tree.predictor import Label, Origin

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    schema: tuple[Column, ...]
    # One per column: float64 with NaN for an ordered kind, else codes with -1.
    arrays: tuple[Array, ...]
    # One per row, or None where every row counts once.
    weights: Floats | None = None
    origin: Origin = field(default_factory=Origin)
    # What the reader decided that the user should hear of, a sentence each.
    notes: tuple[str, ...] = ()
    # Columns that the user called categorical or numeric. They are never left out.
    kept: frozenset[str] = frozenset()
    # By column: why it is unclear how to read it. That is an error once it is used.
    doubts: Mapping[str, str] = field(default_factory=dict)
    # By column: its classes and codes, where it reads differently as the label.
    as_labels: Mapping[str, tuple[tuple[Label, ...], Array]] = field(
        default_factory=dict
    )
    # Where and how the names were read, for the error when one is not found.
    provenance: str = ""

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self):,} rows, {len(self.schema)} columns>"

    @property
    def name(self) -> str:
        return self.origin.source

    @property
    def names(self) -> Names:
        names = Names(column.name for column in self.schema)
        names.provenance = self.provenance
        return names

    def typed(self, position: int) -> Typed:
        column = self.schema[position]
        return Typed(column, self.arrays[position], doubt=self.doubts.get(column.name))

    def take(self, rows: Array) -> Table:
        return replace(
            self,
            arrays=tuple(array[rows] for array in self.arrays),
            weights=None if self.weights is None else self.weights[rows],
            as_labels={n: (c, codes[rows]) for n, (c, codes) in self.as_labels.items()},
        )

    @cached_property
    def frame(self) -> pd.DataFrame:
        import pandas as pd

        pairs = zip(self.schema, self.arrays, strict=True)
        return pd.DataFrame({c.name: _to_pandas(c, a) for c, a in pairs}, copy=False)


def _to_pandas(column: Column, array: Array) -> Any:
    import pandas as pd

    if column.kind is Kind.NUMBER:
        return array
    if column.kind is Kind.DATE:
        return array.astype("datetime64[s]")
    if column.kind is Kind.BOOLEAN:
        return pd.arrays.BooleanArray(array == 1, array < 0)
    if column.declared:
        return pd.Categorical.from_codes(array, pd.Index(column.values))
    return np.array([*column.values, None], dtype=object)[array]
