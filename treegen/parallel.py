"""Spreading work that releases the interpreter lock over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """`TREEGEN_THREADS`, else the cores that this process may use."""
    setting = os.environ.get("TREEGEN_THREADS", "")
    if setting.isdecimal() and int(setting) > 0:
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], *, worthwhile: bool = True
) -> list[Result]:
    """Results in the order of `items`, so that threads never change an answer."""
    threads = min(thread_count(), len(items)) if worthwhile else 1
    if threads <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, items))
    finally:
        # After Ctrl-C or an error, nobody wants the rest.
        pool.shutdown(wait=False, cancel_futures=True)
