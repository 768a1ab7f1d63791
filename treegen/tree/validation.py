"""The rules that every model keeps, checked when one is loaded."""

import math
from datetime import datetime

import numpy as np

from treegen.columns.dates import is_date_format, to_seconds
from treegen.columns.schema import BOOLEAN_VALUES, Column, Kind
from treegen.columns.times import LAST_TIME
from treegen.tree.answers import Answer, NumberAnswer
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf, Node, Split
from treegen.tree.per_class import held
from treegen.tree.statistics import Moments, Stats

_FIRST_SECOND, _LAST_SECOND = to_seconds(datetime.min), to_seconds(datetime.max)
# No sum of an ensemble may overflow, even in 32 bits.
_LARGEST_SUM = 1e37


def validate(model: Model) -> None:
    """Raise ValueError with the first rule that the tree or ensemble breaks."""
    _need(len(set(map(type, model.classes))) <= 1, "its classes are not of one type")
    _need(_distinct(model.classes), "a class is listed twice")
    _need(_distinct(tuple(c.name for c in model.columns)), "two columns share a name")
    _need(0 <= model.origin.rows < 2**63, "its number of rows is out of range")
    _need(
        model.positive in (None, *range(len(model.classes))),
        "its positive class is not one of its classes",
    )
    for column in model.columns:
        _check_column(column)
    if isinstance(model, Ensemble):
        _check_ensemble(model)
        tested = set().union(*[_check_nodes(t, model.width) for t in model.trees])
    else:
        tested = _check_nodes(model, 1)
    _need(len(tested) == len(model.columns), "it lists a column that no node tests")


def _check_ensemble(model: Ensemble) -> None:
    members, count, n_classes = model.members, model.n_scores, len(model.classes)
    _need(bool(members) and all(m.values for m in members), "it has no trees")
    _need(
        count
        == len(model.offset)
        == (1 if count == 1 and n_classes <= 2 else n_classes)
        and count > 0
        and n_classes != 1,
        "its scores do not suit its classes",
    )
    _need(
        model.width in (1, count)
        and all(0 <= m.score <= count - model.width for m in members)
        and all(len(leaf) == model.width for m in members for leaf in m.values),
        "a tree adds to a score that it lacks",
    )
    splits = (n for m in members for n in m.nodes if not isinstance(n, Leaf))
    _need(all(len(s.children) == 2 for s in splits), "a split is not in two")
    if model.training is None:
        _need(all(c.kind is not Kind.DATE for c in model.columns), "it tests a date")
        _need(not model.abstains, "only a tree or a scorecard can abstain")
    else:
        is_sound = count == 1 and _are_sound(model.training, n_classes)
        _need(is_sound, "its training rows do not suit it")
    factors = (model.scale, model.divisor, model.slope, model.centre)
    _need(
        model.precision in (32, 64)
        and all(map(math.isfinite, (*model.offset, *factors)))
        and model.divisor > 0
        and (model.slope > 0 or (model.slope < 0 and count == 1))
        and (model.centre == 0 or count == 1)
        and bool(model.reach().max() < _LARGEST_SUM),
        "a number of its sum is out of range",
    )
    if model.precision == 32:
        added = np.hstack([model.start, *(np.ravel(m.values) for m in members)])
        _need(bool((added == added.astype(np.float32)).all()), "a leaf is not 32-bit")
    links = set(Link) - {Link.SOFTMAX}
    if n_classes:
        links = {Link.IDENTITY, Link.SIGMOID, Link.SOFTMAX if count > 1 else Link.EXP}
    _need(model.link in links, "its link does not suit its classes")
    _need(
        not model.calibration
        or (model.calibration.is_sound and (n_classes, count) == (2, 1)),
        "its calibration is not a curve for one of two classes",
    )
    cutoff = model.cutoff
    _need(
        not (n_classes and count == 1)
        if cutoff is None
        else n_classes == 2
        and 0 <= cutoff.score < count
        and math.isfinite(cutoff.value),
        "its cutoff does not suit its classes",
    )


def _check_nodes(tree: Tree, width: int) -> set[int]:
    """Returns the columns that they test. A leaf of numbers has `width` of them."""
    expected = [0]
    for index, node in enumerate(tree.nodes):
        if not expected or expected.pop() != index:
            raise ValueError(f"node {index} is out of place")
        if not _is_sound(tree, node, width):
            raise ValueError(f"node {index} has a value out of range")
        if not isinstance(node, Leaf):
            expected += node.children[::-1]
    _need(not expected, "a node is absent")
    return {node.column for node in tree.nodes if not isinstance(node, Leaf)}


def _check_column(column: Column) -> None:
    form = column.number_format
    sound = (
        _distinct(column.values)
        and {value for _, value in column.spellings} <= set(column.values)
        and (column.kind is not Kind.BOOLEAN or column.values == BOOLEAN_VALUES)
        and len(form.decimal) == 1
        and form.thousands != form.decimal
        and all(map(is_date_format, column.date_formats))
        and 100 <= column.last_year <= datetime.max.year
        and 0 <= (column.blank_share or 0) <= 1
    )
    _need(sound, f"column {column.name!r} contradicts itself")


def _is_sound(tree: Tree, node: Node, width: int) -> bool:
    if not _are_sound(node.stats, len(tree.classes)):
        return False
    if isinstance(node, Leaf):
        return _is_possible(node.answer, len(tree.classes), width)
    return (
        0 <= node.column < len(tree.columns)
        and 0 <= node.missing < len(node.children)
        and _suits(node, tree.columns[node.column])
    )


def _are_sound(stats: Stats, n_classes: int) -> bool:
    if isinstance(stats, Moments):
        is_finite = math.isfinite(stats.mean)
        return (
            is_finite and 0 <= stats.rows < math.inf and 0 <= stats.variance < math.inf
        )
    amounts = held(stats.weights)[1]
    return len(stats.weights) == n_classes and all(0 <= a < math.inf for a in amounts)


def _is_possible(answer: Answer, n_classes: int, width: int) -> bool:
    if isinstance(answer, NumberAnswer):
        return len(answer.values) == width and all(map(math.isfinite, answer.values))
    return (
        0 <= answer.label < n_classes
        and len(answer.probabilities) == n_classes
        and all(0 <= share <= 1 for share in held(answer.probabilities)[1])
    )


def _suits(split: Split, column: Column) -> bool:
    if isinstance(split, CategorySplit):
        codes = tuple(code for group in split.groups for code in group)
        return (
            not column.kind.is_ordered
            and 0 <= split.fallback < len(split.groups) == len(split.children)
            and _distinct(codes)
            and all(0 <= code < len(column.values) for code in codes)
        )
    if not column.kind.is_ordered or len(split.children) != 2:
        return False
    if column.kind is Kind.DATE and not split.tests_only_missing:
        return _FIRST_SECOND <= split.threshold < _LAST_SECOND
    if column.number_format.time and not split.tests_only_missing:
        return 0 <= split.threshold < LAST_TIME and split.threshold % 1 == 0
    return split.threshold > -math.inf


def _distinct(items: tuple[object, ...]) -> bool:
    return len(set(items)) == len(items)


def _need(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
