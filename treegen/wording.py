"""Numbers and tables as people read them."""

import json
import unicodedata
from collections.abc import Mapping, Sequence


def amount(weight: float) -> str:
    """A number of rows, which weights can make fractional."""
    if 0 < weight < 1:
        return f"{weight:.2g}"
    return f"{weight:,.1f}".removesuffix(".0")


def counted(weight: float, one: str = "row", many: str = "") -> str:
    text = amount(weight)
    return f"{text} {one if text == '1' else many or one + 's'}"


def decimal(number: float) -> str:
    """The shortest text that reads back as this float, with no `.0`."""
    return repr(float(number)).removesuffix(".0").replace("e+", "e")


def rounded(number: float, digits: int = 3) -> str:
    """A number to `digits` significant figures, or to a whole one if that is finer."""
    if 10 ** (digits - 1) <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number:,.{digits}g}"


def percent(share: float | None, digits: int = 2) -> str:
    """Only the whole prints as 100, and only nothing as 0."""
    if share is None:
        return "-"
    step = 10.0**-digits
    inside = 1e-12 < share < 1 - 1e-12
    value = min(max(100 * share, step), 100 - step) if inside else 100 * share
    return f"{value:.{digits}f}%"


def aligned(rows: Sequence[Sequence[str]], text_columns: Sequence[int] = (0,)) -> str:
    """A table with its text to the left and its numbers to the right."""
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        space = " " * (widths[at] - display_width(cell))
        return cell + space if at in text_columns else space + cell

    lines = ("  ".join(padded(*cell) for cell in enumerate(row)) for row in rows)
    return "".join(f"{line.rstrip()}\n" for line in lines)


def to_json(fields: Mapping[str, object]) -> str:
    """One field to a line, or one entry of it if it is a table."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

    def entry(value: object) -> str:
        if (
            value
            and isinstance(value, list | tuple)
            and isinstance(value[0], list | dict)
        ):
            return "[" + ",".join(f"\n    {encode(row)}" for row in value) + "\n  ]"
        return encode(value)

    lines = (f"  {encode(key)}: {entry(value)}" for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def display_width(text: str) -> int:
    """The cells of a terminal that `text` fills."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
        if unicodedata.category(letter) != "Mn"
    )
