"""Run work on the cores that this process may use."""

import functools
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
# More threads than this would mostly wait for the interpreter's lock.
_MOST_WORKERS = 8
_limiting = threading.Lock()


@functools.cache
def cores() -> int:
    """The usable cores, honouring CPU affinity and a container's quota."""
    import joblib

    return int(joblib.cpu_count())


def map_ahead(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """`map` on threads, in order, never more than a few items ahead of the consumer."""
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_on_cores(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map`, for NumPy work in pieces too small for BLAS to share out well. Each piece gets one thread."""
    workers = min(cores(), _MOST_WORKERS)
    # BLAS's limit holds for the whole process, so only one caller at a time may set and restore it.
    if len(items) < 2 * workers or not _limiting.acquire(blocking=False):
        yield from map(function, items)
        return
    try:
        from threadpoolctl import ThreadpoolController

        one_thread = functools.partial(ThreadpoolController().limit, limits=1, user_api="blas")

        def limited(item: T) -> R:
            with one_thread():  # again, for a BLAS on OpenMP, whose limit holds for one thread only
                return function(item)

        with one_thread():
            yield from map_ahead(limited, items, workers)
    finally:
        _limiting.release()


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch
