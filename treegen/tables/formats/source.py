"""The interface of every format: column names, and rows in blocks."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.arrays import Floats, Indices
from treegen.columns.names import Names
from treegen.columns.schema import Column
from treegen.parallel import thread_count
from treegen.tables.formats.text import Text
from treegen.tables.limits import check_width


@dataclass(frozen=True)
class Block:
    """Some rows, as one Arrow or NumPy array per column."""

    columns: list[Any]
    weights: Floats | None = None
    # If `columns` holds converted values: gives the cells as the source wrote them.
    written: Callable[[], list[Any]] | None = None

    def __len__(self) -> int:
        return len(self.columns[0])

    def take(self, rows: Indices) -> Block:
        return Block([take_rows(column, rows) for column in self.columns])


def take_rows(column: Any, rows: Indices) -> Any:
    return column.take(
        rows if isinstance(column, np.ndarray) else arrow.from_numpy(rows)
    )


# Parses one block when it is called, so that blocks can be parsed on any thread.
Job = Callable[[], Block]


@dataclass
class Source:
    name: str
    # The names as the source has them, which may be blank, padded or repeated.
    headings: list[str]
    # Starts at the first row each time that it is called.
    jobs: Callable[[], Iterator[Job]]
    notes: list[str] = field(default_factory=list)
    # A CSV file or a sheet, which may hold empty rows, totals and padded headings.
    handmade: bool = False
    has_header: bool = True
    delimiter: str | None = None
    # Rows of units or further headings under the header. Scoring keeps them as rows.
    subheadings: tuple[list[str], ...] = ()
    # The single quote, if it encloses cells. Other readers keep it in the values.
    stray_quote: str = ""
    # For errors: the sheet and the row that hold the names.
    place: str = ""
    # A text that the file's own convention makes missing in every column.
    null: str = ""
    # What a schema says of a column, by position.
    declared: dict[int, Column] = field(default_factory=dict)
    # Columns that a schema shows to be lists, bytes and the like.
    unusable: set[int] = field(default_factory=set)
    # The SQL dialect of the engine that holds the table.
    dialect: str = ""
    # The type of each column in that engine.
    types: tuple[str, ...] = ()
    # A lower bound on the rows, where the format gives one without reading them.
    least_rows: int = 0
    # The text file behind it, or the sheet that was asked for by name.
    text: Text | None = None
    sheet: str = ""
    names: Names = field(init=False)

    def __post_init__(self) -> None:
        check_width(self.title, len(self.headings))
        trim = self.handmade
        self.names = Names(
            unique_names([h.strip() if trim else h for h in self.headings])
        )
        encoding = f"as {self.text.encoding or 'utf-8'}" if self.text else ""
        if read := " ".join(filter(None, (self.place, encoding))):
            self.names.provenance = f"The names were read {read}."
        if self.handmade:
            other = option("encoding" if self.text else "sheet")
            self.names.provenance += (
                f" {option('header_row')} and {other} overrule that."
            )

    @property
    def invented_names(self) -> tuple[str, ...]:
        """The names made up for a CSV file's blank or repeated headings."""
        if not self.delimiter:
            return ()
        trimmed = [heading.strip() for heading in self.headings]
        uses, pairs = Counter(trimmed), zip(self.names, trimmed, strict=True)
        return tuple(name for name, own in pairs if uses[own] > 1 or not own)

    @property
    def padded_headings(self) -> tuple[str, ...]:
        pairs = zip(self.names, self.headings, strict=True)
        return tuple(own for name, own in pairs if own != name == own.strip())

    @property
    def title(self) -> str:
        return self.name or "The table"

    def map[Result](self, work: Callable[[Block], Result]) -> Iterator[Result]:
        """Apply `work` to each block, on all cores, and yield the results in order."""
        return in_order(partial(lambda job: work(job()), job) for job in self.jobs())


def in_order[Result](tasks: Iterator[Callable[[], Result]]) -> Iterator[Result]:
    """Run tasks on all cores, only a few ahead of the reader of their results.

    The first is finished before any other starts.
    """
    for task in islice(tasks, 1):
        yield task()
    threads = thread_count()
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def unique_names(headings: Sequence[str]) -> list[str]:
    """Names for blank and repeated headings: pandas' own, so that its frames match."""
    taken = set(headings)
    repeats: dict[str, int] = {}
    names = []
    for position, heading in enumerate(headings):
        name = stem = heading or f"Unnamed: {position}"
        if stem in repeats or not heading:
            while name in taken:
                repeats[stem] = repeats.get(stem, 0) + 1
                name = f"{stem}.{repeats[stem]}"
        repeats.setdefault(stem, 0)
        taken.add(name)
        names.append(name)
    return names
