"""Comparing an imported model with its library's own predictions on probe rows."""

import textwrap
import warnings
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import MISSING, UNSEEN, spell
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.tree.ensemble import Ensemble, Model
from treegen.tree.nodes import ThresholdSplit

_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 200, 1000, 1 << 22
# The libraries refuse a number that does not fit in 32 bits.
_LARGEST = 1e38
# By the bits of the model's arithmetic: the error allowed, relative to its answers.
_TOLERANCE = {32: 1e-5, 64: 1e-9}


class Probes(NamedTuple):
    n_rows: int
    # By the name of each tested column: its floats, or its positions in `values`.
    arrays: dict[str, Array]


class Predictions(NamedTuple):
    """What a library predicts. A part that it does not give is None."""

    # A regressor's predictions or a classifier's probabilities. With two classes, the
    # probability of the second is enough.
    numbers: Any = None
    labels: Any = None


class Oracle(NamedTuple):
    """The library's side of the comparison."""

    predict: Callable[[Probes], Predictions]
    # The columns that the library takes, tested or not.
    n_columns: int
    # The columns in which it raises an error for a missing or an unseen value.
    rejects_missing: Collection[str] = ()
    rejects_unseen: Collection[str] = ()


def compare_with_library(model: Model, oracle: Oracle, name: str) -> None:
    """Raise an error unless the two agree on every probe row."""
    probes, expected = _ask(model, oracle, name)
    rows = [
        {c.name: _cell(c, probes.arrays[c.name][at]) for c in model.columns}
        for at in range(probes.n_rows)
    ]
    found = _own_answers(model, rows, with_numbers=expected.numbers is not None)
    tolerance = _TOLERANCE[model.precision if isinstance(model, Ensemble) else 64]
    differing = np.flatnonzero(_differences(expected, found, tolerance))
    if len(differing):
        at = differing[0]
        cells = ", ".join(f"{column}={cell!r}" for column, cell in rows[at].items())
        raise TreegenError(
            f"treegen cannot import this {name}: its result differs from the model's "
            f"own predictions on {len(differing):,} of {probes.n_rows:,} probe rows. "
            f"For {textwrap.shorten(cells, 300)}, the model gives "
            f"{_shown(expected, at)} and treegen {_shown(found, at)}. It may use a "
            "setting, or a version of its library, that treegen does not know."
        )


def _ask(model: Model, oracle: Oracle, name: str) -> tuple[Probes, Predictions]:
    # Whether a model takes NaN depends on its settings and version, so try both.
    for rejects in (oracle.rejects_missing, {c.name for c in model.columns}):
        probes = _probes(model, oracle._replace(rejects_missing=rejects))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter(
                    "ignore"
                )  # They warn of absent names and unseen values.
                return probes, oracle.predict(probes)
        except Exception as error:  # each library has its own classes of error
            failure = error
    raise TreegenError(
        f"treegen cannot check its import of this {name}, whose predict fails on "
        f"probe rows: {failure}"
    ) from failure


def _probes(model: Model, oracle: Oracle) -> Probes:
    """Rows that combine, at random, the values at which the model's answer changes."""
    cuts: list[set[float]] = [set() for _ in model.columns]
    for node in model.nodes:
        if isinstance(node, ThresholdSplit) and abs(node.threshold) < _LARGEST:
            cuts[node.column].add(node.threshold)
    values = {}
    own: Array
    for column, thresholds in zip(model.columns, cuts, strict=True):
        if column.kind.is_ordered:
            own, special = _beside(sorted(thresholds), column), [np.nan]
        else:
            own, special = np.arange(len(column.values)), [MISSING]
        special *= column.name not in oracle.rejects_missing
        if column.kind is Kind.CATEGORY:
            special += [UNSEEN] * (column.name not in oracle.rejects_unseen)
        # Missing and unseen values stay common however many other values there are.
        values[column.name] = np.array([*own, *special * (1 + len(own) // 16)])
    longest = max(map(len, values.values()), default=0)
    count = min(max(longest, _FEWEST_ROWS), _MOST_ROWS, _MOST_CELLS // oracle.n_columns)
    shuffled = np.random.default_rng(0).permutation
    return Probes(
        count,
        {n: shuffled(np.resize(shuffled(own), count)) for n, own in values.items()},
    )


def _beside(thresholds: list[float], column: Column) -> Floats:
    """Zero, each threshold, the next float above it, and any that means missing."""
    numbers = np.array([0.0, *thresholds, *np.nextafter(thresholds, np.inf)])
    for marker in column.missing_numbers:
        # The libraries round a number before they compare it with the marker.
        numbers = numbers[~np.isclose(numbers, marker, rtol=2e-7, atol=2e-35)]
    return np.array([*numbers, *column.missing_numbers])


def _cell(column: Column, value: Any) -> Any:
    if column.kind.is_ordered:
        return float(value)
    if value == UNSEEN:
        return unseen_text(column)
    return None if value == MISSING else column.values[value]


def unseen_text(column: Column) -> str:
    return max(column.values, default="") + " (unseen)"


def _own_answers(model: Model, rows: list[Any], *, with_numbers: bool) -> Predictions:
    if not model.classes:
        return Predictions(model.predict(rows))
    shares = model.predict_proba(rows) if with_numbers else None
    return Predictions(shares, model.predict(rows))


def _differences(expected: Predictions, found: Predictions, tolerance: float) -> Array:
    """Whether each row's answers differ."""
    differs: Any = False
    is_tie = np.zeros(1, bool)
    if expected.numbers is not None:
        theirs, ours = (
            np.reshape(a.numbers, (len(a.numbers), -1)) for a in (expected, found)
        )
        slack = tolerance * np.abs(ours[np.isfinite(ours)]).max(initial=0)
        last = ours[:, -theirs.shape[1] :]
        differs = ~np.isclose(theirs, last, rtol=0, atol=slack).all(axis=1)
        is_tie = (ours >= ours.max(axis=1, keepdims=True) - slack).sum(axis=1) > 1
    if expected.labels is not None and found.labels is not None:
        pairs = zip(np.ravel(expected.labels), found.labels, strict=True)
        differs |= np.array([spell(a) != spell(b) for a, b in pairs]) & ~is_tie
    return np.asarray(differs)


def _shown(answers: Predictions, row: int) -> str:
    parts = (np.ravel(part[row]).tolist() for part in answers[::-1] if part is not None)
    return " ".join(repr(part[0] if len(part) == 1 else part) for part in parts)
