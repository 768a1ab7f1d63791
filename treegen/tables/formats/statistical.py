"""The data files of Stata, SPSS and SAS."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pandas as pd

from treegen.columns.cells import spell
from treegen.columns.names import fold
from treegen.errors import TreegenError
from treegen.extras import require
from treegen.tables.formats.frames import open_frame
from treegen.tables.formats.source import Source
from treegen.tables.formats.statistical_dates import as_displayed
from treegen.tables.options import ReadingOptions, find_names


def open_statistical(
    stream: IO[bytes], name: str, format: str, options: ReadingOptions
) -> Source:
    """`format` picks pyreadstat's function, such as read_dta for "dta"."""
    library = require("pyreadstat", "stats", f"Reading {name}")
    try:
        read = getattr(library, f"read_{format}")
        # pyreadstat knows only some of the formats that make a number a date.
        frame, meta = read(
            stream, encoding=options.encoding, disable_datetime_conversion=True
        )
        labels = meta.variable_value_labels
        if format == "sas7bdat" and (catalog := _catalog_beside(stream)):
            sets = library.read_sas7bcat(catalog, encoding=options.encoding)[1]
            formats = meta.variable_to_label.items()
            labels = {n: sets.value_labels.get(own, {}) for n, own in formats}
    except (library.ReadstatError, library.PyreadstatError, UnicodeError) as error:
        raise TreegenError(f"Cannot read {name}: {error}.") from error
    as_text = dict(zip(map(fold, options.expected), options.expects_text, strict=True))
    numeric = find_names(options.numeric, list(frame))
    for at, column in enumerate(frame):
        if at in numeric:
            continue
        if own := labels.get(column):
            # Labels on only some values, such as the ends of a scale, leave it numbers.
            is_labelled = frame[column].dropna().isin([*own, ""]).all()
            if as_text.get(fold(column), is_labelled):
                frame[column] = _categories(frame[column], own)
        if frame[column].dtype.kind in "if":
            display = meta.original_variable_types[column] or ""
            frame[column] = as_displayed(frame[column].to_numpy(), display, format)
    return replace(open_frame(frame), name=name)


def _catalog_beside(stream: IO[bytes]) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    path = Path(str(getattr(stream, "name", "")))
    if not path.is_file():
        return None
    catalogs = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, catalogs), None)


def _categories(codes: pd.Series[Any], labels: Mapping[Any, str]) -> Any:
    """The labels in the order of their codes, without those that no row has."""
    used = sorted(set(codes.dropna()) - {""})
    texts = {code: labels.get(code) or spell(code) for code in used}
    return pd.Categorical(codes.map(texts), list(dict.fromkeys(texts.values())))
