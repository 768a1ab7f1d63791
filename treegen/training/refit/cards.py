"""A card's new points, fitted together. Each bin's old points count as a few rows."""

from dataclasses import replace

import numpy as np

from treegen.columns.arrays import Array
from treegen.errors import TreegenError
from treegen.learn.examples import weight_of_a_row
from treegen.learn.kernels.rows import BinnedColumns
from treegen.learn.monotone import directions_of, in_order
from treegen.learn.options import LearningOptions
from treegen.learn.scorecard import settings
from treegen.learn.scorecard.blocks import Bin, CardBlock, CodeTest
from treegen.learn.scorecard.counting import counted_card
from treegen.learn.scorecard.fit import Fit
from treegen.learn.scorecard.learner import link_of, sample_of, targets_of
from treegen.learn.scorecard.losses import Targets
from treegen.learn.scorecard.rounding import Scale, round_points
from treegen.learn.scorecard.search import Limits, Search
from treegen.tables.examples import Examples
from treegen.training.large.editing import thaw
from treegen.tree.answers import NumberAnswer
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.regions import regions
from treegen.tree.scorecard import Scorecard

_NEWTON_STEPS = 8


def refit_card(
    card: Scorecard, examples: Examples, options: LearningOptions
) -> Scorecard:
    """The arrays of `examples` have each row's node in each block.

    To the search, a block is a column, and its leaves are that column's codes.
    """
    if not np.ptp(examples.labels):
        raise TreegenError("A scorecard cannot be fitted to rows that have one label.")
    everyone = targets_of(examples, link_of(examples, options), options)
    sample = sample_of(replace(examples, weights=everyone.weights))
    assert sample.weights is not None
    weights = sample.weights / weight_of_a_row(sample)
    real = Targets(card.link, sample.labels.astype(np.float64), weights)
    ways = directions_of(card.columns, card.classes, options)
    codes, directions = zip(*(_codes(tree, ways) for tree in card.trees), strict=True)
    search = _search(card, codes, np.array(directions), sample, real)
    for _ in range(_NEWTON_STEPS):
        search.fit.improve(search.bins)
    # With no price on a test, only bins that break a monotone order are merged.
    search.settle(0.0)
    scale = Scale(0, 0, card.centre, card.slope) if card.in_points else None
    if search.used:
        scale = round_points(search, real, scale)

    roots = []
    for tree, own, block in zip(card.trees, codes, search.blocks, strict=True):
        drafts = thaw(tree, card.columns)
        for at in np.flatnonzero(tree.node_is_leaf):
            home = next(each for each in block.bins if each.tests[0].passes[own[at]])
            drafts[at].answer = NumberAnswer((home.points,))
        roots.append(drafts[0])
    new = counted_card(examples, roots, everyone, scale, examples.arrays)
    return replace(new, cutoff=card.cutoff, positive=card.positive, unseen=card.unseen)


def _codes(tree: Tree, ways: Array) -> tuple[Array, int]:
    """By node, a leaf's code; and the way in which the points must go with the codes.

    In a monotone block, code 0 is for what no known value reaches.
    """
    tested = {node.column for node in tree.nodes if not isinstance(node, Leaf)}
    bound = [column for column in sorted(tested) if len(ways) and ways[column]]
    if not bound:
        return tree.node_segments, 0
    column = tree.columns[bound[0]]
    if len(tested) > 1:
        raise TreegenError(
            f"The card is to be monotone in {column.name!r}, so a block that tests it "
            "can test no other column."
        )
    parts = {at: own[bound[0]] for at, own in regions(tree) if tree.node_is_leaf[at]}
    ranked, codes = in_order(column, parts), np.zeros(len(tree.nodes), np.intp)
    codes[ranked] = range(1, len(ranked) + 1)
    return codes, int(ways[bound[0]])


def _search(
    card: Scorecard,
    codes: tuple[Array, ...],
    directions: Array,
    sample: Examples,
    real: Targets,
) -> Search:
    pairs = zip(codes, sample.arrays, strict=True)
    binned = BinnedColumns(
        np.array([own[ends] for own, ends in pairs], np.uint16),
        np.array([own.max() + 1 for own in codes]),
        np.ones(len(codes), bool),
    )
    ridge = settings.CLASS_REFIT_ROWS if card.classes else settings.NUMBER_REFIT_ROWS
    limits = Limits(card.n_tests, directions, 0, np.empty(0))
    search = Search(binned, Fit(real, ridge), limits, lambda *_: 0.0)
    for at, (tree, own) in enumerate(zip(card.trees, codes, strict=True)):
        leaves = tree.node_is_leaf
        old = dict(zip(own[leaves], tree.node_predictions[leaves], strict=True))
        search.blocks[at] = block = CardBlock(at)
        for code in sorted(old):
            test = CodeTest(at, np.arange(binned.n_codes[at]) == code)
            prior = float(old[code]) * card.slope
            block.bins.append(Bin((test,), test.rows(binned), prior=prior))
    return search
