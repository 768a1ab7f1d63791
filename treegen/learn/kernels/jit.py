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
Record = TypeVar("Record", bound=type)

# Uncompiled work is counted in steps of about half a microsecond. A process stays
# uncompiled until that has cost half as much as loading machine code would.
UNCOMPILED_STEPS = 40_000
# Where that has yet to be built, a job of this many starts the builders. Only a call of
# more than the second figure waits for them.
_STEPS_TO_BUILD, _STEPS_TO_WAIT = 1_000_000, 5_000_000
# Compiled work is counted in cells of a nanosecond or two.
_CELLS_WORTH_A_THREAD = 60_000
# Jobs stay short because Ctrl-C only takes effect between them.
_CELLS_PER_JOB = 50_000_000

# What Numba compiles for each kernel; and by module, the kernels that `run` may call.
SOURCES: dict[Callable[..., Any], Callable[..., Any]] = {}
ENTRIES: dict[str, list[Callable[..., None]]] = {}

_BY_ELEMENT: set[type] = set()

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


def by_element(record: Record) -> Record:
    """Mark a named tuple of flat arrays that kernels read one element at a time.

    Uncompiled, they get it as memory views, whose plain numbers are far faster.
    """
    _BY_ELEMENT.add(record)
    return record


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
    if _steps_taken > UNCOMPILED_STEPS and (native := _machine_code(function, steps)):
        parallel_map(lambda job: native(arguments(job)), _jobs(cells))
    else:
        function(*map(_viewed, arguments(slice(0, _count(cells)))))


def load(module: str) -> None:
    """Make a module's entries run compiled, waiting for a build if need be."""
    from treegen.learn.kernels.native.linking import link

    with _lock:
        if ENTRIES[module][0] in _native:
            return
        if (code := cache.read(module)) is None:
            from treegen.learn.kernels.native.builders import wait_for

            code = wait_for(module)
        _native.update(zip(ENTRIES[module], link(code, ENTRIES[module]), strict=True))


def _machine_code(
    function: Callable[..., None], steps: float
) -> Callable[[Sequence[Any]], None] | None:
    """None while it is being built, or is not worth building."""
    module = function.__module__
    if function not in _native:
        if not _is_ready(module) and not _is_worth_waiting(module, steps):
            return None
        load(module)
    return _native[function]


def _is_ready(module: str) -> bool:
    return ENTRIES[module][0] in _native or cache.has_code(module)


def _is_worth_waiting(module: str, steps: float) -> bool:
    if _steps_taken < _STEPS_TO_BUILD:
        return False
    from treegen.learn.kernels.native import builders

    # The other modules of its package will be needed too.
    with _lock:
        for other in ENTRIES:
            if other.startswith(module.rpartition(".")[0]) and not _is_ready(other):
                builders.start(other)
        return steps > _STEPS_TO_WAIT or builders.has_finished(module)


def _viewed(argument: Any) -> Any:
    if type(argument) not in _BY_ELEMENT:
        return argument
    return argument._make(getattr(field, "data", field) for field in argument)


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
