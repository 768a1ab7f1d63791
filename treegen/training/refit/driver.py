"""From a model and new rows to a model with the same tests."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any

from treegen.errors import TreegenError
from treegen.importers.loading import imported
from treegen.learn.fitting import with_blank_shares
from treegen.learn.options import LearningOptions
from treegen.tables.weighing import Weighing
from treegen.training.refit.cards import refit_card
from treegen.training.refit.rows import read_rows
from treegen.training.refit.summary import summarise
from treegen.training.refit.trees import refit_tree
from treegen.training.summary import describe_decision
from treegen.tree.decisions import decide
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.model import Tree, fitted_model
from treegen.tree.scorecard import Scorecard
from treegen.tree.storage import load

# The recorded options that bear on answers. The others chose the tests.
_KEPT = ("class_weight", "monotone", "positive", "threshold", "recall", "link")


def refit(
    model: Any,
    source: Any,
    *,
    label: str | None = None,
    weight: str | None = None,
    count: str | None = None,
    on_note: Callable[[str], None] | None = None,
    **reading: Any,
) -> Model:
    """The tests of a tree or scorecard, with answers and counts from `source`.

    `model` may be a file, and that may have been edited by hand. The three columns are
    those of training unless they are named. `on_note` gets the text that says what
    moved, and the other keywords are the options for reading `source`.
    """
    old = _opened(model)
    named = {"weight": weight, "count": count}
    recorded = {
        **old.origin.options,
        **{k: v for k, v in named.items() if v is not None},
    }
    options = LearningOptions(
        algorithm="compact" if isinstance(old, Tree) else "scorecard",
        **{name: recorded[name] for name in _KEPT if name in recorded},
    )
    weighing = Weighing(recorded.get("weight"), recorded.get("count"))
    rows = read_rows(old, source, label, weighing, **reading)
    new: Tree | Scorecard
    if isinstance(old, Tree):
        new = refit_tree(old, rows.examples, options)
    else:
        new = refit_card(old, rows.examples, options)
    new = replace(new, origin=replace(rows.examples.origin, options=recorded))
    new = decide(
        with_blank_shares(new, rows.blank_shares), options.threshold, options.recall
    )
    if on_note:
        on_note(summarise(old, new, rows))
        if decided := options.threshold or options.recall:
            on_note(describe_decision(new, list(decided)))
    return new


def _opened(source: Any) -> Tree | Scorecard:
    model = imported(source)
    is_file = isinstance(model, str | PathLike)
    model = load(model, edited=True) if is_file else fitted_model(model)
    if isinstance(model, Tree | Scorecard):
        return model
    if isinstance(model, Ensemble):
        raise TreegenError(
            "Only a tree or a scorecard can be refitted, and this is an ensemble of "
            f"{model.size}. Fit it again in its own library."
        )
    raise TreegenError(f"Give a model or its file, not a {type(model).__name__}.")
