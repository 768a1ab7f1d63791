"""Options as the user would type them, for errors and hints."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Event

_on_command_line = Event()


class Placeholder(str):
    """A word such as NAME, which the user is to replace. It is never quoted."""

    def __repr__(self) -> str:
        return str(self)


def option(keyword: str, value: object = None) -> str:
    """A flag on the command line, and a keyword argument in Python.

    `True` and `False` make a switch, a list repeats the flag, and a mapping gives
    `KEY=VALUE` for each item.
    """
    if not _on_command_line.is_set():
        return f"`{keyword}={'' if value is None else repr(value)}`"
    quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(flags(keyword, value, quote))


def flags(
    keyword: str, value: object, quote: Callable[[str], str] = shlex.quote
) -> list[str]:
    """The option on a command line. By default it is the same on every system."""
    name = keyword.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [f"--no-{name}" if value is False else f"--{name}"]
    if isinstance(value, Mapping):
        value = [f"{_text(key)}={_text(item)}" for key, item in value.items()]
    items = value if isinstance(value, list | tuple) else [value]
    return [
        f"--{name} {item if isinstance(item, Placeholder) else quote(_text(item))}"
        for item in items
    ]


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this block, on every thread, `option` gives flags."""
    was_set = _on_command_line.is_set()
    _on_command_line.set()
    try:
        yield
    finally:
        if not was_set:
            _on_command_line.clear()


def _text(value: object) -> str:
    text = (
        repr(float(value)).removesuffix(".0")
        if isinstance(value, float)
        else str(value)
    )
    # A line break or an escape in a column's name must not reach the terminal.
    return text if text.isprintable() else repr(text)[1:-1]


def _quote_for_windows(word: str) -> str:
    """cmd.exe keeps single quotes, but it and PowerShell both remove double ones."""
    if re.fullmatch(r"[\w.:/=+-]+", word):
        return word
    # Before a quote, Windows takes each pair of backslashes for one.
    word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word)
    return '"' + word.replace('"', '""') + '"'
