"""Sensor noise, drawn for each channel of each pixel. Amounts are fractions of the range from black to white."""

import math

import numpy as np

from visiontest.core.arrays import Array
from visiontest.degradations.degradation import built_in
from visiontest.degradations.pixels import Rng, in_unit_range, on_colors
from visiontest.kinds.image import black_and_white


@built_in("σ, as a fraction of the range", (0.02, 0.05, 0.1, 0.18, 0.3))
@in_unit_range
def gaussian_noise(colors: Array, sigma: float, *, rng: Rng) -> Array:
    """Add normal noise."""
    colors += _normal(colors, sigma, rng)
    return colors


@built_in("σ at white, as a fraction of the range", (0.04, 0.08, 0.15, 0.25, 0.45))
@in_unit_range
def shot_noise(colors: Array, sigma: float, *, rng: Rng) -> Array:
    """Count photons: white is a Poisson count with mean 1/σ²."""
    photons = math.pow(max(sigma, 1e-8), -2)  # NumPy's Poisson sampler has a greatest mean
    return np.divide(rng.poisson(colors * photons), photons, out=colors, casting="same_kind")


@built_in("fraction of values hit", (0.01, 0.03, 0.07, 0.14, 0.25), bounds=(0, 1))
@on_colors
def impulse_noise(colors: Array, fraction: float, *, rng: Rng) -> Array:
    """Set values to black or white, with equal chance."""
    draws, (black, white) = rng.random(colors.size, dtype=np.float32), black_and_white(colors.dtype)
    values = colors.flatten()
    values[np.flatnonzero(draws < fraction / 2)] = black
    values[np.flatnonzero(draws >= 1 - fraction / 2)] = white
    return values.reshape(colors.shape)


@built_in("σ, as a fraction of the value", (0.05, 0.12, 0.22, 0.38, 0.6))
@in_unit_range
def speckle_noise(colors: Array, sigma: float, *, rng: Rng) -> Array:
    """Multiply by one plus normal noise."""
    colors += colors * _normal(colors, sigma, rng)
    return colors


def _normal(like: Array, sigma: float, rng: Rng) -> Array:
    noise = rng.standard_normal(like.shape, dtype=np.float32)
    noise *= sigma
    return noise
