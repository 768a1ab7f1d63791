"""From another library's model, as a file or as an object, to one of ours."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from treegen.errors import TreegenError
from treegen.files import FilePath, printable_name
from treegen.importers import catboost, lightgbm, ubjson, xgboost
from treegen.importers.files import model_format
from treegen.importers.options import ImportOptions
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.storage import is_saved_tree, load
from treegen.tree.validation import validate

_MOST_BYTES = 256 << 20
_READERS: dict[str, Callable[[bytes, ImportOptions], Ensemble]] = {
    "lightgbm": lambda data, options: lightgbm.from_text(data.decode(), options),
    "xgboost": lambda data, options: xgboost.from_document(json.loads(data), options),
    "ubjson": lambda data, options: xgboost.from_document(ubjson.loads(data), options),
    "catboost": lambda data, options: catboost.from_document(json.loads(data), options),
}
_SAVE_AGAIN = "Load it with XGBoost, and call save_model('model.json')"
_REFUSALS = {
    "pickle": "is a pickle, which can run any code, so treegen never loads one. If you "
    "trust it, load it in Python and pass the model to treegen.import_model",
    "cbm": "is in CatBoost's binary format. Save it with save_model('model.json', "
    "format='json', pool=training_pool)",
    "xgboost-binary": f"is in XGBoost's old binary format. {_SAVE_AGAIN}",
    "xgboost-checkpoint": f"is a checkpoint of XGBoost. {_SAVE_AGAIN}",
    "lightgbm-dump": "is from LightGBM's dump_model, which changes some thresholds. "
    "Call save_model('model.txt')",
    None: "is no model that treegen knows. It reads the files that save_model writes: "
    "LightGBM's text, XGBoost's JSON or UBJSON, and CatBoost's JSON",
}
# By the package of a model's class. The others' estimators are scikit-learn's too.
_IMPORTERS = {
    "lightgbm": "lightgbm",
    "xgboost": "xgboost",
    "catboost": "catboost",
    "sklearn": "sklearn.ensembles",
}


def import_model(
    model: Any,
    *,
    feature_names: Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    categories: Mapping[str, Sequence[Any]] | None = None,
    missing_number: float | None = None,
    label: str = "label",
    on_note: Callable[[str], None] = lambda note: None,
) -> Model:
    """The ensemble that answers as `model` does, on the columns that it takes.

    `model` is the path of a LightGBM, XGBoost or CatBoost file, or a fitted model of
    those libraries or of scikit-learn. A single scikit-learn tree gives a `Tree`.
    The keywords say what the model does not record.
    """
    options = ImportOptions(
        feature_names, classes, categories or {}, missing_number, label, on_note
    )
    if isinstance(model, str | PathLike):
        return _from_file(model, options)
    model = getattr(model, "best_estimator_", model)
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    for package, module in _IMPORTERS.items():
        if package in packages:
            importer = import_module(f"treegen.importers.{module}")
            return _checked(type(model).__name__, importer.from_object, model, options)
    raise TreegenError(
        "import_model takes a file's path, or a fitted model of LightGBM, XGBoost, "
        f"CatBoost or scikit-learn, not a {type(model).__name__}."
    )


def is_model_file(path: FilePath) -> bool:
    """Whether it holds a model, of treegen or of another library, and not a table."""
    return model_format(path) is not None or is_saved_tree(path)


def open_model(path: FilePath, **options: Any) -> Model:
    """A saved model, or another library's file under the options of `import_model`."""
    return load(path) if model_format(path) is None else import_model(path, **options)


def imported(source: Any) -> Any:
    """The model in another library's file. Anything else is returned as it is."""
    is_foreign = isinstance(source, str | PathLike) and model_format(source)
    return import_model(source) if is_foreign else source


def _from_file(path: FilePath, options: ImportOptions) -> Model:
    try:
        size, kind = Path(path).stat().st_size, model_format(path)
        if kind not in _READERS:
            raise TreegenError(f"{path} {_REFUSALS[kind]}.")
        if size > _MOST_BYTES:
            raise TreegenError(
                f"{path} has {size >> 20:,} MB, and treegen reads models of up to "
                f"{_MOST_BYTES >> 20} MB. Train fewer trees, or shallower ones."
            )
        data = Path(path).read_bytes()
    except OSError as error:
        raise TreegenError(f"Cannot read {path}: {error.strerror}.") from error
    model = _checked(str(path), _READERS[kind], data, options)
    source = f"{model.origin.source}'s {printable_name(path)}"
    return replace(model, origin=replace(model.origin, source=source))


def _checked(
    name: str,
    read: Callable[[Any, ImportOptions], Model],
    source: Any,
    options: ImportOptions,
) -> Model:
    """A file's fields may hold anything, so reading them can fail in any way."""
    try:
        model = read(source, options)
        validate(model)
        return model
    except KeyError as error:
        problem = f"it lacks {error}"
    except ValueError as error:
        problem = str(error)
    except (ArithmeticError, AttributeError, IndexError, RecursionError, TypeError):
        problem = "its parts do not fit together"
    raise TreegenError(f"{name} is damaged: {problem}.")
