"""Finding a column by the name that a user gave."""

import difflib
from collections.abc import Iterable, Sequence
from itertools import chain, count

from treegen.columns.cells import spell
from treegen.errors import TreegenError

_NAMES_LISTED = 12


class Names(list[str]):
    """A table's column names."""

    # Where and how they were read, for the error when a name is not among them.
    provenance = ""


def find_name(wanted: str, names: Sequence[str]) -> int:
    """The position of `wanted`, whatever its case and padding. An exact match wins."""
    matches = [at for at, name in enumerate(names) if name == wanted] or [
        at for at, name in enumerate(names) if fold(name) == fold(wanted)
    ]
    # LightGBM records a space as an underscore.
    matches = matches or [
        at for at, name in enumerate(names) if name.replace(" ", "_") == wanted
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        rivals = list_names([names[at] for at in matches])
        raise TreegenError(f"More than one column matches {wanted!r}: {rivals}.")
    folded = {fold(name): name for name in names}
    nearest = difflib.get_close_matches(fold(wanted), folded, n=1)
    hint = (
        f"Did you mean {folded[nearest[0]]!r}?"
        if nearest
        else f"The columns are {list_names(names)}."
    )
    provenance = names.provenance if isinstance(names, Names) else ""
    raise TreegenError(
        f"The table has no column {wanted!r}. {hint} {provenance}".strip()
    )


def has_name(wanted: str, names: Iterable[str]) -> bool:
    return fold(wanted) in map(fold, names)


def fold(name: str) -> str:
    return name.strip().casefold()


def list_names(names: Sequence[object]) -> str:
    """Names for a message, cut short if there are many."""
    listed = ", ".join(repr(name) for name in names[:_NAMES_LISTED])
    more = len(names) - _NAMES_LISTED
    return f"{listed} and {more:,} more" if more > 0 else listed


def find_class(label: object, classes: Sequence[object], option: str) -> int:
    """The position of a label that the user gave to `option`."""
    wanted, spelled = spell(label), [spell(known) for known in classes]
    if wanted in spelled:
        return spelled.index(wanted)
    alike = [at for at, text in enumerate(spelled) if fold(text) == fold(wanted)]
    if len(alike) == 1:
        return alike[0]
    raise TreegenError(
        f"{option} names {label!r}, but the labels are {list_names(classes)}."
    )


def unused_name(stem: str, names: Iterable[str]) -> str:
    """`stem`, with a number if one of `names` has it, in any letter case."""
    taken = set(map(fold, names))
    numbered = (f"{stem}_{number}" for number in count(2))
    return next(name for name in chain([stem], numbered) if fold(name) not in taken)
