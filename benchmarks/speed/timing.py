"""Running a process for its time and peak memory, and printing the comparison."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Result(NamedTuple):
    name: str
    seconds: float
    megabytes: float
    accuracy: float | None = None

    def __str__(self):
        accuracy = "" if self.accuracy is None else f", {100 * self.accuracy:.2f}%"
        return f"{self.name}: {self.seconds:.3g} s, {self.megabytes:,.0f} MB{accuracy}"


def _run(command, environment, statuses=(0,)):
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=errors,
            env=os.environ | environment,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if os.waitstatus_to_exitcode(status) not in statuses:
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
        return seconds, usage.ru_maxrss / 1024, output.read()


def whole_process(name, command, runs, statuses=(0,), **environment):
    """The best of up to `runs` runs; one is enough for a long one."""
    results = []
    while len(results) < runs and sum(result.seconds for result in results) < 10:
        results.append(Result(name, *_run(command, environment, statuses)[:2]))
    return min(results, key=lambda result: result.seconds)


def self_timed(name, command):
    _, megabytes, output = _run(command, {})
    return Result(name, megabytes=megabytes, **json.loads(output.splitlines()[-1]))


def entrant(name, table, label=None):
    command = [sys.executable, "-m", "benchmarks.speed.entrant", name, table]
    return self_timed(name, [*command, label] if label else command)


def report(work, target, races):
    """`races` yields a table's name, our result and the peers'. The fastest counts."""
    ratios = {}
    for table, ours, *peers in races:
        peer = min(peers, key=lambda result: result.seconds)
        ratios[table] = ratio = peer.seconds / ours.seconds
        verdict = "" if ratio >= target else " (missed)"
        print(
            f"| {work} | {table} | {ours} | {peer} | {ratio:.2f}x{verdict} |",
            flush=True,
        )
    if len(ratios) > 2:
        met = sum(ratio >= target for ratio in ratios.values())
        worst, median = min(ratios, key=ratios.get), statistics.median(ratios.values())
        print(
            f"| {work} | **{met} of {len(ratios)} reach {target}x** | | "
            f"| median {median:.2f}x, worst {ratios[worst]:.2f}x ({worst}) |",
            flush=True,
        )
