"""Files with the same columns, as one table."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from treegen.columns.names import list_names
from treegen.errors import TreegenError
from treegen.files import printable_name
from treegen.tables.databases.urls import hide_passwords
from treegen.tables.formats.source import Block, Job, Source
from treegen.tables.locations import files_of


def open_several(
    pattern: Any, open_file: Callable[[str], AbstractContextManager[Source]]
) -> Source:
    paths = files_of(pattern)
    if not paths:
        if Path(pattern).expanduser().is_dir():
            raise TreegenError(
                f"Cannot read {pattern}: it is a folder with no Parquet files. Name "
                f'its tables with a pattern, such as "{Path(pattern, "*.csv")}".'
            )
        raise TreegenError(f"No file matches {hide_passwords(str(pattern))}.")
    with open_file(paths[0]) as first:
        names = first.names

    least_rows = first.least_rows
    for path in paths[1:]:
        with open_file(path) as source:
            least_rows += source.least_rows
            if odd := sorted(set(names) ^ set(source.names)):
                raise TreegenError(
                    f"{paths[0]} and {path} have different columns: only one has "
                    f"{list_names(odd)}."
                )

    def jobs() -> Iterator[Job]:
        for path in paths:
            with open_file(path) as source:
                position = {name: at for at, name in enumerate(source.names)}
                order = [position[name] for name in names]
                for job in source.jobs():
                    yield partial(_reordered, job, order)

    name = printable_name(Path(pattern).absolute())
    return replace(first, name=name, jobs=jobs, least_rows=least_rows)


def _reordered(job: Job, order: list[int]) -> Block:
    block = job()
    written = block.written

    def reorder(columns: list[Any]) -> list[Any]:
        return [columns[at] for at in order]

    return Block(
        reorder(block.columns), block.weights, written and (lambda: reorder(written()))
    )
