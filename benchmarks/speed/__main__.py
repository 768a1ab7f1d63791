"""Times treegen and its peers in turn, and prints the ratios as a Markdown table."""

import argparse
import csv
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import commands
from benchmarks.speed.timing import entrant, report, self_timed, whole_process

HERE = Path(__file__).parent
MUSHROOMS = HERE.parent.parent / "data" / "mushrooms.csv"
MILLION = ("numbers-1000000", "mixed-1000000")
FIRST_TABLES = ("german-credit.csv", "telco-churn.csv", "winequality-red.csv")
PREPARE = """
import numpy, treegen
from treegen.learn.kernels import jit
jit.expect(numpy.inf)
table = {"x": numpy.arange(99.0), "y": numpy.arange(99) % 7 > 2}
for algorithm in ("compact", "c45"):
    treegen.train(table, algorithm=algorithm)
"""
TREEGEN = (sys.executable, "-m", "treegen")


def public_tables(data, least_rows=0):
    """The path and label of each table in the manifest that can be learned from."""
    if data is None:
        return
    with (data / "MANIFEST.tsv").open(newline="") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            folder, size = row["path"].split("/")[0], int(row["rows"])
            if folder != "arff" and int(row["columns"]) > 1 and size >= least_rows:
                label = None if row["label"].startswith("(") else row["label"]
                yield data / row["path"], label


def is_regression(path):
    return path.parent.name == "regression"


def uci_tables(data, least_rows=0):
    return [p for p, _ in public_tables(data, least_rows) if p.suffix == ".arff"]


def as_csv(scratch, expression):
    """Written by another process, whose memory our children then do not inherit."""
    path = scratch / "table.csv"
    code = "from benchmarks.speed.tables import *\n"
    code += f"{expression}.to_csv({str(path)!r}, index=False)"
    subprocess.run([sys.executable, "-c", code], check=True)
    return path


def compile_race(name, table, peers_table, *options, runs=2):
    command = [*TREEGEN, "compile", table, *options]
    script = [sys.executable, HERE / "script.py", peers_table]
    script += ["--regression"] * is_regression(Path(table))
    return (
        name,
        whole_process("treegen", command, runs),
        whole_process("script", script, runs),
    )


def race(tables, *names):
    return (
        (Path(table).name, *(entrant(name, table) for name in names))
        for table in tables
    )


def first_run(name, table, scratch):
    """With nothing compiled."""
    cache = Path(tempfile.mkdtemp(dir=scratch))
    command = [*TREEGEN, "compile", table]
    result = whole_process("treegen", command, 1, NUMBA_CACHE_DIR=str(cache))
    print(f"| compile, first run | {name} | {result} | | |", flush=True)


def time_compile(arguments, scratch):
    first_run("mushrooms", MUSHROOMS, scratch)
    report("compile", 3, [compile_race("mushrooms", MUSHROOMS, MUSHROOMS, runs=5)])
    for path, _ in public_tables(arguments.data):
        if path.name in FIRST_TABLES:
            first_run(path.name, path, scratch)
    for name in ("numbers-100000", "mixed-100000", *MILLION):
        table = as_csv(scratch, f"made_up({name!r}).round(5)")
        if name == "numbers-100000":
            first_run(name, table, scratch)
        report("compile", 5, [compile_race(name, table, table, runs=3)])


def time_compile_public(arguments, scratch):
    def races():
        for path, label in public_tables(arguments.data):
            # The script gets a clean copy, as it cannot read most of these files.
            clean = as_csv(scratch, f"clean_frame({str(path)!r}, {label!r})")
            yield compile_race(
                path.name, path, clean, *(["--label", label] if label else [])
            )

    report("compile", 2, races())


def time_million(arguments, scratch):
    for table in MILLION:
        ours = entrant("treegen fast 255", table)
        report("train fast", 3, [(table, ours, entrant("LightGBM 255", table))])
        report("train fast", 20, [(table, ours, entrant("scikit-learn 255", table))])


def time_fast(arguments, scratch):
    tables = [p for p, _ in public_tables(arguments.data, 5000) if not is_regression(p)]
    report("train fast", 2, race(tables, "treegen fast", "scikit-learn", "YDF"))


def time_default(arguments, scratch):
    report(
        "train", 2, race(uci_tables(arguments.data), "treegen", "scikit-learn tuned")
    )


def time_regression(arguments, scratch):
    names = "treegen numbers", "scikit-learn numbers"
    races = (
        (path.name, *(entrant(name, path, label) for name in names))
        for path, label in public_tables(arguments.data)
        if is_regression(path)
    )
    report("train numbers", 2, races)


def time_c45(arguments, scratch):
    j48 = ["java", "-cp", arguments.weka, HERE / "TimeJ48.java"]
    races = (
        (path.stem, entrant("treegen c45", path), self_timed("J48", [*j48, path]))
        for path in uci_tables(arguments.data, 5000)
    )
    report("train c45", 2, races)


def time_scoring(arguments, scratch):
    rows = ("numbers-100000", "mixed-100000")
    report("raw rows", 2, race(rows, "treegen Python", "m2cgen Python"))
    report("predict", 2, race(MILLION, "treegen predict", "scikit-learn pipeline"))
    report(
        "10,000 leaves", 2, race(["numbers-10"], "treegen generate", "m2cgen generate")
    )


def time_sql(arguments, scratch):
    for engine, table in itertools.product(("DuckDB", "SQLite"), MILLION):
        peer = entrant(f"orbital {engine}", table)
        for ours in (f"treegen {engine}", f"treegen plain {engine}"):
            report("SQL", 2, [(table, entrant(ours, table), peer)])


def time_scaling(arguments, scratch):
    tables = [
        "numbers-100000",
        "numbers-100000-200",
        "numbers-1000000",
        "numbers-10000000",
    ]
    for name in ("treegen fast", "treegen"):
        for table in tables:
            print(f"| scaling | {table} | {entrant(name, table)} | | |", flush=True)


def time_commands(arguments, scratch):
    public = {path.name: path for path, _ in public_tables(arguments.data)}
    for line in commands.timed(scratch, public.get("adult.data")):
        print(line, flush=True)


def main():
    parts = {
        k[len("time_") :]: v for k, v in globals().items() if k.startswith("time_")
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="public tables, with a MANIFEST.tsv")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    arguments = parser.parse_args()
    # The learner is compiled once. Only the "first run" lines are to pay for that.
    subprocess.run([sys.executable, "-c", PREPARE], check=True)
    print("| Work | Table | treegen | Peer | Ratio |\n| --- | --- | --- | --- | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.only:
            parts[part](arguments, Path(scratch))


main()
