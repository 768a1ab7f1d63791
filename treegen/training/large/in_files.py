"""Files, which the reader goes through again for each question.

No engine knows the reader's rules for encodings, headers, numbers and dates.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats, Indices
from treegen.errors import TreegenError
from treegen.tables.formats.source import Block, Source
from treegen.tables.gathering import Converted, Gatherer
from treegen.tables.kinds.texts import Texts
from treegen.tables.options import ReadingOptions
from treegen.tables.parts import Numbers, Part
from treegen.tables.reader import build_table, read_source
from treegen.tables.tidying import tidy
from treegen.tables.vocabulary import Vocabulary
from treegen.training.large.decoding import Decoder
from treegen.training.large.passes import (
    MOST_STRATA,
    Chances,
    LargeTable,
    Stratum,
    Survey,
)
from treegen.tree.interpreter import route
from treegen.tree.model import Tree


class InFiles(LargeTable):
    method = "treegen reads it in passes"

    def __init__(self, source: Source, options: ReadingOptions) -> None:
        self.source, self.options, self.names = source, options, source.names
        first = replace(source, jobs=lambda: islice(source.jobs(), 1))
        # The first rows, as a table.
        self.head = read_source(first, replace(options, date_format=None), ())
        usable = set(self.head.names)
        self.unusable = {at for at, name in enumerate(self.names) if name not in usable}

    def census(self, label: int) -> list[Stratum]:
        def count(block: Block) -> dict[str | None, int]:
            if block.weights is not None:
                raise TreegenError(
                    f"{self.source.title} has row weights, so it cannot be sampled, "
                    f"and it is past the memory budget. Raise {option('memory')}."
                )
            texts = Texts.of(block.columns[label])
            blanks = len(block) - int(texts.counts.sum())
            pairs = zip(texts.values, texts.counts.tolist(), strict=True)
            return {None: blanks, **dict(pairs)}

        totals: Counter[str | None] = Counter()
        for counts in self._pass(count):
            totals.update(counts)
            if len(totals) > MOST_STRATA + 1:
                break
        return [Stratum(text, text, rows) for text, rows in totals.items() if rows]

    def count_rows(self) -> int:
        return sum(self._pass(len))

    def survey(
        self,
        label: int,
        chances: Mapping[str | None, float] | float,
        chosen: set[int],
        ignored: set[int],
    ) -> Survey:
        sampler = _Sampler(self.source, self.options, chosen, label, chances)
        gathered = sampler.gather()
        self.passes += sampler.passes
        found = {at: v for at, v in sampler.vocabularies.items() if v.counts}
        for at, vocabulary in found.items():
            vocabulary.widen(gathered[at])
        table = build_table(sampler, gathered, chosen)
        return Survey(table, {self.names[at]: v for at, v in found.items()})

    def count(self, tree: Tree, decoder: Decoder) -> Iterator[tuple[Array, Any, Any]]:
        def count(block: Block) -> tuple[Array, Any, Any]:
            leaves = route(tree, decoder.arrays(block, tree.columns), len(block))
            return leaves, block.columns[decoder.label_position], None

        return self._pass(count)

    def sample(
        self, tree: Tree, decoder: Decoder, chances: Chances, seed: int
    ) -> Iterator[Block]:
        def weigh(block: Block) -> tuple[Block, Floats]:
            leaves = route(tree, decoder.arrays(block, tree.columns), len(block))
            labels = decoder.labels(block.columns[decoder.label_position])
            is_right = labels == tree.node_classes[leaves]
            per_row = np.where(is_right, chances.right[leaves], chances.wrong[leaves])
            return block, per_row

        random = np.random.RandomState(seed)
        for block, per_row in self._pass(weigh):
            if len(rows := _drawn(random, per_row)):
                yield block.take(rows)

    def _pass(self, work: Any) -> Iterator[Any]:
        self.passes += 1
        return self.source.map(lambda block: work(tidy(block, self.source)[0]))


class _Sampler(Gatherer):
    """Examines every row as the reader does, and keeps some."""

    def __init__(
        self,
        source: Source,
        options: ReadingOptions,
        chosen: set[int],
        label: int,
        chances: Mapping[str | None, float] | float,
    ) -> None:
        super().__init__(source, options, chosen)
        self.label, self.chances, self.passes = label, chances, 0
        self.vocabularies: dict[int, Vocabulary] = {}

    def _converted(self, positions: list[int]) -> Iterator[Converted]:
        def convert(whole: Block) -> tuple[Converted, Floats]:
            block, skipped = tidy(whole, self.source)
            if isinstance(self.chances, Mapping):
                labels = Texts.of(block.columns[self.label])
                chances = [
                    self.chances.get(text, 0.0) for text in (*labels.values, None)
                ]
                per_row = np.take(chances, labels.positions)
            else:
                per_row = np.full(len(block), self.chances)
            return self._convert(block, skipped, positions), per_row

        self.passes += 1
        self.vocabularies |= {at: Vocabulary() for at in positions}
        # A column that is read again must keep the same rows.
        random = np.random.RandomState(0)
        for (_, _, skipped, parts), per_row in self.source.map(convert):
            rows = _drawn(random, per_row)
            pairs = zip(positions, parts, strict=False)
            yield len(rows), None, skipped, [self._keep(*pair, rows) for pair in pairs]

    def _keep(self, at: int, part: Part, rows: Indices) -> Part:
        if isinstance(part, Numbers):
            return replace(part, values=part.values[rows])
        if isinstance(part, Texts):
            self.vocabularies[at].add(part)
            return part.only(rows)
        return part


def _drawn(random: np.random.RandomState, chances: Floats) -> Indices:
    """RandomState is the generator whose stream NumPy promises to keep."""
    return np.flatnonzero(random.random_sample(len(chances)) < chances)
