"""From a table to a training set, with a note on each choice."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import Array
from treegen.columns.names import find_name, fold, list_names
from treegen.columns.schema import Column, Kind, spell_number
from treegen.errors import TreegenError
from treegen.tables.examples import Examples
from treegen.tables.limits import MAX_CLASSES
from treegen.tables.options import find_names
from treegen.tables.roles.identifiers import (
    identifier_reason,
    is_named_as_identifier,
    option_for_order,
)
from treegen.tables.roles.labels import Labels, is_labelled, read_classes
from treegen.tables.roles.leaks import leak_note
from treegen.tables.roles.quantities import label_numbers, require_finite, row_weights
from treegen.tables.roles.sentinels import sentinel_notes
from treegen.tables.roles.task import FEW_VALUES, choose_task
from treegen.tables.table import Table
from treegen.tables.weighing import UNWEIGHED, Weighing
from treegen.tree.predictor import Label, Task
from treegen.wording import counted

_LABEL_NAMES = ("class", "label", "target")
_FEW_CLASSES = 20
_COLUMNS_TRIED = 200
_BANDS = 8


def assign_roles(
    table: Table,
    label: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    blanks: int | None = None,
    order_by: str | None = None,
    *,
    task: Task | None = None,
    weighing: Weighing = UNWEIGHED,
) -> Examples:
    """If `table` is a sample, `blanks` counts the full table's rows with no label."""
    names = table.names
    _check_size(table)
    ignored, kept = find_names(ignore, names), find_names(keep, names)
    if both := ignored & kept:
        raise TreegenError(
            f"{names[min(both)]!r} is in both {option('ignore')} and {option('keep')}."
        )
    kept |= {at for at, name in enumerate(names) if name in table.kept}
    weighers = {find_name(name, names) for name in weighing.names}
    target, why = find_label(names, label, ignored, weighers)
    offered = sorted({*range(len(names))} - {target} - ignored - weighers)
    if label is None:
        _check_guess(table, target, why, offered, blanks)
    task = task or _find_task(table, target, offered)
    classes, labels = _read_label(table, target, task)
    sort = counted(len(classes), "class", "classes") if classes else "a number"
    advice = f"Choose another with {option('label')}"
    if _may_be_either(table, target, classes):
        advice += f", or overrule that with {option('task')}"
    notes = [f"Label: {names[target]!r}{why}: {sort}. {advice}.", *table.notes]
    labelled = is_labelled(labels)
    weights = weighing.read(
        lambda name, role: row_weights(
            table.typed(find_name(name, names)), role, labelled
        ),
        table.weights,
    )
    if weighing.weight is not None:
        notes.append(f"Weighted the rows by {weighing.weight!r}.")
    if weighing.count is not None:
        notes.append(f"Counted each row as many times as {weighing.count!r} says.")
    if not labelled.all():
        rows = np.flatnonzero(labelled)
        if not len(rows):
            raise TreegenError(f"The label {names[target]!r} is blank in every row.")
        blanks = blanks or len(labels) - len(rows)
        table, labels, weights = table.take(rows), labels[rows], weights.take(rows)
    if blanks:
        notes.append(f"Left out {counted(blanks, 'row')} with no label.")
    if weights.weights is not None and not weights.weights.any():
        raise TreegenError("Every row has a weight of 0.")
    if ignored:
        notes.append(
            f"Left out {list_names([names[at] for at in sorted(ignored)])}: ignored."
        )
    groups = labels if classes else _bands(labels)
    used = _usable(table, offered, kept, groups, notes)
    features = [(table.schema[at], table.arrays[at]) for at in used]
    if len(used) > 1 and (note := leak_note(features, labels, classes)):
        notes.append(note)
    target_column = [(table.schema[target], table.arrays[target])] * (not classes)
    notes += sentinel_notes(target_column + features)
    return Examples(
        tuple(table.schema[at] for at in used),
        tuple(table.arrays[at] for at in used),
        names[target],
        classes,
        labels,
        *weights.normalised(),
        table.origin,
        tuple(notes),
        order=None if order_by is None else _order(table, order_by),
    )


