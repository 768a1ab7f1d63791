"""Literals that several languages spell alike."""

from collections.abc import Callable

from treegen.errors import TreegenError
from treegen.tree.ensemble import Model

_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def escaped(
    text: str, escape: Callable[[str], str], *, ascii_only: bool = False
) -> str:
    """A string in double quotes, with `escape` for what has no short escape."""
    characters = (
        _SHORT_ESCAPES.get(c)
        or (c if c.isprintable() and (c.isascii() or not ascii_only) else escape(c))
        for c in text
    )
    return f'"{"".join(characters)}"'


def utf16_escape(character: str) -> str:
    return "\\u" + character.encode("utf-16-be").hex("u", 2).replace("u", "\\u")


def check_integer_labels(model: Model, bits: int, language: str) -> None:
    for label in model.classes:
        if isinstance(label, int) and abs(label) >= 2**bits:
            raise TreegenError(
                f"{language} has no integer that holds the label {label}. "
                "Give the labels as text."
            )
