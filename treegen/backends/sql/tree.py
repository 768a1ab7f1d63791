"""A tree in SQL. Several outputs follow from one step, which finds the leaf."""

from functools import cached_property
from typing import Any

from treegen.backends.lowering.comments import comment_text, leaf_notes, rows_note
from treegen.backends.program import TreeProgram, numbered, segment
from treegen.backends.sql.case import Spelling, tree_case
from treegen.backends.sql.limits import check_expression
from treegen.backends.sql.statement import Statement, Steps
from treegen.backends.sql.syntax import BREAK, block
from treegen.columns.cells import spell
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.outputs import Output

_ARMS_ON_A_LINE = 3


class TreeStatement(Statement[TreeProgram]):
    def expression(self, output: Output) -> str:
        if output.kind == "prediction":
            tree = self.program.label_tree
            note, value = leaf_notes(tree), tree.prediction
        else:
            tree, values = self._numbered, self._values(output)
            note, value = rows_note, lambda leaf: values[segment(leaf)]
        own = [value(node) for node in tree.nodes if isinstance(node, Leaf)]
        literal = self.literals(own)
        case = self._case(tree, lambda leaf: (literal(value(leaf)), note(leaf)))
        return self.as_float(case) if isinstance(own[0], float) else case

    def answers(self) -> list[str]:
        if len(self.outputs) == 1 or self.program.model.n_leaves == 1:
            return list(map(self.expression, self.outputs))
        predictions = self._values(self.outputs[0])

        def answer(leaf: Leaf) -> tuple[str, str]:
            said = comment_text(spell(predictions[segment(leaf)]))
            return str(segment(leaf)), f"{said}: {rows_note(leaf)}"

        case = self._case(self._numbered, answer)
        name, leaf = self.helper(f"{self.prediction}_leaf")
        self.steps["leaves"] = [f"{case} AS {name}"]
        return [self._looked_up(output, leaf) for output in self.outputs]

    def _looked_up(self, output: Output, leaf: str) -> str:
        """A join would be shorter, but it can change the order of the rows."""
        if output.kind == "segment":
            return leaf
        values = self._values(output)
        literal = self.literals(list(values.values()))
        arms = [f"WHEN {n} THEN {literal(value)}" for n, value in values.items()]
        step = 1 if output.kind == "rule" else _ARMS_ON_A_LINE
        lines = (BREAK.join(arms[at : at + step]) for at in range(0, len(arms), step))
        case = block(f"CASE {leaf}", lines, "END")
        return self.as_float(case) if isinstance(values[min(values)], float) else case

    def _case(self, tree: Tree, answer: Spelling) -> str:
        steps = self._reading
        case = tree_case(tree, self.cells, answer, self.max_depth, self.guard)
        check_expression(self.dialect, tree, case)
        return self.after(steps, case)

    @cached_property
    def _reading(self) -> Steps:
        return self.read_once(lambda cell: cell.is_parsed)

    @cached_property
    def _numbered(self) -> Tree:
        program = self.program
        return program.model if program.options.explain else numbered(program.model)

    def _values(self, output: Output) -> dict[int, Any]:
        """By the number of each leaf that a row can reach."""
        program = self.program
        whole = program.learned if program.options.explain else program.model
        pairs = zip(
            whole.node_segments.tolist(), whole.answers.values(output), strict=True
        )
        reached = {segment(n) for n in self._numbered.nodes if isinstance(n, Leaf)}
        return {number: value for number, value in pairs if number in reached}
