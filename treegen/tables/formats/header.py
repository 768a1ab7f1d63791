"""Where the table starts among the first rows of a CSV file or a sheet."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from treegen.advice import option
from treegen.columns.names import fold, list_names
from treegen.columns.schema import COMMON_MARKERS
from treegen.errors import TreegenError
from treegen.tables.limits import check_width
from treegen.tables.options import ReadingOptions
from treegen.tables.roles.identifiers import is_named_as_identifier
from treegen.wording import counted

SAMPLE_ROWS = 300
GENERATED_NAME = re.compile(r"column_\d+")

_TITLE_ROWS, _SUBHEADING_ROWS = 50, 4
_FEWEST_NAMED_ROWS, _FEWEST_FOR_GAPS = 5, 15
_COLUMNS_AT_EACH_END = 30
_FIGURE = re.compile(r"[-+−(<>$€£¥ ]*[.,]?\d[-\d.,:/'\sT]*+([eE][-+]?\d+)?[%$€£)Z ]*")

Row = list[str]


@dataclass(frozen=True)
class Header:
    headings: list[str]
    # The header's row, if there is one, and the first row of data.
    position: int | None
    start: int
    # The cells in a usual row, and the fewest that a row may have.
    width: int
    least: int
    notes: list[str]
    # Further rows of headings or units, which learning skips and scoring keeps.
    subheadings: tuple[Row, ...] = ()


@dataclass
class _Evidence:
    """How the cells of one row compare with the columns beneath, counted by column."""

    # Above a column of numbers or dates: a word, or another number or date.
    names: int = 0
    figures: int = 0
    # Above a column of repeating words: a new word, or one of those words.
    new: int = 0
    familiar: int = 0
    # A blank above a column that has no blanks.
    gaps: int = 0
    # A word above a column that holds only that word and blanks. Surveys export tick
    # boxes in this way.
    ticks: int = 0

    @property
    def only_names(self) -> bool:
        return self.names > 0 and not self.figures and not self.familiar


def find_header(
    raw_rows: list[Row], numbers: Sequence[int], name: str, options: ReadingOptions
) -> Header:
    """`numbers` has each row's line in its file, or its row in its sheet."""
    check_width(name, max(map(len, raw_rows), default=0))
    rows = [[cell.strip() for cell in row] for row in raw_rows]
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        raise TreegenError(f"{name} is empty.")
    width = _usual_width([rows[at] for at in filled])
    if options.header_row:
        top, has_header = bisect_left(numbers, options.header_row), True
        if top not in filled or numbers[top] != options.header_row:
            raise TreegenError(f"Row {options.header_row:,} of {name} is blank.")
    elif options.expected:
        top, has_header = _find_expected(rows, filled, width, name, options)
    else:
        top, has_header = _find_top(rows, filled, width, name, options)
    notes = []
    if top > filled[0]:
        above = [rows[at] for at in filled if at < top]
        notes.append(
            f"Skipped {counted(len(above), 'row')} above the table: {list_rows(above)}."
        )
    below = [at for at in filled if at > top]
    width = _usual_width([rows[at] for at in below or [top]])
    if not has_header:
        if options.header is None and not options.expected:
            notes.append(
                "The first row looks like data, so the columns are column_1, "
                f"column_2, ... If it holds names, give {option('header', True)}."
            )
        width = _usual_width([rows[at] for at in (top, *below)])
        least = min(width, max(_extent(rows[at]) for at in (top, *below)))
        headings = [f"column_{at + 1}" for at in range(width)]
        return Header(headings, None, top, width, least, notes)
    under = list(
        takewhile(
            lambda at: _is_subheading(rows, at, options), below[:_SUBHEADING_ROWS]
        )
    )
    start, subheadings = top + 1, tuple(rows[at] for at in under)
    told = f"{counted(len(under), 'row')} of units or headings under the header"
    if under and options.expected:
        # They may be rows of data with words for their numbers.
        notes.append(f"Read the words in {told} as missing: {list_rows(subheadings)}.")
    elif under:
        start = under[-1] + 1
        notes.append(f"Skipped {told}: {list_rows(subheadings)}.")
    least = _extent(rows[top])
    headings = raw_rows[top][: max(width, least)]
    if len(rows[top]) == width - 1 and _has_row_names(rows[top], rows[start:]):
        headings, least = ["", *headings], width
        notes.append(
            "The rows have one more cell than the header: each starts with its name."
        )
    return Header(headings, top, start, width, least, notes, subheadings)


