"""numpy and Arrow release the interpreter's lock, so plain threads use every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from essreport import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8
_ROWS_IN_FLIGHT = 6_000_000
_FEWEST_ROWS_WORTH_THREADS = 100_000


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], rows_each: int, stage: str | None = None
) -> list[Result]:
    """`work` on each item, in order; the first error in that order is the one raised.

    `rows_each` is the size of the largest item. It caps the threads, so that more cores need no more memory.
    """
    threads = min(cores(), _MOST_THREADS, len(items), _ROWS_IN_FLIGHT // max(rows_each, 1))
    pool = ThreadPoolExecutor(max(threads, 1))
    try:
        if threads < 2 or rows_each * len(items) < _FEWEST_ROWS_WORTH_THREADS:
            pending = map(work, items)
        else:
            futures = [pool.submit(copy_context().run, work, item) for item in items]
            pending = map(lambda future: future.result(), futures)  # noqa: C417
        results = []
        for result in pending:
            results.append(result)
            if stage:
                progress.advance(stage, len(results), len(items))
        return results
    finally:
        pool.shutdown(cancel_futures=True)
