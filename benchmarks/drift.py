"""How often `treegen drift` raises a false alarm, and how often it finds a fault.

    python benchmarks/drift.py TABLE [TABLE ...]

Each table is shuffled. One model learns from the first tenth of its rows, and another
from the first half. Samples of the other rows are checked as they are, labels included,
and then with one tested column spoiled, or with the labels spoiled.
"""

import argparse
from collections import defaultdict

import numpy as np

import treegen

SIZES = (5, 30, 200, 1000, None)
SAMPLES = 10
FAULTS = {
    "all blank": lambda cells, rng: cells.where(np.zeros(len(cells), bool)),
    "a fifth blank": lambda cells, rng: cells.where(rng.random(len(cells)) > 0.2),
    "times 30, or renamed": lambda cells, rng: (
        cells * 30 if cells.dtype.kind == "f" else cells.astype(object) + " (new)"
    ),
}


def spoiled_labels(tree, rows, rng):
    """Faults that leave every tested column as it was."""
    labels = rows[tree.label].to_numpy()
    yield "labels shuffled", rng.permutation(labels)
    if not tree.classes:
        yield "labels up 15%", labels * 1.15
        yield "labels up 50%", labels * 1.5
        return
    counts = np.array(tree.training.weights)
    rare, usual = tree.classes[counts.argmin()], tree.classes[counts.argmax()]
    chances, is_rare = rng.random(len(rows)), labels == rare
    yield (
        "rare class doubled",
        np.where(chances < is_rare.mean() / (~is_rare).mean(), rare, labels),
    )
    yield "rare class halved", np.where(is_rare & (chances < 0.5), usual, labels)


def ends(model, rows):
    """The same for two rows only if they share a segment, or the sum of their bins."""
    return model.predict_raw(rows) if model.n_scores else model.apply(rows)


def trials(path, seed, options):
    """Pairs of what was tried and whether it happened."""
    table, rng = treegen.read_table(path), np.random.default_rng(seed)
    order = rng.permutation(len(table))
    for share in (0.1, 0.5):
        training, rest = np.split(order, [int(share * len(table))])
        tree = treegen.train(table.take(training), label=table.names[-1], **options)
        fresh = table.take(rest).frame
        for size in (size for size in SIZES if (size or 0) < len(fresh)):
            for at in range(min(SAMPLES, len(fresh) // size) if size else 1):
                rows = fresh[at * size : (at + 1) * size] if size else fresh
                name = f"False alarms, {size or 'all other'} rows"
                yield name, treegen.drift(tree, rows).drifted
        rows = fresh[:1000]
        for sample in (rows, fresh) if share == 0.5 else ():
            size = "up to 1,000" if sample is rows else "all other"
            for fault, labels in spoiled_labels(tree, sample, rng):
                found = treegen.drift(tree, sample.assign(**{tree.label: labels}))
                yield f"Named, {fault}, {size} rows", tree.label in found.at_fault
        for column in tree.columns[:8] if share == 0.5 else ():
            for fault, spoil in FAULTS.items():
                spoiled = rows.assign(**{column.name: spoil(rows[column.name], rng)})
                # Multiplying a column of 0 and 1 moves no row, and is no fault.
                if "blank" in fault or (ends(tree, spoiled) != ends(tree, rows)).any():
                    at_fault = treegen.drift(tree, spoiled).at_fault
                    yield f"Named, {fault}", column.name in at_fault
                    yield "Named a sound column", bool(set(at_fault) - {column.name})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--algorithm", default="compact")
    parser.add_argument("--link")
    parser.add_argument("--effort", default="normal")
    options = vars(parser.parse_args())
    tables, seeds, found = (
        options.pop("tables"),
        options.pop("seeds"),
        defaultdict(list),
    )
    for path in tables:
        for seed in seeds:
            for name, happened in trials(path, seed, options):
                found[name].append(happened)
    for name, outcomes in found.items():
        print(f"{name}: {sum(outcomes):,} of {len(outcomes):,}")


if __name__ == "__main__":
    main()
