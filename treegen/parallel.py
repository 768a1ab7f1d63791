"""Spreading work that releases the interpreter lock over the cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

_WORKER = "treegen-worker"


def thread_count() -> int:
    """`TREEGEN_THREADS`, else the cores that this process may use."""
    setting = os.environ.get("TREEGEN_THREADS", "")
    if setting.isdecimal() and int(setting) > 0:
        return int(setting)
    return os.process_cpu_count() or 1


def parallel_map[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], *, worthwhile: bool = True
) -> list[Result]:
    """Results in the order of `items`, so that threads never change an answer."""
    threads = thread_count() if worthwhile and len(items) > 1 else 1
    # A worker that waited for other workers could wait for ever.
    if threads == 1 or threading.current_thread().name.startswith(_WORKER):
        return [work(item) for item in items]
    pool = _pool(threads, os.getpid())
    if len(items) > threads:
        # After Ctrl-C or an error, `map` cancels what has not started.
        return list(pool.map(work, items))
    # Taking a share spares this thread the time that it takes to be woken.
    others = pool.map(work, items[1:])
    return [work(items[0]), *others]


@lru_cache(maxsize=1)
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a job may take less than starting a thread."""
    return ThreadPoolExecutor(threads, _WORKER)
