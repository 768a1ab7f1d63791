"""Accuracy and size against other learners, by ten-fold cross-validation.

    python benchmarks/accuracy.py FOLDER --peers peers.tsv

FOLDER holds tables whose last column is the label. The optional peers file has a line
for each: `dataset`, `ignore` (columns to leave out, between semicolons), and for each
peer `NAME_accuracy` and `NAME_leaves`, measured on the same folds.
"""

import statistics
from pathlib import Path

from comparing import (
    ignored_in,
    is_right,
    parser_for,
    print_heads,
    print_row,
    read_peers,
    trials,
)

import treegen
from treegen.tree.simplify import simplify


def cross_validate(table, seed, **options):
    """The percentage right over all rows, and the mean leaves once merged."""
    right, leaves = 0, []
    for tree, test, _ in trials(table, 10, seed, **options):
        right += is_right(tree, test).sum()
        leaves.append(simplify(tree).n_leaves)
    return 100 * right / len(table), statistics.mean(leaves)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--against", default="c50", help="the peer to show by table")
    arguments = parser.parse_args()
    peers = read_peers(arguments.peers) if arguments.peers else {}
    options = {"algorithm": arguments.algorithm, "effort": arguments.effort}
    peer = arguments.against

    heads = ["Table", "Rows", "Accuracy", "Leaves"]
    heads += [f"{peer} accuracy", f"{peer} leaves", "Difference"] if peers else []
    print_heads(*heads)
    results = {"treegen": []}
    for path in sorted(arguments.folder.iterdir()):
        known = peers.get(path.stem, {})
        ignore = ignored_in(known)
        table = treegen.read_table(path)
        accuracy, leaves = cross_validate(
            table, arguments.seed, ignore=ignore, **options
        )
        results["treegen"].append((accuracy, leaves))
        for name in (k[: -len("_leaves")] for k in known if k.endswith("_leaves")):
            pair = float(known[f"{name}_accuracy"]), float(known[f"{name}_leaves"])
            results.setdefault(name, []).append(pair)
        cells = [path.stem, f"{len(table):,}", f"{accuracy:.2f}", f"{leaves:.1f}"]
        if known:
            theirs, size = results[peer][-1]
            cells += [f"{theirs:.2f}", f"{size:.1f}", f"{accuracy - theirs:+.2f}"]
        print_row(*cells)

    print()
    print_heads("Learner", "Mean accuracy", "Leaves, geometric mean")
    for name, pairs in results.items():
        accuracies, sizes = zip(*pairs, strict=True)
        mean, size = statistics.mean(accuracies), statistics.geometric_mean(sizes)
        print_row(name, f"{mean:.2f}", f"{size:.2f}")


if __name__ == "__main__":
    main()
