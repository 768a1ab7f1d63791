"""Refusing SQL that is too large for its engine."""

import re

from treegen.advice import option
from treegen.dialects.engines import Dialect
from treegen.errors import TreegenError
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf

# As measured on Trino, relative to `WHEN x <= 1`.
_COSTS = {r"\bWHEN\b": 1, r"\b(AND|OR)\b": 1, r"\bIN\b": 4, r"\bTRIM\b": 1}


def check_query(dialect: Dialect, tree: Model, sql: str) -> None:
    if limit := dialect.max_bytes:
        _check(dialect, tree, len(sql.encode()), limit, "bytes")


def check_expression(dialect: Dialect, tree: Model, sql: str) -> None:
    if limit := dialect.max_comparisons:
        _check(dialect, tree, _comparisons(sql), limit, "comparisons")
    if limit := dialect.max_arms_on_a_path:
        trees = tree.trees if isinstance(tree, Ensemble) else [tree]
        arms = max(map(_arms_on_longest_path, trees))
        _check(dialect, tree, arms, limit, "arms on one path")


def _check(dialect: Dialect, tree: Model, size: int, limit: int, unit: str) -> None:
    if size > limit:
        leaves = max(1, int(0.9 * tree.n_leaves * limit / size))
        advice = f"Learn a smaller tree, such as with {option('max_leaves', leaves)}."
        if isinstance(tree, Ensemble):
            advice = f"Train a model of about {leaves:,} leaves in all."
        raise TreegenError(
            f"The SQL takes {size:,} {unit}, and {dialect.engines} accepts {limit:,}. "
            + advice
        )


def _arms_on_longest_path(tree: Tree) -> int:
    arms = [0] * len(tree.nodes)
    for at, node in reversed(list(enumerate(tree.nodes))):
        if not isinstance(node, Leaf):
            arms[at] = len(node.children) - 1 + max(arms[c] for c in node.children)
    return arms[0]


def _comparisons(sql: str) -> int:
    """An engine's work to compile `sql`, measured in comparisons of two numbers."""
    bare = re.sub(r"'[^']*'|\"[^\"]*\"|--.*", "", sql)
    return sum(cost * len(re.findall(word, bare)) for word, cost in _COSTS.items())
