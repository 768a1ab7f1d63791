"""Which rows train and which test."""

from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral, Real

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats, Indices
from treegen.columns.schema import Column, is_numeral
from treegen.errors import TreegenError
from treegen.tables.examples import Examples
from treegen.tables.roles.labels import spell_values
from treegen.views.outline import printable
from treegen.wording import counted

_FOLDS = 10
_RATIO_IN_ORDER = 0.8
_ONLY_TRAINS, _UNUSED = -1, -2


@dataclass(frozen=True, eq=False)
class Folds:
    method: str
    examples: Examples
    # For each row: the tree that it tests, or one of the two marks above.
    marks: Array
    n_trees: int
    # Each fold's first value, if a tree learns only from the folds before its own.
    starts: tuple[str, ...] = ()

    def rows(self, fold: int) -> tuple[Indices, Indices]:
        """Those that train this tree, and those that test it."""
        others = self.marks < fold if self.starts else self.marks != fold
        training = others & (self.marks != _UNUSED)
        return np.flatnonzero(training), np.flatnonzero(self.marks == fold)


@dataclass(frozen=True)
class Plan:
    """Cross-validation, or one split if `train_ratio` is set."""

    folds: int | None = None
    train_ratio: float | None = None
    shuffle: bool = True
    seed: int | None = None
    order_by: str | None = None

    def __post_init__(self) -> None:
        folds, ratio, seed = self.folds, self.train_ratio, self.seed
        if folds is not None and ratio is not None:
            raise TreegenError(
                f"Give {option('folds')} or {option('train_ratio')}, not both."
            )
        if seed is not None and (self.order_by is not None or not self.shuffle):
            other = option("order_by") if self.shuffle else option("shuffle", False)
            raise TreegenError(
                f"{option('seed')} sets the shuffle, which {other} turns off."
            )
        if folds is not None and not (isinstance(folds, Integral) and folds >= 2):
            raise TreegenError(
                f"{option('folds')} takes a whole number from 2 up, not {folds!r}."
            )
        if ratio is not None and not (isinstance(ratio, Real) and 0 < ratio < 1):
            raise TreegenError(
                f"{option('train_ratio')} takes a share between 0 and 1, such as 0.25, "
                f"not {ratio!r}."
            )
        if seed is not None and not (isinstance(seed, Integral) and 0 <= seed < 2**32):
            raise TreegenError(
                f"{option('seed')} takes a whole number from 0 to {2**32 - 1}, "
                f"not {seed!r}."
            )

    def deal(self, examples: Examples) -> Folds:
        n_rows = len(examples)
        if examples.counts is not None and self.shuffle and examples.order is None:
            return self._of_counted_rows(examples, examples.counts)
        self._require_rows(n_rows)
        if examples.order is not None:
            return self._in_order(examples, *examples.order)
        places, how = np.arange(n_rows), "in the table's order"
        if self.shuffle:
            # Rows are sorted by label and dealt in turn, so each fold has its share.
            # RandomState is the generator whose stream NumPy promises to keep.
            mixed = np.random.RandomState(self.seed or 0).permutation(n_rows)
            pack = mixed[np.argsort(examples.labels[mixed], kind="stable")]
            places[pack] = np.arange(n_rows)
            how = f"stratified, shuffled with seed {self.seed or 0}"
        if self.train_ratio is None:
            n_trees = self.folds or min(_FOLDS, n_rows)
            folds = places % n_trees if self.shuffle else places * n_trees // n_rows
            return Folds(self._method(n_trees, how), examples, folds, n_trees)
        n_train = _share_of(n_rows, self.train_ratio)
        if self.shuffle:
            places = (places * n_train + n_rows // 2) % n_rows
        folds = np.where(places < n_train, _ONLY_TRAINS, 0)
        return Folds(self._method(1, how), examples, folds, 1)

    def _of_counted_rows(self, examples: Examples, counts: Floats) -> Folds:
        """The rows that one example stands for go to the folds one by one."""
        assert examples.weights is not None
        self._require_rows(examples.n_rows)
        if self.train_ratio is None:
            n_trees = self.folds or min(_FOLDS, examples.n_rows)
            marks, chances = np.arange(n_trees), [1 / n_trees] * n_trees
        else:
            n_trees, marks = 1, np.array([_ONLY_TRAINS, 0])
            chances = [self.train_ratio, 1 - self.train_ratio]
        random = np.random.default_rng(self.seed or 0)
        dealt = random.multinomial(counts.astype(np.int64), chances)
        rows, folds = np.nonzero(dealt)
        parts = dealt[rows, folds].astype(np.float64)
        weights = (examples.weights / counts)[rows] * parts
        examples = replace(examples.take(rows), weights=weights, counts=parts)
        method = self._method(n_trees, f"shuffled with seed {self.seed or 0}")
        return Folds(method, examples, marks[folds], n_trees)

    def _require_rows(self, n_rows: int) -> None:
        if n_rows < max(self.folds or 0, 2):
            raise TreegenError(
                f"The table has {counted(n_rows, 'labelled row')}, too few for "
                f"{self.folds or 2:,} folds."
            )

    def _method(self, n_trees: int, how: str) -> str:
        if self.train_ratio is None:
            return f"{n_trees:,}-fold cross-validation, {how}"
        return f"One split, with {100 * self.train_ratio:g}% to train on, {how}"

    def _in_order(self, examples: Examples, column: Column, array: Array) -> Folds:
        """Each cut moves to the nearest place where the value changes."""
        keys, name = _sort_keys(column, array), printable(column.name)
        blank = np.isnan(keys)
        values, counts = np.unique(keys[~blank], return_counts=True)
        if len(values) < 2:
            raise TreegenError(
                f"{option('order_by')} needs earlier and later rows, and "
                f"{column.name!r} has {counted(len(values), 'value')}."
            )
        n_rows, rows_before = int(counts.sum()), counts.cumsum()[:-1]
        if self.folds:
            wanted = [n_rows * at / (self.folds + 1) for at in range(1, self.folds + 1)]
        else:
            wanted = [_share_of(n_rows, self.train_ratio or _RATIO_IN_ORDER)]
        starts = values[np.unique([abs(rows_before - n).argmin() + 1 for n in wanted])]
        folds = np.searchsorted(starts, keys, side="right") + _ONLY_TRAINS
        folds[blank] = _UNUSED
        first, *later = spell_values(column, starts)
        method = f"One split: trained on {name} before {first}, tested on the rest"
        if len(starts) > 1:
            method = (
                f"{len(starts):,} periods of {name} from {first}, each tested on a "
                "model of the earlier rows"
            )
        if blank.any():
            method += f"; left out {counted(int(blank.sum()))} with no {name}"
        return Folds(method, examples, folds, len(starts), (first, *later))


def _share_of(n_rows: int, ratio: float) -> int:
    # As a float, 0.29 of 100 falls short of 29.
    if n_train := int(Fraction(str(ratio)) * n_rows):
        return n_train
    raise TreegenError(
        f"{option('train_ratio', ratio)} of {counted(n_rows)} leaves none to train on."
    )


def _sort_keys(column: Column, array: Array) -> Floats:
    if column.kind.is_ordered:
        return array
    for value in column.values:
        if not is_numeral(value):
            raise TreegenError(
                f"{option('order_by')} takes a column of dates or numbers, and "
                f"{column.name!r} holds text such as {value!r}. If those are dates, "
                f"give {option('date_format')}."
            )
    return np.array([*map(float, column.values), np.nan])[array]