def _order(table: Table, name: str) -> tuple[Column, Array]:
    at = find_name(name, table.names)
    if doubt := table.doubts.get(table.names[at]):
        raise TreegenError(doubt)
    return table.schema[at], table.arrays[at]


def _check_size(table: Table) -> None:
    title = table.name or "The table"
    if not len(table):
        raise TreegenError(f"{title} has no rows.")
    if len(table.schema) > 1:
        return
    example = next(iter(table.schema[0].values), "")
    hint = f"If its cells are separated in an unusual way, give {option('delimiter')}."
    if marks := [mark for mark in ",;\t|" if mark in example]:
        hint = (
            f"Each line is a single cell, such as {example[:40]!r}. If the lines are "
            f"in quotes, remove those; if not, give {option('delimiter', marks[0])}."
        )
    raise TreegenError(
        f"{title} has only one column, and learning needs a label and another. {hint}"
    )


def find_label(
    names: list[str],
    label: str | None,
    ignored: set[int],
    weighing: Collection[int] = (),
) -> tuple[int, str]:
    """The position of the label, and the reason if it was guessed."""
    if label is not None:
        target = find_name(str(label), names)
        if target in ignored or target in weighing:
            role = (
                f"in {option('ignore')}"
                if target in ignored
                else f"the {option('weight')} or {option('count')}"
            )
            raise TreegenError(f"{names[target]!r} is the label, and also {role}.")
        return target, ""
    offered = sorted({*range(len(names))} - ignored - {*weighing})
    if not offered:
        raise TreegenError(f"{option('ignore')} names every column.")
    named = [at for at in offered if fold(names[at]) in _LABEL_NAMES]
    return (named[0], "") if len(named) == 1 else (offered[-1], ", the last column")


