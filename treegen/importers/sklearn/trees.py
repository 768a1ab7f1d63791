"""From the arrays of scikit-learn's trees to nodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier

from treegen.columns.arrays import Array, Floats
from treegen.importers.building import CodedColumn, thresholds_for_32_bits
from treegen.tree.answers import ClassAnswer, NumberAnswer
from treegen.tree.draft import Draft
from treegen.tree.nodes import CategorySplit, Leaf, Node, ThresholdSplit
from treegen.tree.per_class import compacted
from treegen.tree.statistics import ClassCounts, Moments

_BITSET_SPLIT = 1
# The shifts and factors of the hash function of that name.
_LOWBIAS32 = ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1))


class NodeArrays(NamedTuple):
    """One tree. Each array has an entry for each node."""

    # Negative at a leaf.
    left: Array
    right: Array
    feature: Array
    threshold: Floats
    missing_left: Array
    # For each test of a set: the codes that go left.
    sets: dict[int, Array]
    # In the order of their nodes.
    leaves: list[Leaf]

    @classmethod
    def of(cls, estimator: Any, leaves: list[Leaf], chosen: Any = None) -> NodeArrays:
        """From a fitted decision tree, which was given only the `chosen` features."""
        tree, sets = estimator.tree_, {}
        feature = tree.feature.clip(0)
        if (marks := getattr(estimator, "is_categorical_", None)) is not None:
            nodes = np.flatnonzero((tree.children_left >= 0) & marks[feature])
            sets = {node: _left_codes(tree, node) for node in nodes.tolist()}
            # The model's own encoder puts the categories first.
            feature = np.argsort(np.argsort(~marks, stable=True))[feature]
        # A 32-bit value is compared with a 64-bit threshold, which so rounds down.
        limits = tree.threshold.astype(np.float32)
        limits = np.where(
            limits > tree.threshold, np.nextafter(limits, -np.inf), limits
        )
        return cls(
            tree.children_left,
            tree.children_right,
            feature if chosen is None else chosen[feature],
            thresholds_for_32_bits(limits, strict=False),
            tree.missing_go_to_left,
            sets,
            leaves,
        )

    @classmethod
    def of_histogram(cls, predictor: Any) -> NodeArrays:
        """This reads private fields, as scikit-learn does not publish these trees."""
        nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
        leaves = nodes[nodes["is_leaf"] == 1]
        return cls(
            np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.intp)),
            nodes["right"],
            nodes["feature_idx"],
            nodes["num_threshold"],
            nodes["missing_go_to_left"],
            {
                node: _codes_in(bitsets[nodes["bitset_idx"][node]])
                for node in np.flatnonzero(nodes["is_categorical"]).tolist()
            },
            _leaves(leaves["value"][:, None], leaves["count"]),
        )

    def nodes(self, features: Sequence[CodedColumn], tested: Array) -> tuple[Node, ...]:
        """`tested` has the positions of the features that are the model's columns.

        Forests are too large to go by way of drafts.
        """
        left, right = self.left.tolist(), self.right.tolist()
        order, pending = [], [0]
        while pending:
            order.append(at := pending.pop())
            if left[at] >= 0:
                pending += right[at], left[at]
        position = np.argsort(order).tolist()
        columns = tested.searchsorted(self.feature).tolist()
        thresholds, missing = self.threshold.tolist(), (1 - self.missing_left).tolist()
        leaves = iter(self.leaves)
        made: list[Any] = [next(leaves) if child < 0 else None for child in left]
        for at in reversed(order):
            if left[at] < 0:
                continue
            stats = made[left[at]].stats + made[right[at]].stats
            shared = columns[at], (position[left[at]], position[right[at]]), missing[at]
            if at in self.sets:
                test = Draft()
                features[self.feature[at]].divide(
                    test, set(self.sets[at].tolist()), 0, 1
                )
                made[at] = CategorySplit(*shared, tuple(test.groups), 1, stats)
            else:
                made[at] = ThresholdSplit(*shared, thresholds[at], stats)
        return tuple([made[at] for at in order])


def member(estimator: Any, values: Floats, chosen: Any = None) -> NodeArrays:
    """A tree of an ensemble. `values` has a row for each node."""
    tree = estimator.tree_
    is_leaf = tree.children_left < 0
    leaves = _leaves(values[is_leaf], tree.weighted_n_node_samples[is_leaf])
    return NodeArrays.of(estimator, leaves, chosen)


def single_tree(estimator: Any) -> NodeArrays:
    tree = estimator.tree_
    is_leaf = tree.children_left < 0
    values, rows = tree.value[is_leaf, 0], tree.weighted_n_node_samples[is_leaf]
    if is_classifier(estimator):
        labels, counts = values.argmax(axis=1), (values * rows[:, None]).round(6)
        leaves = [
            Leaf(ClassAnswer(label, compacted(shares)), ClassCounts(compacted(weights)))
            for label, shares, weights in zip(
                labels.tolist(), values.tolist(), counts.tolist(), strict=True
            )
        ]
        return NodeArrays.of(estimator, leaves)
    # Under the other criteria, the impurity is not a variance.
    is_variance = estimator.criterion in ("squared_error", "friedman_mse")
    variances = np.maximum(tree.impurity[is_leaf], 0) * is_variance
    return NodeArrays.of(estimator, _leaves(values, rows, variances))


def _leaves(values: Floats, rows: Array, variances: Any = 0.0) -> list[Leaf]:
    values = values + 0.0
    moments = np.broadcast_arrays(rows + 0.0, values[:, -1], variances)
    answers = map(NumberAnswer, map(tuple, values.tolist()))
    stats = map(Moments, *(part.tolist() for part in moments), strict=True)
    return list(map(Leaf, answers, stats, strict=True))


def _codes_in(bitset: Array) -> Array:
    bits = np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little")
    return np.flatnonzero(bits)


def _left_codes(tree: Any, node: int) -> Array:
    """This reads private fields: scikit-learn 1.10 does not publish a split's set."""
    words = tree._left_cat_bitset[node]
    if tree.split_kind[node] == _BITSET_SPLIT:
        return _codes_in(words)
    # A random split stores a seed, and sends left the codes whose hash is odd.
    codes = np.arange(tree._n_categories[tree.feature[node]], dtype=np.uint32)
    hashes = codes ^ words[0]
    for shift, factor in _LOWBIAS32:
        hashes = (hashes ^ (hashes >> shift)) * np.uint32(factor)
    return np.flatnonzero(hashes & 1)
