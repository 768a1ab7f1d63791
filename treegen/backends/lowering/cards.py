"""A scorecard as statements: a chain of `if`s for each block, which adds its points."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from treegen.backends.lowering.choices import Block, Choice, lower
from treegen.backends.lowering.comments import comment_text, rows_note
from treegen.backends.lowering.conditions import Condition, Cut, opposite
from treegen.columns.cells import spell
from treegen.tree.answers import as_numbers
from treegen.tree.ensemble import Ensemble
from treegen.tree.links import Link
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


def base_note(card: Ensemble, *, ascii_only: bool = False) -> str:
    """The comment on the base, which says what the score means."""
    meaning = "the prediction"
    if card.classes:
        label = comment_text(spell(card.classes[1]), ascii_only=ascii_only)
        meaning = f"the log odds of '{label}'"
    elif card.link is Link.EXP:
        meaning = "the logarithm of the prediction"
    return f"The base. The score is {meaning}."


def blocks(
    card: Ensemble, number: Callable[[float], str], *, ascii_only: bool = False
) -> Iterator[tuple[str, list[tuple[int, Step]]]]:
    """Each block's comment, and its steps with their depths. `number` spells points."""
    for tree in card.trees:
        tested = (node.column for node in tree.nodes if not isinstance(node, Leaf))
        names = " and ".join(tree.columns[at].name for at in dict.fromkeys(tested))
        heading = comment_text(names or "every row", ascii_only=ascii_only)
        block = lower(tree, rising=True)
        if not _adds_nothing(block):
            yield f"Points for {heading}.", list(_steps(block, number, 0))


def _steps(
    block: Block, number: Callable[[float], str], depth: int
) -> Iterator[tuple[int, Step]]:
    if isinstance(block, Leaf):
        (points,) = as_numbers(block.answer)
        code = f"score {'-' if points < 0 else '+'}= {number(abs(points))}"
        yield depth, Addition(code, rows_note(block))
        return
    assert isinstance(block, Choice)
    for arm, inner in _arms(block):
        yield depth, arm
        yield from _steps(inner, number, depth + 1)
    yield depth, None


def _arms(choice: Choice) -> list[tuple[Arm, Block]]:
    """An arm of no points stays only where it keeps its rows from later arms."""
    (first, then), *others = choice.arms
    if not others and _adds_nothing(then):
        return [(Arm("if", _other_side(first)), choice.otherwise)]
    arms = [
        (Arm("if", first), then),
        *((Arm("elif", condition), inner) for condition, inner in others),
        (Arm("else"), choice.otherwise),
    ]
    while _adds_nothing(arms[-1][1]):
        arms.pop()
    return arms


def _other_side(condition: Condition) -> Condition:
    """As `opposite`, but a cut names the missing values that it takes."""
    if not isinstance(condition, Cut):
        return opposite(condition)
    or_missing = condition.may_be_missing and not condition.or_missing
    return condition._replace(above=not condition.above, or_missing=or_missing)


def _adds_nothing(block: Block) -> bool:
    return isinstance(block, Leaf) and not any(as_numbers(block.answer))
