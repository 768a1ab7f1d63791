"""Compile a table into a classifier that people can read and run anywhere."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from treegen.errors import TreegenError as TreegenError

if TYPE_CHECKING:
    from treegen.backends.generate import generate as generate
    from treegen.report.evaluation.trials import evaluate as evaluate
    from treegen.report.ranking import rank as rank
    from treegen.report.views.show import show as show
    from treegen.scikit.estimator import TreeClassifier as TreeClassifier
    from treegen.scikit.importer import from_sklearn as from_sklearn
    from treegen.tables.reader import read_table as read_table
    from treegen.tables.table import Table as Table
    from treegen.training import train as train
    from treegen.tree.model import Tree as Tree
    from treegen.tree.storage import load as load
    from treegen.tree.storage import save as save

# Each name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Table": "tables.table",
    "Tree": "tree.model",
    "TreeClassifier": "scikit.estimator",
    "evaluate": "report.evaluation.trials",
    "from_sklearn": "scikit.importer",
    "generate": "backends.generate",
    "load": "tree.storage",
    "rank": "report.ranking",
    "read_table": "tables.reader",
    "save": "tree.storage",
    "show": "report.views.show",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'treegen' has no attribute {name!r}")
    return getattr(import_module(f"treegen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "TreegenError"])
