"""CSV and TSV. Arrow parses regular pieces, and the csv module the others."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.csv

from treegen.advice import option
from treegen.columns import arrow
from treegen.columns.names import fold
from treegen.tables.formats.header import SAMPLE_ROWS, Header, find_header, is_figure
from treegen.tables.formats.source import Block, Job, Source
from treegen.tables.formats.text import Text, count_lines, piece_size
from treegen.tables.limits import MAX_ROW_BYTES
from treegen.tables.options import ReadingOptions
from treegen.wording import counted

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(rb'"?sep=([\t -~])"?[,;]*(\r\n?|\n)', re.IGNORECASE)
_WORDS_OR_RULE = re.compile(r"[^\W\d]|[-=*`]{3}")
_SNIFFED_LINES, _SNIFFED_BYTES = 60, 1 << 15
_BAD_QUOTE = 'a quote is opened and not closed. (Inside a quoted cell, write " as "".)'


def open_delimited(text: Text, options: ReadingOptions) -> Source:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
    stated = _SEP_LINE.match(text.head)
    skip = stated.end() if stated else 0
    lines = text.head[skip:].splitlines(keepends=True)
    # The number of the first of `lines`.
    base = 1 + bool(stated)
    sample = lines[max((options.header_row or 0) - base, 0) :] or lines
    delimiter = options.delimiter or (
        stated[1].decode() if stated else _find_delimiter(sample, options)
    )
    quoting = _find_quoting(sample, delimiter)
    spaced = delimiter == " " or not quoting.is_regular(text.head[skip:])
    reader = quoting.reader(map(bytes.decode, lines), spaced)
    rows, starts = [], [0]
    for row in islice(reader, SAMPLE_ROWS + (options.header_row or 0)):
        rows.append(row)
        starts.append(reader.line_num)
    header = find_header(rows, [at + base for at in starts], text.name, options)
    first = header.start if header.position is None else header.position
    top = b"".join(lines[starts[first] : starts[header.start]])
    if quoting.whole_rows(top + b"\n") < len(top):
        raise text.fault(starts[first] + base, _BAD_QUOTE)
    skip += sum(map(len, lines[: starts[header.start]]))
    text.notes += header.notes
    # In a file of one column, a blank line is how a missing value is written.
    keep_blanks = bool(options.expected) and len(header.headings) == 1
    values = {
        row[0].strip() for row in rows[header.start :] if len(row) >= header.least
    }
    return Source(
        text.name,
        header.headings,
        _Parser(text, quoting, header, skip, keep_blanks, values).jobs,
        text.notes,
        handmade=True,
        has_header=header.position is not None,
        delimiter=delimiter,
        subheadings=header.subheadings,
        stray_quote="'" if quoting.mark == "'" and b"'" not in top else "",
        place=f"from line {starts[first] + base:,}",
        null="NA" if top.startswith(b'"') and _leaves_na_bare(text.head) else "",
        text=text,
    )


def _find_quoting(lines: list[bytes], delimiter: str) -> _Quoting:
    """Double quotes, unless there are none and most lines have a cell in single."""
    sample, edge = lines[:_SNIFFED_LINES], re.escape(delimiter).encode()
    enclosed = re.compile(rb"(?:^|%b) *+'[^']*+'\s*(?:%b|$)" % (edge, edge))
    single = _Quoting(delimiter, "'")
    if sum(bool(enclosed.search(line)) for line in sample) * 2 > len(sample):
        whole = b"".join(sample).rstrip() + b"\n"
        is_double = re.search(rb'(?m)(?:^|%b) *+"' % edge, whole)
        if not is_double and single.whole_rows(whole) == len(whole):
            return single
    return _Quoting(delimiter, '"')


def _leaves_na_bare(head: bytes) -> bool:
    """Whether the file quotes its text but never NA, which is how R writes missing."""
    if b"NA" not in head or b'"NA"' in head:
        return False
    bare = re.sub(rb'"[^"]*+"', b"", head[: head.rfind(b"\n", 0, _SNIFFED_BYTES)])
    words = set(re.findall(rb"(?<![\w.])[A-Za-z]+", bare))
    return words <= {b"NA", b"NaN", b"Inf", b"TRUE", b"FALSE"}


def _find_delimiter(lines: list[bytes], options: ReadingOptions) -> str:
    sample = b"".join(lines[:_SNIFFED_LINES])[:_SNIFFED_BYTES].decode(errors="ignore")
    unquoted = re.sub(r'"[^"]*"', "", sample)
    present = [mark for mark in _DELIMITERS if mark in unquoted]
    if fold(sample.splitlines()[0].strip('"')) in map(fold, options.expected):
        # The file has one column, so pick a separator that no cell holds.
        return "\x1f"
    if len(present) == 1 or (not present and " " not in unquoted):
        return (*present, ",")[0]

    import clevercsv

    # Shorten long cells, on which clevercsv's patterns take quadratic time.
    sample = re.sub(r"""([^,;\t|"'\r\n]{100})[^,;\t|"'\r\n]+""", r"\1", sample)
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=present or [" "])
    except clevercsv.exceptions.Error:
        dialect = None
    return str((dialect and dialect.delimiter) or (*present, ",")[0])


class _Quoting:
    """RFC 4180, and also padding around quotes and quotes inside unquoted cells."""

    def __init__(self, delimiter: str, mark: str) -> None:
        self.delimiter, self.mark = delimiter, mark
        gap, q = rf"\x{ord(delimiter):02x}", mark
        pad = "" if delimiter == " " else " *"
        bare = rf"{pad}(?:[^{q} {gap}\r\n][^{gap}\r\n]*)?"
        cell = rf"(?:{q}(?:[^{q}]|{q}{q})*{q}{pad}|{bare})"
        self._regular = rf"^{cell}(?:[{gap}\r\n]{cell})*$"
        cell = rf"(?>{pad}{q}(?:[^{q}]++|{q}{q})*+{q}{pad}|{bare})"
        self._rows = rf"(?:{cell}(?:{gap}{cell})*+[\r\n])*+".encode()

    def reader(self, lines: Iterable[str], spaced: bool) -> Any:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.mark,
            skipinitialspace=spaced,
        )

    def is_regular(self, data: bytes) -> bool:
        """Whether every quoted cell is closed, and has no space in front."""
        if self.mark.encode() not in data:
            return True
        return arrow.matches(data, self._regular)

    def whole_rows(self, data: bytes) -> int:
        """The length of the complete rows with which `data` starts."""
        match = re.match(self._rows, data)
        return match.end() if match else 0


