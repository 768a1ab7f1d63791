"""Setting the label apart from the columns."""

from collections.abc import Sequence

import numpy as np

from treegen.tables.examples import Examples
from treegen.tables.table import Table
from treegen.tree.model import Label
from treegen.tree.names import find_name, fold


def assign_roles(
    table: Table,
    label: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> Examples:
    names = [column.name for column in table.schema]
    named = [name for name in names if fold(name) in ("class", "label", "target")]
    at = find_name(label or (named[0] if len(named) == 1 else names[-1]), names)
    out = {at, *(find_name(name, names) for name in ignore)}
    classes: tuple[Label, ...] = table.schema[at].values
    labels = table.arrays[at]
    if table.schema[at].kind.is_ordered:
        distinct, labels = np.unique(labels, return_inverse=True)
        classes = tuple(map(int, distinct))
    used = [index for index in range(len(names)) if index not in out]
    examples = Examples(
        tuple(table.schema[index] for index in used),
        tuple(table.arrays[index] for index in used),
        names[at],
        classes,
        labels.astype(np.int32),
        source=table.name,
        notes=(f"Label: {names[at]!r}. Choose another with --label.",),
    )
    return examples.take(np.flatnonzero(labels >= 0))
