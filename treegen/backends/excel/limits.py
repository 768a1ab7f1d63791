"""The limits in Microsoft's "Excel specifications and limits"."""

import re

from treegen.advice import option
from treegen.backends.excel.references import STRUCTURED, TEXT, as_stored
from treegen.errors import TreegenError
from treegen.tree.ensemble import Model

_LENGTH, _LEVELS, _ARGUMENTS = 8192, 64, 255
# A smaller tree has other tests, so the advice leaves some room.
_MARGIN = 0.8


def check_limits(heading: str, formula: str, model: Model) -> None:
    stored = as_stored(formula)
    levels, arguments = _shape(formula)
    sizes = (
        (len(stored.encode("utf-16-le")) // 2, _LENGTH, "characters"),
        (levels, _LEVELS, "levels of nested functions"),
        (arguments, _ARGUMENTS, "arguments in one function"),
    )
    size, limit, what = max(sizes, key=lambda each: each[0] / each[1])
    if size <= limit:
        return
    advice = "Learn"
    if what == "characters" and stored != formula:
        advice = f"Shorten its references with {option('row', 2)}, or learn"
    fewer = max(int(model.n_tests * _MARGIN * limit / size), 1)
    smaller = (
        option("max_tests", fewer)
        if model.n_scores
        else option("max_leaves", fewer + 1)
    )
    raise TreegenError(
        f"The formula for {heading!r} would have {size:,} {what}, and Excel allows "
        f"{limit:,}. {advice} a smaller {model.noun}, with {smaller}."
    )


def _shape(formula: str) -> tuple[int, int]:
    """The deepest nesting, and the most arguments."""
    bare = re.sub(rf"{TEXT}|{STRUCTURED}", "", formula)
    counts: list[int] = []
    levels = arguments = 0
    for mark in re.findall(r"\{.*?\}|[(),]", bare):
        if mark == "(":
            counts.append(1)
            levels = max(levels, len(counts))
        elif mark == ",":
            counts[-1] += 1
        elif mark == ")":
            arguments = max(arguments, counts.pop())
    return levels, arguments
