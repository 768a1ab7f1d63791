"""The main reasons in SQL, which has no portable way to sort the cells of a row."""

from collections.abc import Sequence

from treegen.backends.sql.syntax import BREAK, THEN, block


def rank(contributions: Sequence[str], at: int, falls: bool) -> str:
    """One column's place among the reasons, or NULL. The earlier column wins a tie."""
    own, beyond = contributions[at], "<" if falls else ">"
    ahead = [
        f"CASE WHEN {other} {beyond}{'=' * (place < at)} {own} THEN 1 ELSE 0 END"
        for place, other in enumerate(contributions)
        if place != at
    ]
    count = f"{BREAK}+ ".join(["1", *ahead])
    return block("CASE", [f"WHEN {own} {beyond} 0 THEN {count}"], "END")


def reason(
    place: int, ranks: Sequence[str], names: Sequence[str], guard: Sequence[str]
) -> str:
    """The name of the column in that place, from 1."""
    pairs = zip(ranks, names, strict=True)
    arms = (f"WHEN {own} = {place}{THEN}{name}" for own, name in pairs)
    return block("CASE", [*guard, *arms], "END")
