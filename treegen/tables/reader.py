"""A file or a frame in; a table of typed columns out."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.advice import option
from treegen.columns.arrays import read_array
from treegen.columns.cells import spell
from treegen.columns.names import list_names
from treegen.columns.schema import BOOLEAN_VALUES, Column, Kind
from treegen.errors import TreegenError
from treegen.parallel import parallel_map
from treegen.tables.budget import TooLarge
from treegen.tables.formats.detection import open_source
from treegen.tables.formats.source import Source
from treegen.tables.gathering import Gatherer
from treegen.tables.kinds.inference import TextColumn, Typed
from treegen.tables.kinds.numbers import DEFAULT_FORMAT, fitted_format
from treegen.tables.kinds.texts import MARKERS, Texts, with_markers
from treegen.tables.locations import in_engine
from treegen.tables.options import ReadingOptions, find_names
from treegen.tables.parts import Gathered, Numbers
from treegen.tables.roles.labels import spell_values
from treegen.tables.table import Table
from treegen.tables.tidying import describe_skipped
from treegen.tree.predictor import Origin

if TYPE_CHECKING:
    from treegen.tables.databases.relation import Relation

_ROWS_FOR_THREADS = 100_000
_ROWS_TO_JUDGE_BY = 2_000


def read_table(
    source: Any, *, categorical: Sequence[str] = (), **reading: Any
) -> Table:
    """Read a path or pattern, "-" for standard input, a database's URL, or a frame.

    The columns in `categorical` are read as categories. The other keywords overrule
    the reader: `delimiter`, `encoding`, `header` or `no_header`, `decimal`,
    `date_format`, `last_year`, `missing`, `numeric`, `header_row` and `sheet`. A
    database takes `table` or `query`. A `Table` takes only `categorical`.

    A table in an engine must fit the budget, and so must a file if `memory` is given.
    """
    options = ReadingOptions.of(reading)
    if isinstance(source, Table):
        if options != ReadingOptions(memory=options.memory):
            raise TreegenError(
                "The table is already read. Give reading options to read_table."
            )
        return _with_categories(source, find_names(categorical, source.names))
    if in_engine(source):
        from treegen.tables.databases.lookup import open_relation

        with open_relation(source, options) as relation:
            return read_relation(relation, options, categorical)
    with open_source(source, options) as opened:
        is_file = isinstance(source, str | PathLike)
        return read_source(
            opened, options, categorical, options.memory if is_file else None
        )


def read_relation(
    relation: Relation, options: ReadingOptions, categorical: Sequence[str]
) -> Table:
    """If the table is past the budget, `TooLarge` is raised after a few rows."""
    budget = options.memory or relation.default_budget
    head = relation.source(f"LIMIT {_ROWS_TO_JUDGE_BY}", relation.unusable)
    gatherer = Gatherer(head, options, set(), budget)
    gatherer.gather()
    if gatherer.capacity and relation.has_more_rows_than(gatherer.capacity):
        raise TooLarge(head.title, budget, gatherer.capacity)
    return read_source(relation.source("", relation.unusable), options, categorical)


def read_source(
    opened: Source,
    options: ReadingOptions,
    categorical: Sequence[str],
    budget: int | None = None,
) -> Table:
    chosen = find_names(categorical, opened.names)
    gatherer = Gatherer(opened, options, chosen, budget)
    return build_table(gatherer, gatherer.gather(), chosen)


def build_table(
    gatherer: Gatherer, gathered: list[Gathered], chosen: set[int]
) -> Table:
    """`chosen` are the columns that the user called categorical."""
    opened, options = gatherer.source, gatherer.options
    if not gatherer.n_rows:
        raise TreegenError(f"{opened.title} has column names but no rows.")
    typed = _type_columns(opened, gathered, options, chosen, gatherer.n_rows)
    _check_date_format(opened, typed, options)
    notes = opened.notes + describe_skipped(gatherer.skipped)
    if unusable := [name for at, name in enumerate(opened.names) if at not in typed]:
        notes.append(f"Left out {list_names(unusable)}: not numbers, text or dates.")
    columns = [
        typed[at]
        for at in sorted(typed)
        if not _is_unnamed_and_empty(opened, at, typed[at])
    ]
    if not columns:
        raise TreegenError(f"{opened.title} has no column that a tree can test.")
    origin = Origin(
        opened.name,
        dialect=opened.dialect,
        encoding=opened.text.code_page if opened.text else "",
        sheet=opened.sheet,
        columns=tuple(opened.names),
        invented=opened.invented_names,
        padded=opened.padded_headings,
        types=opened.types,
    )
    return Table(
        tuple(_with_quoted_spellings(c.column, opened.stray_quote) for c in columns),
        tuple(c.array for c in columns),
        gatherer.weights,
        origin,
        (*notes, *_notes(columns)),
        kept=frozenset(opened.names[at] for at in chosen | gatherer.numeric),
        doubts={c.column.name: c.doubt for c in columns if c.doubt},
        as_labels={c.column.name: c.as_label for c in columns if c.as_label},
        provenance=opened.names.provenance,
    )


def _type_columns(
    source: Source,
    gathered: list[Gathered],
    options: ReadingOptions,
    chosen: set[int],
    n_rows: int,
) -> dict[int, Typed]:
    """Type each column. Numbers go first, as they show the file's missing markers."""
    numeric = find_names(options.numeric, source.names)
    large = n_rows > _ROWS_FOR_THREADS
    typed: dict[int, Typed] = {}
    texts: dict[int, TextColumn] = {}
    for at, part in enumerate(
        parallel_map(Gathered.joined, gathered, worthwhile=large)
    ):
        name, guess = source.names[at], gathered[at].guess
        known = guess.column if guess else source.declared.get(at)
        if isinstance(part, Numbers):
            typed[at] = _from_numbers(name, part, known, options)
        elif isinstance(part, Texts) and part.declared is not None:
            typed[at] = _from_declared(name, part, options)
        elif isinstance(part, Texts):
            stated = next(iter(known.date_formats if known else ()), None)
            own = replace(options, date_format=stated) if stated else options
            if source.null and source.null in part.values:
                own = replace(own, missing=(*own.missing, source.null))
            texts[at] = TextColumn(name, part, own, at in numeric)
    fixed = chosen | {at for at, c in source.declared.items() if not c.date_formats}
    fixed -= numeric
    undecided = {at: column for at, column in texts.items() if at not in fixed}
    proofs = [g.guess.decimal for g in gathered if g.guess]
    decimals = set(
        filter(None, proofs + [column.decimal for column in undecided.values()])
    )
    for at, column in undecided.items():
        if (found := column.as_typed(decimals, source.delimiter)) is not None:
            typed[at] = found
    numbers = (t.column for t in typed.values() if t.column.kind is Kind.NUMBER)
    shared = {m for column in numbers for m in column.markers if m.lower() in MARKERS}
    shared -= set(options.markers)
    rest = [at for at in texts if at not in typed]
    categories = parallel_map(
        lambda at: texts[at].as_categories(shared, at in fixed), rest, worthwhile=large
    )
    typed |= zip(rest, categories, strict=True)
    if source.dialect:
        for at in texts.keys() - chosen:
            typed[at] = _as_sql_reads(typed[at], texts[at], shared)
        return typed
    return {at: _with_fitted_format(found) for at, found in typed.items()}


