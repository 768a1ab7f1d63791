"""A tree as nested IFs."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from treegen.backends.excel import literals
from treegen.backends.excel.cells import Cell, cell_for, joined
from treegen.backends.excel.limits import check_limits
from treegen.backends.excel.references import references
from treegen.backends.lowering.choices import Block, Choice, lower
from treegen.backends.lowering.comments import comment_text
from treegen.backends.program import TreeProgram, segment
from treegen.columns.cells import spell
from treegen.tables.scoring.csv_cells import is_formula
from treegen.tree.answers import NumberAnswer, as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Prediction
from treegen.tree.simplify import simplify


class Output(NamedTuple):
    """A new column of the sheet."""

    heading: str
    formula: str


def emit(program: TreeProgram) -> str:
    """One formula or, for several, a row of headings and a row of formulas."""
    found = outputs(program, references(program.model, program.options.row))
    lines = [[output.formula for output in found]]
    if len(found) > 1:
        lines.insert(0, [_heading(output.heading) for output in found])
    return "".join("\t".join(line) + "\n" for line in lines)


def outputs(program: TreeProgram, places: Mapping[str, str]) -> list[Output]:
    """`places` has the reference to each column's cell."""
    options, whole = program.options, program.original
    cells = {
        c.name: cell_for(c, places[c.name], plain=options.plain)
        for c in program.model.columns
    }
    found: list[Output] = []

    def add(heading: str, tree: Tree, answer: Callable[[Leaf], Prediction]) -> None:
        formula = _nested_ifs(tree, answer, cells)
        guards = [guard for c in tree.columns for guard in cells[c.name].guards()]
        if guards and not options.plain:
            formula = f"IF({joined('AND', guards)},{formula},#VALUE!)"
        formula = f"={formula}"
        check_limits(heading, formula, tree.n_leaves)
        found.append(Output(heading, formula))

    add(options.output_column or "prediction", program.label_tree, whole.prediction)
    for at, name in enumerate(whole.classes if options.proba else ()):
        shares = _one_probability(whole, at)
        add(f"proba_{spell(name)}", shares, shares.prediction)
    if options.explain:
        add("segment", program.segment_tree, segment)
        add("rule", program.segment_tree, lambda leaf: program.rules[segment(leaf) - 1])
    return found


def _one_probability(tree: Tree, position: int) -> Tree:
    def share(_: int, leaf: Leaf) -> Leaf:
        probability = as_class(leaf.answer).probabilities[position]
        return Leaf(NumberAnswer((probability,)), leaf.stats)

    return simplify(tree.with_leaves(share))


def _nested_ifs(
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


def _heading(text: str) -> str:
    """A heading that stays text, in one cell, when it is pasted."""
    return f"'{comment_text(text)}" if is_formula(text) else comment_text(text)
