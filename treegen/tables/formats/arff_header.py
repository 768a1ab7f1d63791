"""The attributes of an ARFF file, with their values decoded by liac-arff.

Weka accepts more than liac-arff does: dates, comments after a declaration, lists over
several lines, values separated by spaces, repeated names and stray backslashes. So
each list of values is first respelled in the form that both accept.
"""

import re
from functools import lru_cache

import arff

from treegen.columns.dates import is_date_format
from treegen.columns.schema import BLANKS, Column, Kind
from treegen.errors import TreegenError
from treegen.tables.formats.text import Text

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%'"][^\s,{{}}%]*|['"]""")
_UNKNOWN_ESCAPE = re.compile(r"""(\\[\\"'tnrbf%0-7]|\\u[0-9a-f]{4})|\\(.)""")
_TYPES = dict.fromkeys(("numeric", "real", "integer"), Kind.NUMBER)
_TYPES["string"] = Kind.CATEGORY
_JAVA_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*|%")
_JAVA_FIELDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "%": "%%"}
_JAVA_LETTERS = dict(zip("yMdDHhmsSaEzZX", "YmdjHIMSfpazzz", strict=True))


def read_header(text: Text) -> tuple[list[Column], int]:
    """The attributes, and the length of the header in bytes."""
    columns: list[Column] = []
    length, start = 0, 0
    pending: list[str] = []
    for first, data in text.pieces():
        for line, raw in enumerate(data.splitlines(keepends=True), first):
            length += len(raw)
            if not pending and raw.lstrip().lower().startswith(b"@relation"):
                continue
            start = start if pending else line
            try:
                pending += (tokens := split_tokens(raw.decode()))
                if not pending or ("{" in pending[:3] and "}" not in tokens):
                    continue
                keyword = pending[0].lower()
                if keyword == "@data" and columns:
                    return columns, length
                if keyword != "@attribute" or len(pending) < 3:
                    raise ValueError("expected @attribute, a name and a type")
                columns.append(_attribute(unquote(pending[1]) or "?", pending[2:]))
            except ValueError as error:
                raise text.fault(start, f"{error}.") from None
            pending = []
    raise TreegenError(f"{text.name} has no @data line.")


def split_tokens(line: str) -> list[str]:
    """The words, quoted values and braces of a line, without its comment."""
    tokens = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise ValueError("a quote is opened and not closed")
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def unquote(token: str) -> str | None:
    if token[0] not in "'\"":
        return None if token == "?" else token
    return str(_decode((token,))[0]) if "\\" in token else token[1:-1]


def _attribute(name: str, tokens: list[str]) -> Column:
    kind = tokens[0].lower()
    if kind == "date":
        java = " ".join(unquote(token) or "" for token in tokens[1:])
        formats = (_date_format(java),) if java else ()
        return Column(name, Kind.DATE, date_formats=formats)
    if kind == "relational":
        raise ValueError(f"attribute {name!r} is relational, which a tree cannot test")
    if kind != "{":
        # A range may follow, as in integer[1,10].
        if (simple := _TYPES.get(re.split(r"[\[(]", kind)[0])) is None:
            raise ValueError(f"attribute {name!r} has the unknown type {tokens[0]!r}")
        return Column(name, simple)
    listed = tuple(token for token in tokens[1 : tokens.index("}")] if token != "?")
    values = tuple(dict.fromkeys(_decode(listed) if listed else []))
    markers = tuple(blank for blank in BLANKS if blank not in values)
    return Column(name, Kind.CATEGORY, values, markers, declared=True)


@lru_cache(maxsize=1024)
def _decode(tokens: tuple[str, ...]) -> list[str]:
    """The values that these tokens spell, without their quotes and escapes."""

    def quoted(token: str) -> str:
        if token[0] not in "'\"":
            return "'" + token.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return _UNKNOWN_ESCAPE.sub(lambda match: match[1] or match[2], token)

    # With spaces in the list, liac-arff's pattern can take exponential time.
    listed = ",".join(map(quoted, tokens))
    listed = re.sub(r"\s", lambda space: rf"\u{ord(space[0]):04x}", listed)
    try:
        header = arff.loads(f"@relation r\n@attribute a {{{listed}}}\n@data")
    except arff.ArffException:
        raise ValueError("a quoted value has an escape that is not valid") from None
    return list(header["attributes"][0][1])


def _date_format(java: str) -> str:
    def translate(field: re.Match[str]) -> str:
        if field[1] is not None:
            return field[1].replace("%", "%%") or "'"
        return _JAVA_FIELDS.get(field[0]) or "%" + _JAVA_LETTERS.get(field[2], "!")

    form = _JAVA_FIELD.sub(translate, java)
    if not is_date_format(form):
        raise ValueError(f"the date format {java!r} is not supported")
    return form
