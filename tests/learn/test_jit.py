"""Small tables never load Numba, and learning goes on whatever becomes of its cache."""

import os
import subprocess
import sys

from tests.support import DATA, ROOT

ONE_KERNEL = """
import sys
import numpy as np
from treegen.learn.kernels import jit
from treegen.learn.kernels.partition import place_in_bins

jit.expect(np.inf)
if "slow" in sys.argv:
    jit._SECONDS_BEFORE_NOTICE = 0
codes = np.zeros(3, np.uint16)
place_in_bins(np.array([0.5, np.nan, 1.5]), np.array([1.0, 2.0]), codes)
assert codes.tolist() == [1, 0, 2]
(kernel,) = jit._compiled.values()
print("loaded" if kernel.stats.cache_hits else "compiled")
"""


def python(script, *arguments, **environment):
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result


def test_the_sample_tables_do_not_load_numba():
    script = "import sys, treegen; treegen.train(sys.argv[1]); print(*sys.modules)"
    for name in ("mushrooms.csv", "tennis.csv"):
        assert "numba" not in python(script, DATA / name).stdout.split()


def test_a_long_compile_is_announced_and_a_damaged_cache_is_replaced(tmp_path):
    first = python(ONE_KERNEL, "slow", NUMBA_CACHE_DIR=tmp_path)
    assert first.stdout == "compiled\n"
    assert "Compiling the learner" in first.stderr
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:200])
    ways = [python(ONE_KERNEL, NUMBA_CACHE_DIR=tmp_path).stdout for _ in range(3)]
    assert (ways[0], ways[-1]) == ("compiled\n", "loaded\n")


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    # Not even root can make a folder inside a file.
    (tmp_path / "file").touch()
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    result = python(ONE_KERNEL, NUMBA_CACHE_DIR=tmp_path / "file", **only_there)
    assert result.stdout == "compiled\n"
