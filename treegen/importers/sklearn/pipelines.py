"""Importing a fitted pipeline: its model, and then the steps before it."""

import copy
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from treegen.errors import TreegenError
from treegen.importers.building import CodedColumn, Probes
from treegen.importers.loading import read_object
from treegen.importers.options import ImportOptions
from treegen.importers.self_check import Oracle
from treegen.importers.sklearn.folding import fold
from treegen.importers.sklearn.inputs import describe_input, input_names
from treegen.importers.sklearn.predictions import predictions_of
from treegen.importers.sklearn.probing import Prober
from treegen.importers.sklearn.steps import OUTSIDE, Feature, is_idle, trace
from treegen.tree.ensemble import Model


def from_pipeline(pipeline: Any, options: ImportOptions) -> tuple[Model, Oracle]:
    *steps, estimator = (step for _, step in pipeline.steps)
    if not (steps := [step for step in steps if not is_idle(step)]):
        return read_object(estimator, options)
    options.refuse("pipeline", "categories", "missing_number")
    table = copy.deepcopy(options.table)  # A user's own step may write into it.
    if table is not None:
        for step in steps:
            table = step.transform(table)
        table = None if hasattr(table, "tocsc") else pd.DataFrame(table)
    inner = replace(options.quiet, feature_names=None, table=table, follows_steps=True)
    model, oracle = after_steps(
        steps, steps[0], *read_object(estimator, inner), options
    )
    oracle = oracle._replace(predict=predictions_of(pipeline, model))
    if isinstance(options.table, pd.DataFrame):
        oracle = oracle._replace(table=options.table)
    return model, oracle


def after_steps(
    steps: list[Any], first: Any, model: Model, oracle: Oracle, options: ImportOptions
) -> tuple[Model, Oracle]:
    """Fold `steps` into the model that follows them. `first` knows the raw columns."""
    prober = _prober(steps, first, oracle, options)
    inputs = {source.column.name: source for source in prober.inputs}

    def rows(probes: Probes) -> Any:
        values = {
            at: source.raw_values(probes.arrays[name])
            for at, (name, source) in enumerate(inputs.items())
            if name in probes.arrays
        }
        return prober.rows(values, probes.n_rows)

    return fold(model, oracle, prober, options.on_note), Oracle(
        rows,
        oracle.predict,
        [CodedColumn(name, own.values or None) for name, own in inputs.items()],
        rejects_missing=[name for name in inputs if not inputs[name].missing],
        rejects_unseen=[name for name in inputs if not inputs[name].unseen],
    )


def _prober(
    steps: list[Any], first: Any, oracle: Oracle, options: ImportOptions
) -> Prober:
    names = input_names(first, options)
    features = [Feature(at, name) for at, name in enumerate(names)]
    seen: list[Feature] = []
    with config_context(assume_finite=True):
        for step in steps:
            features = trace(step, features, seen)
    if len(features) != len(oracle.features):
        raise TreegenError(
            "treegen cannot follow the columns through a step that chooses them by "
            f"their values or types. Choose them with ColumnTransformer. Or: {OUTSIDE}"
        )
    # A model that reads categories itself is their encoder.
    for at, own in enumerate(oracle.features):
        if own.categories is not None:
            features[at] = features[at].encoded(
                own, pd.Index(own.categories).to_numpy()
            )
    uses = defaultdict(list)
    for feature in dict.fromkeys([*seen, *features]):
        uses[feature.source].append(feature)
    dtypes = {n: getattr(c, "dtype", None) for n, c in options.table_columns.items()}
    narrow = {name for name, dtype in dtypes.items() if dtype == np.float32}
    inputs = [
        replace(
            describe_input(name, uses[at], options.cells(name)),
            is_32_bit=name in narrow,
        )
        for at, name in enumerate(names)
    ]
    is_named = hasattr(first, "feature_names_in_") or not hasattr(
        first, "n_features_in_"
    )
    return Prober(steps, inputs, features, is_named).without_rejected()
