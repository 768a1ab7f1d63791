"""A tree as the arms of a CASE expression."""

from collections.abc import Callable, Mapping, Sequence

from treegen.backends.lowering.choices import Block, Choice, lower
from treegen.backends.lowering.comments import UNSEEN_NOTE
from treegen.backends.sql.cells import Cell
from treegen.backends.sql.predicates import predicate
from treegen.backends.sql.syntax import (
    INDENT,
    NEWLINE,
    THEN,
    all_of,
    block,
    comment,
    noted,
)
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf

# A leaf's literal, and the comment on it.
Spelling = Callable[[Leaf], tuple[str, str]]
_ABSTAINING = ("NULL", UNSEEN_NOTE)


def tree_case(
    tree: Tree,
    cells: Mapping[str, Cell],
    answer: Spelling,
    max_depth: int,
    guard: Callable[[], Sequence[str]] = tuple,
    title: str = "",
    rising: bool = False,
) -> str:
    """`guard` gives the first arms. It is called once the tests are written."""
    root = lower(tree, max_depth, rising=rising)
    if isinstance(root, Leaf):
        value, note = answer(root)
        return f"{comment(note)}{NEWLINE}{value}" if note else value
    assert isinstance(root, Choice)
    lines = []
    # Each arm to write: its level, the tests that lead to it, and its block. An arm
    # with no tests is the ELSE, which ends its CASE.
    pending = _arms(root, 0, (), cells)
    while pending:
        level, tests, inner = pending.pop()
        indent = INDENT * level
        if isinstance(inner, Choice) and level + inner.height >= max_depth:
            # Too deep to nest, so its arms join this CASE under our tests.
            pending += _arms(inner, level, tests, cells)
        elif isinstance(inner, Choice):
            lines.append(f"{indent}WHEN {all_of(tests)}{THEN}CASE")
            pending += _arms(inner, level + 1, (), cells)
        else:
            value, note = answer(inner) if isinstance(inner, Leaf) else _ABSTAINING
            start = f"WHEN {all_of(tests)}{THEN}" if tests else "ELSE "
            lines.append(noted(indent + start + value, note))
            if level and not tests:
                lines.append(INDENT * (level - 1) + "END")
    return block(noted("CASE", title), [*guard(), *lines], "END")


def _arms(
    choice: Choice, level: int, tests: tuple[str, ...], cells: Mapping[str, Cell]
) -> list[tuple[int, tuple[str, ...], Block]]:
    """Last first, for a stack."""
    arms = [
        (level, (*tests, predicate(cells[condition.column.name], condition)), inner)
        for condition, inner in reversed(choice.arms)
    ]
    return [(level, tests, choice.otherwise), *arms]