def _find_task(table: Table, target: int, offered: list[int]) -> Task:
    column, array = table.schema[target], table.arrays[target]
    if column.name in table.doubts and len(column.values) > FEW_VALUES:
        raise TreegenError(table.doubts[column.name])
    if column.kind is Kind.DATE and (days := _count_values(array)) > _FEW_CLASSES:
        raise TreegenError(
            f"The label {column.name!r} has {days:,} different dates. Predict a number "
            f"of days instead, or give {option('task', 'classification')}."
        )
    if column.kind is not Kind.NUMBER:
        return "classification"
    require_finite(column.name, array)
    known = ~np.isnan(array)
    features = (
        (table.schema[at], table.arrays[at][known])
        for at in offered[:: len(offered) // _COLUMNS_TRIED + 1]
        if not identifier_reason(table.schema[at], table.arrays[at])
    )
    if task := choose_task(column, array[known], features):
        return task
    low, high = (spell_number(float(end(array))) for end in (np.nanmin, np.nanmax))
    raise TreegenError(
        f"The label {column.name!r} has {_count_values(array):,} different numbers, "
        f"from {low} to {high}, and the table does not show whether they are amounts "
        f"or codes. Give {option('task', 'regression')} to predict a number, or "
        f"{option('task', 'classification')} to predict a class."
    )


def _read_label(table: Table, target: int, task: Task) -> Labels:
    if task == "regression":
        return (), label_numbers(table.typed(target))
    if table.schema[target].kind is Kind.NUMBER:
        require_finite(table.names[target], table.arrays[target])
    return read_classes(table, target)


def _may_be_either(table: Table, target: int, classes: Sequence[Label]) -> bool:
    return table.schema[target].kind is Kind.NUMBER and len(classes) not in (1, 2)


def _bands(numbers: Array) -> Array:
    """A numeric label as classes of about equal size, for checks that need classes."""
    edges = np.quantile(numbers, np.arange(1, _BANDS) / _BANDS, method="lower")
    return np.searchsorted(np.unique(edges), numbers)


def _count_values(array: Array) -> int:
    return len(np.unique(array[is_labelled(array)]))


def _check_guess(
    table: Table, target: int, why: str, offered: list[int], blanks: int | None
) -> None:
    if not (objection := _objection(table, target, blanks)):
        return
    tried = {*offered[:_COLUMNS_TRIED], *offered[-_COLUMNS_TRIED:]}
    sizes = {
        at: _count_values(table.arrays[at])
        for at in sorted(tried)
        if not _objection(table, at)
    }
    ranked = sorted((at for at in sizes if sizes[at] > 1), key=sizes.__getitem__)
    candidates = list_names([table.schema[at].name for at in ranked])
    raise TreegenError(
        f"The label would be {table.schema[target].name!r}{why}, but it {objection}. "
        f"Name the label with {option('label')}."
        + f" Candidates: {candidates}."
        * bool(ranked)
    )


def _objection(table: Table, at: int, blanks: int | None = None) -> str | None:
    """Why the column is no safe guess for the label."""
    column, array = table.schema[at], table.arrays[at]
    if identifier_reason(column, array):
        return "is an identifier"
    as_label = table.as_labels.get(column.name, ((), array))[1]
    blanks = blanks or int(np.count_nonzero(~is_labelled(as_label)))
    # Blanks suggest a column of remarks, unless they are R's NA in under half the rows.
    is_marked = column.kind is Kind.CATEGORY and "NA" in column.markers
    if blanks and not (is_marked and 2 * blanks < len(array)):
        return f"is blank in {counted(blanks, 'row')}"
    if column.kind is Kind.NUMBER:
        is_count = len(array) > _FEW_CLASSES and (np.diff(array) == 1).all()
        return "counts the rows" if is_count else None
    size = len(column.values) or _count_values(array)
    most = (
        _FEW_CLASSES if column.kind is Kind.DATE else min(len(array) / 2, MAX_CLASSES)
    )
    if size > max(_FEW_CLASSES, most) and not column.declared:
        return f"has {size:,} different values in {len(array):,} rows"
    return None


def _usable(
    table: Table, offered: list[int], kept: set[int], labels: Array, notes: list[str]
) -> list[int]:
    """The columns to learn from. The reasons for the others are added to `notes`."""
    reasons = {}
    for at in offered:
        column = table.schema[at]
        reason = identifier_reason(column, table.arrays[at], labels, first=at == 0)
        reason = None if at in kept else reason
        # An unclear column of numbers also looks like an identifier. Report the doubt.
        if column.name in table.doubts and not (
            reason and is_named_as_identifier(column.name)
        ):
            raise TreegenError(table.doubts[column.name])
        if reason:
            reasons[at] = reason
    if len(reasons) == len(offered):
        # If no other column is left, a number that counts the rows is meant as data.
        small = len(labels) < _FEW_CLASSES
        reasons = {
            at: reason
            for at, reason in reasons.items()
            if table.schema[at].kind is Kind.CATEGORY and not small
        }
    groups = defaultdict(list)
    for at, reason in reasons.items():
        groups[reason].append(table.schema[at].name)
    told = "; ".join(
        f"{list_names(names)} ({'each ' * (len(names) > 1)}{reason})"
        for reason, names in groups.items()
    )
    orders = "".join(
        f" If {table.schema[at].name!r} has an order, {advice} reads it."
        for at in reasons
        if (advice := option_for_order(table.schema[at]))
    )
    if len(reasons) == len(offered):
        cause = f": it has only {told}. Use one with {option('keep')}" if told else ""
        raise TreegenError(
            f"The table has no column left to learn from{cause}.{orders}"
        )
    if told:
        notes.append(f"Left out {told}. {option('keep')} keeps a column.{orders}")
    return [at for at in offered if at not in reasons]
