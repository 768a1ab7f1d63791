"""Choosing the format of a source, by its content and not by its name."""

import importlib
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.files import printable_name
from treegen.tables.databases.urls import hide_passwords
from treegen.tables.formats.model_files import format_of_stream
from treegen.tables.formats.several import open_several
from treegen.tables.formats.source import Source
from treegen.tables.formats.text import Text
from treegen.tables.locations import in_engine, is_several
from treegen.tables.options import ReadingOptions

_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d1AY": "bz2",
    rb"\xfd7zXZ": "lzma",
}
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1\x15"
_STATISTICAL = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "dta",
    rb"\$FL[23]@": "sav",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xport",
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@(relation|attribute)\s", re.IGNORECASE)
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*["}]')
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@contextmanager
def open_source(source: Any, options: ReadingOptions) -> Iterator[Source]:
    """A path, a pattern, "-" for standard input, a database's URL or a frame."""
    if in_engine(source):
        from treegen.tables.databases.lookup import open_relation

        with open_relation(source, options) as relation:
            yield relation.source_to_score()
        return
    options.refuse_table_and_query()
    if is_several(source):
        yield open_several(source, lambda path: open_source(Path(path), options))
        return
    if not isinstance(source, str | os.PathLike):
        from treegen.tables.formats.frames import open_frame

        yield open_frame(source)
        return
    name = "standard input" if source == "-" else printable_name(source)
    try:
        with ExitStack() as stack:
            stream = _unpack(_open(source, stack), name, stack)
            yield _choose(stream, name, options)
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or error
        raise TreegenError(
            f"Cannot read {hide_passwords(str(source))}: {reason}."
        ) from error


def is_parquet(path: str) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as stream:
        return _magic(stream).startswith(_PARQUET)


def _open(path: Any, stack: ExitStack) -> IO[bytes]:
    stream: IO[bytes]
    if path == "-":
        stream = sys.stdin.buffer
    else:
        stream = stack.enter_context(Path(path).expanduser().open("rb"))
        if stream.seekable():
            return stream
    # Readers go back to the start, which a pipe cannot do.
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _magic(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(32)
    stream.seek(0)
    return start


def _unpack(stream: IO[bytes], name: str, stack: ExitStack) -> IO[bytes]:
    magic = _magic(stream)
    for signature, module in _COMPRESSIONS.items():
        if re.match(signature, magic):
            unpacked: IO[bytes] = importlib.import_module(module).open(stream)
            return stack.enter_context(unpacked)
    if not magic.startswith(_ZIP):
        return stream
    archive = stack.enter_context(zipfile.ZipFile(stream))
    members = [m for m in archive.namelist() if not re.search("^__MACOSX/|/$", m)]
    if _WORKBOOK_PARTS.intersection(members):
        return stream
    if len(members) == 1:
        try:
            return stack.enter_context(archive.open(members[0]))
        except RuntimeError as error:
            raise TreegenError(f"{name} is locked or unusual. Unpack it.") from error
    raise TreegenError(f"{name} holds {len(members):,} files. Unpack it and name one.")


def _choose(stream: IO[bytes], name: str, options: ReadingOptions) -> Source:
    magic = _magic(stream)
    if model := format_of_stream(stream):
        raise TreegenError(f"{name} is {model.description}, not a table.")
    if magic.startswith((_ZIP, _OLD_EXCEL)):
        from treegen.tables.formats.excel import open_workbook

        return open_workbook(stream, name, options)
    if options.sheet is not None:
        raise TreegenError(
            f"{option('sheet')} is for workbooks, and {name} is not one."
        )
    if magic.startswith(_PARQUET):
        from treegen.tables.formats.frames import open_parquet

        return open_parquet(stream, name)
    for signature, format in _STATISTICAL.items():
        if re.match(signature, magic):
            from treegen.tables.formats.statistical import open_statistical

            return open_statistical(stream, name, format, options)
    text = Text(stream, name, options)
    if not text.head.strip():
        raise TreegenError(f"{name} is empty.")
    if _ARFF.match(text.head):
        from treegen.tables.formats.arff import open_arff

        return open_arff(text)
    if _JSON.match(text.head) or name.lower().endswith((".jsonl", ".ndjson")):
        from treegen.tables.formats.json_lines import open_json

        return open_json(text)
    from treegen.tables.formats.delimited import open_delimited

    return open_delimited(text, options)
