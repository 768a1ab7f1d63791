"""The raw columns that a pipeline takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treegen.advice import option
from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import MISSING, UNSEEN, is_null, spell
from treegen.columns.schema import BLANKS, Column, Kind
from treegen.errors import TreegenError
from treegen.importers.building import CodedColumn, number_text
from treegen.importers.options import TRAINING_TABLE, ImportOptions
from treegen.importers.sklearn.steps import SAMPLE, Feature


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
    sample: Any = SAMPLE
    is_text: bool = False
    # A value, such as -999, that an imputer takes as missing.
    marker: Any = None
    # Whether the model takes it only with pandas' dtype category.
    needs_dtype: bool = False
    # The numbers that the user's table has for it, and whether it has them in 32 bits.
    seen: Sequence[float] = ()
    is_32_bit: bool = False

    def cells(self, values: Sequence[Any] | Array, n_rows: int) -> Any:
        """A column for the pipeline: these values, and then the sample."""
        example = np.asarray(values if len(values) else [self.sample])
        cells = np.full(n_rows, self.sample, object if self.is_text else example.dtype)
        cells[: len(values)] = values
        if self.is_32_bit:
            cells = cells.astype(np.float32)  # A scaler then computes in 32 bits.
        if self.needs_dtype:
            return pd.Categorical(cells).set_categories(pd.Index(self.values))
        # As a bare array, text would get pandas' own type, in which None is NaN.
        return pd.Series(cells, dtype=object) if self.is_text else cells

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


def input_names(estimator: Any, options: ImportOptions) -> list[str]:
    """Those of the columns that a model, or the first of some steps, was fitted on."""
    recorded = list(getattr(estimator, "feature_names_in_", ()))
    given = options.feature_names
    if recorded and given is not None and list(map(str, given)) != recorded:
        raise TreegenError(
            f"The model knows its columns' names. Leave out {option('feature_names')}."
        )
    count = getattr(estimator, "n_features_in_", len(options.table_columns))
    if not count:
        raise TreegenError(
            f"{type(estimator).__name__} does not record its columns. "
            f"Give {TRAINING_TABLE}."
        )
    return options.quiet.column_names(recorded, count)


def describe_input(name: str, uses: list[Feature], cells: list[Any] | None) -> Input:
    """Describe a raw column, given every feature that the pipeline makes from it.

    `cells` has its values in the user's table, if there is one.
    """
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
        seen = [
            c for c in cells or () if isinstance(c, int | float) and math.isfinite(c)
        ]
        return Input(column, missing=(gap,), is_text=is_text, marker=marker, seen=seen)

    lists = [list(np.asarray(use.categories).tolist()) for use in encoded]
    dtype = np.asarray(encoded[0].categories).dtype
    if dtype.kind in "mM":
        raise TreegenError(
            f"treegen cannot take the dates in {name!r} as categories. Make them text, "
            "and fit again."
        )
    known = [v for v in lists[0] if not is_null(v)]
    if any([v for v in other if not is_null(v)] != known for other in lists[1:]):
        raise TreegenError(
            f"Two encoders give {name!r} different categories. Copy the column under a "
            "second name, and fit again."
        )
    lenient = all(getattr(u.encoder, "handle_unknown", "") != "error" for u in encoded)
    if passed_by := max(use.passed_by for use in encoded):
        if cells is None:
            raise TreegenError(
                f"{passed_by} may change the categories of {name!r} before they are "
                f"encoded, so treegen cannot tell what they were. "
                f"Give {TRAINING_TABLE}."
            )
        # The table may lack a category that the step leaves as it is.
        kinds = set(map(type, cells))
        known = list(dict.fromkeys([*cells, *(v for v in known if type(v) in kinds)]))
        dtype, lenient = pd.Index(known).to_numpy().dtype, True
    nulls = [value for value in lists[0] if is_null(value)]
    filled = all(
        use.imputer is not None and (lenient or use.fill in known) for use in encoded
    )
    missing = [gap] * (filled or (lenient and not nulls)) + nulls
    is_text = dtype.kind in "OUS"
    readers = [use.encoder for use in encoded if isinstance(use.encoder, CodedColumn)]
    # A model's own list may be empty, if it never tests the column.
    sample = known[0] if known else "" if readers else missing[0]
    needs_dtype = not passed_by and any(reader.needs_dtype for reader in readers)
    shared = sample, is_text, marker, needs_dtype

    column = CodedColumn(name, known).column
    if readers and not passed_by:
        column = replace(column, spellings=readers[0].column.spellings)
    if column.kind is Kind.BOOLEAN:
        return Input(column, (False, True), tuple(missing), (), *shared)
    values = column.values
    markers = [text for text in (*BLANKS, *map(spell, marked)) if text not in values]
    column = replace(column, markers=tuple(dict.fromkeys(markers)))
    new = (
        "\0" + max(values, default="") if is_text else max([*known, *marked, 0]) * 2 + 1
    )
    return Input(column, tuple(known), tuple(missing), (new,) * lenient, *shared)


def _marker_text(marker: Any) -> str:
    return marker if isinstance(marker, str) else number_text(marker)
