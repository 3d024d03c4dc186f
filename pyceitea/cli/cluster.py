"""The Dask cluster behind ``--workers`` and ``--scheduler``."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory
from typing import Any

from .._core.messages import log

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Processes started in this block never see Ctrl-C, and this one sees it at the block's end.

    A terminal sends it to all of them, and each would print a traceback.
    """
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    resource_tracker.ensure_running()  # starting it later would unblock the signal
    handler = signal.signal(signal.SIGINT, lambda number, frame: held.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if held:
        signal.raise_signal(signal.SIGINT)


def _start_local(stack: ExitStack, workers: int, memory_limit: str | None) -> Any:
    import dask
    from distributed import Client, LocalCluster

    try:
        dask.utils.parse_bytes(memory_limit or 0)
    except ValueError:
        raise ValueError(f"memory_limit={memory_limit!r} must be a size such as 4GB.") from None
    settings = {
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        # A worker holds few results, so a pause would free nothing and never end.
        "distributed.worker.memory.pause": False,
    }
    stack.enter_context(dask.config.set(settings))
    with _ctrl_c_held_back():
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory_limit or "auto",
            host=LOOPBACK,
            # Without an address, the scheduler's HTTP server listens on every interface.
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=stack.enter_context(TemporaryDirectory(prefix="ceitea-")),
            silence_logs=logging.CRITICAL,
        )
        return stack.enter_context(Client(stack.enter_context(cluster)))


@contextmanager
def connect(workers: int | None, memory_limit: str | None, scheduler: str | None) -> Iterator[Any]:
    """Yield the active client: of ``workers`` new local processes, or else of ``scheduler``."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise ImportError("A cluster needs Dask: pip install 'pyceitea[dask]'") from error

    with ExitStack() as stack:
        if workers:
            client = _start_local(stack, workers, memory_limit)
        else:
            try:
                client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
            except (OSError, ValueError) as error:
                raise ValueError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        n_workers = len(client.nthreads())
        if n_workers:
            log.info(f"Running on Dask workers: {n_workers}.")
        else:
            log.warning(f"The scheduler at {scheduler} has no workers yet. Waiting for them.")
        try:
            yield client
        except KilledWorker as error:
            raise MemoryError(
                "Several Dask workers died on one block of cells. Give each worker more memory."
            ) from error
