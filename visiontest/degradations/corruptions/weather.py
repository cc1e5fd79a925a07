"""ImageNet-C's snow, frost, fog and brightness."""

import functools

import numpy as np

from visiontest.core.arrays import Array
from visiontest.degradations.corruptions.blur import add_zoomed, streaked
from visiontest.degradations.corruptions.frost import FrostPhotographs
from visiontest.degradations.corruptions.levels import truncated
from visiontest.degradations.pixels import Rng
from visiontest.formats.images import LUMA


def snow(
    pixels: Array, rng: Rng, mean: float, zoom: float, threshold: float, radius: int, sigma: float, kept: float
) -> Array:
    """Whiten the image, and add streaks of falling flakes."""
    flakes = np.zeros((*pixels.shape[:2], 1), np.float32)
    add_zoomed(mean + 0.3 * rng.standard_normal(flakes.shape, dtype=np.float32), zoom, flakes)
    flakes[flakes < threshold] = 0
    streaks = truncated(streaked(truncated(255 * flakes), radius, sigma, rng.uniform(-135, -45))).astype(np.float32)
    levels = pixels.astype(np.float32)
    whitened = np.maximum(levels, 1.5 * _gray(levels) + 127.5)
    return kept * levels + (1 - kept) * whitened + (streaks + streaks[::-1, ::-1])


def frost(pixels: Array, rng: Rng, kept: float, added: float, photographs: FrostPhotographs) -> Array:
    """Add a seeded part of a photograph of frost."""
    layer = photographs.part(pixels.shape, rng)
    return kept * pixels + added * (layer if pixels.shape[2] == 3 else _gray(layer))


def fog(pixels: Array, rng: Rng, density: float, decay: float) -> Array:
    """Add a fractal cloud, and scale the sum back into the image's range."""
    height, width = pixels.shape[:2]
    cloud = _diamond_square(1 << (max(height, width, 2) - 1).bit_length(), decay, rng)[:height, :width, None]
    brightest = int(pixels.max()) / 255
    return (pixels + (255 * density * cloud).astype(np.float32)) * (brightest / (brightest + density))


def brightness(pixels: Array, rng: Rng, added: float) -> Array:
    """Add to the value of HSV, which keeps hue and saturation."""
    value = functools.reduce(np.maximum, np.moveaxis(pixels, 2, 0))
    return _brightened(added).take(pixels + (value.astype(np.uint16) << 8)[..., None])


@functools.cache
def _brightened(added: float) -> Array:
    """For each value of a pixel and level of one of its channels, the new level. Black becomes gray."""
    levels = np.arange(256) / 255
    shares = np.vstack([np.ones(256), levels / levels[1:, None]])
    return truncated(np.minimum(levels + added, 1)[:, None] * shares * 255)


def _gray(colors: Array) -> Array:
    if colors.shape[2] == 1:
        return colors
    return np.atleast_3d(sum(weight * colors[..., channel] for channel, weight in enumerate(LUMA)))


def _diamond_square(side: int, decay: float, rng: Rng) -> Array:
    """A map from 0 to 1 that wraps around. Each round doubles its side, with new points between the old."""

    def between(first: Array, first_axis: int, second: Array, second_axis: int) -> Array:
        """Near the mean of four neighbors: two of `first` that lie ahead, and two of `second` that lie behind."""
        return jittered(first + np.roll(first, -1, first_axis) + second + np.roll(second, 1, second_axis))

    def jittered(sum_of_four: Array) -> Array:
        return sum_of_four / 4 + rng.uniform(-amplitude, amplitude, sum_of_four.shape)

    corners, amplitude = np.zeros((1, 1)), 1.0
    while len(corners) < side:
        pairs = corners + np.roll(corners, -1, 0)
        centers = jittered(pairs + np.roll(pairs, -1, 1))
        finer = np.empty((2 * len(corners),) * 2)
        finer[::2, ::2], finer[1::2, 1::2] = corners, centers
        finer[::2, 1::2] = between(corners, 1, centers, 0)
        finer[1::2, ::2] = between(corners, 0, centers, 1)
        corners, amplitude = finer, amplitude / decay**2
    return (corners - corners.min()) / np.ptp(corners)
