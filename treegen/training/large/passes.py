"""The passes that learning makes over a table that it cannot hold in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from treegen.columns.arrays import Array, Floats
from treegen.tables.formats.source import Block
from treegen.tables.limits import MAX_CLASSES
from treegen.tables.table import Table
from treegen.tables.vocabulary import Vocabulary
from treegen.training.large.decoding import Decoder
from treegen.tree.model import Tree

# A class may have several spellings.
MOST_STRATA = 2 * MAX_CLASSES


class Stratum(NamedTuple):
    """The rows whose label is written in one way."""

    # How the source tells it from the others, and the label as text.
    key: str | None
    text: str | None
    rows: int


class Survey(NamedTuple):
    # A sample, whose columns know the values of all rows.
    table: Table
    # By name, for columns of text.
    vocabularies: dict[str, Vocabulary]


class Chances(NamedTuple):
    """By leaf: the chance to take a row that it gets right, and one it gets wrong."""

    right: Floats
    wrong: Floats


class LargeTable(ABC):
    names: list[str]
    # The columns that a table would not have: lists, bytes, or a last separator's.
    unusable: set[int]
    # Ends the sentence "The table is past the memory budget, so ...".
    method: str
    passes = 0

    @abstractmethod
    def census(self, label: int) -> list[Stratum]:
        """The rows for each label. It may stop past `MOST_STRATA` labels."""

    @abstractmethod
    def count_rows(self) -> int: ...

    @abstractmethod
    def survey(
        self,
        label: int,
        chances: Mapping[str | None, float] | float,
        chosen: set[int],
        ignored: set[int],
    ) -> Survey:
        """Draw the first sample.

        `chances` has the chance that a row is taken, by `Stratum.key` or for all rows.
        `chosen` are the columns to read as categories.
        """

    @abstractmethod
    def count(self, tree: Tree, decoder: Decoder) -> Iterator[tuple[Array, Any, Any]]:
        """Leaves, raw labels, and how many rows have each pair (None for one)."""

    @abstractmethod
    def sample(
        self, tree: Tree, decoder: Decoder, chances: Chances, seed: int
    ) -> Iterator[Block]: ...
