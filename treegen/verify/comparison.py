"""Counting the rows on which the code and the model's interpreter differ."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from treegen.advice import option
from treegen.backends.program import EnsembleProgram
from treegen.columns.arrays import Array, read_array
from treegen.columns.names import find_class
from treegen.tree.outputs import Output
from treegen.verify.executors.base import CodeFailed, Executor
from treegen.verify.rows import Reply, Rows

_DIFFERENCES_KEPT = 5
# The last bits of exp and log differ between runtimes.
_LINK_ERROR = 1e-12


class Difference(NamedTuple):
    # The row's number, from 1.
    number: int
    row: dict[str, Any]
    expected: Reply
    found: Reply


@dataclass
class Differences:
    # The name of each value that a reply has after its label.
    names: Sequence[str] = ()
    rows: int = 0
    differing: int = 0
    first: list[Difference] = field(default_factory=list)

    def note(self, rows: Rows, at: int, expected: Reply, found: Reply) -> None:
        """Count row `at` of a batch as differing. `self.rows` rows came before it."""
        self.differing += 1
        if len(self.first) < _DIFFERENCES_KEPT:
            row = {name: values[at] for name, values in rows.raw.items()}
            self.first.append(Difference(self.rows + at + 1, row, expected, found))


class Comparison(Differences):
    def __init__(self, executor: Executor) -> None:
        self.program, self.outputs = executor.program, executor.outputs
        super().__init__(list(map(self.program.learned.output_name, self.outputs[1:])))
        self._tolerances = [_tolerance(executor, output) for output in self.outputs]

    def add(
        self, rows: Rows, found: Sequence[Reply], arrays: Sequence[Array] = ()
    ) -> None:
        """`arrays` has the columns of `rows`, if they are typed already."""
        if len(found) != rows.count:
            raise CodeFailed(f"It gave {len(found):,} answers to {rows.count:,} rows.")
        arrays = arrays or [
            read_array(column, rows.raw[column.name])
            for column in self.program.original.columns
        ]
        for at, expected in enumerate(self._expected(arrays, rows.count)):
            if found[at] != expected and not self._is_close(expected, found[at]):
                self.note(rows, at, expected, found[at])
        self.rows += rows.count

    def _expected(self, arrays: Sequence[Array], n_rows: int) -> Iterator[Reply]:
        answers, groups = self.program.interpret(arrays, n_rows)
        values = zip(*map(answers.values, self.outputs), strict=True)
        answered = answers.answered
        if (where := self.program.options.where) is not None:
            label = find_class(where, self.program.learned.classes, option("where"))
            answered = answers.class_positions == label
        replies = [
            Reply.of(own) if is_answered else Reply(None)
            for own, is_answered in zip(values, answered, strict=True)
        ]
        return map(replies.__getitem__, groups.tolist())

    def _is_close(self, expected: Reply, found: Reply) -> bool:
        wanted, given = (expected.label, *expected.others), (found.label, *found.others)
        return (len(wanted), "") == (len(given), found.error) and all(
            math.isclose(a, b, abs_tol=absolute, rel_tol=relative)
            if absolute and isinstance(a, float) and isinstance(b, int | float)
            else a == b
            for a, b, (absolute, relative) in zip(
                wanted, given, self._tolerances, strict=False
            )
        )


def _tolerance(executor: Executor, output: Output) -> tuple[float, float]:
    """The absolute and relative error that is allowed. A tree's answers are exact."""
    program = executor.program
    if not isinstance(program, EnsembleProgram):
        return 0.0, 0.0
    error = executor.score_error
    if output.kind not in ("prediction", "probability"):
        return error * (output.kind == "score"), 0.0
    # No link's slope, absolute or relative, is more than 2.
    ensemble = program.learned
    error *= 2 * abs(ensemble.slope)
    if ensemble.link != "identity" or ensemble.calibration:
        error += _LINK_ERROR
    if ensemble.calibration:
        error *= max(ensemble.calibration.steepest, 1)
    return error, error if output.kind == "prediction" else 0.0
