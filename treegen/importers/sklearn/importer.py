"""A fitted scikit-learn tree, with the steps before it folded away, as a `Tree`."""

# ruff: noqa: E402

from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.errors import TreegenError
from treegen.extras import require
from treegen.tree.per_class import compacted

require("sklearn", "sklearn", "from_sklearn")

from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treegen.importers.naming import as_labels
from treegen.importers.sklearn.folding import Splits, fold_splits
from treegen.importers.sklearn.pipelines import check_fitted, prober_for, take_apart
from treegen.tree.answers import ClassAnswer, NumberAnswer
from treegen.tree.draft import Draft, freeze
from treegen.tree.model import Origin, Tree
from treegen.tree.statistics import ClassCounts, Moments


def from_sklearn(
    model: Any, *, feature_names: Sequence[str] | None = None, label: str = "label"
) -> Tree:
    """The tree that answers as `model` does, on the raw columns that `model` takes.

    `model` is a fitted `DecisionTreeClassifier` or `DecisionTreeRegressor`, a
    `Pipeline` that ends in one, or a search that found either.
    A model that was fitted on an array has the columns
    `feature_names`, else column_1, column_2 and so on.
    """
    model = getattr(model, "best_estimator_", model)
    if isinstance(own := getattr(model, "tree_", None), Tree):
        return own
    steps, estimator = take_apart(model)
    if not isinstance(estimator, DecisionTreeClassifier | DecisionTreeRegressor):
        raise TreegenError(
            "from_sklearn takes a fitted DecisionTreeClassifier or "
            "DecisionTreeRegressor, or a Pipeline that "
            f"ends in one, not {type(estimator).__name__}. import_model takes forests "
            "and boosted models."
        )
    check_fitted(estimator, "tree_")
    prober = prober_for(steps, estimator, feature_names)
    nodes, drafts = estimator.tree_, _as_leaves(estimator)
    fold_splits([(Splits.of(nodes), drafts)], prober)
    return Tree(
        *freeze(drafts[0], [source.column for source in prober.inputs]),
        label=label,
        classes=as_labels(estimator.classes_) if is_classifier(estimator) else (),
        origin=Origin(
            f"scikit-learn {type(estimator).__name__}", int(nodes.n_node_samples[0])
        ),
    )


def _as_leaves(estimator: Any) -> list[Draft]:
    """Every node, with the answer that it would give as a leaf."""
    nodes = estimator.tree_
    values, rows = nodes.value[:, 0, :], nodes.weighted_n_node_samples
    if is_classifier(estimator):
        labels, counts = values.argmax(axis=1), (values * rows[:, None]).round(6)
        return [
            Draft(
                ClassAnswer(label, compacted(shares)), ClassCounts(compacted(weights))
            )
            for label, shares, weights in zip(
                labels.tolist(), values.tolist(), counts.tolist(), strict=True
            )
        ]
    # Under the other criteria, the impurity is not a variance.
    is_variance = estimator.criterion in ("squared_error", "friedman_mse")
    variances = np.maximum(nodes.impurity, 0) * is_variance
    moments = np.column_stack([rows, values[:, 0] + 0.0, variances]).tolist()
    return [Draft(NumberAnswer((m[1],)), Moments(*m)) for m in moments]