@dataclass
class _Parser:
    text: Text
    quoting: _Quoting
    header: Header
    skip: int
    keep_blanks: bool
    # What the first rows hold in their first column.
    first_values: set[str]

    @property
    def delimiter(self) -> str:
        return self.quoting.delimiter

    def jobs(self) -> Iterator[Job]:
        rest, line = b"", 0
        pieces = self.text.pieces(self.skip, piece_size(self.header.width))
        for start, data in _without_last_blanks(pieces) if self.keep_blanks else pieces:
            line, data, rest = line if rest else start, rest + data, b""
            regular = self.quoting.is_regular(data)
            if not regular:
                end = self.quoting.whole_rows(data + b"\n")
                data, rest = data[:end], data[end:]
                regular = self.quoting.is_regular(data)
            if data:
                yield partial(self._parse, data, line, regular)
            if rest:
                line += count_lines(data)
            if len(rest) > MAX_ROW_BYTES:
                break
        if rest:
            raise self.text.fault(line, _BAD_QUOTE)

    def _parse(self, data: bytes, line: int, regular: bool) -> Block:
        header, wanted = self.header, len(self.header.headings)
        # Runs of spaces are one separator, which Arrow would take for blanks.
        runs = self.delimiter == " " and re.search(rb"(?m)(^| ) ", data)
        if regular and not runs and header.width >= wanted:
            with suppress(pa.ArrowInvalid):  # A row has another width.
                columns = parse_columns(
                    data,
                    header.width,
                    delimiter=self.delimiter,
                    quote_char=self.quoting.mark,
                    ignore_empty_lines=not self.keep_blanks,
                )
                if all(map(_is_empty, columns[wanted:])):
                    return Block(columns[:wanted])
        rows = list(self._rows(data, line, spaced=not regular or self.delimiter == " "))
        cells = zip(*rows, strict=True) if rows else [()] * wanted
        return Block([arrow.from_texts(texts).cast(pa.string()) for texts in cells])

    def _rows(self, data: bytes, line: int, spaced: bool) -> Iterator[list[str]]:
        least, wanted = self.header.least, len(self.header.headings)
        lines = io.StringIO(data.decode(), newline="")
        reader = self.quoting.reader(lines, spaced)
        done = 0
        for row in reader:
            is_whole = len(row) >= least or self.keep_blanks
            if is_whole and not "".join(row[wanted:]).strip():
                yield row[:wanted] + [""] * (wanted - len(row))
            elif self._is_prose(row):
                # Keep the line as one cell. It is later skipped, or scored, as a note.
                yield [self.delimiter.join(row)] + [""] * (wanted - 1)
            elif "".join(row).strip():
                where = (
                    "other rows have" if self.header.position is None else "header has"
                )
                raise self.text.fault(
                    line + done,
                    f"the row has {counted(len(row), 'cell')}, but the "
                    f"{where} {wanted:,}. Mend the row or, if the separator is not "
                    f"{self.delimiter!r}, give {option('delimiter')}.",
                )
            done = reader.line_num

    def _is_prose(self, row: list[str]) -> bool:
        """Whether a line with too few or many cells is words, not a damaged row."""
        first, *rest = [cell for cell in row if cell.strip()] or [""]
        if first.strip() in self.first_values or not _WORDS_OR_RULE.search(first):
            return False
        separators = max(map(first.count, _DELIMITERS.replace(",", "")))
        if is_figure(first) or separators >= max(self.header.least - 1, 1):
            return False
        # In a sentence a space follows each comma, and some part has several words.
        is_sentence = all(cell[0] == " " for cell in rest) and " " in first.strip()
        return not rest or is_sentence or first.startswith(("#", "*"))


def _without_last_blanks(
    pieces: Iterator[tuple[int, bytes]],
) -> Iterator[tuple[int, bytes]]:
    for (line, data), (following, _) in pairwise(chain(pieces, [(0, b"")])):
        yield line, data if following else data.rstrip(b"\r\n")


def parse_columns(data: bytes, width: int, null: str = "", **dialect: Any) -> list[Any]:
    """CSV as Arrow columns of text. The text `null`, if it has no quotes, is null."""
    names = [str(at) for at in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(data) + 1, column_names=names
        ),
        pyarrow.csv.ParseOptions(newlines_in_values=True, **dialect),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[null],
            strings_can_be_null=bool(null),
            quoted_strings_can_be_null=False,
        ),
    )
    return [arrow.chunks(column)[0] for column in table.combine_chunks().columns]


def _is_empty(texts: Any) -> bool:
    return not arrow.text_bytes(texts)[0].tobytes().strip()
