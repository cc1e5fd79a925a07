"""How a degradation reaches an image's colors in any dtype."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from visiontest.core.arrays import Array
from visiontest.kinds.image import black_and_white

Rng = np.random.Generator
# Fewer values than this are not worth the start of Numba. Either way gives the same bytes.
_WORTH_COMPILING = 2**15
_UNIT_OF_BYTE = np.arange(256, dtype=np.float32) / 255


def are_many_bytes(values: Array) -> bool:
    return values.dtype == np.uint8 and values.size >= _WORTH_COMPILING


def to_unit(image: Array) -> Array:
    """A new float array with black at 0 and white at 1."""
    if image.dtype == np.uint8:
        return np.divide(image, np.float32(255), dtype=np.float32, order="C")
    black, white = black_and_white(image.dtype)
    values: Array = image.astype(np.float64 if image.dtype.itemsize > 4 else np.float32, order="C")
    if black:
        values -= black
    if white != 1:
        values /= white - black
    return values


def from_unit(values: Array, dtype: np.dtype[Any]) -> Array:
    """Clipped and rounded. `values` is used up."""
    if dtype == np.uint8 and values.dtype == np.float32 and values.size >= _WORTH_COMPILING:
        from visiontest.degradations import byte_kernels

        rounded = np.empty(values.shape, dtype)
        byte_kernels.round_to_bytes(values.ravel(), rounded.ravel())
        return rounded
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
    table = from_unit(curve(_UNIT_OF_BYTE.copy()), colors.dtype)
    if not are_many_bytes(colors):
        return table[colors]
    added = int(table[0])
    if table.tobytes() == bytes(range(added, 256)) + b"\xff" * added:  # vector instructions can add, but not look up
        brighter = np.minimum(colors, np.full(colors.shape[1:], 255 - added, np.uint8))
        brighter += added
        return brighter
    from visiontest.degradations import byte_kernels

    mapped = np.empty(colors.shape, colors.dtype)
    byte_kernels.look_up(colors.ravel(), table, mapped.ravel())
    return mapped
