"""Reading rows for a saved model, in batches, so that memory stays bounded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from treegen.columns import arrow
from treegen.columns.arrays import (
    Array,
    Floats,
    Indices,
    as_list,
    is_missing,
    try_read_array,
)
from treegen.columns.names import find_name
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.tables.formats.detection import open_source
from treegen.tables.formats.source import Block, Job, Source, in_order
from treegen.tables.kinds.inference import Typed
from treegen.tables.options import ReadingOptions
from treegen.tables.roles.labels import Labels, match_labels
from treegen.tables.roles.quantities import label_numbers, row_weights, type_cells
from treegen.tables.scoring.notation import Notation, overruled
from treegen.tables.scoring.unseen import KnownValues
from treegen.tables.table import Table
from treegen.tables.tidying import cell_text, extra_rows
from treegen.tables.weighing import RowWeights, Weighing
from treegen.tree.ensemble import Model
from treegen.tree.outputs import Answers


@dataclass(frozen=True, eq=False)
class Batch:
    model: Model
    source: Source
    options: ReadingOptions
    block: Block
    # Where each of the model's columns is in the source.
    positions: list[int]
    notation: Notation
    # The number of its first row in the source. Only `raw_batches` counts them.
    first_row: int = 1

    def __len__(self) -> int:
        return len(self.block)

    @property
    def names(self) -> list[str]:
        return self.source.names

    def weights(self, weighing: Weighing, needed: Array) -> RowWeights:
        """The weights of the `needed` rows. Other rows may have invalid ones."""

        def numbers(name: str, role: str) -> Floats:
            typed = self._typed(find_name(name, self.names))
            return row_weights(typed, role, needed, self.first_row)

        return weighing.read(numbers, self.block.weights).take(needed)

    @cached_property
    def tested(self) -> list[Any]:
        """The cells of the model's columns.

        Rows of headings, notes and rows of totals are scored like any other,
        with the text that stands in place of numbers or dates as missing.
        """
        tested = []
        for column, at in zip(self.model.columns, self.positions, strict=True):
            cells = self.block.columns[at]
            if column.kind is not Kind.CATEGORY:
                rows = [r for r in self._extra_rows if _is_unreadable(column, cells[r])]
                cells = _blanked(cells, rows)
            tested.append(cells)
        return tested

    @cached_property
    def arrays(self) -> list[Array]:
        """The model's columns, typed."""
        try:
            return [self.notation.read(*pair) for pair in enumerate(self.tested)]
        except TreegenError as error:
            raise _in_source(self.source, error) from None

    @cached_property
    def answered(self) -> tuple[Answers, Indices]:
        """The model's answers, and each row's group among them."""
        return self.model.answer(self.arrays, len(self))

    @cached_property
    def raw(self) -> dict[str, list[Any]]:
        """The model's columns as a program that read the source would hold them.

        Only the options given now are applied, since generated code cannot know them.
        """
        raw = {}
        for at, column in enumerate(self.model.columns):
            given, values = overruled(column, self.options), as_list(self.tested[at])
            if replace(given, markers=column.markers) != column:
                is_date = column.kind is Kind.DATE
                typed = self.arrays[at]
                values = as_list(typed.astype("datetime64[s]") if is_date else typed)
            elif given != column:
                gone = is_missing(column, self.arrays[at])
                values = [None if g else v for g, v in zip(gone, values, strict=True)]
            raw[column.name] = values
        return raw

    def rows(self) -> list[dict[str, Any]]:
        raw = self.raw
        return [{name: raw[name][row] for name in raw} for row in range(len(self))]

    def labels(self, name: str | None = None) -> Labels:
        """The label column, as `match_labels` gives it, or as numbers with NaN."""
        at = find_name(self.model.label if name is None else name, self.names)
        if not self.model.classes:
            return (), label_numbers(self._typed(at))
        cells = self.block.columns[at]
        missing = (*self.options.missing, self.source.null)
        classes, labels = match_labels(self.model, cells, missing)
        # The label of a repeated header or of a row of totals is no class.
        if rows := [
            r for r in self._extra_rows if labels[r] >= len(self.model.classes)
        ]:
            return match_labels(self.model, _blanked(cells, rows), missing)
        return classes, labels

    def _typed(self, at: int) -> Typed:
        cells = _blanked(self.block.columns[at], self._extra_rows)
        return type_cells(self.names[at], cells, self.options, self.source.delimiter)

    @cached_property
    def _extra_rows(self) -> list[int]:
        found = extra_rows(self.block, self.source)
        found.pop("empty row", None)
        return [row for rows in found.values() for row in rows.tolist()]


