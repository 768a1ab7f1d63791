"""Regression trees against rpart, by five-fold cross-validation.

    python benchmarks/regression.py FOLDER --peers peers-regression.tsv

The peers file has a line for each table: its `path` within FOLDER, `rpart_r2` and
`rpart_leaves`.
"""

from pathlib import Path

import numpy as np
from comparing import parser_for, print_heads, print_row, read_peers, size_of, trials
from sklearn.metrics import r2_score

import treegen


def measure(table, seed, **options):
    """R squared over all rows, and the mean number of leaves."""
    truths, answers, leaves = [], [], []
    for tree, test, _ in trials(table, 5, seed, task="regression", **options):
        truths.append(test[tree.label].to_numpy())
        answers.append(tree.predict(test))
        leaves.append(size_of(tree))
    return r2_score(np.concatenate(truths), np.concatenate(answers)), np.mean(leaves)


def print_figures(name, figures):
    forms = ".4f", ".1f", ".4f", ".1f"
    print_row(name, *map(format, figures, forms, strict=True))


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--peers", type=Path, required=True)
    arguments = parser.parse_args()

    print_heads("Table", "R²", "Leaves", "rpart R²", "rpart leaves")
    results = []
    for name, peer in read_peers(arguments.peers).items():
        table = treegen.read_table(arguments.folder / name)
        own = measure(
            table,
            arguments.seed,
            effort=arguments.effort,
            algorithm=arguments.algorithm,
        )
        results.append((*own, float(peer["rpart_r2"]), float(peer["rpart_leaves"])))
        print_figures(Path(name).name.partition(".")[0], results[-1])
    means = np.mean(results, axis=0)
    means[1::2] = np.exp(np.log(np.array(results)[:, 1::2]).mean(axis=0))
    print_figures("Mean, geometric for leaves", means)


if __name__ == "__main__":
    main()
