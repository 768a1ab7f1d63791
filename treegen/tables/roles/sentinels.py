"""Numbers such as -999, which a file may use where a measurement is missing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array, Floats
from treegen.columns.names import list_names
from treegen.columns.schema import Column, Kind, spell_number

_ROWS = 5_000
_FEWEST_REPEATS, _FEWEST_VALUES = 5, 15
_NAMED = 2
# Numbers that someone might choose, such as -200, 9999 and 998.
_CHOSEN = re.compile(r"-\d+|9+\d|77+|88+|100+")


def sentinel_notes(columns: Iterable[tuple[Column, Array]]) -> list[str]:
    """Hints. Only the user knows whether such a number is a real value."""
    holders = defaultdict(list)
    for column, array in columns:
        if column.kind is Kind.NUMBER and not column.number_format.time:
            for number in _sentinels(array[:: len(array) // _ROWS + 1]):
                holders[spell_number(number)].append(column.name)
    commonest = sorted(holders.items(), key=lambda item: -len(item[1]))
    return [
        f"{text} stands apart from the other values of {list_names(names)}. If it "
        f"means missing, give {option('missing', [text])}."
        for text, names in commonest[:_NAMED]
    ]


def _sentinels(numbers: Floats) -> Iterator[float]:
    """A lowest or highest value that repeats, looks chosen, and is out of place."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(values) <= _FEWEST_VALUES:
        return
    for end, step in ((0, 1), (-1, -1)):
        number, nearest = float(values[end]), float(values[end + step])
        if counts[end] < _FEWEST_REPEATS or not _CHOSEN.fullmatch(spell_number(number)):
            continue
        # The other end may be a sentinel too, so it is no part of the range.
        is_far = abs(number - nearest) > float(values[-2]) - float(values[1])
        if is_far or (number < -1 and nearest >= 0):
            yield number
