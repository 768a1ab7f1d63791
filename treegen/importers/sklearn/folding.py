"""Turning a model's tests on a pipeline's features into tests on its raw columns."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from treegen.columns.arrays import Array, Floats, read_array
from treegen.columns.names import list_names
from treegen.errors import TreegenError
from treegen.importers.building import (
    frozen_members,
    number_text,
    thresholds_by_column,
    with_booleans,
)
from treegen.importers.grafting import (
    BRANCHES,
    Unfolder,
    graft,
    is_one_split,
    unfolded_size,
)
from treegen.importers.self_check import Oracle
from treegen.importers.sklearn.inputs import Input
from treegen.importers.sklearn.precision import require_64_bits
from treegen.importers.sklearn.probing import Prober, Values, irregular
from treegen.importers.sklearn.steps import NO_SOURCE, OUTSIDE, Feature
from treegen.tree.draft import Draft, freeze
from treegen.tree.ensemble import Model
from treegen.tree.interpreter import branches
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf, Split, ThresholdSplit

# A test may change sides this often along a column's numbers.
_MOST_EDGES = 16
_MOST_WHOLE_LEAVES = 200_000


def fold(
    model: Model, oracle: Oracle, prober: Prober, on_note: Callable[[str], None]
) -> Model:
    """`model` and `oracle` are those of the estimator that follows the steps."""
    if not model.columns:
        return model
    folder = _Folder(model, oracle, prober)
    shared, repeats = zip(*map(folder.folded, model.trees), strict=True)
    names = [folder.columns[at].name for at in sorted(set().union(*repeats))]
    unfolder = Unfolder(
        f"After the steps, one branch of a test can take separate ranges of "
        f"{list_names(names)}.",
        "give XGBoost a dense matrix (sparse_threshold=0), encode bins as ordinal, "
        "and clip numbers to those that a function takes.",
    )
    # Whole copies keep each node's expected value, and so the library's contributions.
    whole = not isinstance(model, Tree) and any(repeats)
    whole = whole and sum(map(unfolded_size, shared)) <= _MOST_WHOLE_LEAVES
    roots = [
        unfolder.unfolded(root, whole=whole) if repeated else root
        for root, repeated in zip(shared, repeats, strict=True)
    ]
    folded: Model
    if isinstance(model, Tree):
        nodes, columns = freeze(roots[0], folder.columns)
        folded = replace(model, nodes=nodes, columns=columns)
    else:
        scored = zip(roots, (member.score for member in model.members), strict=True)
        members, columns = frozen_members(list(scored), folder.columns)
        folded = replace(model, members=members, columns=columns)
    unfolder.report(model.n_leaves, folded.n_leaves, on_note)
    return with_booleans(folded)


class _Folder:
    """Its lists have an entry for each of the model's columns, which are features."""

    def __init__(self, model: Model, oracle: Oracle, prober: Prober) -> None:
        self.model, self.prober = model, prober
        self.absent = math.nan if oracle.absent_is_missing else 0.0
        # The raw columns.
        self.columns = [source.column for source in prober.inputs]
        position = {f.column.name: at for at, f in enumerate(oracle.features)}
        self.features = [position[column.name] for column in model.columns]
        self.sources = [prober.features[at].source for at in self.features]
        for at, source in zip(self.features, self.sources, strict=True):
            _check_use(prober.features[at], prober.inputs[source])
        self.cuts = thresholds_by_column(model)
        if oracle.cuts_at_values and not any(len(own.seen) for own in prober.inputs):
            require_64_bits(
                prober,
                {
                    feature: np.array([cut for cut in self.cuts[at] if cut < math.inf])
                    for at, feature in enumerate(self.features)
                    if self.columns[self.sources[at]].kind.is_ordered
                },
            )
        self.pieces = prober.pieces(
            {
                feature: self._watched(at)
                for at, feature in enumerate(self.features)
                if self.columns[self.sources[at]].kind.is_ordered
            }
        )
        known: dict[int, Sequence[object] | Array] = {
            at: source.past_marker(self.pieces[at])
            if at in self.pieces
            else source.values
            for at, source in enumerate(prober.inputs)
        }
        # Three calls, since a column of integers becomes floats if it holds NaN.
        self.known = self._typed(known)
        self.missing = self._typed(dict(enumerate(s.missing for s in prober.inputs)))
        self.unseen = self._typed(dict(enumerate(s.unseen for s in prober.inputs)))
        for source in self.pieces:
            self._mark_missing_numbers(source)
        self._crossings: dict[tuple[int, int], dict[float, list[int]]] = {}
        self._patterns: dict[Hashable, Draft] = {}

    def folded(self, tree: Tree) -> tuple[Draft, set[int]]:
        """The root, and the raw columns whose splits share children."""
        drafts, repeats = {}, set()
        for at in reversed(range(len(tree.nodes))):
            node = tree.nodes[at]
            if isinstance(node, Leaf):
                drafts[at] = Draft(node.answer, node.stats)
                continue
            first, second = node.children
            heavier = int(tree.nodes[second].stats.rows > tree.nodes[first].stats.rows)
            test = (
                node.threshold
                if isinstance(node, ThresholdSplit)
                else (node.groups, node.fallback)
            )
            key = (node.column, test, node.missing, heavier)
            if (pattern := self._patterns.get(key)) is None:
                pattern = self._patterns[key] = self._pattern(tree, node, heavier)
            if not is_one_split(pattern):
                repeats.add(pattern.column)
            drafts[at] = graft(pattern, (drafts[first], drafts[second]))
        return drafts[0], repeats

    def _watched(self, at: int) -> Floats:
        """A feature's thresholds, and two around each number that means missing."""
        points = [
            *self.model.columns[at].missing_numbers,
            *[0.0] * math.isnan(self.absent),
        ]
        return np.unique([*self.cuts[at], *points, *np.nextafter(points, -np.inf)])

    def _typed(self, values: Values) -> list[Array]:
        found = self.prober.outcomes(values, self.features, self.absent)
        pairs = zip(self.model.columns, self.features, strict=True)
        return [read_array(column, found[at]).copy() for column, at in pairs]

    def _mark_missing_numbers(self, source: int) -> None:
        """A lone number that the model takes as it takes a gap needs no split."""
        ends = self.pieces[source]
        is_gap = np.append(False, np.nextafter(ends[:-1], np.inf) == ends[1:])
        own = [at for at, other in enumerate(self.sources) if other == source]
        for at in own:
            gaps = self.missing[at]
            is_gap &= np.isnan(self.known[at]) & (len(gaps) > 0) & np.isnan(gaps).all()
        for piece in np.flatnonzero(is_gap):
            column = self.columns[source]
            markers = (*column.markers, number_text(ends[piece]))
            self.columns[source] = replace(column, markers=markers)
            for at in own:
                self.known[at][piece] = self.known[at][piece - 1]

    def _pattern(self, tree: Tree, split: Split, heavier: int) -> Draft:
        """A value that the pipeline rejects takes the `heavier` branch."""
        at, source = split.column, self.sources[split.column]
        when_missing = set(branches(tree, split, self.missing[at]).tolist())
        if len(when_missing) > 1:
            raise TreegenError(
                f"The model tells None from NaN in {self.columns[source].name!r}, and "
                "a tree takes both as missing. Use NaN for both, and fit again."
            )
        missing = when_missing.pop() if when_missing else heavier
        if source not in self.pieces:
            taken = branches(tree, split, self.known[at])
            groups = [tuple(np.flatnonzero(taken == b).tolist()) for b in (0, 1)]
            unseen = int(next(iter(branches(tree, split, self.unseen[at])), heavier))
            return Draft(
                column=source,
                children=list(BRANCHES),
                missing=missing,
                groups=groups,
                fallback=unseen,
            )
        lowest = int(branches(tree, split, self.known[at][:1])[0])
        edges = self.pieces[source][self._changes(tree, split)].tolist()
        # Training found rows on both sides, unless an encoder gave it other numbers.
        is_lost = not edges and missing == lowest
        is_encoded = self.prober.features[self.features[at]].is_discrete
        if not is_encoded and (is_lost or len(edges) > _MOST_EDGES):
            raise irregular(self.prober.inputs[source])
        pattern = BRANCHES[(lowest + max(len(edges), 1)) % 2]
        for nth, edge in reversed(list(enumerate(edges or [math.inf]))):
            below = (lowest + nth) % 2
            pattern = Draft(
                column=source,
                children=[BRANCHES[below], pattern],
                missing=int(missing != below),
                threshold=edge,
            )
        return pattern

    def _changes(self, tree: Tree, split: Split) -> list[int]:
        """The pieces after which the split takes its other branch."""
        values, key = self.known[split.column], (split.column, split.missing)
        if not isinstance(split, ThresholdSplit):
            return np.flatnonzero(np.diff(branches(tree, split, values))).tolist()
        if key not in self._crossings:
            # All of a feature's thresholds at once, since a forest has so many.
            cuts = self.cuts[split.column]
            gap = len(cuts) * split.missing
            places = np.where(np.isnan(values), gap, np.searchsorted(cuts, values))
            crossings = self._crossings[key] = defaultdict(list)
            for piece, ends in enumerate(pairwise(places.tolist())):
                for cut in cuts[min(ends) : max(ends)]:
                    crossings[cut].append(piece)
        return self._crossings[key][split.threshold]


def _check_use(feature: Feature, source: Input) -> None:
    """A tree reads a column in one way, so the model must too."""
    if feature.source == NO_SOURCE:
        raise TreegenError(
            f"treegen cannot tell which column is behind a result of "
            f"{feature.changed_by}. {OUTSIDE}"
        )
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
