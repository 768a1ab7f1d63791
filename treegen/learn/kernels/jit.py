"""One source for each loop, run as Python on small work and as machine code on large.

Both ways give the same bits, so the switch can come at any call. Kernels allocate
nothing, raise nothing, and use only what Numba's nopython mode supports.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from treegen.columns.arrays import Array
from treegen.learn.kernels.native import cache
from treegen.parallel import parallel_map, thread_count

Function = TypeVar("Function", bound=Callable[..., Any])

# Uncompiled work is counted in steps of under a microsecond. A process stays
# uncompiled until that has cost about as much as loading machine code would.
UNCOMPILED_STEPS = 100_000
# Where that has yet to be built, it stays so for this many times as long: a second.
_PATIENCE = 15
# Compiled work is counted in cells of a nanosecond or two.
_CELLS_WORTH_A_THREAD = 60_000
# Jobs stay short because Ctrl-C only takes effect between them.
_CELLS_PER_JOB = 50_000_000

# What Numba compiles for each kernel; and by module, the kernels that `run` may call.
SOURCES: dict[Callable[..., Any], Callable[..., Any]] = {}
ENTRIES: dict[str, list[Callable[..., None]]] = {}

_lock = threading.Lock()
_native: dict[Callable[..., None], Callable[[Sequence[Any]], None]] = {}
_steps_taken = 0.0


class Alike(NamedTuple):
    """In place of an array, for items that all cost the same."""

    n_items: int
    cells: float


def kernel(function: Function) -> Function:
    """Let other kernels call `function`, compiled or not."""
    SOURCES[function] = function
    return function


def entry(function: Function) -> Function:
    """Let `run` call `function`. Its annotations must give each array's layout."""
    SOURCES.setdefault(function, function)
    ENTRIES.setdefault(function.__module__, []).append(function)
    return function


def compiles_as(loop: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark the NumPy form of a loop over rows. Numba compiles `loop` in its place."""

    def mark(function: Function) -> Function:
        SOURCES[function] = loop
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
    if _steps_taken <= UNCOMPILED_STEPS or (
        _steps_taken <= _PATIENCE * UNCOMPILED_STEPS
        and not cache.is_built(function.__module__)
    ):
        function(*arguments(slice(0, _count(cells))))
    else:
        native = _native.get(function) or load(function)
        parallel_map(lambda job: native(arguments(job)), _jobs(cells))


def load(function: Callable[..., None]) -> Callable[[Sequence[Any]], None]:
    """The machine code of an entry. Those in its package are loaded with it."""
    from treegen.learn.kernels.native.linking import link

    package = function.__module__.rpartition(".")[0]
    modules = [name for name in ENTRIES if name.startswith(package)]
    with _lock:
        if function not in _native:
            for name, code in zip(modules, cache.object_files(modules), strict=True):
                _native.update(
                    zip(ENTRIES[name], link(code, ENTRIES[name]), strict=True)
                )
    return _native[function]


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
    return list(map(slice, edges, edges[1:]))
