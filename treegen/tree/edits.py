"""Putting in order a model that was edited by hand, so that it can be refitted."""

from collections.abc import Sequence
from dataclasses import replace

from treegen.tree.answers import ClassAnswer, NumberAnswer
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf, Member, Node
from treegen.tree.statistics import ClassCounts, Stats


def mended(model: Model) -> Model:
    """Without the nodes and columns that are cut off, and with an answer in each leaf.

    Raises ValueError where the edit's meaning is not clear.
    """
    lists = [_in_preorder(tree.nodes) for tree in model.trees]
    tested = sorted(
        {n.column for nodes in lists for n in nodes if not isinstance(n, Leaf)}
    )
    if not set(tested) <= set(range(len(model.columns))):
        raise ValueError("a split tests a column that it does not list")
    columns = tuple(model.columns[at] for at in tested)

    def whole(node: Node) -> Node:
        if isinstance(node, Leaf):
            return _answered(node, model)
        return replace(node, column=tested.index(node.column))

    trees = [tuple(map(whole, nodes)) for nodes in lists]
    if isinstance(model, Tree):
        return replace(model, nodes=trees[0], columns=columns)
    blocks = [nodes for nodes in trees if len(nodes) > 1] or trees[:1]
    return replace(model, members=tuple(map(Member, blocks)), columns=columns)


def _in_preorder(nodes: Sequence[Node]) -> list[Node]:
    """Those that the root reaches. One with no statistics takes its parent's."""
    children = _children(nodes)
    stats: dict[int, Stats] = {}
    pending = [(0, nodes[0].stats)]
    while pending:
        at, inherited = pending.pop()
        stats[at] = nodes[at].stats if nodes[at].stats.rows > 0 else inherited
        pending += [(child, stats[at]) for child in reversed(children[at])]
    position = {at: place for place, at in enumerate(stats)}

    def moved(at: int) -> Node:
        node = nodes[at]
        if not isinstance(node, Leaf):
            node = replace(node, children=tuple(position[c] for c in children[at]))
        return replace(node, stats=stats[at])

    return list(map(moved, stats))


def _children(nodes: Sequence[Node]) -> list[list[int]]:
    """As each node lists them or, if lines were deleted, by their order."""
    listed = [[] if isinstance(n, Leaf) else list(n.children) for n in nodes]
    named = [child for own in listed for child in own]
    if nodes and len(set(named) & set(range(1, len(nodes)))) == len(named):
        return listed
    found: list[list[int]] = [[] for _ in nodes]
    parents = [0] * len(listed[0]) if nodes else [0]
    for at in range(1, len(nodes)):
        if not parents:
            break
        found[parents.pop()].append(at)
        parents += [at] * len(listed[at])
    were_deleted = len(set(named) - {0}) == len(named) == len(nodes) - 1
    if parents or not were_deleted:
        raise ValueError(
            "its nodes do not make a tree. To remove a subtree, delete `children` from "
            "its split, and then delete all of the nodes below it or none"
        )
    return found


def _answered(leaf: Leaf, model: Model) -> Leaf:
    """A new leaf starts from its old rows or, in a card, from the average."""
    answer, stats = leaf.answer, leaf.stats
    if answer.values if isinstance(answer, NumberAnswer) else answer.probabilities:
        return leaf
    if isinstance(stats, ClassCounts):
        shares = tuple(rows / (stats.rows or 1) for rows in stats.weights)
        return Leaf(ClassAnswer(stats.majority, shares), stats)
    return Leaf(NumberAnswer((stats.mean if isinstance(model, Tree) else 0.0,)), stats)
