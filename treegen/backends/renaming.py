"""The names by which generated code reads the columns."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

from treegen.advice import Placeholder, option
from treegen.columns.names import find_name, list_names
from treegen.errors import TreegenError
from treegen.tree.ensemble import Model


def rename_option() -> str:
    """How to rename a column, for a message."""
    return option("rename", {Placeholder("OLD"): Placeholder("NEW")})


def renamed[SomeModel: Model](
    model: SomeModel, style: Callable[[str], str], rename: Mapping[str, str]
) -> SomeModel:
    """The model with the names in `rename`, and `style` applied to the other names."""
    tested = [column.name for column in model.columns]
    known = list(dict.fromkeys([*model.origin.columns, *tested, model.label]))
    new = {name: style(name) for name in known}
    given = {known[find_name(old, known)]: name for old, name in rename.items()}
    new |= given
    if unnamed := [n for n in tested if n in model.origin.invented and n not in given]:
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
        model,
        columns=tuple(replace(c, name=new[c.name]) for c in model.columns),
        origin=replace(model.origin, columns=tuple(new.values())),
    )