def raw_batches(
    model: Model, source: Any, *, strict: bool = True, **reading: Any
) -> Iterator[Batch]:
    """The rows of a file, frame or `Table`. There is at least one batch, if empty.

    Every row is kept, an empty one too, so that answers line up with the input.
    If `strict`, a column that is clearly in other words or units is an error.
    """
    first_row = 1
    for batch in map_batches(
        lambda batch: batch, model, source, strict=strict, **reading
    ):
        yield replace(batch, first_row=first_row)
        first_row += len(batch)


def map_batches[Result](
    work: Callable[[Batch], Result],
    model: Model,
    source: Any,
    *,
    strict: bool = True,
    **reading: Any,
) -> Iterator[Result]:
    """`work` on each of `raw_batches`, in order, on all cores."""
    options = replace(
        ReadingOptions.of(reading),
        expected=(*(column.name for column in model.columns), model.label),
        expects_text=(
            *(column.kind is Kind.CATEGORY for column in model.columns),
            model.prediction_type is str,
        ),
        trained_encoding=model.origin.encoding,
        trained_sheet=model.origin.sheet,
    )
    weights = source.weights if isinstance(source, Table) else None
    with open_source(
        source.frame if isinstance(source, Table) else source, options
    ) as opened:
        positions = [find_name(column.name, opened.names) for column in model.columns]
        notation = Notation(model, opened, options)

        def batch(job: Job) -> Batch:
            block = job() if weights is None else replace(job(), weights=weights)
            return Batch(model, opened, options, block, positions, notation)

        jobs = _survey(opened, batch, strict)
        yield from in_order(partial(lambda job: work(batch(job)), job) for job in jobs)


def _survey(
    source: Source, batch_of: Callable[[Job], Batch], strict: bool
) -> Iterator[Job]:
    """Check the source against the model before any row is answered; return its jobs.

    The first block nearly always settles every question, and is then read only once.
    """
    jobs = source.jobs()
    empty = partial(Block, [arrow.from_texts([])] * len(source.names))
    first = batch_of(next(jobs, empty))
    notation, read_on = first.notation, False
    known = KnownValues([overruled(c, first.options) for c in first.model.columns])
    for batch in chain([first], map(batch_of, jobs)):
        read_on = batch is not first
        notation.add(batch.tested, batch.block)
        known.add(batch.tested)
        if notation.is_settled and known.is_settled:
            break
    try:
        if strict:
            known.require()
        notation.settle()
        if strict:
            notation.require_fractions(first.tested)
    except TreegenError as error:
        raise _in_source(source, error) from None
    return source.jobs() if read_on else chain([lambda: first.block], jobs)


def _in_source(source: Source, error: TreegenError) -> TreegenError:
    return TreegenError(f"{source.name}: {error}") if source.name else error


def _is_unreadable(column: Column, cell: Any) -> bool:
    return try_read_array(column, [cell_text(cell)]) is None


def _blanked(cells: Any, rows: list[int]) -> Any:
    if not rows:
        return cells
    kept = np.ones(len(cells), dtype=bool)
    kept[rows] = False
    if isinstance(cells, np.ndarray):
        return np.where(kept, cells, np.array(None))
    return cells.take(arrow.from_numpy(np.arange(len(cells)), valid=kept))
