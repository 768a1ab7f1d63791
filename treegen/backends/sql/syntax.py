"""Pieces of SQL, and their layout.

Until `laid_out`, the SQL has marks for its line breaks. They start with NUL, which no
name or literal holds, so indenting and wrapping never change a user's text.
"""

import re
from collections.abc import Iterable, Sequence

from treegen.dialects.engines import Dialect
from treegen.dialects.quoting import quote_text

# The end of a line, a space at which a long line may break, and a closing comment.
NEWLINE, BREAK, _NOTE = "\0\n", "\0 ", "\0-"
AND, OR, THEN = f"{BREAK}AND ", f"{BREAK}OR ", f"{BREAK}THEN "
INDENT = "  "
_WIDTH = 88


def all_of(tests: Sequence[str]) -> str:
    if len(tests) == 1:
        return tests[0]
    return AND.join(f"({test})" if OR in test else test for test in tests)


def breakable(form: str) -> str:
    """A dialect's format, with a place to break its line before each clause."""
    return re.sub(r" (?=(AND|OR|WHEN|THEN|ELSE|NOT IN) )", BREAK, form)


def listed(items: Iterable[str]) -> str:
    return f",{BREAK}".join(items)


def among(
    dialect: Dialect, subject: str, texts: Sequence[str], *, negated: bool = False
) -> str:
    literals = [quote_text(dialect, text) for text in texts]
    if len(literals) == 1:
        return f"{subject} {'<>' if negated else '='} {literals[0]}"
    return f"{subject} {'NOT ' * negated}IN ({listed(literals)})"


def comment(text: str) -> str:
    """Drivers take a percent sign for a placeholder, even in a comment."""
    return f"-- {text}".replace("%", " percent").rstrip()


def noted(line: str, note: str) -> str:
    return f"{line}{_NOTE}{comment(note)}" if note else line


def block(opening: str, lines: Iterable[str], closing: str) -> str:
    """Indented `lines` between two others."""
    inside = NEWLINE.join([opening, *lines]).replace(NEWLINE, NEWLINE + INDENT)
    return inside + NEWLINE + closing


def select(items: Sequence[str], *clauses: str) -> str:
    rest = NEWLINE.join(filter(None, clauses))
    text = block("SELECT", [f",{NEWLINE}".join(items)], rest)
    return text.removesuffix(NEWLINE)


def laid_out(sql: str) -> str:
    return "\n".join(map(_wrapped, sql.split(NEWLINE)))


def _wrapped(line: str) -> str:
    code, _, note = line.partition(_NOTE)
    first, *pieces = code.split(BREAK)
    lines, margin = [first], " " * (len(first) - len(first.lstrip(" "))) + INDENT * 2
    for piece in pieces:
        if len(lines[-1]) + len(piece) < _WIDTH:
            lines[-1] += " " + piece
        else:
            lines.append(margin + piece)
    return "\n".join(lines) + (f"  {note}" if note else "")
