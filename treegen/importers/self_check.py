"""Comparing an imported model with its library's own predictions on probe rows."""

import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treegen.columns.arrays import Array, Floats
from treegen.columns.cells import MISSING, UNSEEN, spell
from treegen.columns.frames import read_rows
from treegen.columns.schema import Column, Kind
from treegen.errors import TreegenError
from treegen.importers.building import CodedColumn, Probes, thresholds_by_column
from treegen.tree.ensemble import Ensemble, Model, ScoreAnswers

_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 200, 1000, 1 << 22
# The libraries refuse a number that does not fit in 32 bits.
_LARGEST = 1e38
# They take some numbers below this as zero, depending on the form of the rows.
_SMALLEST = 1e-30
# By the bits of the model's arithmetic: the error allowed, relative to its answers.
_TOLERANCE = {32: 1e-5, 64: 1e-9}


class Predictions(NamedTuple):
    """What a library predicts. A part that it does not give is None."""

    # A regressor's predictions or a classifier's probabilities. With two classes, the
    # probability of the second is enough.
    numbers: Any = None
    labels: Any = None


class Oracle(NamedTuple):
    """The library's side of the comparison."""

    # Probe rows in the form that the library takes, and its answers for such rows.
    rows: Callable[[Probes], Any]
    predict: Callable[[Any], Predictions]
    # The columns that the library takes, tested or not.
    features: Sequence[CodedColumn]
    # The columns in which it raises an error for a missing or an unseen value.
    rejects_missing: Collection[str] = ()
    rejects_unseen: Collection[str] = ()
    # Whether an entry that a sparse matrix leaves out is missing, and not zero.
    absent_is_missing: bool = False
    # The user's own frame, if `predict` takes it.
    table: Any = None
    # Whether its thresholds are training values, and not points between two.
    cuts_at_values: bool = False


def compare_with_library(model: Model, oracle: Oracle, name: str) -> None:
    """Raise an error unless the two agree on every probe row."""
    probes, expected = _ask(model, oracle, name)
    rows = [
        {c.name: _cell(c, probes.arrays[c.name][at]) for c in model.columns}
        for at in range(probes.n_rows)
    ]
    _compare(model, rows, expected, name)
    if oracle.table is not None:
        some = oracle.table.iloc[:: 1 + len(oracle.table) // _MOST_ROWS]
        rows = some.rename(columns=str).to_dict("records")
        _compare(model, rows, oracle.predict(some), name)


def _compare(model: Model, rows: list[Any], expected: Predictions, name: str) -> None:
    arrays, n_rows = read_rows(model.columns, rows)
    answers, groups = model.answer(arrays, n_rows)
    found = Predictions(answers.predictions[groups])
    if model.classes:
        shares = None if expected.numbers is None else answers.probabilities(groups)
        found = Predictions(shares, found.numbers)
    tolerance: Any = _TOLERANCE[model.precision if isinstance(model, Ensemble) else 64]
    if isinstance(answers, ScoreAnswers) and answers.ensemble.calibration:
        tolerance += _magnified_rounding(answers.ensemble, answers.scores)
    differing = np.flatnonzero(_differences(expected, found, tolerance))
    if len(differing):
        at = differing[0]
        cells = ", ".join(f"{column}={cell!r}" for column, cell in rows[at].items())
        raise TreegenError(
            f"treegen cannot import this {name}: its result differs from the model's "
            f"own predictions on {len(differing):,} of {n_rows:,} probe rows. "
            f"For {textwrap.shorten(cells, 300)}, the model gives "
            f"{_shown(expected, at)} and treegen {_shown(found, at)}. It may use a "
            "setting, or a version of its library, that treegen does not know."
        )


def accepted[Item](items: Sequence[Item], attempt: Callable[[Any], Any]) -> list[Item]:
    """The items at which `attempt`, which takes any number of them, does not fail."""
    try:
        attempt(items)
    except Exception:  # each library has its own classes of error
        half = len(items) // 2
        parts = (items[:half], items[half:]) if half else ()
        return [item for part in parts for item in accepted(part, attempt)]
    return list(items)


def _ask(model: Model, oracle: Oracle, name: str) -> tuple[Probes, Predictions]:
    def attempt(column: str, values: Any) -> None:
        oracle.predict(oracle.rows(Probes(len(values), {column: np.array(values)})))

    def choices() -> Iterator[dict[str, Array]]:
        yield (values := _probe_values(model, oracle))
        # Whether a model takes NaN depends on its settings and version.
        yield _probe_values(model, oracle._replace(rejects_missing=values.keys()))
        # A step may take only some numbers, as a logarithm does.
        yield {
            column: np.array(accepted(np.sort(own).tolist(), partial(attempt, column)))
            for column, own in values.items()
        }

    for values in choices():
        probes = _probes(values, len(oracle.features))
        try:
            return probes, oracle.predict(oracle.rows(probes))
        except Exception as error:
            failure = error
    raise TreegenError(
        f"treegen cannot check its import of this {name}, whose predict fails on "
        f"probe rows: {failure}"
    ) from failure


def _probe_values(model: Model, oracle: Oracle) -> dict[str, Array]:
    """For each column, the values at which the model's answer changes."""
    values = {}
    own: Array
    for column, thresholds in zip(
        model.columns, thresholds_by_column(model), strict=True
    ):
        if column.kind.is_ordered:
            own, special = (
                _beside([t for t in thresholds if abs(t) < _LARGEST], column),
                [np.nan],
            )
        else:
            own, special = np.arange(len(column.values)), [MISSING]
        special *= column.name not in oracle.rejects_missing
        if column.kind is Kind.CATEGORY:
            special += [UNSEEN] * (column.name not in oracle.rejects_unseen)
        # Missing and unseen values stay common however many other values there are.
        values[column.name] = np.array([*own, *special * (1 + len(own) // 16)])
    return values


def _probes(values: dict[str, Array], n_columns: int) -> Probes:
    """Rows that combine the values at random."""
    longest = max(map(len, values.values()), default=0)
    count = min(max(longest, _FEWEST_ROWS), _MOST_ROWS, _MOST_CELLS // n_columns)
    shuffled = np.random.default_rng(0).permutation
    return Probes(
        count,
        {n: shuffled(np.resize(shuffled(own), count)) for n, own in values.items()},
    )


def _beside(thresholds: list[float], column: Column) -> Floats:
    """Zero, each threshold, the next float above it, and any that means missing."""
    numbers = np.array([0.0, *thresholds, *np.nextafter(thresholds, np.inf)])
    numbers = np.sign(numbers) * np.abs(numbers).clip(_SMALLEST)
    for marker in column.missing_numbers:
        # The libraries round a number before they compare it with the marker.
        numbers = numbers[~np.isclose(numbers, marker, rtol=2e-7, atol=0)]
    return np.array([*numbers, *column.missing_numbers])


def _cell(column: Column, value: Any) -> Any:
    if column.kind.is_ordered:
        return float(value)
    if value == UNSEEN:
        return unseen_text(column)
    return None if value == MISSING else column.values[value]


def unseen_text(column: Column) -> str:
    return max(column.values, default="") + " (unseen)"


def _magnified_rounding(model: Ensemble, scores: Floats) -> Floats:
    """How far a calibration may move the rounding of the library's own probability."""
    step = 4 * np.finfo(f"float{model.precision}").eps
    reach = step * (2 + 2 * np.cosh(scores.clip(-50, 50)))
    return np.abs(model.linked(scores + reach) - model.linked(scores - reach))


def _differences(expected: Predictions, found: Predictions, tolerance: Any) -> Array:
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
