"""How often `--recall` holds on new rows.

    python benchmarks/recall.py TABLE=LABEL [TABLE=LABEL ...] --seeds 21 22 23

A default model learns from 60% of each shuffled table. The other rows show how much of
the smaller class it catches, for each recall that is asked for.
"""

import argparse

import numpy as np

import treegen

RECALLS = (0.5, 0.7, 0.8, 0.9)


def surpluses(path, label, seed, algorithm):
    """The recall on new rows, less the one asked for."""
    table = treegen.read_table(path)
    order = np.random.default_rng(seed).permutation(len(table))
    training, rest = np.split(order, [int(0.6 * len(table))])
    model = treegen.train(table.take(training), label=label, algorithm=algorithm)
    rare = model.classes[np.argmin(model.training.weights)]
    fresh = table.take(rest).frame
    wanted = fresh[fresh[label] == rare]
    for recall in RECALLS:
        yield (model.predict(wanted, recall={rare: recall}) == rare).mean() - recall


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=[21])
    parser.add_argument("--algorithm", default="compact")
    given = parser.parse_args()
    found = np.array(
        [
            surplus
            for table in given.tables
            for seed in given.seeds
            for surplus in surpluses(*table.rsplit("=", 1), seed, given.algorithm)
        ]
    )
    print(f"Reached in {(found >= 0).sum()} of {len(found)} trials.")
    points = 100 * found
    print(f"Surplus in points: mean {points.mean():.1f}, least {points.min():.1f}")


if __name__ == "__main__":
    main()
