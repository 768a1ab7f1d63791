"""The names of new columns, and those that an engine would refuse or confuse."""

from collections.abc import Sequence
from dataclasses import replace

from treegen.advice import option
from treegen.backends.lowering.names import signs_as_words, snake_case
from treegen.backends.program import Program
from treegen.backends.renaming import rename_option
from treegen.columns.names import unused_name
from treegen.dialects.engines import DIALECTS, Dialect, find_dialect
from treegen.dialects.quoting import as_stored, fits_a_column
from treegen.errors import TreegenError
from treegen.tree.outputs import Output

# For names that differ only past the 63 bytes that PostgreSQL keeps.
WITHOUT_POSTGRES = replace(
    DIALECTS["portable"], engines="SQLite and DuckDB", longest_name_bytes=None
)


def dialect_for(
    wanted: str | None, tested: Sequence[str], others: Sequence[str]
) -> Dialect:
    """That dialect, narrowed to the engines that can tell the table's columns apart."""
    dialect = find_dialect(wanted)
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


def output_names(
    program: Program, dialect: Dialect, outputs: Sequence[Output], taken: Sequence[str]
) -> list[str]:
    """A name for each output's column. `taken` are those that the table has."""
    model, names = program.original, list[str]()
    read = [*(column.name for column in model.columns), model.label]
    prediction = program.options.output_column or program.styled("prediction")
    for output in outputs:
        stem = program.learned.output_name(output)
        # A name that the engine would take for another is told apart by a number.
        others = [prediction, *names, *(() if output.kind == "probability" else taken)]
        name = unused_name(legal_name(program, dialect, stem), others)
        names.append(prediction if output.kind == "prediction" else name)
        if used := [own for own in read if own.lower() == names[-1].lower()]:
            advice = f"Leave out {option('proba', True)}, or rename that column."
            if output.kind == "prediction":
                advice = f"Set {option('output_column')}."
            raise TreegenError(
                f"The SELECT would add {names[-1]!r} to a table that has a column "
                f"{used[0]!r}. {advice}"
            )
    return names


def legal_name(program: Program, dialect: Dialect, name: str) -> str:
    """`name` in the chosen style, made plain if the engine could not hold it."""
    # It may get a number later.
    longest = f"{name}_999"
    fits = fits_a_column(dialect, name) and fits_a_column(dialect, longest)
    if not fits or as_stored(dialect, longest) != longest:
        name = snake_case(signs_as_words(name).lower())
    return program.styled(name)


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