def _with_quoted_spellings(column: Column, mark: str) -> Column:
    """Add each category in quotes as a spelling, since other readers keep those."""
    if not mark or column.kind is not Kind.CATEGORY:
        return column
    own = (*zip(column.values, column.values, strict=True), *column.spellings)
    quoted = (
        (mark + text.replace(mark, mark * 2) + mark, value) for text, value in own
    )
    return replace(column, spellings=(*column.spellings, *quoted))


def _with_fitted_format(typed: Typed) -> Typed:
    if typed.column.kind is not Kind.NUMBER or typed.column.number_format.time:
        return typed
    form = fitted_format(typed.column.number_format, typed.array)
    return replace(typed, column=replace(typed.column, number_format=form))


def is_read_by_sql(column: Column) -> bool:
    """Whether SQLite would read the column's text as the same numbers or dates."""
    is_iso = all(form.startswith("%Y-%m-%d") for form in column.date_formats)
    return is_iso and column.number_format == DEFAULT_FORMAT


def _as_sql_reads(typed: Typed, text: TextColumn, shared: set[str]) -> Typed:
    """A database's text stays categories, unless SQL can compare it as it is stored."""
    if typed.doubt or not is_read_by_sql(typed.column):
        typed = text.as_categories(shared, chosen=True)
    if typed.column.kind is Kind.CATEGORY and (form := text.usual_form):
        note = (
            f"Column {text.name!r} holds {form.kind} as text, so it is categories. To "
            "compare them by size, cast the column in a query."
        )
        return replace(typed, note=note)
    return typed


