"""MySQL and MariaDB."""

import calendar
import random
import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from treegen.dialects.engines import DIALECTS
from treegen.dialects.quoting import quote_name
from treegen.errors import TreegenError
from treegen.extras import require
from treegen.tables.databases.connection import SECONDS_TO_CONNECT, Database, connecting
from treegen.tables.databases.dbapi import DbApiRelation
from treegen.tables.databases.relation import Batches, ColumnType, Field, Relation
from treegen.tables.databases.urls import DatabaseUrl

_OPTIONS = (
    *("user", "password", "unix_socket", "read_default_file"),
    *("ssl_ca", "ssl_cert", "ssl_key"),
)
_FLAGS = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
# The modes of MySQL's own clients, as the driver's keywords.
_SSL_MODES: dict[str, dict[str, Any]] = {
    "DISABLED": {"ssl_disabled": True},
    "PREFERRED": {},
    "REQUIRED": {"ssl": {"check_hostname": False}},
    "VERIFY_CA": {"ssl_verify_cert": True},
    "VERIFY_IDENTITY": {"ssl_verify_identity": True},
}

# The type codes of the client protocol.
_TIMESTAMP, _DATE, _DATETIME, _BIT = 7, 10, 12, 16
_TYPES = {
    **dict.fromkeys((1, 2, 3, 8, 9, 13, _BIT), ColumnType.INTEGER),
    5: ColumnType.NUMBER,
    **dict.fromkeys((0, 246), ColumnType.DECIMAL),
    **dict.fromkeys((_TIMESTAMP, _DATE, _DATETIME), ColumnType.DATE),
    **dict.fromkeys((15, *range(247, 255)), ColumnType.TEXT),
    4: ColumnType.FLOAT32,
}
_GEOMETRY = 255
_ENUM_MEMBER = re.compile(r"'((?:[^']|'')*)'")


