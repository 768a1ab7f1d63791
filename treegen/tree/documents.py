"""From the JSON of a saved tree, in the newest format, to a model.

msgspec checks the type of each field, and `validation` how the fields fit together.
"""

import math
from typing import Any

import msgspec
from msgspec import Struct

from treegen.columns.schema import Column
from treegen.tree.answers import ClassAnswer, NumberAnswer
from treegen.tree.calibration import Curve, Sigmoid
from treegen.tree.ensemble import Cutoff, Ensemble, Model
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf, Member, Node, ThresholdSplit
from treegen.tree.per_class import PerClass, compacted, per_class
from treegen.tree.predictor import Label, Origin, Task, Unseen
from treegen.tree.scorecard import Bands, Scorecard
from treegen.tree.statistics import ClassCounts, Moments, Stats

# A number for each class, or those that are not zero by the class's position.
_ByClass = list[float] | dict[str, float]


class _Node(Struct):
    """The defaults are those that `validation` refuses where the field is needed."""

    weights: _ByClass = []
    rows: float = math.nan
    mean: float = math.nan
    variance: float = math.nan
    label: int = -1
    probabilities: _ByClass = []
    values: tuple[float, ...] = ()
    children: tuple[int, ...] | None = None
    column: int = -1
    missing: int = -1
    threshold: float | None = math.nan
    groups: tuple[tuple[int, ...], ...] | None = None
    fallback: int = -1


class _Head(Struct):
    label: str
    task: Task
    classes: tuple[Label, ...]
    positive: int | None
    unseen: Unseen
    origin: Origin
    columns: tuple[Column, ...]


class _Nodes(Struct):
    nodes: list[_Node]


class _Member(_Nodes):
    score: int


class _Cutoff(Struct):
    score: int
    value: float


class _Sum(Struct):
    members: list[_Member]
    start: tuple[float, ...]
    offset: tuple[float, ...]
    precision: int
    scale: float
    divisor: float
    link: Link
    slope: float
    cutoff: _Cutoff | None
    training: _Node | None = None
    bands: Bands | None = None
    centre: float = 0.0
    sigmoid: Sigmoid | None = None
    curve: Curve | None = None


class _OptionsThatAreRead(Struct):
    """The other options serve only as text."""

    weight: str = ""
    count: str = ""
    class_weight: dict[str, float] | str = ""
    monotone: dict[str, str] = {}
    min_leaf: int = 0


def model_of(document: dict[str, Any]) -> Model:
    """Raises ValueError or msgspec's ValidationError, which name the field."""
    # JSON can spell half a surrogate pair, which no file of ours could hold.
    msgspec.json.encode(document)
    head = msgspec.convert(document, _Head)
    msgspec.convert(head.origin.options, _OptionsThatAreRead)
    fields = msgspec.structs.asdict(head)
    if fields.pop("task") != ("classification" if head.classes else "regression"):
        raise ValueError("its task does not suit its classes")
    if "members" not in document:
        stored = msgspec.convert(document, _Nodes)
        return Tree(_nodes(stored, len(head.classes)), **fields)
    total = msgspec.convert(document, _Sum)
    fields |= msgspec.structs.asdict(total)
    fields["members"] = tuple(Member(_nodes(m, 0), m.score) for m in total.members)
    fields["cutoff"] = total.cutoff and Cutoff(total.cutoff.score, total.cutoff.value)
    sigmoid, curve = fields.pop("sigmoid"), fields.pop("curve")
    if sigmoid and curve:
        raise ValueError("it has two calibrations")
    fields["calibration"] = sigmoid or curve
    training, bands = fields.pop("training"), fields.pop("bands")
    if training is None:
        return Ensemble(**fields)
    if bands and not bands.is_sound:
        raise ValueError("its bands of scores are out of range")
    labels = _node(training, len(head.classes)).stats
    return Scorecard(**fields, labels=labels, bands=bands)


def _nodes(stored: _Nodes, n_classes: int) -> tuple[Node, ...]:
    return tuple([_node(node, n_classes) for node in stored.nodes])


def _node(node: _Node, n_classes: int) -> Node:
    stats: Stats = Moments(node.rows, node.mean, node.variance)
    if n_classes:
        stats = ClassCounts(_per_class(node.weights, n_classes))
    if not node.children:
        if not n_classes:
            return Leaf(NumberAnswer(node.values), stats)
        shares = _per_class(node.probabilities, n_classes)
        return Leaf(ClassAnswer(node.label, shares), stats)
    shared = node.column, node.children, node.missing
    if node.groups is not None:
        return CategorySplit(*shared, node.groups, node.fallback, stats)
    threshold = math.inf if node.threshold is None else node.threshold
    return ThresholdSplit(*shared, threshold, stats)


def _per_class(stored: _ByClass, n_classes: int) -> PerClass:
    if isinstance(stored, list):
        return compacted(stored)
    if not all(key.isdecimal() and int(key) < n_classes for key in stored):
        raise ValueError("a node counts a class that the tree lacks")
    return per_class(n_classes, {int(key): amount for key, amount in stored.items()})