def _from_numbers(
    name: str, part: Numbers, known: Column | None, options: ReadingOptions
) -> Typed:
    if part.kind is Kind.BOOLEAN:
        codes = np.where(np.isnan(part.values), -1, part.values).astype(np.int32)
        return Typed(Column(name, Kind.BOOLEAN, BOOLEAN_VALUES), codes)
    column = known or Column(name, part.kind)
    markers = with_markers(options.markers, {*column.markers, *part.markers})
    column = replace(column, name=name, markers=markers, seen_signs=part.signs)
    return Typed(column, part.values)


def _from_declared(name: str, part: Texts, options: ReadingOptions) -> Typed:
    originals = {
        spell(v): v for v in part.declared or () if spell(v) not in options.missing
    }
    markers = tuple(marker for marker in options.markers if marker not in originals)
    column = Column(name, Kind.CATEGORY, tuple(originals), markers, declared=True)
    codes = part.spread(read_array(column, part.values))
    classes = tuple(originals.values())
    is_typed = {type(value) for value in classes} in ({int}, {bool})
    return Typed(column, codes, as_label=(classes, codes) if is_typed else None)


def _is_unnamed_and_empty(source: Source, at: int, typed: Typed) -> bool:
    """Whether it is only the blank column that a separator at each line's end makes."""
    named = source.has_header and source.headings[at].strip()
    is_number = typed.column.kind is Kind.NUMBER
    return not named and is_number and bool(np.isnan(typed.array).all())


def _check_date_format(
    source: Source, typed: dict[int, Typed], options: ReadingOptions
) -> None:
    given = options.date_format
    if given and not any(given in t.column.date_formats for t in typed.values()):
        raise TreegenError(
            f"{source.title} has no column whose cells all fit "
            f"{option('date_format', given)}."
        )


def _notes(typed: list[Typed]) -> list[str]:
    columns = [t.column for t in typed]
    notes = [t.note for t in typed if t.note]
    if commas := [c.name for c in columns if c.number_format.decimal == ","]:
        notes.append(f"Read decimal commas in {list_names(commas)}.")
    for column in columns:
        if column.spellings:
            text, value = column.spellings[0]
            notes.append(
                f"Merged spellings in {column.name!r}, such as {text!r} into {value!r}."
            )
    return notes


def _with_categories(table: Table, chosen: set[int]) -> Table:
    if not chosen:
        return table
    schema, arrays = list(table.schema), list(table.arrays)
    for at in chosen:
        column = schema[at]
        if column.kind.is_ordered:
            texts = Texts.of(spell_values(column, arrays[at]))
            options = ReadingOptions(missing=column.markers)
            typed = TextColumn(column.name, texts, options).as_categories(set(), True)
            schema[at], arrays[at] = typed.column, typed.array
    names = {schema[at].name for at in chosen}
    return replace(
        table,
        schema=tuple(schema),
        arrays=tuple(arrays),
        kept=table.kept | names,
        doubts={name: why for name, why in table.doubts.items() if name not in names},
    )
