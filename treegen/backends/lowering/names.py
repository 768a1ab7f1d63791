"""Identifiers made from users' names, and the checks on `--name`."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable

from treegen.advice import option
from treegen.errors import TreegenError

_LONGEST = 40
_SIGNS = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt "}
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def snake_case(
    name: str, *, ascii_only: bool = True, longest: int | None = _LONGEST
) -> str:
    if ascii_only:
        # Decomposing keeps the letter under an accent.
        name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    # Python reads identifiers in this form.
    name = unicodedata.normalize("NFKC", _WORD_START.sub(" ", name))
    name = unicodedata.normalize("NFKC", name.lower())
    words = "".join(c if c != "_" and f"_{c}".isidentifier() else " " for c in name)
    joined = "_".join(words.split())[:longest].rstrip("_")
    return joined if joined.isidentifier() else f"column_{joined}".rstrip("_")


def signs_as_words(name: str) -> str:
    """Spell out comparison signs, so that `<=50K` and `>50K` get different names."""
    for sign, word in _SIGNS.items():
        name = name.replace(sign, word)
    return name


def camel_case(name: str) -> str:
    first, *others = snake_case(name).split("_")
    return first + "".join(word.capitalize() for word in others)


def pascal_case(name: str) -> str:
    return "".join(word.capitalize() for word in snake_case(name).split("_"))


def identifiers(
    names: Iterable[str], style: Callable[[str], str], reserved: Collection[str]
) -> dict[str, str]:
    """A different identifier for each name."""
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        stem = style(name)
        candidate, number = f"{stem}_" if stem in reserved else stem, 1
        while candidate in taken or candidate in reserved:
            number += 1
            candidate = f"{stem}_{number}"
        chosen[name] = candidate
        taken.add(candidate)
    return chosen


def checked_name(
    name: str, thing: str, reserved: Collection[str], keyword: str = "name"
) -> str:
    """`name`, if it can name `thing` in generated code."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        problem = "use letters, digits and underscores, starting with a letter"
    elif name in reserved:
        problem = "the language or the generated code has its own use for that word"
    else:
        return name
    raise TreegenError(
        f"{name!r} cannot name {thing}: {problem}. Set {option(keyword)}."
    )


def checked_package(package: str | None, thing: str, keywords: Collection[str]) -> str:
    """`package`, if each of its parts between dots can name `thing`. Empty for None."""
    for part in package.split(".") if package else ():
        checked_name(part, thing, keywords, "package")
    return package or ""
