"""An ensemble in a few lines, since no one reads all of its trees."""

from dataclasses import replace
from numbers import Integral

from treegen.advice import option
from treegen.columns.names import list_names
from treegen.errors import TreegenError
from treegen.tree.ensemble import Ensemble
from treegen.tree.model import Tree
from treegen.tree.simplify import simplify
from treegen.views.importance import importances
from treegen.views.outline import printable
from treegen.wording import aligned, percent


def summary(ensemble: Ensemble, title: str = "") -> str:
    classes = (
        f"one of {list_names(ensemble.classes)}" if ensemble.classes else "a number"
    )
    facts = [
        ("Predicts", f"{printable(ensemble.label)}: {classes}"),
        ("Source", printable(ensemble.origin.source)),
        ("Size", ensemble.size),
        ("Depth", f"up to {max(tree.depth for tree in ensemble.trees)}"),
        ("Link", ensemble.link.value),
    ]
    kinds = {column.name: column.kind.value for column in ensemble.columns}
    shares = importances(*ensemble.one_value_per_leaf().trees).items()
    table = [(printable(name), kinds[name], percent(x, 1)) for name, x in shares]
    return "\n".join(
        [
            *[f"{printable(title)}\n"] * bool(title),
            aligned(facts, (0, 1)),
            aligned([("Column", "Kind", "Importance"), *table], (0, 1))
            + "Importance is a column's share of the spread of the leaves' values.\n",
        ]
    )


def member_tree(ensemble: Ensemble, number: object) -> Tree:
    """Counted from 1. Of a leaf with several values, it has the last class's."""
    count = len(ensemble.members)
    if not isinstance(number, Integral) or not 1 <= int(number) <= count:
        raise TreegenError(
            f"{option('member')} takes a number from 1 to {count:,}, not {number!r}."
        )
    tree = ensemble.one_value_per_leaf().trees[int(number) * ensemble.width - 1]
    # Its leaves add to a score, and are not the label itself.
    return simplify(replace(tree, label="points" if ensemble.training else "score"))
