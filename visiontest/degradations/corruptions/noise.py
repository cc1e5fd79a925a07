"""ImageNet-C's three kinds of noise."""

import functools

import numpy as np

from visiontest.core.arrays import Array
from visiontest.degradations import noise
from visiontest.degradations.corruptions.levels import truncated
from visiontest.degradations.pixels import Rng


def gaussian_noise(pixels: Array, rng: Rng, sigma: float) -> Array:
    """Add normal noise."""
    return pixels + rng.standard_normal(pixels.shape, dtype=np.float32) * (255 * sigma)


def shot_noise(pixels: Array, rng: Rng, photons: int) -> Array:
    """Count photons, of which white has a given mean."""
    from visiontest.degradations.corruptions import kernels

    counts = np.empty(pixels.size, np.uint8)
    kernels.invert_distributions(pixels.flatten(), rng.random(pixels.size), *_poisson_tables(photons), counts)
    return truncated(np.arange(photons + 1) / photons * 255).take(counts).reshape(pixels.shape)


def impulse_noise(pixels: Array, rng: Rng, fraction: float) -> Array:
    """Set values to black or white, with equal chance."""
    return noise.impulse_noise.fn(pixels, fraction, rng=rng)


@functools.cache
def _poisson_tables(photons: int) -> tuple[Array, Array]:
    """For each gray level, the chance of each count or less, and the count at each of 256 even quantiles.

    Bytes have few levels, so this is several times quicker than NumPy's sampler. Counts stop at white's, as they clip.
    """
    means = np.arange(256)[:, None] / 255 * photons
    chances = np.cumprod(np.hstack([np.exp(-means), means / np.arange(1, photons + 1)]), axis=1)
    cumulative = chances.cumsum(axis=1)
    cumulative[:, -1] = np.inf
    return cumulative, np.array([row.searchsorted(np.arange(256) / 256, "right") for row in cumulative], np.uint8)
