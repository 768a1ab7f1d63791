"""A tree as SQL that runs on a relation, with any answers at its leaves."""

from collections.abc import Mapping

from treegen.backends.sql.case import tree_case
from treegen.backends.sql.cells import Cell
from treegen.backends.sql.syntax import laid_out
from treegen.columns.names import find_name
from treegen.dialects.assumptions import strict_form
from treegen.dialects.engines import DIALECTS
from treegen.tables.databases.relation import Relation
from treegen.tree.answers import ClassAnswer, as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.simplify import simplify


def case_sql(relation: Relation, tree: Tree, answers: Mapping[int, str]) -> str:
    """`answers` has an expression for each leaf's position. To abstain gives NULL."""
    expressions = list(dict.fromkeys(answers.values()))
    numbers = {expression: at for at, expression in enumerate(expressions)}
    small = simplify(
        tree.with_leaves(
            lambda at, leaf: Leaf(ClassAnswer(numbers[answers[at]]), leaf.stats)
        )
    )
    dialect, names = strict_form(DIALECTS[relation.dialect]), relation.names
    cells = {
        column.name: Cell(
            dialect, column, relation.column(find_name(column.name, names))
        )
        for column in small.columns
    }

    def answer(leaf: Leaf) -> tuple[str, str]:
        return expressions[as_class(leaf.answer).label], ""

    return laid_out(tree_case(small, cells, answer, dialect.max_depth))


def leaves_of(tree: Tree) -> dict[int, Leaf]:
    return {at: node for at, node in enumerate(tree.nodes) if isinstance(node, Leaf)}
