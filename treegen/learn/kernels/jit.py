"""One source for each loop, run as Python on small work and by Numba on large.

Importing Numba takes longer than learning a small table, so a process starts without
it. Both ways give the same bits, and the switch can come at any call.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from treegen.columns.arrays import Array
from treegen.parallel import parallel_map, thread_count

# Uncompiled work is counted in steps of about half a microsecond. A process stays
# uncompiled until that has cost half as much as loading Numba would.
UNCOMPILED_STEPS = 500_000
# Compiled work is counted in cells of a nanosecond or two.
_CELLS_WORTH_A_THREAD = 60_000
# Jobs stay short because Ctrl-C only takes effect between them.
_CELLS_PER_JOB = 50_000_000
# Loading from the cache takes less than this.
_SECONDS_BEFORE_NOTICE = 2
# With NumPy's rules, a division needs no test for zero.
_OPTIONS = {"nogil": True, "error_model": "numpy"}

# What Numba compiles for each kernel.
_sources: dict[Callable[..., Any], Callable[..., Any]] = {}
_compiled: dict[Callable[..., Any], Any] = {}
_lock = threading.Lock()
_steps_taken = 0.0


class Alike(NamedTuple):
    """In place of an array of costs, for items that all cost the same."""

    n_items: int
    cells: float


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Let `run` and other kernels call `function`, compiled or not."""
    _sources[function] = function
    return function


def compiles_as[Function: Callable[..., Any]](
    loop: Callable[..., Any],
) -> Callable[[Function], Function]:
    """Mark the NumPy form of a loop over rows. Numba compiles `loop` in its place."""

    def mark(function: Function) -> Function:
        _sources[function] = loop
        return function

    return mark


def expect(steps: float) -> None:
    """Announce work ahead, so that a long job does not start uncompiled."""
    global _steps_taken
    if _steps_taken + steps > UNCOMPILED_STEPS:
        _steps_taken += steps


def run(
    function: Callable[..., None],
    arguments: Callable[[slice], Sequence[Any]],
    cells: Array | Alike,
    steps: float,
) -> None:
    """Call a kernel on slices of some items, on every core if that pays.

    `cells` is the compiled cost of each item, and `steps` the uncompiled cost of all.
    """
    global _steps_taken
    _steps_taken += steps
    if _steps_taken <= UNCOMPILED_STEPS:
        function(*arguments(slice(0, _count(cells))))
        return
    with _lock:
        if function not in _compiled:
            _compiled[function] = _compile(function, arguments(slice(0, 0)))
    parallel_map(lambda job: _compiled[function](*arguments(job)), _jobs(cells))


def _compile(function: Callable[..., None], example: Sequence[Any]) -> Any:
    import numba

    for each in _sources:
        _make_callable(each)
    source, types = _sources[function], tuple(map(numba.typeof, example))
    notice = threading.Timer(_SECONDS_BEFORE_NOTICE, _explain_the_wait)
    notice.start()
    try:
        cached = numba.njit(source, cache=True, **_OPTIONS)
        cached.compile(types)
        return cached
    except Exception:
        # The cache cannot be written, or a damaged file fails in any way that
        # unpickling can. Recompiling empties the cache for the next process.
        with suppress(Exception):
            numba.njit(source, cache=True).recompile()
        uncached = numba.njit(source, **_OPTIONS)
        uncached.compile(types)
        return uncached
    finally:
        notice.cancel()


@cache
def _make_callable(function: Callable[..., Any]) -> None:
    """Have Numba compile the source of `function` wherever a kernel calls it."""
    from numba.extending import overload

    options = {**_OPTIONS, "forceinline": True}
    overload(function, jit_options=options, strict=False)(lambda *_: _sources[function])


@cache
def _explain_the_wait() -> None:
    logging.getLogger("treegen").warning(
        "Compiling the learner for this machine. Later runs will not wait for that."
    )


def _count(cells: Array | Alike) -> int:
    return cells.n_items if isinstance(cells, Alike) else len(cells)


def _jobs(cells: Array | Alike) -> list[slice]:
    total = cells.n_items * cells.cells if isinstance(cells, Alike) else cells.sum()
    count = int(total // _CELLS_WORTH_A_THREAD)
    if count > 1:
        count = max(min(thread_count(), count), int(total // _CELLS_PER_JOB))
    if count <= 1:
        return [slice(0, _count(cells))]
    shares = np.arange(1, count) / count
    if isinstance(cells, Alike):
        inner = (shares * cells.n_items).astype(np.intp)
    else:
        inner = np.searchsorted(np.cumsum(cells) - cells / 2, shares * total)
    edges = sorted({0, *inner.tolist(), _count(cells)})
    return list(starmap(slice, pairwise(edges)))
