"""How much work the search may do.

Work is counted in cells, never by the clock, so that every machine finds the same
tree. A cell is one column of one row at one node.
"""

import math
from typing import NamedTuple

from treegen.learn.compact.grove import Grove
from treegen.learn.compact.lookahead import cells_per_rival
from treegen.learn.compact.task import Task
from treegen.learn.core import jit
from treegen.learn.core.counting import uncompiled_steps


class Effort(NamedTuple):
    """The most of each thing. A large table affords less, by `cells` for each step."""

    cells: float
    trials: int
    rivals: int
    passes: int
    forest_size: int
    taught_rows: int

    def pools(self, n_cells: int) -> bool:
        return 3 * n_cells <= self.cells

    def announce(self, task: Task, greedy: Grove) -> None:
        """Say how much the folds and the forest will take, judged by one tree."""
        sizes = [greedy.spans(splits).sizes for splits in greedy.levels()]
        steps = sum(
            uncompiled_steps(s, task.grid.n_codes, task.n_classes) for s in sizes
        )
        jit.expect(steps * (self.trials + self.forest_size / math.sqrt(task.n_columns)))

    def trials_for(self, greedy: Grove) -> int:
        return min(self.trials, int(2 * self.cells / _cells_to_grow(greedy)))

    def rivals_for(self, task: Task, greedy: Grove, leaf_price: float) -> int:
        if _cells_to_grow(greedy) > self.cells:
            return 0
        cells = max(cells_per_rival(task, greedy, leaf_price), 1)
        return min(self.rivals, int(self.cells / cells))

    def beam_width_for(self, greedy: Grove) -> int:
        return min(self.rivals, math.isqrt(int(self.cells / _cells_to_grow(greedy))))

    def passes_for(self, tree: Grove) -> int:
        return min(self.passes, int(self.cells / 2 / _cells_to_grow(tree)))

    def taught_rows_for(self, task: Task) -> int:
        """None unless they would well outnumber the real rows."""
        count = int(min(self.taught_rows, 40 * task.n_rows))
        cells = count * task.n_columns * (self.passes + 1) * 10
        return count if count >= 2 * task.n_rows and cells <= self.cells else 0


EFFORTS = {
    "fast": Effort(0, 0, 0, 0, 0, 0),
    "normal": Effort(1.5e8, 10, 8, 2, 40, 6_000),
    "thorough": Effort(4e9, 25, 16, 4, 150, 30_000),
}


def _cells_to_grow(tree: Grove) -> int:
    rows = sum(int(tree.spans(splits).sizes.sum()) for splits in tree.levels())
    return len(tree.grid.codes) * max(rows, len(tree.rows.ids))
