"""A source's rows with a tree's answers added."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.arrays import Indices, factorize, unwrap
from treegen.columns.cells import UNSEEN, spell
from treegen.columns.names import fold, unused_name
from treegen.columns.schema import Kind
from treegen.errors import TreegenError
from treegen.tables.scoring.batches import Batch, map_batches, raw_batches
from treegen.tables.scoring.census import Census
from treegen.tables.scoring.csv_cells import as_text, join, quoted
from treegen.tables.weighing import RowWeights
from treegen.tree import interpreter
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.model import Tree

# A rule may list thousands of categories, and every row repeats it.
_ANSWER_BYTES_AT_ONCE = 1 << 24
# Each new column's name, and its value for each node of a tree; or, for an ensemble,
# the function that gives its values from raw scores.
Added = Sequence[tuple[str, Any]]


@dataclass
class PredictionSummary:
    rows: int = 0
    # Rows with a value that training never saw, in any column of the tree.
    unseen: int = 0
    unanswered: int = 0
    # The first such value of each column.
    examples: dict[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    census: Census | None = None

    def add(self, other: "PredictionSummary") -> None:
        self.rows += other.rows
        self.unseen += other.unseen
        self.unanswered += other.unanswered
        self.examples = other.examples | self.examples
        self.notes = other.notes
        self.census = other.census and other.census + self.census


def write_predictions(
    tree: Model,
    source: Any,
    stream: BinaryIO,
    added: Added,
    format: str = "csv",
    **reading: Any,
) -> PredictionSummary:
    if format in ("xlsx", "parquet"):
        return _write_typed(tree, source, stream, added, format, reading)
    separator = "\t" if format == "tsv" else ","

    def endings(answers: Sequence[Sequence[Any]]) -> Any:
        columns = [unwrap(list(map(as_text, values))) for values in answers]
        cells = join([quoted(column, separator) for column in columns], separator)
        return join([cells, arrow.from_texts(["\n"])[0]], "")

    per_node = endings([v for _, v in added]) if isinstance(tree, Tree) else None

    def score(batch: Batch) -> tuple[Batch, Iterator[bytes], PredictionSummary]:
        answers, ends = _answers(batch, added)
        block, own = batch.block, endings(answers) if per_node is None else per_node
        cells = block.written() if block.written else block.columns
        lines = _lines([quoted(c, separator) for c in cells], own, ends, separator)
        # The first piece is nearly always all, and is made here, on a worker's thread.
        return batch, chain(list(islice(lines, 1)), lines), _summary(batch, ends)

    total = PredictionSummary()
    batches = map_batches(score, tree, source, **reading)
    for number, (batch, lines, summary) in enumerate(batches):
        if number == 0:
            stream.write(_header(batch, [name for name, _ in added], separator))
        stream.writelines(lines)
        total.add(summary)
    return total


def _write_typed(
    tree: Model,
    source: Any,
    stream: BinaryIO,
    added: Added,
    format: str,
    reading: dict[str, Any],
) -> PredictionSummary:
    """The table is held whole, since a column's type depends on all of its cells."""
    from treegen.tables.scoring import typed_output

    total, batches, ends = PredictionSummary(), [], []
    by_end: list[list[Any]] = [[] for _ in added]
    for batch in raw_batches(tree, source, **reading):
        names = added_names(batch, [name for name, _ in added])
        answers, own = _answers(batch, added)
        total.add(_summary(batch, own))
        batches.append(batch)
        ends.append(own + len(by_end[0]))
        for values, more in zip(by_end, answers, strict=True):
            values += more
    opened, columns, nodes = batch.source, own_columns(batches), np.concatenate(ends)
    columns += [typed_output.spread(values, nodes) for values in by_end]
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


def _answers(batch: Batch, added: Added) -> tuple[list[Sequence[Any]], Indices]:
    """The values of each new column, and each row's position among them."""
    if isinstance(batch.tree, Tree):
        ends = interpreter.route(batch.tree, batch.arrays, len(batch))
        return [values for _, values in added], ends
    scores = batch.tree.scores(batch.arrays, len(batch))
    return [values(scores).tolist() for _, values in added], np.arange(len(batch))


def _lines(
    cells: list[Any], per_node: Any, ends: Indices, separator: str
) -> Iterator[bytes]:
    longest = int(np.diff(arrow.text_bytes(per_node)[1]).max(initial=1))
    step = max(_ANSWER_BYTES_AT_ONCE // longest, 1)
    for start in range(0, len(ends), step):
        rows = slice(start, start + step)
        answers = per_node.take(arrow.from_numpy(ends[rows]))
        lines = join([*(column[rows] for column in cells), answers], separator)
        yield arrow.text_bytes(lines)[0].tobytes()


def added_names(batch: Batch, added: list[str]) -> list[str]:
    # Tables of customers often have a segment of their own.
    added = [
        added[0],
        *(unused_name(n, batch.names) if n == "segment" else n for n in added[1:]),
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


def _summary(batch: Batch, ends: Indices) -> PredictionSummary:
    met = np.zeros(len(batch), dtype=bool)
    examples = {}
    columns = zip(batch.tree.columns, batch.arrays, batch.tested, strict=True)
    for column, codes, cells in columns:
        if column.kind is Kind.CATEGORY and (unseen := codes == UNSEEN).any():
            met |= unseen
            row = int(unseen.argmax())
            values, positions = factorize(cells[row : row + 1])
            examples[column.name] = spell(values[positions[0]])
    if isinstance(batch.tree, Ensemble):
        return PredictionSummary(
            len(batch), int(met.sum()), 0, examples, batch.source.notes
        )
    unanswered = int(np.count_nonzero(~batch.tree.node_is_leaf[ends]))
    notes = batch.source.notes
    return PredictionSummary(
        len(batch),
        int(met.sum()),
        unanswered,
        examples,
        notes,
        Census.of(batch, ends, RowWeights()),
    )
