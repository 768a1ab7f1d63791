"""Column names that an engine would refuse, or misread without an error."""

from collections.abc import Sequence
from dataclasses import replace

from treegen.backends.lowering.names import signs_as_words, snake_case
from treegen.backends.renaming import rename_option
from treegen.dialects.engines import DIALECTS, Dialect
from treegen.dialects.quoting import as_stored, fits_a_column
from treegen.errors import TreegenError

# For names that differ only past the 63 bytes that PostgreSQL keeps.
WITHOUT_POSTGRES = replace(
    DIALECTS["portable"], engines="SQLite and DuckDB", longest_name_bytes=None
)


def dialect_for(
    dialect: Dialect, tested: Sequence[str], others: Sequence[str]
) -> Dialect:
    """`dialect`, narrowed to the engines that can tell the table's columns apart."""
    if dialect is DIALECTS["portable"] and _twins(dialect, tested, others):
        dialect = WITHOUT_POSTGRES
    if twins := _twins(dialect, tested, others):
        whole = as_stored(dialect, twins[1]) == twins[1]
        cause = "letter case" if whole else "the end of a long name"
        raise TreegenError(
            f"SQL for {dialect.engines} ignores {cause}, so {twins[0]!r} and "
            f"{twins[1]!r} are one column. Say what your table calls one of them, "
            f"with {rename_option()}."
        )
    for name in tested:
        if not fits_a_column(dialect, name):
            problem = "it is empty, too long, or holds a character that names may not"
        elif dialect.loosely_typed and name.lower() in ("true", "false"):
            problem = f"SQLite would take it for the keyword {name.upper()}"
        else:
            continue
        raise TreegenError(
            f"{name!r} cannot be a name in SQL for {dialect.engines}: {problem}. Say "
            f"what your table calls the column, with {rename_option()}."
        )
    return dialect


def legal_name(dialect: Dialect, name: str, suffix: str) -> str:
    """`name` or, if the engine could not hold it with `suffix`, a plain form of it."""
    longest = name + suffix
    fits = fits_a_column(dialect, name) and fits_a_column(dialect, longest)
    if fits and as_stored(dialect, longest) == longest:
        return name
    return snake_case(signs_as_words(name).lower())


def _twins(
    dialect: Dialect, tested: Sequence[str], others: Sequence[str]
) -> tuple[str, str] | None:
    """Two names that are one to the engine, of which the first is tested."""

    def key(name: str) -> str:
        stored = as_stored(dialect, name)
        return stored.lower() if dialect.ignores_name_case else stored

    by_key = {key(name): name for name in reversed(tested)}
    pairs = ((by_key.get(key(name), name), name) for name in (*tested, *others))
    return next((pair for pair in pairs if pair[0] != pair[1]), None)
