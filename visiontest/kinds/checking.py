"""What the kinds' checks share."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Floats, Shape
from visiontest.core.outputs import as_array

T = TypeVar("T")


class WrongForm(ValueError):
    """What is wrong with a value, and the remedy, in words that follow "returned" or "is"."""


class UnusableOutput(InputError):
    """What an algorithm found cannot be scored, whatever the truth."""


def checked(subject: str, check: Callable[..., T], value: Any, *arguments: Any, **options: Any) -> T:
    """`check(value, ...)`, whose complaint becomes an `InputError` that starts with `subject`."""
    try:
        return check(value, *arguments, **options)
    except WrongForm as problem:
        raise InputError(f"{subject} is {problem}") from None


def checked_output(check: Callable[..., T], output: Any, *arguments: Any, **options: Any) -> T:
    """As `checked`, inside a metric: the engine then blames the algorithm."""
    try:
        return check(output, *arguments, **options)
    except WrongForm as problem:
        raise UnusableOutput(f"The output is {problem}") from None


def size(shape: Shape) -> str:
    return "×".join(map(str, shape))


def numbers(value: Any, noun: str, remedy: str) -> Array:
    """An array with at least one axis."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise WrongForm("a masked array, whose hidden values would be scored. Fill them, as with array.filled(0).")
    try:
        array = np.asarray(as_array(value))
    except ValueError:  # its parts differ in shape
        array = np.asarray(None)
    if array.dtype.kind in "biuf" and array.ndim:
        return array
    if isinstance(value, tuple):
        raise WrongForm(f"a tuple, not {noun}. Return only the array, as in cv2.threshold(...)[1].")
    raise WrongForm(f"{' '.join(repr(value).split()):.60}, not {noun}. {remedy}")


def pixel_map(value: Any, shape: Shape | None, noun: str, *, channels: bool = False) -> Array:
    """One value for each pixel of an image of `shape`, or, with `channels`, several. Axes of length 1 are dropped."""
    remedy = f"Give {noun} of the image's size, as one H×W array."
    array = numbers(value, noun, remedy)
    if shape is not None and array.shape != shape[:2] and array.squeeze().shape == shape[:2]:
        array = array.squeeze()
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if not (array.size and 2 <= array.ndim <= 2 + channels) or (shape is not None and array.shape[:2] != shape[:2]):
        if isinstance(value, tuple):
            raise WrongForm(f"a tuple, not {noun}. Return only one of its arrays.")
        image = "" if shape is None else f" for a {size(shape[:2])} image"
        raise WrongForm(f"a {size(array.shape)} map{image}. {remedy}")
    return array


def coordinate_rows(value: Any, noun: str, remedy: str) -> Floats:
    """Finite floats, with a row for each thing. OpenCV's extra axis, as in N×1×2, is dropped."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    rows = numbers(value, noun, remedy).astype(float, copy=False)
    if not np.isfinite(rows).all():
        raise WrongForm(f"{noun} with NaN or infinity. {remedy}")
    return rows[:, 0] if rows.ndim == 3 and rows.shape[1] == 1 else rows
