"""Times one entrant on one table, in a process of its own. Prints JSON."""

import json
import sys
import time

import numpy as np

from benchmarks.speed.learners import LEARNERS
from benchmarks.speed.scorers import SCORERS
from benchmarks.speed.tables import made_up, training_and_test

_ENOUGH_SECONDS = 1.5
_MOST_RUNS = 7


def best_time(work):
    """The best of several runs. Work that is short runs at least twice."""
    times = []
    while len(times) < _MOST_RUNS and (sum(times[1:]) < _ENOUGH_SECONDS):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if times[0] > 2 * _ENOUGH_SECONDS:
            break
    return min(times), result


def main(entrant, table, label=None):
    if entrant in LEARNERS:
        training, test = training_and_test(table, label)
        seconds, predict = best_time(lambda: LEARNERS[entrant](training))
        answers = None if entrant.endswith("numbers") else predict(test)
    else:
        training, test = (
            made_up(f"{table.split('-')[0]}-100000", seed=1),
            made_up(table),
        )
        seconds, answers = best_time(SCORERS[entrant](training, test))
    right = None if answers is None else np.mean(answers == test["class"].to_numpy())
    print(json.dumps({"seconds": seconds, "accuracy": right}))


if __name__ == "__main__":
    main(*sys.argv[1:])
