"""Compile a table into a classifier that people can read and run anywhere."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from treegen import notebook
from treegen.errors import TreegenError as TreegenError

if TYPE_CHECKING:
    from treegen.backends.generate import generate as generate
    from treegen.estimators import TreeClassifier as TreeClassifier
    from treegen.estimators import TreeRegressor as TreeRegressor
    from treegen.evaluation.diff.differences import diff as diff
    from treegen.evaluation.drift.drift import drift as drift
    from treegen.evaluation.held_out.evaluate import evaluate as evaluate
    from treegen.evaluation.ranking import rank as rank
    from treegen.evaluation.validation.show import show as show
    from treegen.importers.loading import from_sklearn as from_sklearn
    from treegen.importers.loading import import_model as import_model
    from treegen.tables.reader import read_table as read_table
    from treegen.tables.table import Table as Table
    from treegen.training.driver import train as train
    from treegen.training.refit.driver import refit as refit
    from treegen.tree.decisions import decide as decide
    from treegen.tree.ensemble import Ensemble as Ensemble
    from treegen.tree.model import Tree as Tree
    from treegen.tree.storage import load as load
    from treegen.tree.storage import save as save

# Each name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Ensemble": "tree.ensemble",
    "Table": "tables.table",
    "Tree": "tree.model",
    "TreeClassifier": "estimators",
    "TreeRegressor": "estimators",
    "decide": "tree.decisions",
    "diff": "evaluation.diff.differences",
    "drift": "evaluation.drift.drift",
    "evaluate": "evaluation.held_out.evaluate",
    "from_sklearn": "importers.loading",
    "generate": "backends.generate",
    "import_model": "importers.loading",
    "load": "tree.storage",
    "rank": "evaluation.ranking",
    "read_table": "tables.reader",
    "refit": "training.refit.driver",
    "save": "tree.storage",
    "show": "evaluation.validation.show",
    "train": "training.driver",
}


def _draw(model: Any) -> str:
    from treegen.views.show import notebook_svg

    return notebook_svg(model)


notebook.draw = _draw


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'treegen' has no attribute {name!r}")
    return getattr(import_module(f"treegen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "TreegenError"])
