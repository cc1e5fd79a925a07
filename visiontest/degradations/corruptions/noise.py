"""ImageNet-C's three kinds of noise."""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.degradations import noise
from visiontest.degradations.pixels import Rng


def gaussian_noise(pixels: Array, rng: Rng, sigma: float) -> Array:
    """Add normal noise."""
    return pixels + rng.standard_normal(pixels.shape, dtype=np.float32) * (255 * sigma)


def shot_noise(pixels: Array, rng: Rng, photons: int) -> Array:
    """Count photons, of which white has a given mean."""
    return rng.poisson(pixels / 255 * photons) / photons * 255


def impulse_noise(pixels: Array, rng: Rng, fraction: float) -> Array:
    """Set values to black or white, with equal chance."""
    return noise.impulse_noise.fn(pixels, fraction, rng=rng)
