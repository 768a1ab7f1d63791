"""Taking a fitted pipeline apart, into its raw columns, its steps and its model."""

from collections import defaultdict
from typing import Any

from sklearn.pipeline import Pipeline

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.importers.building import not_fitted
from treegen.importers.options import ImportOptions
from treegen.importers.sklearn.inputs import describe_input
from treegen.importers.sklearn.probing import Prober
from treegen.importers.sklearn.steps import Feature, trace


def take_apart(model: Any) -> tuple[list[Any], Any]:
    """The steps that do something, and the estimator at their end."""
    steps = []
    while isinstance(model, Pipeline):
        *before, model = (step for _, step in model.steps)
        steps += [step for step in before if step not in (None, "passthrough")]
    return steps, model


def check_fitted(estimator: Any, attribute: str) -> None:
    if not hasattr(estimator, attribute):
        raise not_fitted()
    if getattr(estimator, "n_outputs_", 1) > 1:
        raise TreegenError(
            f"The model predicts {estimator.n_outputs_} labels; a tree has one."
        )


def prober_for(
    steps: list[Any],
    estimator: Any,
    options: ImportOptions,
    precision: int,
) -> Prober:
    """`precision` is the bits of the floats that the estimator compares."""
    first = steps[0] if steps else estimator
    recorded = list(getattr(first, "feature_names_in_", ()))
    given = options.feature_names
    if recorded and given is not None and list(map(str, given)) != recorded:
        raise TreegenError(
            f"The model knows its columns' names. Leave out {option('feature_names')}."
        )
    names = options.quiet.column_names(recorded, getattr(first, "n_features_in_", 0))
    features = [Feature(at) for at in range(len(names))]
    seen: list[Feature] = []
    for step in steps:
        features = trace(step, features, seen)
    # A model with `categorical_features` encodes them itself, and puts them first.
    if (own := getattr(estimator, "_preprocessor", None)) is not None:
        marked = list(zip(features, estimator.is_categorical_, strict=True))
        _, encoder, _ = own.transformers_[0]
        features = trace(encoder, [f for f, is_one in marked if is_one], seen)
        features += [f for f, is_one in marked if not is_one]
        steps = [*steps, own]
    uses = defaultdict(list)
    for feature in dict.fromkeys(seen):
        uses[feature.source].append(feature)
    inputs = [describe_input(name, uses[at]) for at, name in enumerate(names)]
    return Prober(steps, inputs, features, bool(recorded), precision)
