"""How a degradation reaches an image's colors in any dtype."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from visiontest.core.arrays import Array
from visiontest.kinds.image import black_and_white

Rng = np.random.Generator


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


def as_bytes(colors: Array) -> Array:
    """Rounded to 8 bits. Bytes are not copied."""
    return colors if colors.dtype == np.uint8 else from_unit(to_unit(colors), np.dtype(np.uint8))


def from_bytes(pixels: Array, dtype: np.dtype[Any]) -> Array:
    return pixels if dtype == np.uint8 else from_unit(to_unit(pixels), dtype)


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
