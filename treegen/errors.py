"""The errors that a user can cause."""

import re

from treegen.advice import _on_command_line

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_CHOICES = (
    "classification|regression|compact|c45|id3|fast|normal|thorough|fallback|abstain"
    "|balanced|accuracy|log-loss|exact|lower|upper|snake|portable|sqlite|duckdb"
    "|postgres|mysql|python|sql"
)
# Text in quotes is the user's, and is matched only to pass over it.
_OPTION = re.compile(
    rf"(?<!\w){_QUOTED}|(?<![\w-])--(?P<name>[a-z]+(?:-[a-z]+)*)"
    rf"(?: (?:(?P<literal>{_QUOTED}|-?\d+(?:\.\d+)?\b)"
    rf"|(?P<word>(?:{_CHOICES})\b|[.,](?= |$))"
    r"|(?P<key>[A-Z]+)=(?P<value>[A-Z]+)))?"
)
_SWITCHES = ("header", "proba", "explain", "sizes", "plain")


class TreegenError(ValueError):
    """A mistake in the input or the options. The message says how to mend it.

    Messages are written with the command line's flags, and read in Python as keywords.
    """

    def __str__(self) -> str:
        message = super().__str__()
        return (
            message if _on_command_line.is_set() else _OPTION.sub(_as_keyword, message)
        )


def _as_keyword(option: re.Match[str]) -> str:
    if option["name"] is None:
        return option[0]
    name = option["name"].replace("-", "_")
    if name.startswith("no_"):
        name, value = name.removeprefix("no_"), "False"
    elif option["key"]:
        value = f"{{{option['key']}: {option['value']}}}"
    elif pair := re.fullmatch("'(.*)=(.*)'", option["literal"] or ""):
        value = f"{{'{pair[1]}': '{pair[2]}'}}"
    elif option["word"]:
        value = repr(option["word"])
    else:
        value = option["literal"] or "True" * (name in _SWITCHES)
    return f"`{name}={value}`"
