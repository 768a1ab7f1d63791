"""Telling a rule from luck."""

import math

from treegen.learn.compact.grove import Grove
from treegen.learn.compact.sizing import Sizes
from treegen.learn.compact.splits import find_splits
from treegen.learn.compact.task import Task
from treegen.learn.core.scoring import information

# So few rows cannot tell noise from a rule, and are fitted as they stand.
_TINY_TABLE = 25
# Chance gains this many bits about once in thirty tries.
_BITS_OF_LUCK = 5
_ROWS_IN_EACH_LEAF = 3


def is_tiny(task: Task) -> bool:
    return task.n_rows <= _TINY_TABLE


def is_rule(task: Task, tree: Grove) -> bool:
    """No error, no stray leaf, and fewer bits than the labels themselves take."""
    leaves = tree.leaves()
    rows = tree.weight[leaves] / task.class_weights[tree.label[leaves]]
    tree_bits = (len(leaves) - 1) * math.log2(task.grid.n_codes.sum())
    return bool(
        not tree.n_errors
        and rows.min() >= _ROWS_IN_EACH_LEAF - 1e-9
        and _label_bits(task) > tree_bits + _BITS_OF_LUCK
    )


def may_hide_rule(task: Task, greedy: Grove) -> bool:
    """In a tree that is small for its table, stray leaves may be greed's own fault."""
    small = _label_bits(task) > 10 * greedy.n_leaves**2
    return is_rule(task, greedy) or (small and not greedy.n_errors)


def is_noise(task: Task, greedy: Grove, sizes: Sizes) -> bool:
    """Neither the first split nor the folds do better than chance allows."""
    if sizes.held_out_rates is None:
        return False
    root = greedy.spans(greedy.roots)
    gain = find_splits(task.grid, task.n_classes, root, task.criterion).gain[0]
    errors = greedy.errors[0] / task.unit
    saved = errors - sizes.held_out_rates.min() * greedy.weight[0] / task.unit
    luck = math.log2(task.n_columns) + _BITS_OF_LUCK
    return bool(gain < luck * task.unit and saved < 2 * math.sqrt(errors))


def is_clearly_better(task: Task, tree: Grove, other: Grove, price: float) -> bool:
    """`tree` pays for its leaves, by more than a wide search finds by chance."""
    saved = (other.n_errors - tree.n_errors) / task.unit
    owed = price * (tree.n_leaves - other.n_leaves)
    return saved > owed + 2 * math.sqrt(other.n_errors / task.unit)


def _label_bits(task: Task) -> float:
    return float(information(task.class_totals / task.class_weights))
