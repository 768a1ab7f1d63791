"""How a formula names the cells of its row."""

import re
from collections.abc import Callable
from functools import lru_cache

from treegen.advice import option
from treegen.backends.renaming import rename_option
from treegen.columns.names import list_names
from treegen.errors import TreegenError
from treegen.tables.scoring.typed_output import SHEET_COLUMNS, SHEET_ROWS
from treegen.tree.ensemble import Model

# Excel gives a sheet's first table this name.
TABLE = "Table1"
_LONGEST_HEADING = 255
# A tab or line break ends a pasted cell. LibreOffice takes a lone quote to open text.
_UNNAMEABLE = re.compile(r'[\x00-\x1f]|^[^"]*("[^"]*"[^"]*)*"[^"]*$')
TEXT = r'"(?:[^"]|"")*"'
_ESCAPED_NAME = r"((?:[^\[\]']|'.)*)"
STRUCTURED = rf"\[@(?:\[{_ESCAPED_NAME}\]|{_ESCAPED_NAME})\]"


def references(model: Model, row: int | None) -> dict[str, str]:
    """By column name: `[@Age]` or, given a row, `C2`."""
    names = [column.name for column in model.columns]
    if row is None:
        _check_headings(names, [*dict.fromkeys([*model.origin.columns, *names])])
        return {name: structured(model.origin.heading(name)) for name in names}
    if type(row) is not int or not 1 <= row <= SHEET_ROWS:
        raise TreegenError(
            f"{option('row')} is a number from 1 to {SHEET_ROWS:,}, not {row!r}."
        )
    order = model.origin.columns[:SHEET_COLUMNS]
    if unplaced := [name for name in names if name not in order]:
        raise TreegenError(
            f"The {model.noun} does not say where in a sheet {list_names(unplaced)} "
            f"would be. Leave out {option('row')}, and the formula finds its columns "
            "by their headings."
        )
    return {name: f"{letters(order.index(name))}{row}" for name in names}


def letters(position: int) -> str:
    """The name of a sheet's column. The first is at 0."""
    name = ""
    while position >= 0:
        name = chr(ord("A") + position % 26) + name
        position = position // 26 - 1
    return name


def as_stored(formula: str) -> str:
    """A workbook's file has a longer form of the references that people type."""
    return _outside_text(
        formula,
        STRUCTURED,
        lambda found: f"{TABLE}[[#This Row],[{found[1] or found[2]}]]",
    )


def moved(formula: str, row: int) -> str:
    """A formula of cell references, as it is when filled down to `row`."""
    return str(row).join(_between_rows(formula))


@lru_cache(maxsize=256)
def _between_rows(formula: str) -> list[str]:
    marked = _outside_text(formula, r"\b([A-Z]+)\d+\b", lambda found: found[1] + "\0")
    return marked.split("\0")


def _outside_text(
    formula: str, pattern: str, change: Callable[[re.Match[str]], str]
) -> str:
    """Replace `pattern`, except in string literals."""
    return re.sub(
        f"{TEXT}|{pattern}",
        lambda found: found[0] if found[0].startswith('"') else change(found),
        formula,
    )


def structured(name: str) -> str:
    if name.isalnum():
        return f"[@{name}]"
    return "[@[" + re.sub(r"[\[\]#'@]", r"'\g<0>", name) + "]]"


def _check_headings(tested: list[str], headings: list[str]) -> None:
    for name in tested:
        twins = [other for other in headings if other.lower() == name.lower()]
        if len(twins) > 1:
            fault = f"Excel takes the headings {list_names(twins)} for one name"
        elif len(name) > _LONGEST_HEADING or _UNNAMEABLE.search(name):
            fault = f"A pasted formula cannot name the column {name!r}"
        else:
            continue
        raise TreegenError(
            f"{fault}. Give another with {rename_option()}, or read the cells by their "
            f"places with {option('row', 2)}."
        )
