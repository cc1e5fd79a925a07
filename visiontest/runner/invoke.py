"""One call of an algorithm, in whichever process it runs, with the checks that every output must pass."""

import copy
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from visiontest.core.outputs import as_plain_output, holds_nan
from visiontest.runner.determinism import seed_globals

_MOST_BYTES_COPIED = 2**20


class Seconds(float):
    """A duration. It is left out when a worker's answer is checked against this process's."""


class ColdSeconds(Seconds):
    """Those of an algorithm's first call in a process, which may load or compile."""


class Durations(np.ndarray[Any, Any]):
    """An array of `Seconds`."""


class Misbehavior(Exception):
    """What went wrong in a call, worded to follow the algorithm's name; its traceback is of no interest."""


def invoke(fn: Any, inputs: tuple[Any, ...], parameters: Mapping[str, Any], seed: int) -> tuple[Any, Seconds]:
    copies = copy.deepcopy(inputs) if any(isinstance(x, list | dict) for x in inputs) else tuple(map(_own_copy, inputs))
    seed_globals(seed)
    start = time.perf_counter()
    output = fn(*copies, **parameters)
    seconds = Seconds(time.perf_counter() - start)
    if not same_values(inputs, copies):
        raise Misbehavior("changed its input. Work on a copy, such as image.copy().")
    output = as_plain_output(output)
    if holds_nan(output):
        raise Misbehavior("returned NaN. Make it return numbers for every input, an empty or constant one too.")
    return output, seconds


def _own_copy(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def same_values(first: Any, second: Any) -> bool:
    """Equality through arrays, containers and objects' attributes, ignoring durations."""
    if first is second or (isinstance(first, Seconds | Durations) and isinstance(second, Seconds | Durations)):
        return True
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        if not (isinstance(first, np.ndarray) and isinstance(second, np.ndarray)):
            return False
        if first.dtype == object:  # as with a table for each item
            return first.shape == second.shape and all(map(same_values, first.flat, second.flat))
        # The quick way for an input that was left alone. Unlike NumPy, it does not wait for another thread's turn.
        is_alike = (first.shape, first.dtype) == (second.shape, second.dtype) and first.nbytes <= _MOST_BYTES_COPIED
        if is_alike and first.tobytes() == second.tobytes():
            return True
        return np.array_equal(first, second) or (
            first.dtype.kind == "f" and np.array_equal(first, second, equal_nan=True)
        )
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same_values, first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(same_values(first[key], second[key]) for key in first)
    if hasattr(first, "__dict__") and hasattr(second, "__dict__") and not callable(first):
        return same_values(vars(first), vars(second))
    return bool(first == second) or (first != first and second != second)
