"""Whether two outputs are the same, in any unit and through any nesting."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from visiontest.core.arrays import Array, Floats
from visiontest.core.recipes import short_digest
from visiontest.gates.outcome import apart
from visiontest.gates.properties.spelling import output_words

# An element this far below the largest is measured against that share of it, as it may hold only rounding.
_SMALLEST_SHARE = 1e-7


class FlatOutput:
    """An output as its numbers, and its `layout`: shapes, keys, text and all else that must be equal."""

    def __init__(self, output: Any, *, exact_integers: bool = False) -> None:
        self.output = output
        self.layout: list[tuple[str, Any]] = []
        self._arrays: list[tuple[str, Array]] = []
        for path, leaf in _leaves(output, ""):
            if isinstance(leaf, np.ndarray) and leaf.dtype.kind in ("fc" if exact_integers else "biufc"):
                self._arrays.append((path, leaf))
                self.layout.append((path, leaf.shape))
            else:
                self.layout.append((path, leaf.tolist() if isinstance(leaf, np.ndarray) else leaf))
        self.numbers = np.concatenate([np.zeros(0), *(array.ravel() for _, array in self._arrays)])

    @cached_property
    def sizes(self) -> Floats:
        return np.where(np.isfinite(self.numbers), np.abs(self.numbers), 0)

    @property
    def digest(self) -> str:
        return short_digest(repr(self.layout).encode() + self.numbers.tobytes())

    def place(self, index: int) -> str:
        """How to reach one of the numbers, such as `['hu'][6]`."""
        for path, array in self._arrays:
            if index < array.size:
                return path + (str(list(map(int, np.unravel_index(index, array.shape)))) if array.ndim else "")
            index -= array.size
        raise IndexError(index)


def _leaves(value: Any, path: str, inside: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    if id(value) in inside:
        return
    value = getattr(value, "pt", value)  # OpenCV's keypoints have no equality of their own
    if isinstance(value, int | float | complex | np.generic) or hasattr(value, "__array__"):
        value = np.asarray(value)
        if value.dtype != object or not value.ndim:
            yield path, value
            return
    parts: Any
    if isinstance(value, Mapping):
        parts = [(f"[{key!r}]", value[key]) for key in sorted(value, key=repr)]
    elif isinstance(value, list | tuple | np.ndarray):
        parts = [(f"[{index}]", part) for index, part in enumerate(value)]
    elif dataclasses.is_dataclass(value):
        parts = [(f".{field.name}", getattr(value, field.name)) for field in dataclasses.fields(value)]
    elif hasattr(value, "__dict__") and not _stands_for_itself(value):
        parts = [(f".{name}", part) for name, part in vars(value).items()]
    else:
        yield path, value
        return
    for step, part in parts:
        yield from _leaves(part, path + step, (*inside, id(value)))


def _stands_for_itself(value: Any) -> bool:
    """Text, functions, classes and members of an enumeration."""
    return callable(value) or isinstance(value, str | Enum)


class Difference(NamedTuple):
    """The two values in words, where in the output they are, and a remark on the limit."""

    expected: str
    found: str
    place: str = ""
    limit: str = ""

    def between(self, first: str, second: str) -> str:
        return f"{first}{self.place} = {self.expected}, but {second}{self.place} = {self.found}{self.limit}."


def difference(
    expected: FlatOutput,
    found: FlatOutput,
    tolerance: float,
    usual: Callable[[], Sequence[FlatOutput]],
    *,
    by_element: bool = True,
) -> Difference | None:
    """`tolerance` is a share of the expected value or, where that is smaller, of the `usual` outputs' median.

    True distances are often zero, and a fixed floor would depend on the unit. With `by_element` each element has
    its own scale, so that a change of sign shows in the smallest of Hu's moments.
    """
    if expected.layout != found.layout:
        return _other_layout(expected, found)
    with np.errstate(invalid="ignore"):
        gaps = np.where(expected.numbers == found.numbers, 0, np.abs(expected.numbers - found.numbers))
    if (gaps <= tolerance * expected.sizes).all():
        return None
    allowed = tolerance * (_scales(expected, usual(), by_element) if tolerance else expected.sizes)
    beyond = np.flatnonzero(~(gaps <= allowed))
    if not len(beyond):
        return None
    worst = beyond[np.argmax(np.nan_to_num(gaps[beyond], nan=np.inf))]
    limit = f"; they may differ by {allowed[worst]:.2g}" if tolerance else ""
    return Difference(*apart(expected.numbers[worst], found.numbers[worst]), expected.place(worst), limit)


def _scales(expected: FlatOutput, usual: Sequence[FlatOutput], by_element: bool) -> Floats:
    peaks = [peak for output in usual if (peak := output.sizes.max(initial=0))]
    overall = max(expected.sizes.max(), float(np.median(peaks)) if peaks else 0)
    if by_element and len(expected.sizes) > 1 and usual and all(o.layout == expected.layout for o in usual):
        typical = np.median([output.sizes for output in usual], axis=0)
        return np.maximum(np.maximum(expected.sizes, typical), _SMALLEST_SHARE * overall)
    return np.full(len(expected.sizes), overall)


def _other_layout(expected: FlatOutput, found: FlatOutput) -> Difference:
    if isinstance(expected.output, np.ndarray) and np.shape(found.output) != expected.output.shape:
        return Difference(str(expected.output.shape), str(np.shape(found.output)), ".shape")
    return Difference(output_words(expected.output), output_words(found.output))
