# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "lleaves", "llvmlite==0.43.*", "scikit-learn", "tl2cgen", "treelite<5"
# ]
# ///
"""Times lleaves or tl2cgen, which need an older Python and llvmlite than treegen does.

It reads the files that `entrants` wrote, and prints the fields of a `Timing`.
"""

import os
import pickle
import sys
import time
from pathlib import Path

import numpy as np


def by_lleaves(rows):
    import lleaves

    model = lleaves.Model("model.txt")
    model.compile()
    return lambda: model.predict(rows, n_jobs=1) > 0.5


def by_tl2cgen(rows):
    import tl2cgen
    import treelite

    forest = pickle.loads(Path("model.pickle").read_bytes())
    model = treelite.sklearn.import_model(forest)
    # In one file, a default forest takes gcc more memory than most machines have.
    files = {"parallel_comp": len(forest)}
    tl2cgen.export_lib(model, "gcc", "./peer.so", files, nthread=1)
    predictor = tl2cgen.Predictor(str(Path("peer.so").resolve()), nthread=1)
    matrix = tl2cgen.DMatrix(rows, dtype="float64")
    return lambda: predictor.predict(matrix).argmax(axis=-1)


if __name__ == "__main__":
    start = sum(os.times()[:4])
    work = {"lleaves": by_lleaves, "tl2cgen": by_tl2cgen}[sys.argv[1]](
        np.load("rows.npy")
    )
    build, times = sum(os.times()[:4]) - start, []
    for _ in range(30):
        start = time.process_time()
        labels = work()
        times.append(time.process_time() - start)
    print(f"\n{min(times)} {labels.sum()} {build}")
