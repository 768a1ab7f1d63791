"""A table for people to read, as text or on the page."""

from collections.abc import Sequence
from typing import NamedTuple

from treegen.wording import aligned


class Grid(NamedTuple):
    rows: Sequence[Sequence[str]]
    # The other columns hold figures.
    text_columns: Sequence[int] = (0,)
    title: str = ""
    notes: Sequence[str] = ()
    has_heading: bool = True

    def __str__(self) -> str:
        title = f"{self.title}\n" if self.title else ""
        notes = "".join(f"{note}\n" for note in self.notes)
        return title + aligned(self.rows, self.text_columns) + notes
