"""The Dask cluster behind ``--workers`` and ``--scheduler``."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from .._core.messages import log

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10


@contextmanager
def connect(workers: int | None, memory_limit: str | None, scheduler: str | None) -> Iterator[Any]:
    """Yield the active client: of ``workers`` new local processes, or else of ``scheduler``."""
    try:
        import dask
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError as error:
        raise ImportError("A cluster needs Dask: pip install 'pyceitea[dask]'") from error

    with ExitStack() as stack:
        if workers:
            try:
                dask.utils.parse_bytes(memory_limit or 0)
            except ValueError:
                raise ValueError(f"memory_limit={memory_limit!r} must be such as 4GB.") from None
            no_pages = {f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")}
            stack.enter_context(dask.config.set(no_pages))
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
            client = stack.enter_context(Client(stack.enter_context(cluster)))
        else:
            try:
                client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
            except (OSError, ValueError) as error:
                raise ValueError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        n_workers = len(client.nthreads())
        if n_workers:
            log.info(f"Running on {n_workers} Dask workers.")
        else:
            log.warning(f"The scheduler at {scheduler} has no workers yet. Waiting for them.")
        try:
            yield client
        except KilledWorker as error:
            raise MemoryError(
                "Several Dask workers died on one block of cells. Give each worker more memory."
            ) from error
