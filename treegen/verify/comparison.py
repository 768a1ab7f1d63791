"""Counting the rows on which code and interpreter differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from treegen.backends.program import AnyProgram, EnsembleProgram, Program
from treegen.backends.sql.ensemble import rounding_error
from treegen.columns.arrays import Array, read_array
from treegen.tree.answers import as_class
from treegen.tree.interpreter import route
from treegen.tree.nodes import Leaf
from treegen.verify.executors.base import CodeFailed, Executor
from treegen.verify.executors.sql import SqlExecutor
from treegen.verify.rows import Reply, Rows

_DIFFERENCES_KEPT = 5
_LINK_ERROR = 1e-12


class Difference(NamedTuple):
    # From 1.
    number: int
    row: dict[str, Any]
    expected: Reply
    found: Reply


@dataclass(kw_only=True)
class Differences:
    rows: int = 0
    differing: int = 0
    first: list[Difference] = field(default_factory=list)

    def note(self, rows: Rows, at: int, expected: Reply, found: Reply) -> None:
        """Count a row of the batch that follows the first `self.rows`."""
        self.differing += 1
        if len(self.first) < _DIFFERENCES_KEPT:
            row = {name: values[at] for name, values in rows.raw.items()}
            self.first.append(Difference(self.rows + at + 1, row, expected, found))


@dataclass
class Comparison(Differences):
    program: AnyProgram
    is_sql: bool = False

    @classmethod
    def of(cls, executor: Executor) -> "Comparison":
        return cls(executor.program, isinstance(executor, SqlExecutor))

    def add(
        self, rows: Rows, found: Sequence[Reply], arrays: Sequence[Array] = ()
    ) -> None:
        """`arrays` has the columns of `rows`, if they are typed already."""
        if len(found) != rows.count:
            raise CodeFailed(f"It gave {len(found):,} answers to {rows.count:,} rows.")
        program = self.program
        arrays = arrays or [
            read_array(column, rows.raw[column.name])
            for column in program.original.columns
        ]
        if isinstance(program, EnsembleProgram):
            expected = _ensemble_replies(program, arrays, rows.count)
        else:
            ends = route(program.original, arrays, rows.count).tolist()
            expected = [self._replies[end] for end in ends]
        for at, reply in enumerate(expected):
            if found[at] != reply and not self._is_close(reply, found[at]):
                self.note(rows, at, reply, found[at])
        self.rows += rows.count

    def _is_close(self, expected: Reply, found: Reply) -> bool:
        """The last bits of an ensemble's link differ between runtimes."""
        if not isinstance(self.program, EnsembleProgram) or found.label is None:
            return False
        ensemble, slack = self.program.original, self._slack
        if found.scores and not _within(expected.scores, found.scores, slack, 0):
            return False
        # No link's slope, absolute or relative, is more than 2.
        error = 2 * slack * ensemble.slope + _LINK_ERROR * (ensemble.link != "identity")
        if not ensemble.classes:
            return _within([expected.label], [found.label], error, error)
        return found.label == expected.label and _within(
            expected.probabilities, found.probabilities, error, 0
        )

    @cached_property
    def _slack(self) -> float:
        """What an engine without 32-bit sums may add to a raw score."""
        assert isinstance(self.program, EnsembleProgram)
        return rounding_error(self.program) if self.is_sql else 0.0

    @cached_property
    def _replies(self) -> list[Reply]:
        """What code should return for a row that ends at each node."""
        program = self.program
        assert isinstance(program, Program)
        tree, options = program.original, program.options

        def reply(leaf: Leaf, segment: int) -> Reply:
            return Reply(
                tree.prediction(leaf),
                tuple(as_class(leaf.answer).probabilities) if options.proba else None,
                (segment, program.rules[segment - 1]) if options.explain else None,
            )

        pairs = zip(tree.nodes, tree.node_segments.tolist(), strict=True)
        return [reply(n, at) if isinstance(n, Leaf) else Reply(None) for n, at in pairs]


def _ensemble_replies(
    program: EnsembleProgram, arrays: Sequence[Array], n_rows: int
) -> list[Reply]:
    ensemble = program.original
    scores = ensemble.interpret(arrays, n_rows)
    shares: list[Any] = [None] * n_rows
    if program.options.proba:
        shares = list(map(tuple, ensemble.probabilities(scores).tolist()))
    answers = zip(
        ensemble.predictions(scores).tolist(), shares, scores.tolist(), strict=True
    )
    return [Reply(label, own, scores=tuple(raw)) for label, own, raw in answers]


def _within(expected: Any, found: Any, absolute: float, relative: float) -> bool:
    return len(expected or ()) == len(found or ()) and all(
        isinstance(b, int | float)
        and math.isclose(a, b, abs_tol=absolute, rel_tol=relative)
        for a, b in zip(expected or (), found or (), strict=True)
    )
