"""What every view says about each node."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from treegen.columns.cells import spell
from treegen.columns.schema import Column
from treegen.tree.answers import ClassAnswer
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf, Node, ThresholdSplit
from treegen.tree.predictor import Prediction
from treegen.tree.regions import Allowed, Interval, regions
from treegen.tree.rules import (
    Named,
    bound,
    condition,
    named_routes,
    quoted,
    shorter_list,
    usual_route,
)
from treegen.tree.simplify import simplify, whole
from treegen.tree.statistics import Moments
from treegen.tree.support import Support
from treegen.views.colours import Colours, scale_colour
from treegen.wording import amount, counted, percent, rounded

_ABSTAINING = "A row gets no answer if a test on its path meets an unseen category."

_PRINTED_SIGNS = {"<=": "≤", ">=": "≥"}


@dataclass(frozen=True)
class Branch:
    """The values that take one branch of a split."""

    column: Column
    allowed: Allowed
    named: Named

    @property
    def test(self) -> str:
        """The whole condition, with the column's name."""
        words = condition(self.column, self.allowed, self.named, alone=True)
        return words or f"{quoted(self.column.name)} is anything"

    @property
    def values(self) -> list[str]:
        """What to write on the branch, leaving aside missing and unseen values."""
        if isinstance(self.allowed, Interval):
            low, high, _ = self.allowed
            if low >= high:
                return []
            if (low, high) == (-math.inf, math.inf):
                return ["any value"]
            below, above, value = bound(self.column, low if high == math.inf else high)
            sign = above if high == math.inf else below
            return [f"{_PRINTED_SIGNS.get(sign, sign)} {value}"]
        values, others = shorter_list(self.column, self.allowed.codes)
        names = [quoted(value) for value in values]
        if not others:
            return names
        return [f"all but {names[0]}", *names[1:]] if names else ["any known value"]

    @property
    def also(self) -> list[str]:
        unseen = not isinstance(self.allowed, Interval) and self.allowed.unseen
        taken = ["unseen"] * unseen + ["missing"] * self.allowed.missing
        return [kind for kind in taken if kind in self.named or not self.values]


@dataclass
class Item:
    """A node as it is shown. Items lie in preorder."""

    node: Node
    # The answer of a leaf, or the column of a split.
    heading: str
    colour: str
    bar: list[tuple[float, str]]
    # What follows the rows of a leaf.
    detail: str
    depth: int = 0
    branch: Branch | None = None
    children: list[int] = field(default_factory=list)
    # The leaves under a split at which the view stops.
    hidden_leaves: int = 0
    # What the view calls one of them, and several.
    nouns: tuple[str, str] = ("leaf", "leaves")

    @property
    def is_leaf(self) -> bool:
        return isinstance(self.node, Leaf)

    @property
    def rows(self) -> float:
        return self.node.stats.rows

    @property
    def counts(self) -> str:
        hidden = counted(self.hidden_leaves, *self.nouns)
        rest = f"{hidden} below" if self.hidden_leaves else self.detail
        return ", ".join(filter(None, (counted(self.rows), rest)))


def outline(tree: Tree, depth: int | None = None) -> list[Item]:
    """The nodes that are at most `depth` tests from the root."""
    colours, detail = Colours(tree), leaf_details(tree)
    items: list[Item] = []
    routes, nouns = named_routes(tree), _nouns(tree)
    parents: dict[int, Item] = {}
    for index, region in regions(tree):
        node, parent = tree.nodes[index], parents.pop(index, None)
        if parent is not None and parent.depth == depth:
            parent.hidden_leaves += isinstance(node, Leaf)
            holder = parent
        else:
            look = colours.of(node), colours.bar(node)
            words = detail(node) if isinstance(node, Leaf) else ""
            holder = Item(node, _heading(tree, node), *look, words, nouns=nouns)
            if parent is not None:
                split = parent.node
                assert not isinstance(split, Leaf)
                allowed = region[split.column]
                if isinstance(split, ThresholdSplit):
                    # The path above has said the rest of the interval already.
                    allowed = Interval(
                        split.threshold if parent.children else -math.inf,
                        math.inf if parent.children else split.threshold,
                        allowed.missing,
                    )
                named = routes[index][split.column]
                holder.branch = Branch(tree.columns[split.column], allowed, named)
                holder.depth = parent.depth + 1
                parent.children.append(len(items))
            items.append(holder)
        if not isinstance(node, Leaf):
            parents |= dict.fromkeys(node.children, holder)
    return items


