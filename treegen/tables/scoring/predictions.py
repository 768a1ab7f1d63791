"""A source's rows with a model's answers added."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.arrays import Indices, factorize
from treegen.columns.cells import UNSEEN, spell
from treegen.columns.names import fold, unused_name
from treegen.columns.schema import Kind
from treegen.errors import TreegenError
from treegen.tables.scoring.batches import Batch, map_batches, raw_batches
from treegen.tables.scoring.csv_cells import answer_cells, as_text, join, quoted
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import RowWeights
from treegen.tree.ensemble import Model
from treegen.tree.outputs import Answers, Output

# A rule may list thousands of categories, and every row repeats it.
_ANSWER_BYTES_AT_ONCE = 1 << 24
# Tables often have such columns, so ours gets a number.
_COMMON_NAMES = ("base", "score", "segment")
# The name of each new column, and the output that fills it.
Added = Sequence[tuple[str, Output]]


@dataclass
class PredictionSummary:
    # Rows with a value that training never saw, in any column of the model.
    unseen: int = 0
    # The first such value of each column.
    examples: dict[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    tallies: list[Tally] = field(default_factory=list)

    def add(self, other: PredictionSummary) -> None:
        self.unseen += other.unseen
        self.examples = other.examples | self.examples
        self.notes = other.notes
        self.tallies += other.tallies


def write_predictions(
    model: Model,
    source: Any,
    stream: BinaryIO,
    added: Added,
    format: str = "csv",
    **reading: Any,
) -> PredictionSummary:
    if format in ("xlsx", "parquet"):
        return _write_typed(model, source, stream, added, format, reading)
    outputs = [output for _, output in added]
    separator = "\t" if format == "tsv" else ","

    # A tree gives every batch the same answers, so their text is made only once.
    @lru_cache(maxsize=1)
    def endings(answers: Answers) -> Any:
        columns = [answer_cells(answers.values(output)) for output in outputs]
        cells = join([quoted(column, separator) for column in columns], separator)
        return join([cells, arrow.from_texts(["\n"])[0]], "")

    def score(batch: Batch) -> tuple[Batch, Iterator[bytes], PredictionSummary]:
        (answers, groups), block = batch.answered, batch.block
        answers = answers.with_outputs(outputs, batch.arrays)
        cells = block.written() if block.written else block.columns
        lines = _lines(
            [quoted(c, separator) for c in cells], endings(answers), groups, separator
        )
        # The first piece is nearly always all, and is made here, on a worker's thread.
        return batch, chain(list(islice(lines, 1)), lines), _summary(batch)

    total = PredictionSummary()
    batches = map_batches(score, model, source, **reading)
    for number, (batch, lines, summary) in enumerate(batches):
        if number == 0:
            stream.write(_header(batch, [name for name, _ in added], separator))
        stream.writelines(lines)
        total.add(summary)
    return total


def _write_typed(
    model: Model,
    source: Any,
    stream: BinaryIO,
    added: Added,
    format: str,
    reading: dict[str, Any],
) -> PredictionSummary:
    """The table is held whole, since a column's type depends on all of its cells."""
    from treegen.tables.scoring import typed_output

    total, batches = PredictionSummary(), []
    for batch in raw_batches(model, source, **reading):
        names = added_names(batch, [name for name, _ in added])
        total.add(_summary(batch))
        batches.append(batch)
    outputs = [output for _, output in added]
    parts = [batch.answered[0].with_outputs(outputs, batch.arrays) for batch in batches]
    own_groups = [batch.answered[1] for batch in batches]
    answers, starts = parts[0].joined(parts)
    groups = np.concatenate(list(map(np.add, own_groups, starts, strict=True)))
    opened, columns = batch.source, own_columns(batches)
    columns += [typed_output.spread(answers.values(o), groups) for _, o in added]
    if format == "parquet":
        typed_output.write_parquet(stream, [*opened.names, *names], columns)
    else:
        typed_output.write_workbook(stream, [*opened.headings, *names], columns)
    return total


def own_columns(batches: Sequence[Batch]) -> list[Any]:
    """The source's columns, whole and typed, for Parquet or a workbook."""
    from treegen.tables.scoring.typed_output import joined

    opened = batches[0].source
    blocks = (batch.block for batch in batches)
    parts = [
        b.written() if b.written and opened.handmade else b.columns for b in blocks
    ]
    is_untyped = bool(opened.delimiter or opened.declared)
    return [joined(pieces, is_untyped) for pieces in zip(*parts, strict=True)]


def _lines(
    cells: list[Any], endings: Any, groups: Indices, separator: str
) -> Iterator[bytes]:
    longest = int(np.diff(arrow.text_bytes(endings)[1]).max(initial=1))
    step = max(_ANSWER_BYTES_AT_ONCE // longest, 1)
    for start in range(0, len(groups), step):
        rows = slice(start, start + step)
        answers = endings.take(arrow.from_numpy(groups[rows]))
        lines = join([*(column[rows] for column in cells), answers], separator)
        yield arrow.text_bytes(lines)[0].tobytes()


def added_names(batch: Batch, added: list[str]) -> list[str]:
    added = [
        added[0],
        *(unused_name(n, batch.names) if n in _COMMON_NAMES else n for n in added[1:]),
    ]
    taken = set(map(fold, batch.names))
    for name in added:
        if fold(name) in taken or added.count(name) > 1:
            cure = (
                f"Choose another name with {option('output_column')}"
                if name == added[0]
                else "Rename it"
            )
            raise TreegenError(f"The table already has a column {name!r}. {cure}.")
    return added


def _header(batch: Batch, added: list[str], separator: str) -> bytes:
    names = map(as_text, added_names(batch, added))
    headings = arrow.from_texts([*batch.source.headings, *names])
    return (separator.join(quoted(headings, separator).to_pylist()) + "\n").encode()


def _summary(batch: Batch) -> PredictionSummary:
    met = np.zeros(len(batch), dtype=bool)
    examples = {}
    columns = zip(batch.model.columns, batch.arrays, batch.tested, strict=True)
    for column, codes, cells in columns:
        if column.kind is Kind.CATEGORY and (unseen := codes == UNSEEN).any():
            met |= unseen
            row = int(unseen.argmax())
            values, positions = factorize(cells[row : row + 1])
            examples[column.name] = spell(values[positions[0]])
    tally = Tally.of_rows(batch.model, batch.answered, batch.arrays, RowWeights())
    return PredictionSummary(int(met.sum()), examples, batch.source.notes, [tally])
