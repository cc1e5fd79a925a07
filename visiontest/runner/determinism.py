"""Library threads and global generators, set alike in this process and in workers."""

import functools
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from visiontest.base import background
from visiontest.base.import_watch import after_import

_LIBRARIES = ("cv2", "torch")
# The latest seed and count of threads, and the count of modules when the thread pools were last limited.
_latest = {"seed": 0, "threads": 1, "modules": 0}
_undoing: list[ExitStack] = []


def seed_globals(seed: int) -> None:
    """Seed the generators that an algorithm may draw from without being given one."""
    _latest["seed"] = seed
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    for name in _LIBRARIES:
        if library := sys.modules.get(name):
            _seed(library, seed)
    if _undoing and _latest["modules"] != len(sys.modules):  # an import may have brought a BLAS of its own
        _limit_pools(_undoing[-1])


@contextmanager
def controlled_libraries() -> Iterator[None]:
    """One thread for each library, since sums depend on how they are split; everything is restored after.

    A library that is first imported inside the block is limited and seeded as if it had been there before.
    """
    with ExitStack() as stack:

        def newly_imported(library: ModuleType) -> None:
            _limit(library, stack)
            _seed(library, _latest["seed"])

        _limit_pools(stack)
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        for name in _LIBRARIES:
            if library := sys.modules.get(name):
                _limit(library, stack)
        _undoing.append(stack)
        stack.callback(_undoing.remove, stack)
        with after_import(_LIBRARIES, newly_imported):
            yield


@contextmanager
def library_threads(threads: int | str) -> Iterator[None]:
    """Inside `controlled_libraries`, let one algorithm's libraries have this many threads."""
    if threads == 1 or not _undoing:
        yield
        return
    _set_threads(thread_count(threads))
    try:
        yield
    finally:
        _set_threads(1)


@functools.cache
def thread_count(threads: int | str) -> int:
    if isinstance(threads, int):
        return threads
    import joblib

    # Two threads on one core share its arithmetic, and PyTorch leaves the second out too.
    return int(joblib.cpu_count(only_physical_cores=True))


def _set_threads(count: int) -> None:
    _latest["threads"] = count
    if _latest["modules"] != len(sys.modules):
        _limit_pools(_undoing[-1])
    else:
        _thread_pools(_latest["modules"]).limit(limits=count)
    if cv2 := sys.modules.get("cv2"):
        cv2.setNumThreads(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


def _seed(library: Any, seed: int) -> None:
    if library.__name__ == "cv2":
        library.setRNGSeed(seed % 2**31)
    else:
        library.manual_seed(seed)


def _limit(library: Any, stack: ExitStack) -> None:
    if library.__name__ == "cv2":
        stack.callback(library.setNumThreads, library.getNumThreads())
        library.setNumThreads(_latest["threads"])
    else:
        stack.callback(library.set_rng_state, library.get_rng_state())
        stack.callback(library.set_num_threads, library.get_num_threads())
        library.set_num_threads(_latest["threads"])


def _limit_pools(stack: ExitStack) -> None:
    _latest["modules"] = len(sys.modules)
    stack.enter_context(_thread_pools(_latest["modules"]).limit(limits=_latest["threads"]))


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the pools takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    # Listing the libraries while another thread loads one can deadlock.
    with background.working:
        return ThreadpoolController()
