"""A scorecard as a sum of IFs."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from treegen.backends.excel import literals
from treegen.backends.excel.branches import nested_ifs
from treegen.backends.excel.cells import Cell, joined
from treegen.backends.lowering.cards import unseen_conditions
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.program import EnsembleProgram
from treegen.tree.ensemble import Model
from treegen.tree.model import Tree
from treegen.tree.outputs import Output

# Without its `=`, and the model whose columns it reads.
Formula = tuple[str, Model]
# The reference to another new column of the row, given its position and heading.
Sibling = Callable[[int, str], str]


def _operand(number: float) -> str:
    text = literals.number(number)
    return f"({text})" if re.search(r"\d[-+/]", text) else text


_FORMULAS = Formulas(_operand, "EXP({x})", "ABS({x})", "LN(1+{x})", "INT({x})")


def card_formulas(
    program: EnsembleProgram,
    outputs: Sequence[Output],
    cells: Mapping[str, Cell],
    sibling: Sibling,
) -> Iterator[Formula]:
    card = program.model

    def added(start: float, trees: Iterable[Tree]) -> str:
        terms = [nested_ifs(tree, tree.prediction, cells) for tree in trees]
        return "+".join([_operand(start)] * bool(start) + terms) or "0"

    total = f"({added(card.start[0], card.trees)})"
    score = _FORMULAS.raw_score(card, total, _operand(card.offset[0]))
    known = [cells[c.column.name].test(c).text for c in unseen_conditions(card)]
    for output in outputs:
        read = card
        if output.kind == "score":
            formula = score
        elif output.kind == "prediction" and card.classes:
            above, below = (literals.answer(card.classes[at]) for at in card.sides)
            formula = f"IF({_FORMULAS.above_cutoff(card, score)},{above},{below})"
        elif output.kind in ("prediction", "probability"):
            is_first = output == Output("probability", 0)
            formula = "1 - " * is_first + _FORMULAS.linked(card, score)
        else:
            attribution, trees = program.original.attribution, []
            if output.kind == "base":
                formula = _operand(attribution.base)
            elif output.kind == "reason":
                formula = _reason(program, output.position + 1, outputs, sibling)
            else:
                trees = [t for at, t in attribution.trees() if at == output.position]
                formula = added(0, trees)
                if output.position in attribution.roundings:
                    formula = f"ROUND({formula},{card.decimals})"
            read = card.with_trees(((t, 0) for t in trees), all_columns=card.abstains)
        yield f'IF({joined("AND", known)},{formula},"")' if known else formula, read


def _reason(
    program: EnsembleProgram, place: int, outputs: Sequence[Output], sibling: Sibling
) -> str:
    """Each column's key is its contribution in whole units, and then its position."""
    model, attribution = program.learned, program.original.attribution
    ends = (Output("contribution", at) for at in (0, len(model.columns) - 1))
    cells = ":".join(sibling(outputs.index(o), model.output_name(o)) for o in ends)
    units = 10 ** (9 if model.decimals is None else model.decimals) * (
        -1 if attribution.falls else 1
    )
    size = len(model.columns)
    order = literals.array(map(str, range(size, 0, -1)))
    key = f"SUMPRODUCT(LARGE(ROUND({cells}*{units},0)*{size}+{order},{place}))"
    names = ",".join(literals.text(column.name) for column in model.columns)
    name = f"CHOOSE({size}-MOD({key}-1,{size}),{names})"
    return f'IF({key}>{size},{name},"")' if place <= size else '""'
