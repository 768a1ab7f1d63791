"""Columns that name a row and say nothing about it: a tree could only memorise them."""

import re

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array
from treegen.columns.schema import Column, Kind
from treegen.tables.kinds.numbers import number_formats

_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "code", "codigo", "código", "serial"}
_ID_ENDINGS = _ID_WORDS | {"no", "nr", "num", "number", "ref", "sku"}
_ROW_NAME = re.compile(
    r"(row|rec|record|line|obs|observation|case|sample|instance|seq|s|sl|sr)?"
    r"(id|no|nr|num|number|names?|index|idx)?|unnamed\d+|level0"
)
_YEAR_AND_MORE = re.compile(r"(19|20)\d\d\D*\d|\d\D*(19|20)\d\d|\w (19|20)\d\d")
_UNNAMED = re.compile(r"column_\d+|\d+")
_SAMPLE = 512
# Below these numbers of rows, values may all differ by chance.
_FEW_NAMED, _FEW_TEXTS, _FEW_UNNAMED, _FEW_COUNTED = 4, 12, 20, 100


def identifier_reason(
    column: Column, array: Array, labels: Array | None = None, first: bool = False
) -> str | None:
    """Why the column should be left out, if it should."""
    if column.kind is Kind.CATEGORY:
        return _text_reason(column, array)
    if column.kind is Kind.NUMBER:
        return _number_reason(column.name, array, labels, first)
    return None


def option_for_order(column: Column) -> str:
    """The option that would read a column of text by its order, if it has one."""
    sample = column.values[:: len(column.values) // _SAMPLE + 1]
    if not sample or is_named_as_identifier(column.name):
        return ""
    if number_formats(sample, None, surely=True):
        return option("numeric", [column.name])
    is_dated = all(_YEAR_AND_MORE.search(text) and len(text) < 40 for text in sample)
    return option("date_format") if is_dated else ""


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"[^\W_]+", spaced)


def is_named_as_identifier(name: str) -> bool:
    words = words_of(name)
    if _ROW_NAME.fullmatch("".join(words)) and words != ["s"]:
        return True
    glued = re.fullmatch(
        r"(user|customer|client|patient|order|passenger|item)id", words[-1]
    )
    return words[-1] in _ID_ENDINGS or words[0] in _ID_WORDS or bool(glued)


def _text_reason(column: Column, codes: Array) -> str | None:
    fewest = _FEW_NAMED if is_named_as_identifier(column.name) else _FEW_TEXTS
    if len(column.values) < fewest:
        return None
    if len(column.values) * 2 < np.count_nonzero(codes >= 0):
        return None
    counts = np.bincount(codes + 1)[1:]
    distinct, filled = np.count_nonzero(counts), counts.sum()
    if distinct < fewest:
        return None
    sample = column.values[:: len(column.values) // _SAMPLE + 1]
    wordy = sum(len(value.split()) for value in sample) >= 6 * len(sample)
    if wordy and not column.declared and distinct * 2 > filled:
        return "free text"
    if distinct >= 0.9 * filled and distinct >= min(0.5 * len(codes), _FEW_COUNTED):
        return "an identifier"
    if not column.declared and distinct >= max(_FEW_COUNTED, len(codes) * 2 / 3):
        return "nearly an identifier"
    return None


def _number_reason(
    name: str, numbers: Array, labels: Array | None, first: bool
) -> str | None:
    named = is_named_as_identifier(name)
    if named and np.isnan(numbers).any():
        numbers = numbers[~np.isnan(numbers)]
        # In a column that is mostly blank, whether it is filled may predict the label.
        if labels is not None and 2 * len(numbers) < len(labels):
            return None
        labels = None
    if not (named or first) or len(numbers) < _FEW_NAMED:
        return None
    sample = numbers[:: len(numbers) // _SAMPLE + 1]
    if (sample != np.floor(sample)).any() or len(np.unique(sample)) < 0.9 * len(sample):
        return None
    low, high = numbers.min(), numbers.max()
    spans_rows = low in (0, 1) and high - low == len(numbers) - 1
    if not (named or spans_rows):
        return None
    distinct = np.count_nonzero(np.diff(np.sort(numbers))) + 1
    counts_rows = spans_rows and distinct == len(numbers)
    if named and distinct >= 0.9 * len(numbers):
        return "a row number" if counts_rows else "an identifier"
    # With an ordinary name, 1, 2, 3... is a row number only if the label ignores it.
    if counts_rows and len(numbers) >= _FEW_UNNAMED and _UNNAMED.fullmatch(name):
        return "a row number"
    if counts_rows and len(numbers) >= _FEW_COUNTED and labels is not None:
        return (
            None if _depends_on_order(labels[np.argsort(numbers)]) else "a row number"
        )
    return None


def _depends_on_order(labels: Array) -> bool:
    """Whether the labels depend on the order of the rows.

    It tests the classes in each tenth (chi-squared), and runs of equal labels.
    """
    tenths = np.arange(len(labels)) * 10 // len(labels)
    seen = np.bincount(labels * 10 + tenths, minlength=10 * (labels.max() + 1))
    seen = seen.reshape(-1, 10)[np.bincount(labels) > 0]
    expected = seen.sum(axis=1, keepdims=True) / 10
    freedom = 9 * (len(seen) - 1)
    uneven = ((seen - expected) ** 2 / expected).sum() > freedom + 3 * (
        2 * freedom
    ) ** 0.5
    chance = ((expected * 10 / len(labels)) ** 2).sum()
    alike = np.mean(labels[1:] == labels[:-1]) > chance + 1.5 / len(labels) ** 0.5
    return bool(uneven or alike)
