"""Turning the tests on a pipeline's features into tests on its raw columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.schema import ZERO_OR_ONE, Column
from treegen.errors import TreegenError
from treegen.importers.sklearn.inputs import Input
from treegen.importers.sklearn.probing import Prober
from treegen.importers.sklearn.steps import Feature
from treegen.tree.draft import Draft

_BITSET_SPLIT = 1
# The shifts and factors of the hash function of that name.
_LOWBIAS32 = ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1))


class NodeArrays(NamedTuple):
    """One tree's structure and tests, as arrays with an entry for each node."""

    # Negative at a leaf.
    left: Array
    right: Array
    feature: Array
    threshold: Floats
    missing_left: Array
    # For each test of a set: the codes that go left.
    sets: dict[int, Array]

    @classmethod
    def of(cls, estimator: Any) -> NodeArrays:
        """From a fitted decision tree."""
        tree, sets = estimator.tree_, {}
        feature = tree.feature
        if (marks := getattr(estimator, "is_categorical_", None)) is not None:
            nodes = np.flatnonzero((tree.children_left >= 0) & marks[feature.clip(0)])
            sets = {node: _left_codes(tree, node) for node in nodes.tolist()}
            # `Prober` has the features as they are encoded, with categories first.
            feature = np.argsort(np.argsort(~marks, stable=True))[feature.clip(0)]
        tests = (feature, tree.threshold, tree.missing_go_to_left)
        return cls(tree.children_left, tree.children_right, *tests, sets)

    def branches(self, node: int, values: Floats) -> list[int]:
        """The branch that each value of the node's feature takes."""
        if node in self.sets:
            left = np.isin(values, self.sets[node])
        else:
            left = values <= self.threshold[node]
        left[np.isnan(values)] = self.missing_left[node]
        return list((~left).astype(int).tolist())


def codes_in(bitset: Array) -> Array:
    bits = np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little")
    return np.flatnonzero(bits)


def _left_codes(tree: Any, node: int) -> Array:
    """This reads private fields: scikit-learn 1.10 does not publish a split's set."""
    words = tree._left_cat_bitset[node]
    if tree.split_kind[node] == _BITSET_SPLIT:
        return codes_in(words)
    # A random split stores a seed, and sends left the codes whose hash is odd.
    codes = np.arange(tree._n_categories[tree.feature[node]], dtype=np.uint32)
    hashes = codes ^ words[0]
    for shift, factor in _LOWBIAS32:
        hashes = (hashes ^ (hashes >> shift)) * np.uint32(factor)
    return np.flatnonzero(hashes & 1)


def fold_splits(
    trees: Sequence[tuple[NodeArrays, list[Draft]]], prober: Prober
) -> list[Column]:
    """Give each split's draft its test and its children. Returns the raw columns."""
    columns = [source.column for source in prober.inputs]
    nodes = [
        (arrays, node, drafts)
        for arrays, drafts in trees
        for node in np.flatnonzero(arrays.left >= 0).tolist()
    ]
    used = sorted({int(arrays.feature[node]) for arrays, node, _ in nodes})
    if not used:
        return columns
    for at in used:
        _check_use(prober.features[at], prober.inputs[prober.features[at].source])
    # Three separate calls, since a column of integers becomes floats if it holds NaN.
    known, missing, unseen = (
        prober.outcomes(kind, used) for kind in ("values", "missing", "unseen")
    )
    numeric = []
    for arrays, node, drafts in nodes:
        draft, feature = drafts[node], int(arrays.feature[node])
        draft.column = prober.features[feature].source
        draft.children = [drafts[arrays.left[node]], drafts[arrays.right[node]]]
        column = prober.inputs[draft.column].column
        when_missing = set(arrays.branches(node, missing[feature]))
        if len(when_missing) > 1:
            raise TreegenError(
                f"The model tells None from NaN in {column.name!r}, and a tree "
                "takes both as missing. Use NaN for both, and fit again."
            )
        heavier = int(draft.children[1].stats.rows > draft.children[0].stats.rows)
        draft.missing = when_missing.pop() if when_missing else heavier
        if column.kind.is_ordered:
            numeric.append((draft, feature, arrays.threshold[node]))
            continue
        taken = np.array(arrays.branches(node, known[feature]))
        draft.groups = [tuple(np.flatnonzero(taken == b).tolist()) for b in (0, 1)]
        draft.fallback, *_ = *arrays.branches(node, unseen[feature]), heavier
    if numeric:
        _fold_thresholds(numeric, prober)
    # A column that is only ever cut at one half may have held booleans.
    cuts = {
        (d.column, round(d.threshold, 6)) for d, _, _ in numeric if d.threshold < np.inf
    }
    halves = {at for at, cut in cuts if cut == 0.5}
    for at in halves - {at for at, cut in cuts if cut != 0.5}:
        columns[at] = replace(columns[at], number_format=ZERO_OR_ONE)
    return columns


def _fold_thresholds(tests: list[tuple[Draft, int, float]], prober: Prober) -> None:
    """Each test has its draft, its feature, and the threshold on that feature."""
    distinct = list(dict.fromkeys(test[1:] for test in tests))
    found = prober.boundaries(*map(np.array, zip(*distinct, strict=True)))
    boundaries = dict(zip(distinct, zip(*found, strict=True), strict=True))
    for draft, feature, threshold in tests:
        boundary, low_goes_left = boundaries[feature, threshold]
        draft.threshold = float(boundary)
        if not low_goes_left:
            draft.children.reverse()
            draft.missing = 1 - draft.missing


def _check_use(feature: Feature, source: Input) -> None:
    """A tree reads a column in one way, so the model must too."""
    column = source.column
    as_number = feature.encoder is None and not feature.is_indicator
    if as_number and not column.kind.is_ordered:
        raise TreegenError(
            f"The model uses {column.name!r} both as a number and as a category. "
            "Copy the column under a second name, and fit again."
        )
    if source.marker is not None and feature.marker != source.marker:
        raise TreegenError(
            f"Only some steps take {source.marker!r} as missing in {column.name!r}. "
            "Use NaN for it, and fit again."
        )
