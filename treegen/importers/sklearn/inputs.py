"""The raw columns that a pipeline takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import MISSING, UNSEEN, is_null, spell
from treegen.columns.schema import BLANKS, Column, Kind
from treegen.errors import TreegenError
from treegen.importers.building import CodedColumn
from treegen.importers.sklearn.steps import Feature


@dataclass(frozen=True, eq=False)
class Input:
    column: Column
    # For a category or boolean, the pipeline's value for each of `column.values`.
    values: tuple[Any, ...] = ()
    # The ways to say that a value is missing, and a new category: each empty where
    # the pipeline would raise an error.
    missing: tuple[Any, ...] = ()
    unseen: tuple[Any, ...] = ()
    # A value that the pipeline takes.
    sample: Any = 0.0
    is_text: bool = False
    # A value, such as -999, that an imputer takes as missing.
    marker: Any = None

    def dtype_for(self, values: Sequence[Any] | Array) -> Any:
        if self.is_text:
            return object
        return np.asarray(values if len(values) else [self.sample]).dtype

    def raw_values(self, typed: Array) -> Any:
        """The pipeline's own values for an array of floats or of positions."""
        if self.column.kind.is_ordered:
            return np.where(
                np.isnan(typed), np.nan if self.marker is None else self.marker, typed
            )
        gaps = {MISSING: self.missing, UNSEEN: self.unseen}
        return [gaps[at][0] if at < 0 else self.values[at] for at in typed]

    def past_marker(self, numbers: Floats) -> Floats:
        """Replace a number that means missing, such as -999, by the next float up."""
        marked = np.isin(numbers, self.column.missing_numbers)
        return np.where(marked, np.nextafter(numbers, np.inf), numbers)


def describe_input(name: str, uses: list[Feature]) -> Input:
    """Describe a raw column, given every feature that the pipeline makes from it."""
    marked = [use.marker for use in uses if use.marker is not None]
    marker = marked[0] if marked else None
    imputers = [use.imputer for use in uses if use.imputer is not None]
    gap = imputers[0].missing_values if imputers else np.nan
    encoded = [use for use in uses if use.categories is not None]
    if not encoded:
        # No split tests text that is only imputed, but the imputer must be given text.
        is_text = any(imputer.statistics_.dtype == object for imputer in imputers)
        spelled = [_marker_text(marker) for marker in marked[:1]]
        column = Column(
            name, Kind.NUMBER, markers=tuple(dict.fromkeys([*BLANKS, *spelled]))
        )
        return Input(column, missing=(gap,), is_text=is_text, marker=marker)

    lists = [list(np.asarray(use.categories).tolist()) for use in encoded]
    dtype = np.asarray(encoded[0].categories).dtype
    if dtype.kind in "mM":
        raise TreegenError(f"treegen cannot take the dates in {name!r} as categories.")
    known = [v for v in lists[0] if not is_null(v)]
    if any([v for v in other if not is_null(v)] != known for other in lists[1:]):
        raise TreegenError(f"Two encoders give {name!r} different categories.")
    lenient = all(use.encoder.handle_unknown != "error" for use in encoded)
    nulls = [value for value in lists[0] if is_null(value)]
    filled = all(
        use.imputer is not None and (lenient or use.fill in known) for use in encoded
    )
    missing = [gap] * (filled or (lenient and not nulls)) + nulls
    is_text = dtype.kind in "OUS"
    sample = known[0] if known else missing[0]

    column = CodedColumn(name, known).column
    if column.kind is Kind.BOOLEAN:
        return Input(column, (False, True), tuple(missing), (), sample, is_text, marker)
    values = column.values
    markers = [text for text in (*BLANKS, *map(spell, marked)) if text not in values]
    column = replace(column, markers=tuple(dict.fromkeys(markers)))
    new = (
        "\0" + max(values, default="") if is_text else max([*known, *marked, 0]) * 2 + 1
    )
    return Input(
        column, tuple(known), tuple(missing), (new,) * lenient, sample, is_text, marker
    )


def _marker_text(marker: Any) -> str:
    if isinstance(marker, str):
        return marker
    return np.format_float_positional(float(marker), trim="-")
