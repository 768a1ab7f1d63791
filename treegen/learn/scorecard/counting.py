"""A card's members, base score and statistics, from all of the training rows."""

import math

import numpy as np

from treegen.columns.arrays import Floats, Indices
from treegen.learn.scorecard.losses import Targets
from treegen.tables.examples import Examples
from treegen.tree.answers import NumberAnswer, as_numbers
from treegen.tree.draft import Draft, freeze_nodes, preorder
from treegen.tree.ensemble import Cutoff
from treegen.tree.interpreter import route
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Member
from treegen.tree.scorecard import Scorecard, spread_of_points
from treegen.tree.statistics import ClassCounts, Moments, Stats

_NEWTON_STEPS = 25


def counted_card(
    examples: Examples, roots: list[Draft], targets: Targets, step: float
) -> Scorecard:
    """`step` is that of the points. The base score is rounded ten times as finely."""
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    # An ensemble has a member, even if no test pays.
    orders = list(
        map(preorder, roots or [Draft(NumberAnswer((0.0,)), Moments(0.0, 0.0, 0.0))])
    )
    tested = sorted({d.column for order in orders for d in order if d.children})
    position = {column: at for at, column in enumerate(tested)}
    columns = tuple(examples.columns[column] for column in tested)
    arrays = [examples.arrays[column] for column in tested]
    members, scores = [], np.zeros(len(examples))
    for order in orders:
        tree = Tree(freeze_nodes(order, position), columns, examples.label, ())
        ends = route(tree, arrays, len(examples))
        for draft, own in zip(
            order, _moments(ends, targets.values, weights, len(order)), strict=True
        ):
            draft.stats = own
        scores += np.array(
            [0.0 if d.children else as_numbers(d.answer)[0] for d in order]
        )[ends]
        members.append(Member(freeze_nodes(order, position)))
    members.sort(key=lambda member: -spread_of_points(member))
    labels: Stats = _moments(np.zeros(len(examples), int), targets.values, weights, 1)[
        0
    ]
    if examples.classes:
        labels = ClassCounts(tuple(np.bincount(examples.labels, weights, 2).tolist()))
    return Scorecard(
        tuple(members),
        columns,
        examples.label,
        examples.classes,
        start=(_base_score(targets, scores, step if roots else 0.0),),
        offset=(0.0,),
        link=targets.link,
        cutoff=Cutoff(0, 0.0) if examples.classes else None,
        labels=labels,
    )


def _base_score(targets: Targets, scores: Floats, step: float) -> float:
    """The one at which the answers add up to the labels."""
    total, base = targets.values @ targets.weights, targets.constant_score
    if targets.link is Link.EXP:
        base = math.log(total / (np.exp(scores) @ targets.weights))
    for _ in range(_NEWTON_STEPS * (targets.link is not Link.EXP)):
        slopes, curvatures = targets.slopes(scores + base)
        change = float(slopes.sum() / curvatures.sum())
        base += min(max(change, -1), 1) if targets.link is Link.SIGMOID else change
        if abs(change) <= step / 1000:
            break
    return round(base, 1 - round(math.log10(step))) if step else float(f"{base:.6g}")


def _moments(
    ends: Indices, labels: Floats, weights: Floats, n_nodes: int
) -> list[Moments]:
    rows = np.bincount(ends, weights, n_nodes)
    means = np.bincount(ends, weights * labels, n_nodes) / rows.clip(min=1e-300)
    squares = np.bincount(ends, weights * (labels - means[ends]) ** 2, n_nodes)
    figures = zip(rows, means, squares / rows.clip(min=1e-300), strict=True)
    # Fewer digits hide the order in which the rows were added up.
    return [Moments(*(float(f"{x:.10g}") for x in own)) for own in figures]
