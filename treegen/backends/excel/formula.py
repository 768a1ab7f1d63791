"""The Excel target: a formula for each output."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from treegen.backends.excel.branches import nested_ifs
from treegen.backends.excel.card import Formula, Sibling, card_formulas
from treegen.backends.excel.cells import Cell, cell_for, joined
from treegen.backends.excel.limits import check_limits
from treegen.backends.excel.references import letters, references, structured
from treegen.backends.lowering.comments import comment_text
from treegen.backends.program import EnsembleProgram, Program, TreeProgram, segment
from treegen.tables.scoring.csv_cells import is_formula
from treegen.tree.answers import NumberAnswer, as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.outputs import Output
from treegen.tree.simplify import simplify


class NewColumn(NamedTuple):
    heading: str
    formula: str


def emit(program: Program) -> str:
    """One formula or, for several, a row of headings and a row of formulas."""
    row, first = program.options.row, len(program.original.origin.columns)

    def sibling(position: int, heading: str) -> str:
        if row is None:
            return structured(_heading(heading))
        return f"{letters(first + position)}{row}"

    found = new_columns(program, references(program.model, row), sibling)
    lines = [[column.formula for column in found]]
    if len(found) > 1:
        lines.insert(0, [_heading(column.heading) for column in found])
    return "".join("\t".join(line) + "\n" for line in lines)


def sheet_outputs(program: Program) -> list[Output]:
    """A raw score gets a column where it is in points, or is explained."""
    is_wanted = program.options.explain or "points" in program.learned.origin.options
    return [*program.outputs, *program.scores * is_wanted]


def new_columns(
    program: Program, places: Mapping[str, str], sibling: Sibling
) -> list[NewColumn]:
    """`places` has the reference to each column's cell."""
    options, outputs = program.options, sheet_outputs(program)
    cells = {
        c.name: cell_for(c, places[c.name], plain=options.plain)
        for c in program.model.columns
    }
    if isinstance(program, EnsembleProgram):
        formulas = card_formulas(program, outputs, cells, sibling)
    else:
        formulas = _tree_formulas(program, cells)
    headings = list(map(program.learned.output_name, outputs))
    headings[0] = options.output_column or headings[0]
    found = []
    for heading, (formula, model) in zip(headings, formulas, strict=True):
        guards = [guard for c in model.columns for guard in cells[c.name].guards()]
        if guards and not options.plain:
            formula = f"IF({joined('AND', guards)},{formula},#VALUE!)"
        check_limits(heading, f"={formula}", model)
        found.append(NewColumn(heading, f"={formula}"))
    return found


def _tree_formulas(
    program: TreeProgram, cells: Mapping[str, Cell]
) -> Iterator[Formula]:
    whole, options = program.original, program.options
    yield nested_ifs(program.label_tree, whole.prediction, cells), program.label_tree
    for at in range(len(whole.classes) * options.proba):
        shares = _one_probability(whole, at)
        yield nested_ifs(shares, shares.prediction, cells), shares
    if options.explain:
        tree, rules = program.segment_tree, program.rules
        yield nested_ifs(tree, segment, cells), tree
        yield nested_ifs(tree, lambda leaf: rules[segment(leaf) - 1], cells), tree


def _one_probability(tree: Tree, position: int) -> Tree:
    def share(_: int, leaf: Leaf) -> Leaf:
        probability = as_class(leaf.answer).probabilities[position]
        return Leaf(NumberAnswer((probability,)), leaf.stats)

    return simplify(tree.with_leaves(share))


def _heading(text: str) -> str:
    """A heading that stays text, in one cell, when it is pasted."""
    return f"'{comment_text(text)}" if is_formula(text) else comment_text(text)
