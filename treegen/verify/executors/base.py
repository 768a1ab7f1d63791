"""What every executor offers."""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Self

from treegen.backends.program import Program
from treegen.errors import TreegenError
from treegen.verify.rows import Reply, Rows


class CodeFailed(TreegenError):
    """The code did not compile, or did not run."""


class Unavailable(TreegenError):
    """This machine lacks what would run the code."""


class Executor(ABC):
    """Runs `code`, which should answer as `program` does. Use it in a `with`."""

    def __init__(self, program: Program, code: str) -> None:
        self.program, self.code = program, code
        self.resources = ExitStack()
        # What a reply has values for, in order. `prepare` may leave out the scores.
        self.outputs = [*program.outputs, *program.scores]

    def __enter__(self) -> Self:
        try:
            self.prepare()
        except BaseException:
            self.resources.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.resources.close()

    @property
    def score_error(self) -> float:
        """The most by which the target's own arithmetic can move a raw score."""
        return 0.0

    @abstractmethod
    def prepare(self) -> None:
        """Compile or connect."""

    def expressible(self, rows: Rows) -> Rows:
        """Made-up rows, with the nearest value for any that the target cannot hold."""
        return rows

    @abstractmethod
    def run(self, rows: Rows) -> list[Reply]: ...