def open_database(url: DatabaseUrl) -> Database:
    pymysql = require("pymysql", "mysql", "MySQL or MariaDB")
    settings = _settings(url)
    password = settings.pop("password", "")
    converters = {
        **pymysql.converters.conversions,
        **dict.fromkeys((_TIMESTAMP, _DATE, _DATETIME), _read_date),
        _BIT: int.from_bytes,
    }
    with connecting([password]):
        connection = pymysql.connect(
            **settings,
            # The driver would encode text as Latin-1.
            password=password.encode(),
            charset="utf8mb4",
            conv=converters,
            connect_timeout=SECONDS_TO_CONNECT,
            cursorclass=pymysql.cursors.SSCursor,
            # Autocommit is off, so the first query starts the one transaction.
            init_command="SET SESSION TRANSACTION "
            "ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        )
    return MySqlDatabase(connection, [password])


def _settings(url: DatabaseUrl) -> dict[str, Any]:
    """The driver's keywords. It has no URL parser of its own."""
    try:
        parts = urlsplit(url.escaped())
        port = parts.port
    except ValueError:
        raise url.malformed() from None
    if "," in (parts.hostname or ""):
        raise TreegenError("A MySQL URL names one host.")
    texts = {
        "user": parts.username,
        "password": parts.password,
        "host": parts.hostname,
        "database": parts.path[1:],
    }
    settings: dict[str, Any] = {key: unquote(v) for key, v in texts.items() if v}
    for written, value in parse_qsl(parts.query):
        key = written.replace("-", "_")
        if key in _OPTIONS:
            settings[key] = value
        elif key in _FLAGS:
            settings[key] = value.lower() in ("1", "true", "yes", "on")
        elif key == "ssl_mode":
            if value.upper() not in _SSL_MODES:
                raise TreegenError(f"ssl-mode is one of {', '.join(_SSL_MODES)}.")
            settings |= _SSL_MODES[value.upper()]
        elif key != "charset":
            known = ", ".join((*_OPTIONS, *_FLAGS, "ssl_mode"))
            raise TreegenError(f"The options of a MySQL URL are {known}.")
    if "ssl_ca" in settings and "ssl" in settings:
        # As in MySQL's clients, REQUIRED checks the certificate if it has a CA.
        settings["ssl_verify_cert"] = True
    if "ssl_ca" not in settings and settings.get("ssl_verify_identity"):
        # The driver would silently not check the host's name.
        raise TreegenError("To verify the server's identity, add ssl_ca=FILE.")
    return settings | {"port": port}


def _read_date(text: str) -> date:
    """MySQL can store days that no calendar has, such as 0000-00-00 and 2024-02-30.

    Each becomes the last moment that SQL sorts before it.
    """
    try:
        return (datetime if " " in text else date).fromisoformat(text)
    except ValueError:
        year, month, day = map(int, text[:10].split("-"))
    if (year, month, day) < (1, 1, 1):
        return datetime.min
    if month and day:
        last = date(year, month, calendar.monthrange(year, month)[1])
    else:
        last = date(year, month or 1, 1) - timedelta(days=1)
    return datetime.combine(last, time.max)


class MySqlDatabase(Database):
    # The time zone is left alone, since generated SQL compares times as they are shown.
    dialect = "mysql"
    list_tables = (
        "SELECT table_name FROM information_schema.tables "
        "WHERE table_schema = DATABASE()"
    )

    def relation(self, sql: str, name: str) -> Relation:
        return MySqlRelation(self, sql, name)


class MySqlRelation(DbApiRelation):
    dialect, engine = "mysql", "MySQL"
    has_grouping_sets = False

    def describe(self) -> list[Field]:
        columns = self.driver_types()
        self._bits = {at for at, (_, code) in enumerate(columns) if code == _BIT}
        self._bytes = {at for at, (_, code) in enumerate(columns) if code == _GEOMETRY}
        types = [_TYPES.get(code, ColumnType.OTHER) for _, code in columns]
        # Text and bytes have the same type codes. Only the character set differs.
        texts = [at for at, type_ in enumerate(types) if type_ is ColumnType.TEXT]
        names = [quote_name(DIALECTS["mysql"], columns[at][0]) for at in texts]
        items = ["COUNT(*)", *(f"CHARSET(MAX({name}))" for name in names)]
        [(_, *charsets)] = self.database.rows(self.select(items, "WHERE 1 = 0"))
        for at, charset in zip(texts, charsets, strict=True):
            if charset == "binary":
                types[at] = ColumnType.OTHER
                self._bytes.add(at)
        members = self._enum_members()
        return [
            Field(name, type_, members.get(name, ()))
            for (name, _), type_ in zip(columns, types, strict=True)
        ]

    def _enum_members(self) -> dict[str, tuple[str, ...]]:
        if self.sql.startswith("("):
            return {}
        return {
            name: tuple(m.replace("''", "'") for m in _ENUM_MEMBER.findall(type_))
            for name, type_, *_ in self.database.rows(f"SHOW COLUMNS FROM {self.sql}")
            # The listing escapes some characters and shows others as ?. Such an
            # ENUM is read as ordinary text.
            if str(type_).startswith("enum(") and not re.search(r"[\\?]", type_)
        }

    def text(self, at: int) -> str:
        column = self.column(at)
        if at in self._bits:
            return f"CAST({column} + 0 AS CHAR)"
        return f"HEX({column})" if at in self._bytes else super().text(at)

    def cell(self, at: int) -> str:
        column = self.column(at)
        # Some queries would send a BIT as digits, and others as bytes.
        return f"{column} + 0" if at in self._bits else super().cell(at)

    def draw(self, items: Sequence[str], chance: str, seed: int) -> Batches:
        # RAND starts with similar numbers for seeds that are close together.
        spread = random.Random(seed).getrandbits(30)
        return self.batches(self.select(items, f"WHERE RAND({spread}) < {chance}"))

    def array(self, cells: Sequence[Any]) -> Any:
        # Only `key` gives bytes, and they are UTF-8.
        if bytes in map(type, cells):
            cells = [cell if cell is None else cell.decode() for cell in cells]
        return super().array(cells)
