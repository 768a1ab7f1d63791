"""Clean CSV files, ARFF files and pandas frames in; a table out."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from treegen.tables.table import Table
from treegen.tree.arrays import read_array
from treegen.tree.cells import spell
from treegen.tree.columns import BLANKS, Column, Kind


def read_table(source: Any, *, categorical: Any = (), **reading: Any) -> Table:
    import pandas as pd

    if isinstance(source, Table):
        return source
    name = ""
    if not isinstance(source, pd.DataFrame):
        name = Path(source).name
        if name.endswith(".arff"):
            source = _arff(Path(source))
        else:
            source = pd.read_csv(source, float_precision="round_trip")
    schema, arrays = [], []
    for title, raw in source.items():
        if isinstance(raw.dtype, pd.CategoricalDtype):
            values = tuple(map(spell, raw.cat.categories))
            column = Column(str(title), Kind.CATEGORY, values, (), declared=True)
        elif raw.dtype.kind in "iuf" and title not in categorical:
            column = Column(str(title), Kind.NUMBER)
        else:
            values = tuple(sorted(set(map(spell, raw.dropna().unique())) - {*BLANKS}))
            column = Column(str(title), Kind.CATEGORY, values)
        schema.append(column)
        arrays.append(np.asarray(read_array(column, raw)))
    return Table(tuple(schema), tuple(arrays), name=name)


def _arff(path: Path) -> Any:
    import arff
    import pandas as pd

    text = path.read_text("latin-1").replace("\t", " ")
    read = arff.loads(re.sub(r"(?i)integer *\[.*\]", "real", text))
    return pd.DataFrame(
        {
            name: pd.Categorical(cells, kind)
            if isinstance(kind, list)
            else np.array(cells, dtype=float)
            for (name, kind), cells in zip(
                read["attributes"], zip(*read["data"], strict=True), strict=True
            )
        }
    )
