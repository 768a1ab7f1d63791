"""The quality of probabilities against other learners, by five-fold cross-validation.

    python benchmarks/scores.py FOLDER --peers peers-scores.tsv --ignore peers.tsv

The peers file has a line for each table of two classes: its `path` within FOLDER, and
for each peer `NAME_auc`, `NAME_skill` and, for a single tree, `NAME_leaves`. Tables are
grouped by their folder. `--ignore` takes the peers file of accuracy.py.
"""

import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np
from comparing import (
    ignored_in,
    parser_for,
    print_heads,
    print_row,
    read_peers,
    size_of,
    trials,
)
from sklearn.metrics import r2_score, roc_auc_score

import treegen


def measure(table, seed, **options):
    """The mean AUC, the Brier skill over all rows, and the mean number of leaves."""
    truths, scores, leaves = [], [], []
    for tree, test, _ in trials(table, 5, seed, **options):
        truths.append(test[tree.label].to_numpy() == tree.classes[1])
        scores.append(tree.predict_proba(test)[:, 1])
        leaves.append(size_of(tree))
    auc = statistics.mean(map(roc_auc_score, truths, scores, strict=True))
    skill = r2_score(np.concatenate(truths), np.concatenate(scores))
    return auc, skill, statistics.mean(leaves)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--ignore", type=Path)
    arguments = parser.parse_args()
    ignored = read_peers(arguments.ignore) if arguments.ignore else {}

    print_heads("Table", "AUC", "Brier skill", "Leaves")
    results = defaultdict(list)
    for name, peers in read_peers(arguments.peers).items():
        path = arguments.folder / name
        ignore = ignored_in(ignored.get(path.stem, {}))
        auc, skill, leaves = measure(
            treegen.read_table(path),
            arguments.seed,
            ignore=ignore,
            effort=arguments.effort,
            algorithm=arguments.algorithm,
        )
        print_row(path.stem, f"{auc:.3f}", f"{skill:.3f}", f"{leaves:.1f}")
        results[path.parent.name, "treegen"].append((auc, skill, leaves))
        for peer in (key.removesuffix("_auc") for key in peers if key.endswith("_auc")):
            keys = (f"{peer}_{figure}" for figure in ("auc", "skill", "leaves"))
            figures = [float(peers.get(key, "nan")) for key in keys]
            results[path.parent.name, peer].append(figures)

    print()
    print_heads("Group", "Learner", "AUC", "Brier skill", "Leaves, geometric mean")
    for names, figures in results.items():
        auc, skill, leaves = np.transpose(figures)
        size = np.exp(np.log(leaves).mean())
        print_row(*names, f"{auc.mean():.4f}", f"{skill.mean():.4f}", f"{size:.1f}")


if __name__ == "__main__":
    main()
