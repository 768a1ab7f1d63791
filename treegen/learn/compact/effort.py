"""How much of each stage a table can afford, judged by the work of its greedy tree."""

import math

import numpy as np

from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.grow import open_leaves
from treegen.learn.compact.prune import prune
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels import jit
from treegen.learn.kernels.histograms import uncompiled_steps

_ROWS_AS_COSTLY_AS_A_NODE = 150


def announce(data: BinnedExamples, greedy: TreeBatch) -> None:
    """Switch to compiled kernels now if the folds and boosting will need them."""
    n_codes, n_totals = data.binned.n_codes, data.objective.n_totals
    sizes = [greedy.spans(splits).sizes for splits in greedy.levels()]
    steps = sum(uncompiled_steps(s, n_codes, n_totals) for s in sizes)
    jit.expect(steps * (data.effort.trials + data.effort.rounds))


def trials(data: BinnedExamples, greedy: TreeBatch) -> int:
    """How many trees to grow for cross-validation. A large table needs fewer."""
    trees = data.effort.cells / _cells_to_grow(greedy)
    held_in_one = len(data.rows.ids) / settings.FOLDS
    enough = math.ceil(data.effort.trials * settings.HELD_OUT_ROWS / held_in_one)
    return min(data.effort.trials, int(2 * trees), max(enough, int(trees / 3)))


def candidates(data: BinnedExamples, greedy: TreeBatch, leaf_price: float) -> int:
    """How many splits looking ahead can try at a node. Each regrows its subtree."""
    if _cells_to_grow(greedy) > data.effort.cells:
        return 0
    kept = greedy.copy()
    prune(data, kept, leaf_price)
    work = np.zeros(greedy.size)
    for splits in reversed(list(greedy.levels())):
        splits = open_leaves(data, greedy, splits, leaf_price)
        own = greedy.spans(splits).sizes + _ROWS_AS_COSTLY_AS_A_NODE
        work[splits] = own + work[greedy.left[splits]] + work[greedy.left[splits] + 1]
    cells = data.n_columns * sum(float(work[splits].sum()) for splits in kept.levels())
    return min(data.effort.candidates, int(data.effort.cells / max(cells, 1)))


def nested_widths(data: BinnedExamples) -> tuple[int, ...]:
    """The splits to try at each level of a shallow tree. Empty for a deep one."""
    levels, cells = data.max_depth - 1, data.binned.codes.size + 2_000 * data.n_columns
    if not 1 <= levels < settings.NESTED_DEPTH:
        return ()
    width = int((data.effort.cells / cells / 2) ** (1 / levels))
    width = min(width, settings.NESTED_WIDTH * data.effort.candidates)
    return (width,) * levels if width >= 3 else ()


def beam_width(data: BinnedExamples, greedy: TreeBatch) -> int:
    affordable = math.isqrt(int(data.effort.cells / _cells_to_grow(greedy)))
    return min(data.effort.candidates, affordable)


def passes(data: BinnedExamples, tree: TreeBatch) -> int:
    return min(data.effort.passes, int(data.effort.cells / 2 / _cells_to_grow(tree)))


def synthetic_rows(data: BinnedExamples) -> int:
    """How many to make: 0 if the table is large enough, or too costly to boost."""
    effort, n_rows = data.effort, data.n_rows
    if n_rows > settings.REAL_TO_SYNTHETIC_ROWS * effort.synthetic_rows:
        return 0
    most = settings.SYNTHETIC_ROWS_EACH * n_rows
    count = int(min(max(effort.synthetic_rows, n_rows), most))
    n_trees = effort.rounds * max(
        settings.LEAST_TREES * int(np.count_nonzero(data.totals)),
        settings.TREES_IN_A_ROUND,
    )
    boosting = n_trees * (0.6 * data.binned.codes.size + 10 * count)
    growing = 8 * count * data.n_columns
    return count if 4 * max(boosting, growing) <= effort.cells else 0


def _cells_to_grow(tree: TreeBatch) -> int:
    rows = sum(int(tree.spans(splits).sizes.sum()) for splits in tree.levels())
    return len(tree.binned.codes) * max(rows, len(tree.rows.ids))
