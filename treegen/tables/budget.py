"""How much of a table may be held in memory."""

import re
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.tables.kinds.texts import Texts
from treegen.tables.parts import Part

# The same on every machine, so that the same input gives the same tree.
DEFAULT_BUDGET = 2_000_000_000

_LEAST = 100_000
_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?) *(?:([kmgt])(i?)b?|b?)", re.IGNORECASE)
# Memory for the table and the learner together.
_ROW_BYTES, _CELL_BYTES, _TEXT_BYTES = 64, 12, 80


class TooLarge(TreegenError):
    def __init__(self, title: str, budget: int, capacity: int) -> None:
        super().__init__(
            f"{title} is past the memory budget of {spell_size(budget)}, which holds "
            f"{capacity:,} of its rows. Raise {option('memory')}, or give the source "
            "itself to treegen.train, which learns without holding it."
        )
        self.budget, self.capacity = budget, capacity


def parse_size(size: object) -> int:
    """Bytes, from a number of them or from text such as 500MB or 1.5 GiB."""
    amount = 0.0
    if isinstance(size, Integral):
        amount = int(size)
    elif match := _SIZE.fullmatch(str(size).strip()):
        power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
        amount = float(match[1]) * (1024 if match[3] else 1000) ** power
    if amount < _LEAST:
        raise TreegenError(
            f"{option('memory')} takes a size from {spell_size(_LEAST)} up, such as "
            f"500MB or 4GB, not {size!r}."
        )
    return int(amount)


def spell_size(size: int) -> str:
    power = min((len(str(size)) - 1) // 3, 4)
    return f"{size / 1000**power:.4g} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def row_bytes(parts: Sequence[Part], n_rows: int) -> int:
    """The memory for one row, estimated from a block. Unique texts cost extra."""
    size = _ROW_BYTES + _CELL_BYTES * len(parts)
    for part in (part for part in parts if isinstance(part, Texts)):
        if part.declared is None and 2 * len(part.distinct) > n_rows:
            each = _TEXT_BYTES * len(part.distinct) + 2 * part.distinct.nbytes
            size += int(np.ceil(each / n_rows))
    return size
