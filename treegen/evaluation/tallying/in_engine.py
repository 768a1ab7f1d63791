"""Running a saved tree inside an engine. Only sums come back."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Floats, Indices
from treegen.columns.names import find_name, has_name
from treegen.columns.schema import BOOLEAN_VALUES, Column, Kind
from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_number
from treegen.errors import TreegenError
from treegen.tables.databases.lookup import open_relation
from treegen.tables.databases.relation import ColumnType, Relation
from treegen.tables.locations import is_spark
from treegen.tables.options import ReadingOptions
from treegen.tables.reader import is_read_by_sql
from treegen.tables.roles.labels import match_labels
from treegen.tables.scoring.notation import overruled
from treegen.tables.scoring.tally import Tally
from treegen.tables.weighing import RowWeights, SampleSize, Weighing
from treegen.training.large.passes import MOST_STRATA
from treegen.training.leaf_sql import case_sql, leaves_of
from treegen.tree.draft import Draft, freeze
from treegen.tree.model import Tree
from treegen.tree.per_class import Entries
from treegen.tree.statistics import as_moments

_SUITS = {
    Kind.NUMBER: (
        ColumnType.INTEGER,
        ColumnType.NUMBER,
        ColumnType.FLOAT32,
        ColumnType.DECIMAL,
    ),
    Kind.CATEGORY: (ColumnType.TEXT,),
    Kind.BOOLEAN: (ColumnType.BOOLEAN,),
    Kind.DATE: (ColumnType.DATE,),
}
# Where a column's type allows any value: the test that a cell is of a kind.
_IS_OF_KIND = {
    Kind.NUMBER: "TYPEOF({x}) IN ('integer', 'real')",
    Kind.CATEGORY: "TYPEOF({x}) IN ('integer', 'text')",
    Kind.BOOLEAN: "CAST({x} AS CHAR) IN ('0', '1')",
    Kind.DATE: "{x} IN (DATE({x}, '+0 days'), DATETIME({x}, '+0 days'))",
}


class _Groups(NamedTuple):
    """Rows that end at the same node, and have the same other keys."""

    ends: Indices
    # The last of the other keys.
    cells: list[Any]
    # For each group: its rows, their squared weights, their weights, then each term.
    sums: Floats

    def size(self, chosen: Any = slice(None)) -> SampleSize:
        rows, squares, weight = self.sums[chosen, :3].sum(axis=0).tolist()
        return SampleSize(round(rows), weight, squares)

    def by_node(self, tree: Tree) -> Floats:
        sums = np.zeros((len(tree.nodes), self.sums.shape[1] - 2))
        sums[self.ends] = self.sums[:, 2:]
        return sums


@contextmanager
def open_in_engine(
    tree: Tree, source: Any, reading: dict[str, Any], numbers: Sequence[str | None]
) -> Iterator[TreeInEngine | None]:
    """Yields None if a column has a type or a cell that SQL cannot read.

    `numbers` names other columns that are read as numbers, if the table has them.
    """
    options = ReadingOptions.of(reading)
    tree = replace(tree, columns=tuple(overruled(c, options) for c in tree.columns))
    with open_relation(source, options) as relation:
        others = [
            Column(n, Kind.NUMBER) for n in numbers if n and has_name(n, relation.names)
        ]
        unsuited = (c for c in (*tree.columns, *others) if not _suits(relation, c))
        if (column := next(unsuited, None)) and is_spark(source):
            raise TreegenError(
                f"The tree reads {column.name!r} as a {column.kind}, and in the "
                "DataFrame it has another type. Cast the column."
            )
        yield None if column else TreeInEngine(tree, relation, options)


class TreeInEngine:
    def __init__(self, tree: Tree, relation: Relation, options: ReadingOptions) -> None:
        self.tree, self.relation, self.options = tree, relation, options
        self.dialect = DIALECTS[relation.dialect]

    def tally(self, label: str | None, weighing: Weighing) -> Tally:
        """The rows that have a `label` or, without one, all rows."""
        if label is None:
            return self._tally_rows(weighing)
        target = find_name(label, self.relation.names)
        if self.tree.classes:
            return self._tally_classes(target, weighing)
        return self._tally_numbers(target, weighing)

    def _tally_rows(self, weighing: Weighing) -> Tally:
        states = [self._state(column) for column in self.tree.columns]
        terms = [
            f"CASE WHEN {{{at}}} {test} THEN 1 ELSE 0 END"
            for test in ("= 1", "IS NULL")
            for at in range(len(states))
        ]
        groups = self._grouped([], states, terms, weighing)
        self._require_weights(groups.sums, weighing)
        sums, size = groups.by_node(self.tree), groups.size()
        blanks, unseen = np.split(sums[:, 1:].sum(axis=0), 2)
        weights = Entries.of(sums[:, :1])
        return Tally(self.tree, self.tree.answers, weights, size, (), blanks, unseen)

    def _tally_classes(self, target: int, weighing: Weighing) -> Tally:
        tree, relation = self.tree, self.relation
        keys = [relation.key(target), relation.cell(target)]
        groups = self._grouped(keys, [], [], weighing)
        if len(set(groups.cells)) > MOST_STRATA:
            raise TreegenError(
                f"The label {relation.names[target]!r} has more than {MOST_STRATA:,} "
                f"different values. Choose another column with {option('label')}."
            )
        classes, labels = match_labels(tree, groups.cells, self.options.missing)
        known = labels >= 0
        self._require_weights(groups.sums[known], weighing)
        ends, weights = groups.ends[known], groups.sums[known, 2]
        tally = Tally.of_classes(
            tree, (tree.answers, ends), classes, labels[known], RowWeights(weights)
        )
        return replace(tally, size=groups.size(known))

    def _tally_numbers(self, target: int, weighing: Weighing) -> Tally:
        tree, relation = self.tree, self.relation
        name, y = relation.names[target], self._double(relation.column(target))
        answers = {
            at: self._number(tree.node_predictions[at]) for at in leaves_of(tree)
        }
        values = [
            f"{y} - COALESCE({case_sql(relation, tree, answers)}, 0)",
            f"{y} - {self._number(as_moments(tree.training).mean)}",
        ]
        terms = ["{0}", "{0} * {0}", "{0} * {0} * {0} * {0}", "ABS({0})", "ABS({1})"]
        label = Column(name, Kind.NUMBER, markers=self.options.markers)
        labelled = f"WHERE {self._state(label)} = 0"
        groups = self._grouped([], values, terms, weighing, labelled)
        self._require_weights(groups.sums, weighing)
        if not np.isfinite(groups.sums).all():
            raise TreegenError(
                f"The label {name!r} holds an infinite number, or one that is too "
                "large to square. Mend those cells, or leave them blank."
            )
        return Tally(
            tree, tree.answers, Entries.of(groups.by_node(tree)), groups.size()
        )

    def _grouped(
        self,
        keys: list[str],
        values: list[str],
        terms: list[str],
        weighing: Weighing,
        where: str = "",
    ) -> _Groups:
        """Each of `terms` is a format over `values`, to be weighted and summed."""
        tree, relation = self.tree, self.relation
        leaf = case_sql(relation, tree, {at: str(at) for at in leaves_of(tree)})
        # The root stands for every split that abstains.
        keys = [f"COALESCE({leaf}, 0)", *keys]
        count = self._weight(weighing.count, whole=True)
        items = [*keys, self._weight(weighing.weight), count, *values]
        names = [f"c{at}" for at in range(len(items))]
        grouping, (w, n, *own) = ", ".join(names[: len(keys)]), names[len(keys) :]
        sums = [
            # Negative where a row's weight or count is NULL.
            f"CASE WHEN COUNT({w} * {n}) = COUNT(*) THEN SUM({n}) ELSE -1 END",
            *(f"SUM({n} * {w} * {term.format(*own)})" for term in (w, "1", *terms)),
        ]
        listed = ", ".join(f"{item} AS s{at}" for at, item in enumerate(sums))
        most = min(MOST_STRATA * (tree.n_leaves + 1) + 1, 2**31 - 1)
        columns: list[list[Any]] = [[] for _ in (*keys, *sums)]
        rows = relation.select_to_group(items, where)
        for arrays in relation.parallel_batches(
            f"SELECT {grouping}, {listed} FROM ({rows}) AS t "
            f"GROUP BY {grouping} LIMIT {most}"
        ):
            for column, array in zip(columns, arrays, strict=True):
                column += array.to_pylist()
        table = np.array(columns[len(keys) :], np.float64).T
        return _Groups(np.array(columns[0], np.intp), columns[len(keys) - 1], table)

    def _weight(self, name: str | None, *, whole: bool = False) -> str:
        """SQL for a weight, which gives NULL where the cell is not a valid one."""
        if name is None:
            return "1"
        w = self._double(self.relation.column(find_name(name, self.relation.names)))
        largest = self._number(math.sqrt(sys.float_info.max))
        is_whole = f" AND {w} = FLOOR({w})" if whole else ""
        return f"CASE WHEN {w} >= 0 AND {w} < {largest}{is_whole} THEN {w} END"

    def _require_weights(self, sums: Floats, weighing: Weighing) -> None:
        if (sums[:, 0] < 0).any():
            raise TreegenError(
                f"The weight {' or '.join(map(repr, weighing.names))} is blank, "
                "negative or infinite in some rows. A weight is a finite number, 0 or "
                "more, and a count is a whole one."
            )

    def _state(self, column: Column) -> str:
        """SQL that gives 0 for a known value, 1 for a blank, and NULL if unseen."""
        split = Draft(column=0, children=[Draft(), Draft()], missing=1)
        if column.kind.is_ordered:
            split.threshold = math.inf
        else:
            split.groups = [tuple(range(len(column.values))), ()]
        probe = Tree(*freeze(split, [column]), "", (0,), "abstain")
        return case_sql(self.relation, probe, {1: "0", 2: "1"})

    def _double(self, sql: str) -> str:
        return f"CAST({sql} AS {self.dialect.double})"

    def _number(self, number: float) -> str:
        return self._double(quote_number(self.dialect, float(number)))


def _suits(relation: Relation, column: Column) -> bool:
    """Whether generated SQL reads the table's column as the interpreter would."""
    at = find_name(column.name, relation.names)
    type_ = relation.fields[at].type
    if column.number_format.time:
        return False
    if type_ is ColumnType.DYNAMIC:
        return is_read_by_sql(column) and _all_of_kind(relation, at, column.kind)
    if column.kind is Kind.BOOLEAN and type_ is ColumnType.INTEGER:
        # MySQL's booleans are small integers.
        return relation.dialect == "mysql" and _all_of_kind(relation, at, column.kind)
    if column.kind is Kind.CATEGORY and not column.numeral_spellings:
        # Cast to text, the cells must spell the categories as they stand.
        if type_ is ColumnType.INTEGER:
            return all(map(str.isdecimal, column.codes))
        if type_ is ColumnType.BOOLEAN:
            return set(column.codes) <= set(BOOLEAN_VALUES)
    return type_ in _SUITS[column.kind]


def _all_of_kind(relation: Relation, at: int, kind: Kind) -> bool:
    """Whether each cell is of this kind. SQL would take any other for missing."""
    x = relation.column(at)
    is_of_kind = _IS_OF_KIND[kind].format(x=x)
    odd = f"WHERE {x} IS NOT NULL AND ({is_of_kind}) IS NOT TRUE LIMIT 1"
    return not list(relation.batches(relation.select(["1"], odd)))
