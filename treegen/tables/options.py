"""The reading options, and the columns that any option names."""

import codecs
import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

from treegen.advice import option
from treegen.columns.cells import spell
from treegen.columns.dates import is_date_format
from treegen.columns.names import find_name, fold
from treegen.columns.schema import BLANKS
from treegen.errors import TreegenError
from treegen.tables.budget import parse_size

_PANDAS_KEYWORDS = {"sep": "delimiter", "na_values": "missing", "target": "label"}
_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "space": " "}


@dataclass(frozen=True)
class ReadingOptions:
    delimiter: str | None = None
    encoding: str | None = None
    header: bool | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_format: str | None = None
    last_year: int | None = None
    missing: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    sheet: str | int | None = None
    # Which rows of a database.
    table: str | None = None
    query: str | None = None
    # The budget in bytes.
    memory: int | None = None
    # The fields above are the user's keywords. treegen sets those below itself.
    _: KW_ONLY
    # When learning, the label that the user named. It locates the header.
    label: str | None = None
    # When scoring, the names that the tree will look for. They locate the header.
    expected: tuple[str, ...] = ()
    # When scoring, the code page and the sheet that training read. They are used only
    # if the file is not Unicode, or has a sheet of that name.
    trained_encoding: str = ""
    trained_sheet: str = ""
    # When scoring, for each name in `expected`: whether the tree takes it as text.
    expects_text: tuple[bool, ...] = ()

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(BLANKS + self.missing))

    @property
    def sought(self) -> set[str]:
        """The folded names by which the header, and its sheet, are found."""
        names = self.expected[:-1] or self.expected or listed(self.label)
        return {fold(str(name)) for name in names}

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> ReadingOptions:
        given = dict(keywords)
        for keyword in given:
            check_keyword(keyword)
        if given.pop("no_header", False):
            if given.get("header"):
                raise _not_both(option("header", True), option("header", False))
            given["header"] = False
        given["missing"] = tuple(spell(m).strip() for m in listed(given.get("missing")))
        given["numeric"] = listed(given.get("numeric"))
        if given.get("memory") is not None:
            given["memory"] = parse_size(given["memory"])
        options = cls(**given)
        if options.delimiter in _DELIMITER_NAMES:
            options = replace(options, delimiter=_DELIMITER_NAMES[options.delimiter])
        options._check()
        return options

    def refuse_table_and_query(self) -> None:
        if self.table is not None or self.query is not None:
            raise TreegenError(
                f"{option('table')} and {option('query')} are for a database, which is "
                "named by a URL such as sqlite:///shop.db or postgresql://host/shop."
            )

    def _check(self) -> None:
        if self.table is not None and self.query is not None:
            raise _not_both(option("table"), option("query"))
        for name, text in (("table", self.table), ("query", self.query)):
            if text is not None and not (isinstance(text, str) and text.strip()):
                raise TreegenError(f"{option(name)} takes text that is not empty.")
        if self.header is not None and not isinstance(self.header, bool):
            raise TreegenError(f"header is True or False, not {self.header!r}.")
        if (row := self.header_row) is not None and not (type(row) is int and row > 0):
            raise TreegenError(
                f"{option('header_row')} counts rows from 1, so it is not {row!r}."
            )
        if self.header_row and self.header is False:
            raise _not_both(option("header_row"), option("header", False))
        if self.delimiter is not None and not re.fullmatch(
            r"[\x01-\t\x0b\x0c\x0e-!#-~]", str(self.delimiter)
        ):
            raise TreegenError(
                f"{option('delimiter')} takes one ASCII character other than a quote, "
                f"or 'tab', not {self.delimiter!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise TreegenError(
                f"{option('decimal')} is '.' or ',', not {self.decimal!r}."
            )
        try:
            if self.encoding is not None:
                "a".encode(codecs.lookup(self.encoding).name)
        except LookupError, TypeError, ValueError:
            raise TreegenError(
                f"{option('encoding', self.encoding)} is unknown. Try utf-8, utf-16 "
                "or cp1252."
            ) from None
        if self.last_year is not None and not (
            type(self.last_year) is int and 1000 <= self.last_year <= 9000
        ):
            raise TreegenError(
                f"{option('last_year')} takes a year such as 2030, not "
                f"{self.last_year!r}."
            )
        if self.date_format is not None and not is_date_format(self.date_format):
            raise TreegenError(
                f"{option('date_format', self.date_format)} is not a strptime format "
                "such as %d/%m/%Y."
            )


_KEYWORDS = [f.name for f in fields(ReadingOptions) if not f.kw_only] + ["no_header"]


def _not_both(first: str, second: str) -> TreegenError:
    return TreegenError(f"Give {first} or {second}, not both.")


def listed(value: Any) -> tuple[Any, ...]:
    """The items of an option that takes one value or several."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(value)
    return () if value is None else (value,)


def find_names(wanted: Any, names: Sequence[str]) -> set[int]:
    """The positions of columns. An item that names none may be a list with commas."""
    exact = {name: at for at, name in enumerate(names)}
    folded = set(map(fold, names))
    positions = set()
    for item in map(str, listed(wanted)):
        parts = [item] if fold(item) in folded else filter(None, item.split(","))
        for part in parts:
            positions.add(exact[part] if part in exact else find_name(part, names))
    return positions


def check_keyword(keyword: str, others: Sequence[str] = ()) -> None:
    """`others` are the caller's own keywords, which a misspelling may have meant."""
    if keyword in _KEYWORDS:
        return
    nearest = difflib.get_close_matches(keyword, [*_KEYWORDS, *others], n=1)
    guess = _PANDAS_KEYWORDS.get(keyword, nearest[0] if nearest else None)
    hint = (
        f"Did you mean {guess!r}?"
        if guess
        else f"The reading options are {', '.join(_KEYWORDS)}."
    )
    raise TreegenError(f"There is no option {keyword!r}. {hint}")
