"""A text file of any encoding, as pieces of UTF-8 that end where lines end."""

import codecs
from collections.abc import Iterator
from typing import IO

import numpy as np

from treegen.errors import TreegenError
from treegen.tables.limits import MAX_ROW_BYTES

PIECE_BYTES = 1 << 21

# Offered every encoding that it knows, the detector misreads short Western files.
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "cp1252",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
)


class Text:
    def __init__(self, stream: IO[bytes], name: str, encoding: str | None) -> None:
        self.name = name
        self.notes: list[str] = []
        self._stream = stream
        self._encoding = encoding
        self.head = next(self.pieces(), (1, b""))[1]

    def fault(self, line: int, problem: str) -> TreegenError:
        return TreegenError(f"{self.name}, line {line:,}: {problem}")

    def pieces(
        self, skip: int = 0, size: int = PIECE_BYTES
    ) -> Iterator[tuple[int, bytes]]:
        """The number of its first line, and each piece after the first `skip` bytes."""
        line, rest = 1, b""
        for data in self._decoded(size):
            if skip:
                line += count_lines(data[:skip])
                data, skip = data[skip:], max(skip - len(data), 0)
            data = rest + data
            # A last CR may be half of a line end.
            end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
            if end:
                yield line, data[:end]
                line += count_lines(data[:end])
            rest = data[end:]
            if len(rest) > MAX_ROW_BYTES:
                raise self.fault(
                    line,
                    f"the row is longer than the limit of {MAX_ROW_BYTES:,} bytes.",
                )
        if rest:
            yield line, rest

    def _decoded(self, size: int) -> Iterator[bytes]:
        self._stream.seek(0)
        decoder = None
        while True:
            start = self._stream.tell()
            data = self._stream.read(size) + self._stream.readline(PIECE_BYTES)
            # Plain ASCII reads the same in every candidate, so the question waits.
            if self._encoding is None and (not data.isascii() or b"\0" in data):
                self._encoding = self._detect(data)
            if self._encoding is not None:
                decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
                try:
                    text = decoder.decode(data, final=not data)
                except UnicodeError as error:
                    raise self._undecodable(
                        start + getattr(error, "start", 0)
                    ) from None
                yield (text if start else text.removeprefix("\ufeff")).encode()
            else:
                yield data
            if not data:
                return

    def _detect(self, data: bytes) -> str:
        import chardet

        found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)
        encoding = found["encoding"]
        if encoding is None:
            raise TreegenError(
                f"{self.name} is a binary file, not a table. treegen reads CSV, TSV, "
                "ARFF, Excel, Parquet and JSON Lines."
            )
        if not encoding.lower().startswith("utf"):
            self.notes.append(
                f"Read the text as {encoding}. --encoding overrules that."
            )
        return encoding

    def _undecodable(self, position: int) -> TreegenError:
        self._stream.seek(0)
        line = 1
        while position > 0 and (data := self._stream.read(min(position, PIECE_BYTES))):
            line, position = line + data.count(b"\n"), position - len(data)
        return self.fault(
            line,
            f"the text is not {self._encoding}. Name its encoding with --encoding.",
        )


def count_lines(data: bytes) -> int:
    line_feeds = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return int(line_feeds) or data.count(b"\r")


def piece_size(n_columns: int) -> int:
    """Work is done a column at a time, so wide tables need larger pieces."""
    return min(max(PIECE_BYTES, n_columns << 14), 1 << 26)
