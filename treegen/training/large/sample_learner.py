"""Learning from samples, with the options restated so that they suit a sample."""

import math
from dataclasses import fields, replace

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.learn.fitting import Progress, fit
from treegen.learn.options import LearningOptions
from treegen.tables.examples import Examples
from treegen.training.large import settings
from treegen.training.large.editing import thaw, with_root
from treegen.training.large.pruning import chooses_size
from treegen.tree.interpreter import route
from treegen.tree.model import Tree


class SampleLearner:
    """Its trees have the examples' own columns, with the categories of all rows."""

    def __init__(
        self,
        options: LearningOptions,
        class_weights: Floats,
        progress: Progress,
    ) -> None:
        self.options, self.class_weights = options, class_weights
        self.progress = progress

    def fit(self, examples: Examples, each: Floats) -> Tree:
        """`each` is by class: the rows of the table that one sampled row stands for."""
        options = self._options(examples, each)
        if chooses_size(options):
            options = replace(
                options, max_leaves=options.max_leaves or settings.LEAVES_FROM_A_SAMPLE
            )
        tree = fit(examples, options, self.progress)
        return with_root(tree, thaw(tree, examples.columns)[0], examples.columns)

    def graft_by_leaf(self, tree: Tree, examples: Examples, counts: Floats) -> Tree:
        """Replace each leaf that has examples with a tree learned from them.

        `examples` were drawn leaf by leaf, from the rows in `counts`.
        """
        columns, limit = examples.columns, self.options.max_depth
        place = {column.name: at for at, column in enumerate(columns)}
        arrays = [examples.arrays[place[column.name]] for column in tree.columns]
        homes = route(tree, arrays, len(examples))
        drafts, depths = thaw(tree, columns), tree.node_depths
        for leaf in np.flatnonzero(np.bincount(homes)).tolist():
            own = examples.take(np.flatnonzero(homes == leaf))
            options = replace(
                self._options(own, stands_for(counts[leaf], held_by_class(own))),
                effort="fast",
                split_first=None,
                max_leaves=settings.LEAVES_IN_A_GRAFT,
                max_depth=None if limit is None else limit - int(depths[leaf]),
            )
            graft = thaw(fit(own, options), columns)[0]
            for field in fields(graft):
                setattr(drafts[leaf], field.name, getattr(graft, field.name))
        return with_root(tree, drafts[0], columns)

    def _options(self, examples: Examples, each: Floats) -> LearningOptions:
        held = held_by_class(examples)
        weights = self.class_weights * each
        unit = (held @ weights**2) / (held @ weights)
        lowest = unit * np.minimum(
            1, settings.LEAST_WEIGHT_OF_A_CLASS / np.maximum(held, 1)
        )
        uncorrected = self.class_weights * each[held.argmax()]
        weights = np.maximum(weights, np.minimum(lowest, uncorrected)) / unit
        least = scaled_min_leaf(self.options.min_leaf, held.sum() / (held @ each))
        by_class = zip(examples.classes, weights.tolist(), strict=True)
        return replace(
            self.options,
            class_weight={label: float(f"{w:.2g}") for label, w in by_class},
            min_leaf=least,
            unseen="fallback",
            # The labels are chosen last, by the counts of all rows.
            threshold=None,
            recall=None,
        )


def scaled_min_leaf(least: int | None, sampled_share: float) -> int | None:
    """Two standard errors are added, or the exact counts would prune many leaves."""
    if least is None:
        return None
    expected = least * sampled_share
    return min(least, math.ceil(expected + 2 * math.sqrt(expected)))


def held_by_class(examples: Examples) -> Array:
    return np.bincount(examples.labels, minlength=len(examples.classes))


def stands_for(totals: Floats, held: Array) -> Floats:
    each: Floats = np.maximum(totals, 1) / np.maximum(held, 1)
    return each
