"""Linear light, from and to images that are taken to be sRGB."""

import functools
from collections.abc import Callable

import numpy as np

from visiontest.core.arrays import Array
from visiontest.degradations.pixels import Rng, from_unit, on_colors, to_unit


def to_linear(colors: Array) -> Array:
    """From an image of any dtype, new floats with black at 0 and white at 1.

    A table gives every dtype and processor the very same numbers, on which a stream of photon counts depends.
    """
    if colors.dtype == np.uint8:
        return _light_of_16_bits()[::257].take(colors)
    return _light_of_16_bits().take(from_unit(to_unit(colors), np.dtype(np.uint16)))


def to_srgb(light: Array) -> Array:
    """Clipped, as a sensor clips. `light` is used up."""
    np.clip(light, 0, 1, out=light)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def in_linear_light(fn: Callable[..., Array]) -> Callable[..., Array]:
    """`fn` sees H×W×1 or H×W×3 floats that are proportional to light, and may overwrite them."""

    @functools.wraps(fn)
    def converted(colors: Array, strength: float, *, rng: Rng) -> Array:
        return from_unit(to_srgb(fn(to_linear(colors), strength, rng=rng)), colors.dtype)

    return on_colors(converted)


@functools.cache
def _light_of_16_bits() -> Array:
    values = np.arange(65536) / 65535
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4).astype(np.float32)
