"""Putting samples to the learner, with options that speak of the whole table."""

import math
from collections.abc import Callable
from dataclasses import fields, replace

import numpy as np

from treegen.databases.large.pruning import chooses_size
from treegen.databases.large.shapes import (
    counts_of,
    depths_of,
    errors_at,
    path_to,
    thaw,
    with_root,
)
from treegen.learn.options import LearningOptions
from treegen.learn.training import Progress, fit
from treegen.tables.examples import Examples
from treegen.tree.arrays import Array, Floats
from treegen.tree.draft import Draft
from treegen.tree.interpreter import route
from treegen.tree.model import Tree

# The learner grows a tree further under a limit, and the exact counts then prune it.
_ROOM, _ROOM_IN_A_GRAFT = 4_000, 32
# A class that was sampled at a high rate still weighs this many rows, or the learner
# would take its rules for chance.
_ROWS_TO_BE_HEARD = 200
# A rule for rare classes has few leaves, and is right about nearly all of their rows.
_LEAVES_IN_A_RULE, _NEARLY_ALL = 8, 0.9
# The threshold of a branch with this share of the rows can move and disturb little.
_NARROW = 0.1


class Fitter:
    """Its trees have the examples' own columns, with the categories of all rows."""

    def __init__(
        self,
        options: LearningOptions,
        class_weights: Floats,
        rare: Array,
        progress: Progress,
    ) -> None:
        self.options, self.class_weights = options, class_weights
        self.rare, self.progress = rare, progress

    def fit(self, examples: Examples, each: Floats) -> Tree:
        """A row of a class stands for `each` of the table's."""
        options = self._options(examples, each)
        if not chooses_size(options):
            return self._fit(examples, options)
        room = options.max_leaves or _ROOM
        tree = self._fit(examples, replace(options, max_leaves=room))
        rule = self._overlooked_rule(tree, examples)
        if rule is None:
            return tree
        return self._graft(
            rule, examples, lambda leaf, held: each, room, options.effort
        )

    def graft_by_leaf(self, tree: Tree, examples: Examples, counts: Floats) -> Tree:
        """`examples` were drawn leaf by leaf, from the rows in `counts`."""

        def each(leaf: int, held: Array) -> Floats:
            return stands_for(counts[leaf], held)

        rows = counts.sum(axis=1)
        narrow = rows <= _NARROW * rows[0]
        return self._graft(tree, examples, each, _ROOM_IN_A_GRAFT, "fast", narrow)

    def _graft(
        self,
        tree: Tree,
        examples: Examples,
        each: Callable[[int, Array], Floats],
        room: int,
        effort: str,
        narrow: Array | None = None,
    ) -> Tree:
        """Replace each leaf that has examples with a tree learned from them."""
        columns, limit = examples.columns, self.options.max_depth
        place = {column.name: at for at, column in enumerate(columns)}
        arrays = [examples.arrays[place[column.name]] for column in tree.columns]
        homes = route(tree, arrays, len(examples))
        drafts, depths = thaw(tree, columns), depths_of(tree)
        for leaf in np.flatnonzero(np.bincount(homes)).tolist():
            own = examples.take(np.flatnonzero(homes == leaf))
            options = replace(
                self._options(own, each(leaf, held_by_class(own))),
                effort=effort,
                max_leaves=room,
                max_depth=None if limit is None else limit - int(depths[leaf]),
            )
            graft = thaw(fit(own, options), columns)[0]
            if narrow is not None and self.rare[tree.node_classes[leaf]]:
                path = [
                    (drafts[at], b) for at, b, to in path_to(tree, leaf) if narrow[to]
                ]
                graft = self._tighten(path, graft)
            for field in fields(graft):
                setattr(drafts[leaf], field.name, getattr(graft, field.name))
        return with_root(tree, drafts[0], columns)

    def _tighten(self, path: list[tuple[Draft, int]], graft: Draft) -> Draft:
        """Where a graft only trims the edge of a rule, move the rule's threshold."""
        bounds = {(split.column, branch): split for split, branch in path}
        while graft.children and not graft.groups and graft.threshold < math.inf:
            others = [not (c.children or self.rare[c.label]) for c in graft.children]
            inner = int(others[0])
            if sum(others) != 1 or (graft.column, inner) not in bounds:
                break
            bounds[graft.column, inner].threshold = graft.threshold
            graft = graft.children[inner]
        return graft

    def _overlooked_rule(self, tree: Tree, examples: Examples) -> Tree | None:
        """A clean rule for rare classes, which the splits for the others tore apart."""
        held, found = held_by_class(examples), _found(tree)
        missed = self.rare & (found < held)
        if (
            not missed.any()
            or (self.options.max_leaves or math.inf) < 2 * _LEAVES_IN_A_RULE
        ):
            return None
        labels = np.where(missed[examples.labels], examples.labels, held.argmax())
        options = LearningOptions(max_depth=self.options.max_depth, effort="fast")
        rule = self._fit(replace(examples, labels=labels.astype(np.int32)), options)
        is_found = (
            missed & (_found(rule) > np.maximum(found, _NEARLY_ALL * held))
        ).any()
        return (
            rule
            if is_found and rule.n_leaves <= _LEAVES_IN_A_RULE * missed.sum()
            else None
        )

    def _fit(self, examples: Examples, options: LearningOptions) -> Tree:
        tree = fit(examples, options, self.progress)
        return with_root(tree, thaw(tree, examples.columns)[0], examples.columns)

    def _options(self, examples: Examples, each: Floats) -> LearningOptions:
        held = held_by_class(examples)
        weights = self.class_weights * each
        unit = (held @ weights**2) / (held @ weights)
        heard = unit * np.minimum(1, _ROWS_TO_BE_HEARD / np.maximum(held, 1))
        uncorrected = self.class_weights * each[held.argmax()]
        weights = np.maximum(weights, np.minimum(heard, uncorrected)) / unit
        least = self.options.min_leaf
        if least is not None:
            # With a margin, since the exact counts have the last word.
            due = least * held.sum() / (held @ each)
            least = min(least, math.ceil(due + 2 * math.sqrt(due)))
        by_class = zip(examples.classes, weights.tolist(), strict=True)
        return replace(
            self.options,
            class_weight={label: float(f"{w:.2g}") for label, w in by_class},
            min_leaf=least,
            unseen="fallback",
        )


def held_by_class(examples: Examples) -> Array:
    return np.bincount(examples.labels, minlength=len(examples.classes))


def stands_for(totals: Floats, held: Array) -> Floats:
    each: Floats = np.maximum(totals, 1) / np.maximum(held, 1)
    return each


def _found(tree: Tree) -> Floats:
    """By class: its rows in the leaves that answer it, less the other rows there."""
    leaves = np.flatnonzero(tree.node_classes >= 0)
    counts, labels = counts_of(tree)[leaves], tree.node_classes[leaves]
    net = counts.sum(axis=1) - 2 * errors_at(counts, labels)
    return np.bincount(labels, net, len(tree.classes)).astype(np.float64)