def list_rows(rows: Sequence[Sequence[str]]) -> str:
    """The starts of some rows, for a message."""
    return list_names([", ".join(filter(None, row))[:40] for row in rows])


def is_figure(text: str) -> bool:
    """Whether the text looks like a number, an amount, a date or a time."""
    return bool(_FIGURE.fullmatch(text))


def _has_row_names(header: Row, body: list[Row]) -> bool:
    """Whether each row starts with a name of its own under no heading, as in R."""
    body = [row for row in body if len(row) > len(header)]
    is_unique = len({row[0] for row in body}) == len(body) >= _FEWEST_NAMED_ROWS
    # Under a heading such as id, it is a later column that lacks one.
    is_headed = bool(header[0]) and is_named_as_identifier(header[0])
    return is_unique and any(row[-1] for row in body) and not is_headed


def _usual_width(rows: list[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _extent(row: Row) -> int:
    """The length of a row without the blank cells at its end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def _find_top(
    rows: list[Row], filled: list[int], width: int, name: str, options: ReadingOptions
) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    if options.header is False:
        return filled[0], False
    early = filled[:_TITLE_ROWS]
    titled = top = _header_under_title(rows, early, width, options)
    if top is None:
        top = next((at for at in early if not _is_title(rows[at], width)), early[0])
    holding = [at for at in filled if options.sought.intersection(map(fold, rows[at]))]
    if holding:
        # A note above the table may hold the label's name too, but fills fewer cells.
        best = max(holding, key=lambda at: (len({*rows[at]} - {""}), at == top))
        if (
            best == top
            or top not in holding
            or _compare_with_rows_below(rows, best, options).only_names
        ):
            top = top if _follows_data(rows, best, options) else best
        if top in holding:
            return top, True
    is_header = titled is not None or options.header
    return top, is_header or _is_header(rows, top, name, options)


def _find_expected(
    rows: list[Row], filled: list[int], width: int, name: str, options: ReadingOptions
) -> tuple[int, bool]:
    """As `_find_top` when scoring, by the model's column names. It skips no data."""
    needed = options.sought
    hits = {at: len(needed.intersection(map(fold, rows[at]))) for at in filled}
    top = max(filled, key=lambda at: (hits[at], not _is_title(rows[at], width)))
    if hits[top] and options.header is not False:
        if hits[top] == len(needed) and _follows_data(rows, top, options):
            raise TreegenError(
                f"{name} has a row of data above its header: "
                f"{', '.join(rows[top - 1])[:60]!r}. Move the header to the top, or "
                f"name its row with {option('header_row')}."
            )
        return top, True
    numbered = all(map(GENERATED_NAME.fullmatch, options.expected))
    if options.header or (options.header is None and not numbered):
        return _find_top(rows, filled, width, name, replace(options, header=True))
    # With no header, skip only the lines of one cell above a wider table.
    sizes = enumerate(map(len, rows))
    whole = (at for at, size in sizes if size >= width or size > 1)
    return next(whole, filled[0]), False


def _follows_data(rows: list[Row], top: int, options: ReadingOptions) -> bool:
    """Whether the row above `top` looks like the rows below it."""
    if top == 0 or len(rows[top - 1]) != len(rows[top]):
        return False
    evidence = _compare_with_rows_below([rows[top - 1], *rows[top + 1 :]], 0, options)
    alike = evidence.figures + evidence.familiar
    return not evidence.names and alike * 2 >= len(rows[top]) and alike > evidence.new


def _is_title(row: Row, width: int) -> bool:
    return len(row) == 1 < width and not _FIGURE.fullmatch(row[0])


def _header_under_title(
    rows: list[Row], early: list[int], width: int, options: ReadingOptions
) -> int | None:
    """A header that lies below a title, a blank row or a row of group names."""
    usual = (at for at in early if len(rows[at]) == width)
    used = max((sum(map(bool, rows[at])) for at in usual), default=width)

    def is_full(at: int) -> bool:
        is_comment = rows[at][0].startswith("#") and len(rows[at]) != width
        enough = sum(map(bool, rows[at])) * 2 > used and len(rows[at]) >= used
        return enough and not is_comment

    def is_whole(at: int) -> bool:
        return is_full(at) and (all(rows[at][1:used]) or any(map(is_figure, rows[at])))

    first_full = next(filter(is_full, early), None)
    found = None
    for above, at in pairwise(early):
        if not is_full(at):
            continue
        if used > 2 and sum(is_whole(row) for row in early if row < at) > 1:
            break  # The rows above already form a table.
        after_gap = at > above + 1
        # Group names and notes span columns, so they repeat or leave blanks.
        spans = [row for row in early if row < at and is_full(row)]
        under_groups = all(
            row == first_full or not is_whole(row) for row in spans
        ) and all(len({*rows[row]} - {""}) < len({*rows[at]} - {""}) for row in spans)
        if at != first_full and not after_gap and not under_groups:
            continue
        evidence = _compare_with_rows_below(rows, at, options)
        if evidence.only_names and all(rows[at][1:used]) and rows[at] != rows[early[0]]:
            return at
        is_sparse = after_gap or sum(map(bool, rows[above])) <= max(1, used // 2)
        titled = evidence.new or rows[early[0]][0]
        named = evidence.names or (titled and not evidence.figures)
        if at == first_full and is_sparse and named and not evidence.familiar:
            found = at
            # With a blank, it may be a last line of notes or of group names.
            if all(rows[at][1:used]):
                break
    return found


def _compare_with_rows_below(
    rows: list[Row], top: int, options: ReadingOptions
) -> _Evidence:
    first = rows[top]
    body = [row for row in rows[top + 1 :] if any(row)]
    evidence = _Evidence()
    positions = range(len(first))
    for at in {*positions[:_COLUMNS_AT_EACH_END], *positions[-_COLUMNS_AT_EACH_END:]}:
        cell = first[at]
        counts = Counter(row[at] for row in body if at < len(row) and row != first)
        copies = len(body) - counts.total() if first in body else 0
        counts = Counter({t: n for t, n in counts.items() if not _is_blank(t, options)})
        evidence.gaps += not cell and counts.total() == len(body) >= _FEWEST_FOR_GAPS
        if _is_blank(cell, options) or not (counts or copies):
            continue
        figures = sum(n for text, n in counts.items() if _FIGURE.fullmatch(text))
        if _FIGURE.fullmatch(cell):
            evidence.figures += figures > 0 or copies > 0
        elif len(counts) == 1 and cell in counts and counts[cell] < len(body) - copies:
            evidence.ticks += 1
        elif cell in counts:
            evidence.familiar += counts[cell] > 1 or len(counts) * 2 <= counts.total()
        elif figures > 0.7 * counts.total() and not cell[0].isdigit():
            evidence.names += 1
        elif copies * 10 > len(body):
            evidence.familiar += 1
        elif len(counts) * 2 <= counts.total():
            evidence.new += 1
    return evidence


def _is_blank(cell: str, options: ReadingOptions) -> bool:
    return cell in options.markers or cell.lower() in COMMON_MARKERS


def _is_header(rows: list[Row], top: int, name: str, options: ReadingOptions) -> bool:
    evidence = _compare_with_rows_below(rows, top, options)
    # If the row has no number or date, it does not matter that its words recur below.
    if evidence.names > evidence.familiar * bool(evidence.figures):
        return True
    if not evidence.figures:
        return evidence.familiar <= evidence.new
    if evidence.familiar and evidence.familiar >= evidence.new:
        return False
    # Years, or the 0, 1, 2 that pandas writes for columns without names.
    numbers = [int(cell) for cell in rows[top] if re.fullmatch("[0-9]{1,4}", cell)]
    counting = len(numbers) >= max(evidence.figures, 2) and all(
        after == before + 1 for before, after in pairwise(numbers)
    )
    if counting and evidence.new:
        return True
    if evidence.new or (counting and len(numbers) > 2):
        raise TreegenError(
            f"The first row of {name} could be names or data: "
            f"{', '.join(rows[top])[:60]!r}. Give {option('header', True)} or "
            f"{option('header', False)}."
        )
    return False


def _is_subheading(rows: list[Row], at: int, options: ReadingOptions) -> bool:
    """Whether a row under the header fits the columns too badly to be data."""
    cells = [cell for cell in rows[at] if not _is_blank(cell, options)]
    if not cells or any(cell.startswith("#") and cell.isupper() for cell in cells):
        return False
    evidence = _compare_with_rows_below(rows, at, options)
    fits = evidence.familiar + sum(map(is_figure, cells))
    if not evidence.names:
        # No word stands above numbers, so ask for new words, and for a blank above a
        # column that is always filled.
        is_odd = (
            min(evidence.new, evidence.gaps) > 0 and evidence.new + evidence.ticks > 1
        )
        return is_odd and not fits
    # A single word may be a typing slip in a row of data, unless it stands alone.
    misfits = evidence.names + (evidence.new > 0 and evidence.new + evidence.gaps > 1)
    return misfits >= min(2, len(cells)) and 4 * fits <= evidence.names
