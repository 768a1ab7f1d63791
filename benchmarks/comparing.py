"""What the comparisons with other learners share: folds, peers' results and tables."""

import argparse
import csv
import time
from pathlib import Path

import numpy as np

import treegen


def parser_for(script_doc):
    parser = argparse.ArgumentParser(description=script_doc.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--algorithm", default="compact")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--seed", type=int, default=0, help="of the folds")
    return parser


def read_peers(path):
    """The lines of a file of tab-separated values, by their first cell."""
    with path.open(newline="") as lines:
        rows = csv.DictReader(lines, delimiter="\t")
        return {next(iter(row.values())): row for row in rows}


def ignored_in(peer_row):
    return [name for name in peer_row.get("ignore", "").split(";") if name]


def trials(table, n_folds, seed, **options):
    """For each fold: the tree learned without it, its rows, and the CPU seconds.

    The label is the last column. Rows without one are left out.
    """
    label = table.schema[-1].name
    table = table.take(np.flatnonzero(table.frame[label].notna()))
    folds = np.random.RandomState(seed).permutation(len(table)) % n_folds
    for fold in range(n_folds):
        training = table.take(np.flatnonzero(folds != fold))
        start = time.process_time()
        tree = treegen.train(training, label=label, **options)
        seconds = time.process_time() - start
        yield tree, table.take(np.flatnonzero(folds == fold)).frame, seconds


def size_of(model):
    """A tree's leaves, or a scorecard's tests."""
    return model.n_tests if model.noun == "scorecard" else model.n_leaves


def is_right(tree, frame):
    return tree.predict(frame) == frame[tree.label].to_numpy()


def print_heads(*heads):
    print_row(*heads)
    print_row("---", *["---:"] * (len(heads) - 1))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
