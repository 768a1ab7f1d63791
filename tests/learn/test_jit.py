"""Machine code is built once, and training goes on whatever becomes of the cache."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.support import ROOT
from treegen.learn.kernels import jit
from treegen.learn.kernels.partition import place_in_bins

SCRIPT = """
import sys
import numpy as np
from treegen.learn.kernels import jit
from treegen.learn.kernels.partition import place_in_bins

del jit.ENTRIES["treegen.learn.kernels.splits"]  # the slowest to build
if "waits" in sys.argv:
    jit._STEPS_TO_WAIT = 0
if "embedded" in sys.argv:
    sys.executable = "/no/such/server"
jit.expect(np.inf)
codes = np.zeros(3, np.uint16)
place_in_bins(np.array([0.5, np.nan, 1.5]), np.array([1.0, 2.0]), codes)
assert codes.tolist() == [1, 0, 2]
assert ("numba" in sys.modules) == ("embedded" in sys.argv)
print("compiled" if jit._native else "uncompiled")
"""
WAIT = "Compiling the learner for this machine, once. Until then, learning is slower.\n"


def a_run(cache, *arguments):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", SCRIPT, *arguments]
    result = subprocess.run(
        command, env=environment, cwd=ROOT, capture_output=True, text=True
    )
    return result.stdout.strip(), result.stderr


@pytest.mark.slow
def test_a_short_job_goes_on_uncompiled_and_leaves_the_cache_to_fill(tmp_path):
    assert a_run(tmp_path) == ("uncompiled", WAIT)
    for _ in range(600):
        if any(tmp_path.rglob("*.o.z")):
            break
        time.sleep(0.2)
    assert a_run(tmp_path) == ("compiled", "")


@pytest.mark.slow
def test_a_long_job_waits_and_a_damaged_file_is_built_again(tmp_path):
    assert a_run(tmp_path, "waits") == ("compiled", WAIT)
    (path,) = tmp_path.rglob("*.o.z")
    sound = path.read_bytes()
    for damaged in (sound[: len(sound) // 2], sound[:-9] + bytes(9)):
        path.write_bytes(damaged)
        assert a_run(tmp_path) == ("compiled", WAIT)
        assert a_run(tmp_path) == ("compiled", "")


@pytest.mark.slow
def test_a_program_that_embeds_python_builds_in_its_own_process(tmp_path):
    assert a_run(tmp_path, "embedded") == ("compiled", WAIT)
    assert a_run(tmp_path) == ("compiled", "")


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_is_named_and_done_without(tmp_path):
    # Not even root can make a folder inside a file.
    (tmp_path / "file").touch()
    way, messages = a_run(tmp_path / "file", "waits")
    assert way == "compiled"
    assert "Set NUMBA_CACHE_DIR" in messages


@pytest.mark.parametrize(
    "values", [np.ones(4, np.float32), np.ones(8)[::2], np.ones((4, 1))]
)
def test_machine_code_is_never_given_an_array_of_another_layout(monkeypatch, values):
    monkeypatch.setattr(jit, "UNCOMPILED_STEPS", -1)
    with pytest.raises(TypeError, match="needs Layout"):
        place_in_bins(values, np.array([1.0]), np.zeros(4, np.uint16))


def test_machine_code_reads_an_array_that_is_read_only(monkeypatch):
    monkeypatch.setattr(jit, "UNCOMPILED_STEPS", -1)
    values, codes = np.array([3.0, 1.0]), np.zeros(2, np.uint16)
    values.flags.writeable = False
    place_in_bins(values, np.array([1.0]), codes)
    assert codes.tolist() == [2, 1]
