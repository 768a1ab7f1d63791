"""How often the summary is right that a scorecard would be more accurate.

    python benchmarks/hint.py FOLDER --peers peers-scores.tsv peers-regression.tsv

A default tree and a card learn from 70% of each table that the peers files list. The
card is clearly better if, on the other rows, it gains 0.01 in AUC or 0.02 in R squared.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from comparing import parser_for, print_heads, print_row, read_peers
from sklearn.metrics import r2_score, roc_auc_score

import treegen


def quality(model, rows):
    """In units of a clear gain."""
    truths = rows[model.label].to_numpy()
    if not model.classes:
        return r2_score(truths, model.predict(rows)) / 0.02
    shares = model.predict_proba(rows)[:, 1]
    return roc_auc_score(truths == model.classes[1], shares) / 0.01


def trial(table, seed, **options):
    """Whether there is a hint, and what the card gains."""
    label, notes = table.schema[-1].name, []
    order = np.random.default_rng(seed).permutation(
        np.flatnonzero(table.frame[label].notna())
    )
    training, rest = map(table.take, np.split(order, [int(0.7 * len(order))]))
    tree = treegen.train(training, label=label, on_note=notes.append, **options)
    card = treegen.train(training, label=label, algorithm="scorecard", **options)
    gain = quality(card, rest.frame) - quality(tree, rest.frame)
    return "A scorecard is likely" in notes[-1], gain


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--peers", nargs="+", type=Path, required=True)
    arguments = parser.parse_args()
    outcomes = Counter()
    for peers in arguments.peers:
        for name, peer in read_peers(peers).items():
            task = "regression" if "rpart_r2" in peer else "classification"
            table = treegen.read_table(arguments.folder / name)
            is_hinted, gain = trial(table, arguments.seed, task=task)
            outcomes[is_hinted, int(gain > 0) + int(gain >= 1)] += 1
    print_heads("Hint", "Card clearly better", "A little better", "No better")
    for is_hinted in (True, False):
        print_row(is_hinted, *(outcomes[is_hinted, grade] for grade in (2, 1, 0)))


if __name__ == "__main__":
    main()
