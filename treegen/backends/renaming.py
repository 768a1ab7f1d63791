"""The names by which generated code reads the columns."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

from treegen.advice import Placeholder, option
from treegen.columns.names import find_name, list_names
from treegen.errors import TreegenError
from treegen.tree.ensemble import SomeModel


def rename_option() -> str:
    """How to rename a column, for a message."""
    return option("rename", {Placeholder("OLD"): Placeholder("NEW")})


def renamed(
    tree: SomeModel, style: Callable[[str], str], rename: Mapping[str, str]
) -> SomeModel:
    """`rename` gives some columns their names outright, and `style` the others."""
    tested = [column.name for column in tree.columns]
    known = list(dict.fromkeys([*tree.origin.columns, *tested, tree.label]))
    new = {name: style(name) for name in known}
    given = {known[find_name(old, known)]: name for old, name in rename.items()}
    new |= given
    if unnamed := [n for n in tested if n in tree.origin.invented and n not in given]:
        options = option("rename", dict.fromkeys(unnamed, Placeholder("NAME")))
        raise TreegenError(
            f"The tree tests {list_names(unnamed)}, for which the file has a blank or "
            "repeated heading, so code could not find it in the file's rows. Mend the "
            f"heading, or give the name that your rows will have: {options}."
        )
    uses = Counter(new.values())
    for name in tested:
        if uses[new[name]] > 1:
            twins = list_names([old for old in known if new[old] == new[name]])
            raise TreegenError(
                f"The columns {twins} would share the name {new[name]!r}. Give one of "
                f"them another, with {rename_option()}."
            )
    return replace(
        tree,
        columns=tuple(replace(c, name=new[c.name]) for c in tree.columns),
        origin=replace(tree.origin, columns=tuple(new.values())),
    )
