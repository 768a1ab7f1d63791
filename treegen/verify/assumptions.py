"""What `--plain` SQL assumes of a table's cells."""

from collections.abc import Sequence
from datetime import datetime
from numbers import Number
from typing import Any

from treegen.advice import option
from treegen.columns.cells import is_null
from treegen.columns.schema import BLANKS, Column, Kind
from treegen.verify.executors.base import CodeFailed
from treegen.verify.rows import Rows


class BrokenAssumption(CodeFailed):
    pass


def require_clean(
    columns: Sequence[Column], rows: Rows, *, dates_as_text: bool
) -> None:
    for column in columns:
        for value in rows.raw[column.name]:
            if problem := _problem(column, value, dates_as_text):
                raise BrokenAssumption(
                    f"Column {column.name!r} holds {value!r}, which {problem}. Clean "
                    f"the table, or leave out {option('plain', True)}."
                )


def only_clean(columns: Sequence[Column], rows: Rows) -> Rows:
    """The probes that plain SQL is meant for."""
    kept = [
        at
        for at in range(rows.count)
        if all(_is_fair(column, rows.raw[column.name][at]) for column in columns)
    ]
    return Rows(len(kept), {n: [raw[at] for at in kept] for n, raw in rows.raw.items()})


def _is_fair(column: Column, value: Any) -> bool:
    """Probes stand in a table of their own, whose collation says nothing of yours."""
    respelled = isinstance(value, str) and value.swapcase() in column.codes
    known = value in column.seen_codes
    return not _problem(column, value, False) and (known or not respelled)


def _problem(column: Column, value: Any, dates_as_text: bool) -> str:
    if value is None:
        return ""
    if is_null(value):
        return "is missing, but not NULL"
    if column.kind is Kind.CATEGORY:
        return _text_problem(column, value) if isinstance(value, str) else ""
    if column.kind is not Kind.DATE:
        return "" if isinstance(value, Number) else f"is not stored as a {column.kind}"
    if not isinstance(value, str):
        return (
            "is not in UTC" if isinstance(value, datetime) and value.utcoffset() else ""
        )
    return (
        ""
        if dates_as_text and _is_iso(value)
        else "is not a date such as 2024-01-31 12:00:00"
    )


def _text_problem(column: Column, text: str) -> str:
    if text in column.seen_codes:
        return ""
    if text in BLANKS:
        return "is missing, but not NULL"
    if column.trims and text != text.strip(" "):
        return "has spaces around it"
    return "is a boolean in place of a word" if text in column.codes else ""


def _is_iso(text: str) -> bool:
    """SQLite compares it as text, so there may be only one way to write a moment."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return False
    return not moment.tzinfo and str(moment).startswith(text[:19])
