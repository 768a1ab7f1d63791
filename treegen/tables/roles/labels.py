"""A column as classes, for learning, and a file's labels, for a saved model."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats, factorize
from treegen.columns.cells import is_null, read_cell, spell
from treegen.columns.dates import to_seconds
from treegen.columns.schema import BLANKS, BOOLEAN_VALUES, Column, Kind, spell_number
from treegen.errors import TreegenError
from treegen.tables.kinds.categories import has_ordinary_case, is_word
from treegen.tables.limits import EXACT_INTEGERS, MAX_CLASSES
from treegen.tables.table import Table
from treegen.tree.ensemble import Model
from treegen.tree.predictor import Label

# The classes, and each row's position among them, or -1 where it has no label. For a
# regression model: no classes, and each row's number, or NaN.
Labels = tuple[tuple[Label, ...], Array]


def is_labelled(labels: Array) -> Array:
    return ~np.isnan(labels) if labels.dtype.kind == "f" else labels >= 0


def read_classes(table: Table, position: int) -> Labels:
    """Classes are in declared, else sorted, order."""
    column, array = table.schema[position], table.arrays[position]
    classes: tuple[Label, ...]
    if column.name in table.as_labels:
        classes, array = table.as_labels[column.name]
    elif column.kind is Kind.BOOLEAN:
        classes = (False, True)
    elif column.kind is Kind.CATEGORY:
        classes = column.values
    else:
        distinct, array = _distinct(array)
        classes = _ordered_classes(column, distinct)
    if len(classes) > MAX_CLASSES:
        raise TreegenError(
            f"The label {column.name!r} has {len(classes):,} classes, and the limit is "
            f"{MAX_CLASSES:,}. Choose another column with {option('label')}."
        )
    return classes, array.astype(np.int32, copy=False)


def _distinct(numbers: Floats) -> tuple[Array, Array]:
    """The different numbers in order, and each row's position among them, or -1."""
    missing = np.isnan(numbers)
    distinct = np.unique(numbers[~missing])
    return distinct, np.where(missing, -1, np.searchsorted(distinct, numbers))


def _ordered_classes(column: Column, distinct: Floats) -> tuple[Label, ...]:
    whole = (distinct == np.floor(distinct)) & (np.abs(distinct) < EXACT_INTEGERS)
    if column.kind is Kind.NUMBER and whole.all():
        return tuple(distinct.astype(np.int64).tolist())
    return tuple(spell_values(column, distinct))


def spell_values(column: Column, numbers: Floats) -> Array:
    """The numbers or dates of a column as text, with None where one is missing."""
    distinct, positions = _distinct(numbers)
    if column.kind is Kind.DATE:
        moments = distinct.astype("datetime64[s]").tolist()
        texts = [str(moment).removesuffix(" 00:00:00") for moment in moments]
    else:
        texts = list(map(spell_number, distinct.tolist()))
    return np.array([*texts, None], dtype=object)[positions]


def match_labels(model: Model, raw: Any, missing: Sequence[str] = ()) -> Labels:
    """Raw labels as `model.classes`, which are followed by any that the tree lacks."""
    values, positions = factorize(raw)
    codes = {label: code for code, label in enumerate(model.classes)}
    labels = [_match(value, model.classes, missing) for value in values]
    new = {label for label in labels if label is not None and label not in codes}
    classes = (*model.classes, *sorted(new, key=str))
    codes = {label: code for code, label in enumerate(classes)}
    per_value = [-1 if label is None else codes[label] for label in labels]
    return classes, np.array(per_value, dtype=np.int32).take(positions)


def _match(
    value: Any, classes: tuple[Label, ...], missing: Sequence[str]
) -> Label | None:
    if is_null(value):
        return None
    text = spell(value)
    for spelling in (text, text := text.strip()):
        if spelling in classes:
            return spelling
    if isinstance(value, date):
        [text] = spell_values(Column("", Kind.DATE), np.array([to_seconds(value)]))
    if text in BLANKS or text in missing:
        return None
    try:
        if isinstance(classes[0], bool):
            truth = read_cell(Column("", Kind.BOOLEAN, BOOLEAN_VALUES), value)
            return None if truth < 0 else bool(truth)
        if text.lstrip("+-").isdecimal() and abs(float(text)) >= EXACT_INTEGERS:
            return next((label for label in classes if str(label) == text), text)
        if isinstance(classes[0], int):
            number = read_cell(Column("", Kind.NUMBER), value)
            if math.isnan(number):
                return None
            return int(number) if number.is_integer() else text
        if (spelled := spell_number(float(text))) in classes:
            return spelled
    except ValueError:
        pass
    alike = [label for label in classes if str(label).lower() == text.lower()]
    merges = len(alike) == 1 and is_word(text) and has_ordinary_case(text)
    return alike[0] if merges else text
