"""Choosing the decimal mark of a column whose numbers, like 7.200, do not show it."""

from collections.abc import Sequence, Set

from treegen.advice import option
from treegen.columns.names import list_names
from treegen.columns.schema import NumberFormat
from treegen.errors import TreegenError
from treegen.tables.kinds.numbers import DEFAULT_FORMAT, number_formats, with_marks

_USUAL_FOR_DELIMITER: dict[str | None, str] = {",": ".", ";": ","}
_SAMPLE = 10_000


def choose_decimal_mark(
    name: str,
    values: Sequence[str],
    *,
    delimiter: str | None,
    marks_elsewhere: Set[str],
    expected: NumberFormat = DEFAULT_FORMAT,
    is_too_small: bool = False,
) -> str:
    """The decimal mark, or an error if the evidence does not settle it.

    `marks_elsewhere` are the decimal marks that the file's other columns prove. When
    scoring, `expected` is the format that training saw, and `is_too_small` says that
    as decimals the numbers would lie far below the tree's thresholds.
    """
    if len(marks_elsewhere) == 1:
        return min(marks_elsewhere)
    marked = with_marks(values)
    example, has_whole_numbers = min(marked), len(marked) < len(values)
    mark = "." if "." in example else ","
    is_dollars = mark == "," and "$" in example
    usual = "." if is_dollars else _USUAL_FOR_DELIMITER.get(delimiter)
    if not (marks_elsewhere and has_whole_numbers and mark == "."):
        if usual == expected.decimal or (usual is None and mark == expected.thousands):
            return expected.decimal
        if usual == "." and mark not in (expected.decimal, expected.thousands):
            return usual
        # Beside semicolons and whole numbers, 7.200 may well be 7200.
        may_be_thousands = is_too_small or (usual == "," and has_whole_numbers)
        if mark == expected.decimal and usual != "." and not may_be_thousands:
            return mark
    raise TreegenError(
        f"Column {name!r} has numbers such as {example!r}, where the mark could be a "
        "decimal mark or separate thousands. Name the file's decimal mark: "
        f"{option('decimal', '.')} or {option('decimal', ',')}"
    )


def conflict_of_marks(values: Sequence[str], given: str | None) -> str:
    """For a message: how the numbers disagree about the decimal mark, if they do."""
    marked = sorted(with_marks(values))
    examples: dict[str, str] = {}
    for value in marked[:: len(marked) // _SAMPLE + 1]:
        if len(formats := number_formats([value], None)) == 1:
            examples.setdefault(formats[0].decimal, value)
    if len(examples) > 1:
        return f"with both decimal marks, such as {list_names([*examples.values()])}"
    if given and (others := [v for mark, v in examples.items() if mark != given]):
        return f"such as {others[0]!r}, which do not fit {option('decimal', given)}"
    return ""
