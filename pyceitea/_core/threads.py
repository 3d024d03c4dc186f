"""Parallel work whose result does not depend on the number of threads.

Work is cut into fixed pieces, and each piece runs on one BLAS and one OpenMP thread. No native
thread pool is started, so a process can still fork afterwards, as R's ``mclapply`` does.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from numbers import Integral
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

DEFAULT_MAX_THREADS = 8

_state = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """Threads for ``n_jobs``: ``None`` is the available cores up to 8, and -1 is all of them."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if n_jobs is None:
        return min(cores, DEFAULT_MAX_THREADS)
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs={n_jobs!r} must be a number of threads, or -1 for all cores.")
    return int(n_jobs) if n_jobs > 0 else max(cores + 1 + int(n_jobs), 1)


@lru_cache(maxsize=1)
def _controller(n_modules: int) -> ThreadpoolController:
    """Finding the native pools is slow, so it is redone only after an import."""
    return ThreadpoolController()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread."""
    with _controller(len(sys.modules)).limit(limits=1):
        yield


def _start_worker(controller: ThreadpoolController) -> None:
    _state.in_pool = True
    controller.limit(limits=1, user_api="openmp")  # OpenMP's limit is per thread


def thread_map(
    function: Callable[[T], R], items: Iterable[T], *, n_jobs: int | None = None
) -> Iterator[R]:
    """Apply ``function`` to ``items`` in parallel and yield the results in order.

    Items are drawn on the calling thread, and only a few ahead of the results.
    """
    n_threads = thread_count(n_jobs)
    if getattr(_state, "in_pool", False):
        yield from map(function, items)
        return
    with single_threaded():
        if n_threads == 1:
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(
            n_threads, initializer=_start_worker, initargs=(_controller(len(sys.modules)),)
        )
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > n_threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
