"""A tree as nested IFs."""

from collections.abc import Callable, Mapping

from treegen.backends.excel import literals
from treegen.backends.excel.cells import Cell
from treegen.backends.lowering.choices import Block, Choice, lower
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Prediction


def nested_ifs(
    tree: Tree, answer: Callable[[Leaf], Prediction], cells: Mapping[str, Cell]
) -> str:
    parts: list[str] = []
    # An ELSE nests here like any other branch, so moving tests would gain nothing.
    pending: list[Block | str] = [lower(tree, max_depth=len(tree.nodes))]
    while pending:
        item = pending.pop()
        if isinstance(item, Choice):
            pending += reversed(_chain(item, cells))
        elif isinstance(item, Leaf):
            parts.append(literals.answer(answer(item)))
        else:
            parts.append(item if isinstance(item, str) else '""')
    return "".join(parts)


def _chain(choice: Choice, cells: Mapping[str, Cell]) -> list[Block | str]:
    """Each arm is an IF around the arms after it."""
    before: list[Block | str] = []
    after: list[Block | str] = []
    for condition, block in choice.arms:
        test = cells[condition.column.name].test(condition)
        before.append(f"IF({test.text},")
        after.append(")")
        if test.inverted == condition.negated:
            before += [block, ","]
        else:
            after += [block, ","]
    return [*before, choice.otherwise, *reversed(after)]
