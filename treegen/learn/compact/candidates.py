"""The splits that a search tries at a node."""

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn import settings
from treegen.learn.compact.binned import BinnedExamples
from treegen.learn.compact.trees import TreeBatch
from treegen.learn.kernels.splits import BALANCE, GAIN_RATIO, Splits, find_splits


def find_candidates(
    data: BinnedExamples, tree: TreeBatch, leaves: Array, count: int
) -> tuple[Array, Splits]:
    """About `count` splits for each leaf, the greedy one first.

    Returns the position in `leaves` that each split belongs to, and the splits.
    """
    if data.first_split and not tree.depth[leaves].any():
        return np.arange(len(leaves)), data.best_splits(tree, leaves)
    spans, binned, n_totals = tree.spans(leaves), data.binned, data.objective.n_totals
    gains = np.empty((len(leaves), data.n_columns))
    greedy = find_splits(binned, n_totals, spans, data.criterion, gains=gains)
    best = np.argsort(-gains, axis=1, kind="stable")
    # Each measure cuts the best columns at another place. Gain ratio isolates a pure
    # part, and a cut at the median leaves the most to later splits.
    n_pure = int(count * settings.GAIN_RATIO_CANDIDATES)
    n_spare = max(count - n_pure - data.n_columns, 0)
    owners, found = [np.arange(len(leaves))], [greedy]
    for measure, n_columns in (
        (data.objective.measure, count - n_pure),
        (GAIN_RATIO, n_pure),
        (BALANCE, n_spare),
        (data.objective.loss_measure, n_spare - data.n_columns),
    ):
        if n_columns <= 0:
            continue
        columns = best[:, :n_columns]
        owners.append(np.repeat(owners[0], columns.shape[1]))
        criterion = data.criterion._replace(measure=measure)
        one_each = columns.reshape(-1, 1).copy()
        splits = find_splits(
            binned, n_totals, spans.pick(owners[-1]), criterion, one_each
        )
        if measure == BALANCE:
            splits.gain[:] = 0
        found.append(splits)
    whose, candidates = np.concatenate(owners), Splits.joined(found)
    # A set of values that does not pay for its own description only memorises rows.
    is_paid = (candidates.gain > 0) | binned.ordered[candidates.column]
    fair = (candidates.column >= 0) & is_paid
    firsts: dict[tuple[int, int, bytes], int] = {}
    for at in np.flatnonzero(fair).tolist():
        firsts.setdefault(
            (whose[at], candidates.column[at], candidates.bits[at].tobytes()), at
        )
    kept = np.array(list(firsts.values()), np.int64)
    return whose[kept], candidates.pick(kept)
