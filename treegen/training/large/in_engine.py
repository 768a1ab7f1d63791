"""A table in an engine, which answers each question with a query."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.columns import arrow
from treegen.columns.arrays import Array
from treegen.columns.names import list_names
from treegen.columns.schema import Kind
from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_number, quote_text
from treegen.tables.databases.relation import ColumnType, Relation
from treegen.tables.formats.source import Block
from treegen.tables.gathering import Gatherer
from treegen.tables.kinds.texts import MARKERS, Texts, with_markers
from treegen.tables.options import ReadingOptions
from treegen.tables.reader import build_table
from treegen.tables.roles.identifiers import identifier_reason
from treegen.tables.table import Table
from treegen.tables.vocabulary import MOST_TEXTS, Vocabulary
from treegen.training.large.decoding import Decoder
from treegen.training.large.passes import (
    MOST_STRATA,
    Chances,
    LargeTable,
    Stratum,
    Survey,
)
from treegen.training.leaf_sql import case_sql, leaves_of
from treegen.tree.model import Tree

# SQLite keeps text in any column. These test for text that is not of its kind.
_ODD_TEXT = {
    Kind.NUMBER: "NOT {x} <= CAST(9e999 AS REAL)",
    Kind.DATE: "DATE({x}) IS NULL",
    Kind.BOOLEAN: "LOWER(TRIM({x})) NOT IN ('true', 'false', '0', '1')",
}


class InEngine(LargeTable):
    def __init__(
        self, relation: Relation, options: ReadingOptions, keep: set[int]
    ) -> None:
        """`keep` are the columns to use even if they look like identifiers."""
        self.relation, self.options, self.keep = relation, options, keep
        self.names, self.dialect = relation.names, DIALECTS[relation.dialect]
        self.unusable = relation.unusable
        self.method = f"{relation.engine} does the counting"
        self._strata: list[Stratum] = []

    def census(self, label: int) -> list[Stratum]:
        self.passes += 1
        items = [self.relation.key(label), self.relation.cell(label)]
        for keys, cells, counts in self.relation.grouped(items, MOST_STRATA + 1):
            texts = Texts.of(cells)
            spelled = np.array([*texts.values, None], dtype=object)[texts.positions]
            self._strata += map(
                Stratum, keys.to_pylist(), spelled, counts.to_pylist(), strict=True
            )
        self._strata.sort(key=lambda stratum: stratum.key or "")
        return self._strata

    def count_rows(self) -> int:
        self.passes += 1
        return sum(sum(n.to_pylist()) for _, n in self.relation.grouped(["1"]))

    def survey(
        self,
        label: int,
        chances: Mapping[str | None, float] | float,
        chosen: set[int],
        ignored: set[int],
    ) -> Survey:
        by_chance = defaultdict(list)
        listing = chances if isinstance(chances, Mapping) else {None: chances}
        for key, chance in listing.items():
            by_chance[chance].append(key)
        *listed, (usual, _) = sorted(by_chance.items(), key=lambda item: len(item[1]))
        arms = [(self._among(label, keys), chance) for chance, keys in listed]
        per_row = self._choose(arms, self._number(usual))
        source = self.relation.sample(per_row, 0, self.relation.unusable | ignored)
        self.passes += 1
        gatherer = Gatherer(source, self.options, chosen)
        gathered = gatherer.gather()
        table = build_table(gatherer, gathered, chosen)
        wanted = {
            at: Vocabulary()
            for column, array in zip(table.schema, table.arrays, strict=True)
            if (at := self.names.index(column.name)) not in ignored
            and column.kind is Kind.CATEGORY
            and (at in self.keep | chosen or not identifier_reason(column, array))
        }
        wanted.pop(label, None)
        self._list_values(wanted)
        wanted[label] = Vocabulary()
        labels = Texts.of([stratum.text for stratum in self._strata])
        wanted[label].add(labels, (stratum.rows for stratum in self._strata))
        for at, vocabulary in wanted.items():
            vocabulary.widen(gathered[at])
        table = self._with_odd_texts(build_table(gatherer, gathered, chosen), label)
        return Survey(table, {self.names[at]: v for at, v in wanted.items()})

    def count(self, tree: Tree, decoder: Decoder) -> Iterator[tuple[Array, Any, Any]]:
        self.passes += 1
        relation, label = self.relation, decoder.label_position
        leaf = case_sql(relation, tree, {at: str(at) for at in leaves_of(tree)})
        items = [leaf, relation.key(label), relation.cell(label)]
        for leaves, _, labels, counts in relation.grouped(items):
            yield arrow.to_numpy(leaves, np.intp), labels, arrow.to_numpy(counts, float)

    def sample(
        self, tree: Tree, decoder: Decoder, chances: Chances, seed: int
    ) -> Iterator[Block]:
        self.passes += 1
        label, keys = decoder.label_position, defaultdict(list)
        classes = decoder.labels([stratum.text for stratum in self._strata])
        for stratum, position in zip(self._strata, classes.tolist(), strict=True):
            keys[position].append(stratum.key)
        answers = {}
        for at in leaves_of(tree):
            right, wrong = float(chances.right[at]), float(chances.wrong[at])
            own = keys[tree.node_classes[at]] if right != wrong else []
            arms = [(self._among(label, own), right)] if own else []
            answers[at] = self._choose(arms, self._number(wrong))
        unlabelled = [(self._among(label, keys[-1]), 0.0)] if keys[-1] else []
        chance = self._choose(unlabelled, case_sql(self.relation, tree, answers))
        used = {decoder.positions[column.name] for column in decoder.empty.columns}
        blank = set(range(len(self.names))) - used - {label}
        source = self.relation.sample(chance, seed, blank)
        return (job() for job in source.jobs())

    def _list_values(self, vocabularies: dict[int, Vocabulary]) -> None:
        if not vocabularies:
            return
        positions = list(vocabularies)
        self.passes += self.relation.passes_for_distinct(positions)
        most, n_groups = (MOST_TEXTS + 2) * len(positions), 0
        for at, values, counts in self.relation.distinct(positions, most):
            vocabularies[at].add(Texts.of(values), counts.to_pylist())
            n_groups += len(counts) * (at == positions[0])
        # The columns share the query's limit, so one with very many values may have
        # crowded out those of the others.
        for at in positions if n_groups >= most else ():
            if len(positions) == 1:
                vocabularies[at].is_complete = False
            elif vocabularies[at].is_complete:
                vocabularies[at] = Vocabulary()
                self._list_values({at: vocabularies[at]})

    def _with_odd_texts(self, table: Table, label: int) -> Table:
        """Make words among SQLite's numbers or dates mean missing, as in SQL."""
        loose = {
            place: at
            for place, column in enumerate(table.schema)
            if column.kind in _ODD_TEXT
            and (at := self.names.index(column.name)) != label
            and self.relation.fields[at].type is ColumnType.DYNAMIC
        }
        if not loose:
            return table
        self.passes += 1
        items = []
        for place, at in loose.items():
            x = self.relation.column(at)
            test = _ODD_TEXT[table.schema[place].kind].format(x=x)
            items.append(
                f"CASE WHEN TYPEOF({x}) = 'text' AND {test} THEN TRIM({x}) END"
            )
        found: dict[int, set[str]] = {place: set() for place in loose}
        for columns in self.relation.grouped(items, MOST_TEXTS):
            for texts, cells in zip(found.values(), columns, strict=False):
                texts.update(Texts.of(cells).values)
        schema, notes = list(table.schema), list(table.notes)
        for place, texts in found.items():
            column = schema[place]
            schema[place] = replace(column, markers=with_markers(column.markers, texts))
            new = texts.difference(column.markers)
            if odd := sorted(text for text in new if text.lower() not in MARKERS):
                notes.append(
                    f"Column {column.name!r} holds {column.kind}s, so read as missing: "
                    f"{list_names(odd)}."
                )
        return replace(table, schema=tuple(schema), notes=tuple(notes))

    def _among(self, label: int, keys: Sequence[str | None]) -> str:
        key = self.relation.key(label)
        texts = [quote_text(self.dialect, text) for text in keys if text is not None]
        tests = [f"{key} IN ({', '.join(texts)})"] if texts else []
        return " OR ".join(tests + [f"{key} IS NULL"] * (None in keys))

    def _choose(self, arms: Sequence[tuple[str, float]], otherwise: str) -> str:
        whens = "".join(f"WHEN {test} THEN {self._number(n)} " for test, n in arms)
        return f"CASE {whens}ELSE {otherwise} END" if arms else otherwise

    def _number(self, chance: float) -> str:
        return quote_number(self.dialect, float(f"{chance:.4g}"))
