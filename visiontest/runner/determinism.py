"""Library threads and global generators, set alike in this process and in workers."""

import functools
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from visiontest.base.import_watch import after_import

_LIBRARIES = ("cv2", "torch")
# The latest seed, and the count of modules when the thread pools were last limited.
_latest = {"seed": 0, "modules": 0}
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


def _seed(library: Any, seed: int) -> None:
    if library.__name__ == "cv2":
        library.setRNGSeed(seed % 2**31)
    else:
        library.manual_seed(seed)


def _limit(library: Any, stack: ExitStack) -> None:
    if library.__name__ == "cv2":
        stack.callback(library.setNumThreads, library.getNumThreads())
        library.setNumThreads(1)
    else:
        stack.callback(library.set_rng_state, library.get_rng_state())
        stack.callback(library.set_num_threads, library.get_num_threads())
        library.set_num_threads(1)


def _limit_pools(stack: ExitStack) -> None:
    stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
    _latest["modules"] = len(sys.modules)


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the pools takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
