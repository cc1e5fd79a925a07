"""What the reference superpixel algorithms share."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array, Floats
from visiontest.kinds import image as images
from visiontest.kinds.checking import checked

DEFAULT_COUNT = 250


@dataclass(frozen=True)
class CheckedKeywords:
    """Calls `fn(image, n_segments, **keywords)`, once those are known and are numbers. It divides by the `divisors`."""

    name: str
    fn: Callable[..., Array]
    divisors: Collection[str]

    def __call__(self, image: Array, *count: Any, **keywords: Any) -> Array:
        self.check({**dict(zip(["n_segments"], count, strict=False)), **keywords})
        return self.fn(image, *count, **keywords)

    def check(self, keywords: Mapping[str, Any]) -> None:
        _, *parameters = inspect.signature(self.fn).parameters.values()
        defaults = {parameter.name: parameter.default for parameter in parameters}
        for keyword, value in keywords.items():
            if keyword not in defaults:
                raise unknown(f"keyword of {self.name}", keyword, defaults)
            if defaults[keyword] is None:  # a count that it ignores
                continue
            numbers, divides = np.asarray(value), keyword in ("n_segments", *self.divisors)
            if numbers.dtype.kind not in "biuf" or np.isnan(numbers).any() or (divides and not numbers.all()):
                wanted = "a number above 0" if divides else "a number"
                raise InputError(f"{self.name} cannot use {keyword}={value!r}. Give {wanted}, or leave it out.")


def reference(
    name: str,
    fn: Callable[..., Array],
    ranges: Mapping[str, Range],
    divisors: Collection[str] = (),
    **given: float | None,
) -> Algorithm:
    fixed = {keyword: value for keyword, value in given.items() if value is not None}
    checked_fn = CheckedKeywords(name, fn, divisors)
    checked_fn.check(fixed)
    return Algorithm(checked_fn, parameters=ranges, name=name).bind(**fixed)


def as_rgb(image: Array) -> Floats:
    """`H×W×3` in [0, 1], so that one set of parameters serves gray and color images of any depth."""
    from skimage.util import img_as_float64

    pixels = np.atleast_3d(img_as_float64(checked("The superpixel algorithm's input", images.check, image)))
    return np.repeat(pixels, 3, axis=2) if pixels.shape[2] == 1 else np.ascontiguousarray(pixels[..., :3])


def neighbor_pairs(shape: tuple[int, ...], *, diagonal: bool) -> tuple[Array, Array, Floats]:
    """The flat indices of each pair of neighboring pixels, and their distance."""
    index = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape[:2])
    pairs = [(index[:, :-1], index[:, 1:], 1.0), (index[:-1], index[1:], 1.0)]
    if diagonal:
        pairs += [(index[:-1, :-1], index[1:, 1:], 2**0.5), (index[:-1, 1:], index[1:, :-1], 2**0.5)]
    return (
        np.concatenate([first.ravel() for first, _, _ in pairs]),
        np.concatenate([second.ravel() for _, second, _ in pairs]),
        np.concatenate([np.full(first.size, distance) for first, _, distance in pairs]),
    )
