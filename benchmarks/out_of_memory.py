"""Learn from Parquet files that are past the memory budget, beside LightGBM.

    python benchmarks/out_of_memory.py [--rows 50000000] [--lightgbm-rows 10000000]

The default table takes 8 GB in a temporary folder. LightGBM gets the first rows through
pandas, and its time and memory are scaled to the whole table. Each side is a process of
its own, timed from start to exit. Linux and macOS only.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

import treegen

COLUMNS, ROWS_PER_FILE, TEST_ROWS = 20, 1_000_000, 500_000

LIGHTGBM = """
import sys, lightgbm, pandas
frame = pandas.read_parquet(sys.argv[2:])
labels = frame.pop("label")
settings = {"objective": "binary", "num_leaves": 255, "learning_rate": 1, "verbose": -1}
lightgbm.train(settings, lightgbm.Dataset(frame, labels), 1).save_model(sys.argv[1])
"""


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    summary: str


def make_rows(n_rows: int, seed: int) -> pa.Table:
    """Rules, a slanted boundary and 5% of flipped labels. 14 columns are noise."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((COLUMNS, n_rows))
    label = np.where(x[0] > 0.5, x[1] + x[2] > 0, (x[3] < -0.4) | (x[4] * x[5] > 0.8))
    label ^= random.random(n_rows) < 0.05
    columns = {f"x{at}": values for at, values in enumerate(x)}
    return pa.table(columns | {"label": label.astype(np.int8)})


def write_files(folder: Path, n_rows: int) -> list[Path]:
    paths = []
    for number, start in enumerate(range(0, n_rows, ROWS_PER_FILE)):
        paths.append(folder / f"part-{number:04}.parquet")
        rows = make_rows(min(ROWS_PER_FILE, n_rows - start), seed=number + 1)
        pyarrow.parquet.write_table(rows, paths[-1], use_dictionary=["label"])
    return paths


def measure(*words: object) -> Run:
    """The better of two runs, as the first may wait for the new files to reach disk."""
    return min(run_once(*words) for _ in range(2))


def run_once(*words: object) -> Run:
    start = time.perf_counter()
    command = [sys.executable, *map(str, words)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        summary = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(summary)
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - start, usage.ru_maxrss * unit / 1e9, summary)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--lightgbm-rows", type=int, default=10_000_000)
    parser.add_argument("--memory", default="2GB")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = write_files(folder, given.rows)
        saved, model = folder / "tree.json", folder / "model.txt"
        words = ("train", folder / "*.parquet", "--memory", given.memory, "-o", saved)
        ours = measure("-m", "treegen", *words)
        some = paths[: max(given.lightgbm_rows // ROWS_PER_FILE, 1)]
        theirs = measure("-c", LIGHTGBM, model, *some)

        import lightgbm

        tree, booster = treegen.load(saved), lightgbm.Booster(model_file=model)
    test = make_rows(TEST_ROWS, seed=0).to_pandas()
    labels = test.pop("label")
    n_read = min(len(some) * ROWS_PER_FILE, given.rows)
    scale, passes = given.rows / n_read, re.search(r"(\d+) passes", ours.summary)
    print(ours.summary)
    print(
        f"{'':24}{'Rows':>12}{'Seconds':>9}{'Peak GB':>9}{'Passes':>8}{'Held out':>10}"
    )
    for title, rows, run, factor, n_passes, answers in (
        (
            "treegen",
            given.rows,
            ours,
            1,
            passes[1] if passes else 1,
            tree.predict(test),
        ),
        ("pandas and LightGBM", n_read, theirs, 1, 1, booster.predict(test) > 0.5),
        ("  scaled to all rows", given.rows, theirs, scale, 1, None),
    ):
        accuracy = "" if answers is None else f"{(answers == labels).mean():.2%}"
        print(
            f"{title:24}{rows:>12,}{run.seconds * factor:>9.1f}"
            f"{run.peak_gb * factor:>9.2f}{n_passes:>8}{accuracy:>10}"
        )


if __name__ == "__main__":
    main()
