"""A scorecard as statements: a chain of `if`s for each block, which adds its points."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from treegen.backends.lowering.choices import Block, Choice, lower
from treegen.backends.lowering.comments import comment_text, rows_note
from treegen.backends.lowering.conditions import Among, Condition
from treegen.backends.lowering.formulas import Formulas
from treegen.columns.cells import spell
from treegen.columns.schema import Kind
from treegen.tree.answers import as_numbers
from treegen.tree.ensemble import Ensemble
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf


class Arm(NamedTuple):
    """Opens an arm of a chain, and closes the one before it."""

    keyword: Literal["if", "elif", "else"]
    condition: Condition | None = None


class Addition(NamedTuple):
    # Such as `score -= 0.77`.
    code: str
    note: str


# None closes a chain.
Step = Arm | Addition | None
# A comment, and the steps under it with their depths.
Chain = tuple[str, list[tuple[int, Step]]]


def base_note(card: Ensemble, *, ascii_only: bool = False) -> str:
    """The comment on the base, which says what the score means."""
    meaning = "is the prediction"
    if card.classes:
        in_points = "points" in card.origin.options
        label = spell(card.classes[card.sides[1] if in_points else 1])
        label = comment_text(label, ascii_only=ascii_only)
        meaning = f"is the log odds of '{label}'"
        if in_points:
            meaning = f"is in points, and falls as '{label}' gets likelier"
    elif card.link is Link.EXP:
        meaning = "is the logarithm of the prediction"
    return f"The base. The score {meaning}."


def tested_names(tree: Tree) -> str:
    tested = (node.column for node in tree.nodes if not isinstance(node, Leaf))
    return " and ".join(tree.columns[at].name for at in dict.fromkeys(tested))


def score_chains(
    card: Ensemble, number: Callable[[float], str], *, ascii_only: bool = False
) -> Iterator[Chain]:
    """They add up the variable `score`. `number` spells points."""
    for member, tree in zip(card.members, card.trees, strict=True):
        names = comment_text(tested_names(tree) or "every row", ascii_only=ascii_only)
        if any(map(any, member.values)):
            yield f"Points for {names}.", _chain(tree, "score", number)


def contribution_chains(
    card: Ensemble,
    formulas: Formulas,
    total: Callable[[int], str],
    *,
    ascii_only: bool = False,
) -> Iterator[Chain]:
    """`total` spells the variable for the contribution of the column at a position."""
    for column, tree in card.attribution.trees():
        name = comment_text(card.columns[column].name, ascii_only=ascii_only)
        yield (
            f"The contribution of {name}.",
            _chain(tree, total(column), formulas.number),
        )
    roundings: list[tuple[int, Step]] = [
        (0, Addition(f"{total(at)} = {formulas.rounded(total(at), scale)}", ""))
        for at, scale in card.attribution.roundings.items()
    ]
    if roundings:
        yield (
            "Adding decimals leaves a tiny error, which must not break a tie.",
            roundings,
        )


def unseen_conditions(card: Ensemble) -> list[Among]:
    """Where any of these holds, it abstains."""
    return [
        Among(column, tuple(range(len(column.values))), True, True, negated=True)
        for column in card.columns
        if card.abstains and column.kind is Kind.CATEGORY
    ]


def _chain(
    tree: Tree, total: str, number: Callable[[float], str]
) -> list[tuple[int, Step]]:
    def steps(block: Block, depth: int) -> Iterator[tuple[int, Step]]:
        if isinstance(block, Leaf):
            (points,) = as_numbers(block.answer)
            code = f"{total} {'-' if points < 0 else '+'}= {number(abs(points))}"
            yield depth, Addition(code, rows_note(block))
            return
        assert isinstance(block, Choice)
        for at, (condition, inner) in enumerate(block.arms):
            yield depth, Arm("elif" if at else "if", condition)
            yield from steps(inner, depth + 1)
        yield depth, Arm("else")
        yield from steps(block.otherwise, depth + 1)
        yield depth, None

    return list(steps(lower(tree, rising=True), 0))
