"""A text file of any encoding, as pieces of UTF-8 that end where lines end."""

import codecs
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np

from treegen.advice import option
from treegen.errors import TreegenError
from treegen.tables.limits import MAX_ROW_BYTES
from treegen.tables.options import ReadingOptions

PIECE_BYTES = 1 << 21

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What spreadsheets save. With more choices, the detector misreads short files.
_CODE_PAGES = (
    *(f"cp{number}" for number in (*range(1250, 1258), 874, 932, 949)),
    *("gb18030", "big5", "euc-jp"),
)
_CELL_ENDS = bytes.maketrans(b',;\t"\r', b"\n" * 5)


class Text:
    def __init__(self, stream: IO[bytes], name: str, options: ReadingOptions) -> None:
        self.name = name
        self.notes: list[str] = []
        # Unknown until the first byte that is not ASCII.
        self.encoding = options.encoding
        self._stream, self._trained = stream, options.trained_encoding
        self.head = next(self.pieces(), (1, b""))[1]

    def fault(self, line: int, problem: str) -> TreegenError:
        return TreegenError(f"{self.name}, line {line:,}: {problem}")

    def pieces(
        self, skip: int = 0, size: int = PIECE_BYTES
    ) -> Iterator[tuple[int, bytes]]:
        """Each piece after the first `skip` bytes, and the number of its first line."""
        line, rest = 1, b""
        try:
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
                    limit = f"the limit of {MAX_ROW_BYTES:,} bytes"
                    raise self.fault(line, f"the row is longer than {limit}.")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += count_lines(error.object[: error.start])
            cure = f"Name its encoding with {option('encoding')}"
            raise self.fault(
                line, f"the text is not {self.encoding}. {cure}."
            ) from None
        if rest:
            yield line, rest

    def _decoded(self, size: int) -> Iterator[bytes]:
        self._stream.seek(0)
        decoder, mark = None, codecs.BOM_UTF8
        while data := self._stream.read(size) + self._stream.readline(PIECE_BYTES):
            if self.encoding is None and (not data.isascii() or b"\0" in data):
                self.encoding = self._detect(data)
            if self.encoding is not None:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                data = decoder.decode(data).encode()
            yield data.removeprefix(mark)
            mark = b""
        if decoder:
            yield decoder.decode(b"", final=True).encode()

    def _detect(self, data: bytes) -> str:
        import chardet

        if b"\0" not in data:
            # Numbers and repeats would drown the few words that show the language.
            cells = dict.fromkeys(data.translate(_CELL_ENDS).split(b"\n"))
            data = b"\n".join(cell for cell in cells if not cell.isascii())
        found = chardet.detect_all(
            data,
            ignore_threshold=True,
            max_bytes=len(data),
            compat_names=False,
            include_encodings=_UNICODE if self._trained else _UNICODE + _CODE_PAGES,
            no_match_encoding=None if self._trained else "cp1252",
        )
        evidence = int(np.count_nonzero(np.frombuffer(data, np.uint8) > 127)) or 1
        best = max(found, key=lambda guess: _with_prior(guess, evidence))
        encoding = best["encoding"] or self._trained
        if not encoding:
            raise TreegenError(
                f"{self.name} is a binary file, not a table. treegen reads CSV, TSV, "
                "ARFF, Excel, Parquet, JSON Lines, Stata, SPSS and SAS."
            )
        if encoding not in _UNICODE:
            self.notes.append(
                f"Read the text as {encoding}. {option('encoding')} overrules that."
            )
        return encoding

    @property
    def code_page(self) -> str:
        """The encoding, or "" for ASCII and Unicode, which can always be detected."""
        name = codecs.lookup(self.encoding or "utf-8").name
        return "" if name.startswith(("ascii", *_UNICODE)) else name


def _with_prior(guess: Mapping[str, Any], accented_bytes: int) -> float:
    """Favour Windows-1252, the commonest code page, and more so on little evidence."""
    confidence: float = guess["confidence"]
    if guess["encoding"] != "cp1252":
        return confidence
    return 2 * confidence + 0.012 + 0.05 / accented_bytes


def count_lines(data: bytes) -> int:
    line_feeds = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return int(line_feeds) or data.count(b"\r")


def piece_size(n_columns: int) -> int:
    """Work is done a column at a time, so wide tables need larger pieces."""
    return min(max(PIECE_BYTES, n_columns << 14), 1 << 26)
