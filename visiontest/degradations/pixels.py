"""What counts as an image, and how a degradation reaches its colors in any dtype."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array

Rng = np.random.Generator


def checked_image(image: ArrayLike, name: str) -> Array:
    pixels = np.asarray(image)
    if not pixels.size or (pixels.ndim != 2 and pixels.shape[2:] not in ((1,), (3,), (4,))):
        raise InputError(f"{name} got an array of shape {pixels.shape}. Give one H×W image, or H×W×1, 3 or 4.")
    if pixels.dtype.kind == "f":
        if not (pixels.min() >= 0 and pixels.max() <= 1):
            raise InputError(
                f"{name} got floats from {pixels.min():g} to {pixels.max():g}. "
                "Scale them to [0, 1], or convert them to uint8."
            )
    elif pixels.dtype.kind not in "biu" or pixels.dtype.itemsize > 2:
        raise InputError(
            f"{name} got an image of {pixels.dtype}, whose white is not known. "
            "Convert it to uint8, uint16, or floats in [0, 1]."
        )
    return pixels


def black_and_white(dtype: np.dtype[Any]) -> tuple[int, int]:
    return (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)) if dtype.kind in "iu" else (0, 1)


def to_unit(image: Array) -> Array:
    """A new float array with black at 0 and white at 1."""
    black, white = black_and_white(image.dtype)
    values: Array = image.astype(np.float64 if image.dtype.itemsize > 4 else np.float32, order="C")
    if black:
        values -= black
    if white != 1:
        values /= white - black
    return values


def from_unit(values: Array, dtype: np.dtype[Any]) -> Array:
    """Clipped and rounded. `values` is used up."""
    np.clip(values, 0, 1, out=values)
    if dtype.kind != "f":
        black, white = black_and_white(dtype)
        values *= white - black
        if black:
            values += black
        np.rint(values, out=values)
    return values.astype(dtype, copy=False)


def on_colors(fn: Callable[..., Array]) -> Callable[..., Array]:
    """`fn` sees H×W×1 or H×W×3 in the image's dtype; alpha is left as it is."""

    @functools.wraps(fn)
    def whole(image: Array, strength: float, *, rng: Rng) -> Array:
        planes = np.atleast_3d(image)
        colors = fn(planes[..., :3], strength, rng=rng)
        if planes.shape[2] == 4:
            colors = np.concatenate([colors, planes[..., 3:]], axis=2, dtype=image.dtype)
        return np.ascontiguousarray(colors).reshape(image.shape)

    return whole


def in_unit_range(fn: Callable[..., Array]) -> Callable[..., Array]:
    """`fn` sees the colors as floats in [0, 1], and may overwrite them."""

    @functools.wraps(fn)
    def converted(colors: Array, strength: float, *, rng: Rng) -> Array:
        return from_unit(fn(to_unit(colors), strength, rng=rng), colors.dtype)

    return on_colors(converted)


def through_curve(colors: Array, curve: Callable[[Array], Array]) -> Array:
    """Map each value by a function on [0, 1]; bytes go through a table."""
    if colors.dtype != np.uint8:
        return from_unit(curve(to_unit(colors)), colors.dtype)
    table = from_unit(curve(to_unit(np.arange(256, dtype=np.uint8))), colors.dtype)
    return np.frombuffer(bytearray(colors.tobytes()).translate(table.tobytes()), np.uint8).reshape(colors.shape)
