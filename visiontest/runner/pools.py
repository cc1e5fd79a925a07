"""Where chunks of tasks run: worker processes on this machine, or a Dask cluster."""

import multiprocessing
from collections.abc import Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager, suppress
from typing import Any

from visiontest.base.errors import AlgorithmError, InputError
from visiontest.base.orphans import end_with_this_process
from visiontest.runner.worker import Job, run_chunk

# How long a cluster may be without any worker.
WORKER_WAIT_SECONDS = 60


def on_this_machine(job: Job, chunks: Iterable[bytes], workers: int) -> Iterator[Any]:
    import joblib

    parallel = joblib.Parallel(workers, backend="loky", return_as="generator", batch_size=1, max_nbytes=None)
    try:
        with closing(parallel(joblib.delayed(run_chunk)(job, chunk) for chunk in chunks)) as answers:
            for process in multiprocessing.active_children():
                if process.pid and type(process).__module__.startswith("joblib"):
                    end_with_this_process(process.pid)
            yield from answers
    except BrokenProcessPool as error:
        raise _worker_died(error) from None


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f"The scheduler {address} needs Dask. Install it with: pip install 'dask[distributed]'"
        ) from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start it, or correct the address."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start some with: dask worker {address}"
            ) from None
        yield client


def on_cluster(job: Job, chunks: Iterable[bytes], client: Any, most_at_once: int | None) -> Iterator[Any]:
    """Each chunk travels inside its task, so the scheduler can hand it to another worker when one dies."""
    from collections import deque

    from distributed import KilledWorker

    window = most_at_once or 4 * max(1, len(client.nthreads()))
    running: deque[Any] = deque()
    try:
        for chunk in chunks:
            running.append(client.submit(run_chunk, job, chunk, pure=False))
            if len(running) >= window:
                yield _result(running.popleft(), client)
        while running:
            yield _result(running.popleft(), client)
    except KilledWorker as error:
        raise _worker_died(error) from None


def _result(future: Any, client: Any) -> Any:
    """Dask itself would wait for ever for a worker to come back."""
    while True:
        with suppress(TimeoutError):
            return future.result(timeout=2)
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise AlgorithmError(
                f"The Dask cluster lost its last worker, and none came back within {WORKER_WAIT_SECONDS} s. Start its "
                "workers again. If an algorithm crashed them, wrap it in vt.Algorithm(fn, isolate=True)."
            ) from None


def _worker_died(error: Exception) -> AlgorithmError:
    return AlgorithmError(
        "A worker process died, most likely because an algorithm crashed or ran out of memory. Wrap the algorithm "
        f"in vt.Algorithm(fn, isolate=True) to learn which call it was.\n{error}"
    )
