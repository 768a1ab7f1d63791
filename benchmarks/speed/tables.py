"""The tables that are timed: files, and made-up ones named like `mixed-1000000`."""

from pathlib import Path

import numpy as np


def made_up(name, seed=0):
    """`KIND-ROWS[-COLUMNS]`: a noisy rule on a few columns; the label is `class`."""
    import pandas as pd

    kind, n_rows, n_columns, *_ = *name.split("-"), 20
    n_rows, random = int(n_rows), np.random.default_rng(seed)
    columns = {f"x{at}": random.normal(size=n_rows) for at in range(int(n_columns))}
    x = list(columns.values())
    score = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + random.normal(0, 0.5, n_rows)
    if kind == "mixed":
        for at, n_values in enumerate([2, 3, 5, 8, 12, 30, 50, 100]):
            codes = random.integers(n_values, size=n_rows)
            names = pd.array([f"v{code}" for code in range(n_values)], dtype="str")
            columns[f"x{at + 12}"] = names.take(codes)
            score += np.cos(7.0 * codes) * (at % 3 == 0)
        x[1][random.random(n_rows) < 0.1] = np.nan
    return pd.DataFrame({**columns, "class": (score > 0).astype(int)}, copy=False)


def clean_frame(path, label=None):
    """A file as treegen reads it, without identifiers; the label is `class`."""
    import pandas as pd

    import treegen
    from treegen.tables.roles.assignment import assign_roles

    table = treegen.read_table(path)
    examples = assign_roles(table, label)
    frame = table.frame[table.frame[examples.label].notna()]
    columns = {column.name: frame[column.name] for column in examples.columns}
    for name, series in columns.items():
        if series.dtype.kind in "bM":
            columns[name] = series.astype("int64", errors="ignore")
    return pd.DataFrame({**columns, "class": frame[examples.label]})


def training_and_test(name, label=None):
    if not Path(name).exists():
        kind, _, *width = name.split("-")
        return made_up(name), made_up("-".join([kind, "100000", *width]), seed=1)
    frame = clean_frame(name, label).sample(frac=1, random_state=0)
    held = len(frame) // 10
    return frame.iloc[held:], frame.iloc[:held]
