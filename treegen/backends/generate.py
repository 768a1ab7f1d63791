"""From a model to source code."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from treegen.backends.program import (
    CodeOptions,
    Program,
    program_for,
)
from treegen.backends.targets import TARGETS
from treegen.columns.cells import spell
from treegen.errors import TreegenError
from treegen.tree.answers import ClassAnswer
from treegen.tree.decisions import Shares, decide
from treegen.tree.ensemble import Model
from treegen.tree.garbage import collector_paused
from treegen.tree.model import Tree, fitted_model
from treegen.tree.nodes import Leaf
from treegen.tree.predictor import Label
from treegen.tree.statistics import ClassCounts


def generate(
    tree: Model,
    target: str = "python",
    *,
    dialect: str | None = None,
    select_from: str | None = None,
    output_column: str | None = None,
    proba: bool = False,
    explain: bool = False,
    plain: bool = False,
    where: Label | None = None,
    name: str | None = None,
    package: str | None = None,
    row: int | None = None,
    enums: bool = False,
    column_names: str | None = None,
    rename: Mapping[str, str] | None = None,
    threshold: Shares | None = None,
    recall: Shares | None = None,
    positive: Label | None = None,
) -> str:
    """Standalone code that answers as `tree` does, which may also be an ensemble.

    The keywords are the code options of the command line.
    """
    model = fitted_model(tree)
    if not isinstance(model, Model):
        raise TreegenError(
            f"generate takes a tree, not a {type(tree).__name__}. "
            "treegen.train, treegen.load and treegen.import_model each give one."
        )
    options = CodeOptions(
        dialect,
        select_from,
        output_column,
        bool(proba),
        name,
        column_names,
        rename,
        bool(explain),
        bool(plain),
        package,
        row=row,
        enums=bool(enums),
        where=None if where is None else spell(where),
    )
    model = decide(model, threshold, recall, positive)
    return emit(program_for(model, options), target)


def check_options(target: str, **options: Any) -> None:
    """Refuse options that `generate` would refuse, before a tree is learned."""
    options.pop("rename", None)
    leaf = Leaf(ClassAnswer(0, (1.0,)), ClassCounts((1.0,)))
    classes = (options.get("where") or "a",)
    generate(Tree((leaf,), (), "label", classes), target, **options)


def emit(program: Program, target: str) -> str:
    program.check(target)
    backend = import_module(f"treegen.backends.{TARGETS[target].module}")
    with collector_paused():
        code: str = backend.emit(program)
    return code
