"""The parts into which a model sorts rows: a tree's segments, or a scorecard's bins."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.regions import Region, regions
from treegen.tree.rules import condition, node_rules
from treegen.tree.statistics import Stats
from treegen.wording import percent, rounded


class Part(NamedTuple):
    # Its position in the model's trees, and in that tree's nodes.
    tree: int
    node: int
    # A segment's number, rule and answer, or a bin's column, rule and points.
    names: dict[str, Any]
    stats: Stats


def parts_of(model: Model) -> list[Part]:
    """Segments are numbered as by `--explain`. A card's main block comes first."""
    if isinstance(model, Tree):
        return list(_segments(model))
    blocks = enumerate(model.trees if model.n_tests else ())
    return [part for at, block in blocks for part in _bins(at, block)]


def as_level(model: Model, value: float | None) -> str:
    """A rate of a class, or a figure in the units of a number."""
    if model.classes or value is None:
        return percent(value, 1)
    return rounded(value, 4)


def _segments(tree: Tree) -> Iterator[Part]:
    rules = node_rules(tree, brief=True)
    for at, node in enumerate(tree.nodes):
        if isinstance(node, Leaf):
            names = {"segment": int(tree.node_segments[at]), "rule": rules[at]}
            yield Part(0, at, names | {"answer": tree.prediction(node)}, node.stats)


def _bins(position: int, block: Tree) -> list[Part]:
    tested = sorted({node.column for node in block.nodes if not isinstance(node, Leaf)})
    columns = [block.columns[at] for at in tested]
    name = " and ".join(column.name for column in columns)
    bins = [
        Part(
            position,
            at,
            {
                "column": name,
                "bin": _rule(block, region),
                "points": block.prediction(leaf),
            },
            leaf.stats,
        )
        for at, region in regions(block)
        if isinstance(leaf := block.nodes[at], Leaf)
    ]
    if not any(column.kind.is_ordered for column in columns):
        bins.sort(key=lambda part: part.names["points"])
    return bins


def _rule(block: Tree, region: Region) -> str:
    """It names blanks where training had some. The card's note says the rest."""
    parts = []
    for at, allowed in region.items():
        column = block.columns[at]
        named = frozenset(["missing"] if column.blank_share else [])
        parts.append(condition(column, allowed, named, alone=len(region) == 1))
    return " and ".join(filter(None, parts)) or "always"
