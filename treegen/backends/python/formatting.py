"""Python text as black would format it.

black takes a second for a thousand lines, so the usual statements are laid out
here, and it is called only for one that still does not fit.
"""

from collections.abc import Sequence
from typing import NamedTuple

from treegen.wording import decimal, display_width

_WIDTH = 88
_INDENT = "    "


class Bracketed(NamedTuple):
    """An expression that can be written with one item to a line."""

    opening: str
    items: Sequence[str]
    closing: str


def literal(value: object) -> str:
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    return decimal(value) if isinstance(value, float) else repr(value)


def prediction_literal(value: object) -> str:
    """A large whole number has its thousands apart, as in 182_500."""
    is_large = isinstance(value, float) and 1e4 <= abs(value) < 1e15 and value % 1 == 0
    return f"{value:_.0f}" if is_large else literal(value)


def statement(
    depth: int, head: str, expression: str | Bracketed, tail: str = "", note: str = ""
) -> str:
    """The lines of `head expression tail`, with `note` as a comment."""
    indent = _INDENT * depth
    if isinstance(expression, str):
        flat = expression
    else:
        flat = expression.opening + ", ".join(expression.items) + expression.closing
    line = f"{indent}{head}{flat}{tail}"
    noted = f"{line}  # {note}" if note else line
    above = f"{indent}# {note}\n" if note else ""
    if not _has_a_sure_width(noted) and len(noted.encode()) > _WIDTH:
        return above + _by_black(line.lstrip(" "), depth)
    if _fits(noted):
        return noted
    if _fits(line):
        return above + line
    if isinstance(expression, Bracketed):
        first = f"{indent}{head}{expression.opening}"
        items = [f"{indent}{_INDENT}{item}," for item in expression.items]
        lines = [first, *items, f"{indent}{expression.closing}{tail}"]
        # black leaves a long string as it is, but may split an entry or an argument.
        unsplittable = expression.opening.endswith(" in {")
        if _fits(first) and (unsplittable or all(map(_fits, items))):
            return above + "\n".join(lines)
    elif head in ("if ", "elif ") and _fits(inner := f"{indent}{_INDENT}{flat}"):
        return f"{above}{indent}{head}(\n{inner}\n{indent}):"
    return above + _by_black(line.lstrip(" "), depth)


def _string(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    if not text.isprintable() or "\\" in text or quote in text:
        text = "".join(f"\\{c}" if c == quote else repr(c)[1:-1] for c in text)
    return f"{quote}{text}{quote}"


def _fits(line: str) -> bool:
    return display_width(line) <= _WIDTH


def _has_a_sure_width(line: str) -> bool:
    """black measures symbols and combining marks by a table of its own."""
    return line.isascii() or all(c.isascii() or c.isalpha() for c in line)


def _by_black(code: str, depth: int) -> str:
    import black

    opens_block = code.endswith(":")
    frame = [f"{_INDENT * level}if _:" for level in range(depth)]
    body = [f"{_INDENT * (depth + 1)}pass"] * opens_block
    if code.startswith("elif "):
        frame += [f"{_INDENT * depth}if _:", *body]
    source = "\n".join([*frame, _INDENT * depth + code, *body, ""])
    lines = black.format_str(source, mode=black.Mode()).split("\n")
    return "\n".join(lines[len(frame) : -1 - opens_block])
