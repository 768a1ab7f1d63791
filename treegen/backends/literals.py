"""Literals that several languages spell alike."""

from treegen.errors import TreegenError
from treegen.tree.model import Tree


def decimal(number: float) -> str:
    """The shortest text that reads back as this float, with no `.0`."""
    return repr(float(number)).removesuffix(".0").replace("e+", "e")


def check_integer_labels(tree: Tree, bits: int, language: str) -> None:
    for label in tree.classes:
        if isinstance(label, int) and abs(label) >= 2**bits:
            raise TreegenError(
                f"{language} has no integer that holds the label {label}. "
                "Give the labels as text."
            )