def leaf_details(tree: Tree) -> Callable[[Leaf], str]:
    """A leaf's errors or rate or, where the view keeps them, its probabilities."""
    support = Support(tree, _wrong)

    def detail(leaf: Leaf) -> str:
        answer = leaf.answer
        if isinstance(answer, ClassAnswer) and answer.probabilities:
            label = answer.label if support.rare is None else support.rare
            share = percent(answer.probabilities[label], 1)
            return f"probability of {printable(tree.classes[label])} {share}"
        words = support.detail(leaf)
        return words if words.isprintable() else repr(words)[1:-1]

    return detail


def _wrong(errors: float) -> str:
    return f"{amount(errors)} wrong" if errors > 1e-6 else ""


def _heading(tree: Tree, node: Node) -> str:
    if isinstance(node, Leaf):
        return printable(tree.prediction(node))
    return printable(tree.columns[node.column].name)


def printable(value: Prediction) -> str:
    """A name or an answer as text, in quotes only if some of it would not show."""
    text = spell(value)
    if isinstance(value, float):
        # A learned answer is short already, and is shown as the code gives it.
        text = rounded(value, 7 if float(f"{value:.7g}") == value else 4)
    return text if text.isprintable() and text and text == text.strip() else repr(text)


def legend(tree: Tree, most: int | None = None) -> list[tuple[str, str, str]]:
    """Colours, each with what it stands for and a note: the `most` frequent classes
    and their rows, or the ends of the scale."""
    stats, scale = tree.nodes[0].stats, Colours(tree)
    if isinstance(stats, Moments):
        if scale.low == scale.high:
            return []
        ends = (0, scale.low, "lowest"), (1, scale.high, "highest")
        return [(scale_colour(at), printable(end), note) for at, end, note in ends]
    totals = stats.weights
    frequent = sorted(range(len(totals)), key=lambda label: -totals[label])[:most]
    return [
        (scale.of_class(label), printable(tree.classes[label]), amount(totals[label]))
        for label in sorted(frequent)
    ]


def colour_note(tree: Tree) -> str:
    if (rare := Colours(tree).rare) is None or tree.n_leaves == 1:
        return ""
    return (
        f"Colours show the risk of {printable(tree.classes[rare])}: blue is below the "
        "average, grey is near it, and red is above."
    )


def size_of(tree: Tree) -> str:
    size = counted(tree.n_leaves, *_nouns(tree))
    if (merged := tree.for_labels.n_leaves) < tree.n_leaves:
        size += f" ({counted(merged, 'leaf', 'leaves')} once those that agree merge)"
    return f"{size}, depth {tree.depth}, {counted(tree.training.rows, 'training row')}"


def _nouns(tree: Tree) -> tuple[str, str]:
    """Leaves are what is left of the segments once those with one answer merge."""
    merges = tree.for_labels.n_leaves < tree.n_leaves
    return ("segment", "segments") if merges else ("leaf", "leaves")


def routes_note(tree: Tree) -> str:
    """What becomes of the values that no branch mentions."""
    return f"{usual_route(tree)} {_ABSTAINING * tree.abstains}".strip()


def view_note(shown: Tree, learned: Tree, depth: int | None = None) -> str:
    """What a view of `shown` leaves out of the `learned` tree, and `routes_note`."""
    sentences = []
    if shown.n_leaves < simplify(learned, whole).n_leaves:
        sentences.append(
            f"The tree has {learned.n_leaves:,} segments, and this view merges those "
            "that give the same label."
        )
        if names := learned.probability_columns:
            sentences.append(f"Their probabilities also depend on {_listed(names)}.")
    splits = zip(shown.nodes, shown.node_depths, strict=True)
    in_view = {
        node.column
        for node, level in splits
        if not isinstance(node, Leaf) and (depth is None or level <= depth)
    }
    if below := [c.name for at, c in enumerate(shown.columns) if at not in in_view]:
        sentences.append(f"Further down, the tree also tests {_listed(below)}.")
    return " ".join([*sentences, routes_note(shown)]).strip()


def _listed(names: list[str]) -> str:
    return ", ".join(map(quoted, names))
