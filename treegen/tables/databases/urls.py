"""Database URLs, in the form that SQLAlchemy made usual."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode

from treegen.errors import TreegenError

# Each dialect has a module of its name in this package.
_DIALECTS = {
    "sqlite": "sqlite",
    "duckdb": "duckdb",
    "postgres": "postgres",
    "postgresql": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
}
# One letter is a Windows drive.
_SCHEME = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+)?://", re.IGNORECASE)
_OPTIONS = re.compile(r"\?(?=[\w-]+=|\Z)")
_ANY_PASSWORD = re.compile(r"(:/+[^:/\s]*:).*(?=@)|(password=)\S+", re.IGNORECASE)


@dataclass(frozen=True)
class DatabaseUrl:
    """No message may repeat a URL, since a password can be in any part of it."""

    dialect: str
    # What follows "://".
    rest: str = field(repr=False)

    @property
    def path(self) -> str | None:
        """The database's file, or None for a server."""
        if self.dialect not in ("sqlite", "duckdb"):
            return None
        if not self.rest.startswith("/") or self.rest == "/":
            raise TreegenError(
                f"Name the file as in {self.dialect}:///data.db, or with a fourth "
                "slash for an absolute path."
            )
        return self.rest[1:]

    def existing_file(self) -> Path:
        if not (path := Path(self.path or "")).is_file():
            raise TreegenError(f"There is no database file {self.path}.")
        return path.resolve()

    def escaped(self) -> str:
        """A server's URL as strict parsers need it.

        People seldom escape the @, / or # in a password or an option. A parser would
        take part of it for the host, and then show that part in its messages.
        """
        address, *options = _OPTIONS.split(self.rest, maxsplit=1)
        login, at, place = address.rpartition("@")
        login = ":".join(quote(unquote(part), safe="") for part in login.split(":", 1))
        # A plus sign in a password is no space.
        pairs = parse_qsl("".join(options).replace("+", "%2B"))
        place, query = quote(place, safe="/:,[]%"), urlencode(pairs, quote_via=quote)
        return f"{self.dialect}://{login}{at}{place}?{query}"

    def malformed(self) -> TreegenError:
        return TreegenError(
            f"Write the URL as {self.dialect}://user:password@host:port/database, "
            "with only options that the driver knows after a ?. In a password, write "
            "? as %3F."
        )


def hide_passwords(text: str) -> str:
    """For a message that may repeat a URL given in the wrong place or form."""
    return _ANY_PASSWORD.sub(lambda match: f"{match[1] or match[2]}***", text)


def is_url(text: str) -> bool:
    return _SCHEME.match(text) is not None


def parse_url(url: str) -> DatabaseUrl:
    scheme = _SCHEME.match(url)
    if scheme is None or scheme[1].lower() not in _DIALECTS:
        raise TreegenError(
            "A database URL starts with sqlite:///, duckdb:///, postgresql://, "
            "mysql:// or mariadb://."
        )
    return DatabaseUrl(_DIALECTS[scheme[1].lower()], url[scheme.end() :])
