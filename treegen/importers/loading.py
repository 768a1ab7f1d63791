"""`import_model`: choosing the importer for a file or an object, and checking it."""

import json
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np

from treegen.errors import TreegenError
from treegen.files import FilePath, printable_name
from treegen.importers import catboost, lightgbm, ubjson, xgboost
from treegen.importers.building import with_column_order
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle, compare_with_library
from treegen.tables.formats import model_files
from treegen.tables.formats.model_files import ModelFormat, model_format
from treegen.tree.ensemble import Model
from treegen.tree.garbage import collector_paused
from treegen.tree.model import Tree
from treegen.tree.storage import is_saved_tree, load
from treegen.tree.validation import validate

_MOST_BYTES = 256 << 20
_MISMATCHES = (ArithmeticError, AttributeError, IndexError, RecursionError, TypeError)
# By the package of a model's class. The others' estimators are scikit-learn's too.
_IMPORTERS = {
    "lightgbm": "lightgbm",
    "xgboost": "xgboost",
    "catboost": "catboost",
    "sklearn": "sklearn.importer",
}


@collector_paused()
def import_model(
    model: Any,
    *,
    feature_names: Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    categories: Mapping[str, Sequence[Any]] | None = None,
    missing_number: float | None = None,
    table: Any = None,
    label: str = "label",
    on_note: Callable[[str], None] = lambda note: None,
) -> Model:
    """The tree or ensemble that answers as `model` does, on the columns that it takes.

    `model` is the path of a LightGBM, XGBoost or CatBoost file, or a fitted model of
    those libraries or of scikit-learn. A fitted model is refused unless the result
    agrees with its own predictions on probe rows. The keywords give what the model
    does not record. `table`, the frame that it was trained on, gives the names of
    columns and categories at once.
    """
    options = ImportOptions(
        feature_names, classes, categories or {}, missing_number, label, on_note, table
    )
    if isinstance(model, str | PathLike):
        return options.with_given_classes(_from_file(model, options))
    model = getattr(model, "best_estimator_", model)
    if isinstance(own := getattr(model, "tree_", None), Tree):
        return own
    return options.with_given_classes(_from_object(model, options))


from_sklearn = import_model


def is_model_file(path: FilePath) -> bool:
    """Whether it holds a model, not a table. Refuses one that treegen cannot read."""
    return _importable_format(path) is not None or is_saved_tree(path)


def open_model(path: FilePath, **options: Any) -> Model:
    """A saved model, or another library's file under the options of `import_model`."""
    return load(path) if model_format(path) is None else import_model(path, **options)


def imported(source: Any) -> Any:
    """The model in another library's file. Anything else is returned as it is."""
    is_foreign = isinstance(source, str | PathLike) and model_format(source)
    return import_model(source) if is_foreign else source


def _importable_format(path: FilePath) -> ModelFormat | None:
    if (found := model_format(path)) and found.advice:
        raise TreegenError(f"{path} is {found.description}. {found.advice}")
    return found


def _from_object(source: Any, options: ImportOptions) -> Model:
    name = type(source).__name__
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # The libraries warn of what probes hold: no names, and unseen or vast values.
        warnings.simplefilter("ignore")
        with _explaining_failures(f"treegen cannot read this {name}"):
            model, oracle = read_object(source, options)
            validate(model)
        compare_with_library(model, oracle, name)
    return with_column_order(model, oracle.features)


def read_object(source: Any, options: ImportOptions) -> tuple[Model, Oracle]:
    """A fitted model, not yet checked. It may be a part of another."""
    source = getattr(source, "best_estimator_", source)
    packages = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    modules = [module for package, module in _IMPORTERS.items() if package in packages]
    if not modules:
        raise TreegenError(
            "import_model takes a file's path, or a fitted model of LightGBM, XGBoost, "
            f"CatBoost or scikit-learn, not a {type(source).__name__}."
        )
    importer = import_module(f"treegen.importers.{modules[0]}")
    return cast(tuple[Model, Oracle], importer.from_object(source, options))


def _from_file(path: FilePath, options: ImportOptions) -> Model:
    try:
        size, found = Path(path).stat().st_size, _importable_format(path)
        if found is None:
            raise TreegenError(
                f"{path} is no model that treegen knows. It reads the files that "
                "save_model writes: LightGBM's text, XGBoost's JSON or UBJSON, and "
                "CatBoost's JSON."
            )
        if size > _MOST_BYTES:
            raise TreegenError(
                f"{path} has {size >> 20:,} MB, and treegen reads models of up to "
                f"{_MOST_BYTES >> 20} MB. Train fewer trees, or shallower ones."
            )
        data = Path(path).read_bytes()
    except OSError as error:
        raise TreegenError(f"Cannot read {path}: {error.strerror}.") from error
    with _explaining_failures(f"{path} is damaged"):
        if found is model_files.LIGHTGBM:
            text = data.decode(json.detect_encoding(data))
            model, features = lightgbm.from_text(text, options)
        elif found is model_files.CATBOOST:
            model, features = catboost.from_document(json.loads(data), options)
        else:
            parse = json.loads if found is model_files.XGBOOST_JSON else ubjson.loads
            model, features = xgboost.from_document(parse(data), options)
        validate(model)
    source = f"{model.origin.source}'s {printable_name(path)}"
    return with_column_order(
        replace(model, origin=replace(model.origin, source=source)), features
    )


@contextmanager
def _explaining_failures(verdict: str) -> Iterator[None]:
    """A model's fields may hold anything, so reading them can fail in any way."""
    try:
        yield
    except TreegenError:
        raise
    except KeyError as error:
        raise TreegenError(f"{verdict}: it lacks {error}.") from error
    except ValueError as error:
        raise TreegenError(f"{verdict}: {str(error).rstrip('.')}.") from error
    except _MISMATCHES as error:
        raise TreegenError(f"{verdict}: its parts do not fit together.") from error
