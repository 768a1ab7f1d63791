"""From the SOURCE of a command to a tree, with the summary that the user reads."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from treegen.advice import option
from treegen.cli import options
from treegen.cli.console import progress_bar, say
from treegen.errors import TreegenError

if TYPE_CHECKING:
    from treegen.tree.ensemble import Model


def load_or_learn(source: str, values: Mapping[str, Any]) -> Model:
    from treegen.importers.loading import is_model_file

    if not is_model_file(source):
        refuse_importing(source, values)
        return learn(source, values)
    given = options.learning.given(values) | options.reading.given(values)
    refuse_for_saved_tree(source, given.keys() - options.deciding.given(values))
    return load(source, values)


def load(path: str, values: Mapping[str, Any]) -> Model:
    """A saved or foreign model, under any --threshold or --recall."""
    from treegen.training.summary import describe_decision
    from treegen.tree.decisions import decide
    from treegen.tree.model import Tree
    from treegen.tree.scorecard import Scorecard

    deciding = options.deciding.given(values)
    model = decide(open_model(path, values), **deciding)
    labels = deciding.get("threshold") or deciding.get("recall")
    if labels and isinstance(model, Tree | Scorecard):
        say(describe_decision(model, list(labels)))
    return model


def open_model(path: str, values: Mapping[str, Any]) -> Model:
    from treegen.importers import loading
    from treegen.tables.formats.model_files import model_format

    if model_format(path) is None:
        refuse_importing(path, values)
    return loading.open_model(path, on_note=say, **options.importing.given(values))


def refuse_importing(source: str, values: Mapping[str, Any]) -> None:
    for name in options.importing.given(values):
        raise TreegenError(
            f"{option(name)} is for a LightGBM, XGBoost or CatBoost file, which "
            f"{source} is not."
        )


def refuse_for_saved_tree(source: str, given: Iterable[str]) -> None:
    for name in sorted(given):
        raise TreegenError(
            f"{source} is a saved tree, so {option(name)} can change "
            "nothing. Give the table to learn again."
        )


def learn(source: str, values: Mapping[str, Any]) -> Model:
    from treegen.training.driver import train

    given = options.learning.given(values) | options.reading.given(values)
    with progress_bar("Learning") as progress:
        return train(source, on_note=say, on_progress=progress, **given)
