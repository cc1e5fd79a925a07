"""Library threads and global generators, set alike in this process and in workers."""

import functools
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


def seed_globals(seed: int) -> None:
    """Seed the generators that an algorithm may draw from without being given one."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if cv2 := sys.modules.get("cv2"):
        cv2.setRNGSeed(seed % 2**31)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def controlled_libraries() -> Iterator[None]:
    """One thread for each library, since sums depend on how they are split; everything is restored after."""
    with ExitStack() as stack:
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if cv2 := sys.modules.get("cv2"):
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the pools takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
