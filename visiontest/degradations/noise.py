"""Sensor noise, drawn for each channel of each pixel. Amounts are fractions of the range from black to white."""

import math

import numpy as np

from visiontest.core.arrays import Array
from visiontest.degradations.degradation import built_in
from visiontest.degradations.pixels import Rng, are_many_bytes, in_unit_range, on_colors
from visiontest.kinds.image import black_and_white


@built_in("σ, as a fraction of the range", (0.02, 0.05, 0.1, 0.18, 0.3))
@in_unit_range
def gaussian_noise(colors: Array, sigma: float, *, rng: Rng) -> Array:
    """Add normal noise.

    It is drawn for each channel of each pixel, and the result is clipped to the range.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The standard deviation σ, as a fraction of the range from black to white.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the noise. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> noisy = vt.degradations.gaussian_noise(np.full((100, 100), 0.5), 0.1)
    >>> round(float(noisy.std()), 2)
    0.1
    """
    colors += _normal(colors, sigma, rng)
    return colors


@built_in("σ at white, as a fraction of the range", (0.04, 0.08, 0.15, 0.25, 0.45))
@in_unit_range
def shot_noise(colors: Array, sigma: float, *, rng: Rng) -> Array:
    """Count photons: white is a Poisson count with mean 1/σ².

    A count is drawn for each channel of each pixel, and the result is clipped to the range.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The standard deviation σ at white, as a fraction of the range from black to white.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the counts. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    A quarter of the light has half the noise:

    >>> noisy = vt.degradations.shot_noise(np.full((100, 100), 0.25), 0.1)
    >>> round(float(noisy.std()), 2)
    0.05
    """
    photons = math.pow(max(sigma, 1e-8), -2)  # NumPy's Poisson sampler has a greatest mean
    return np.divide(rng.poisson(colors * photons), photons, out=colors, casting="same_kind")


@built_in("fraction of values hit", (0.01, 0.03, 0.07, 0.14, 0.25), bounds=(0, 1))
@on_colors
def impulse_noise(colors: Array, fraction: float, *, rng: Rng) -> Array:
    """Set values to black or white, with equal chance.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The chance that a value is hit, from 0 to 1. Each channel of a pixel is hit on its own.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the values that are hit. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> noisy = vt.degradations.impulse_noise(np.full((100, 100), 128, np.uint8), 0.2)
    >>> np.unique(noisy).tolist(), round(float((noisy != 128).mean()), 1)
    ([0, 128, 255], 0.2)
    """
    draws, (black, white) = rng.random(colors.size, dtype=np.float32), black_and_white(colors.dtype)
    values = colors.flatten()
    if are_many_bytes(values):
        from visiontest.degradations import byte_kernels

        byte_kernels.scatter_extremes(values, draws, np.float32(fraction / 2), np.float32(1 - fraction / 2))
    else:
        values[np.flatnonzero(draws < fraction / 2)] = black
        values[np.flatnonzero(draws >= 1 - fraction / 2)] = white
    return values.reshape(colors.shape)


@built_in("σ, as a fraction of the value", (0.05, 0.12, 0.22, 0.38, 0.6))
@in_unit_range
def speckle_noise(colors: Array, sigma: float, *, rng: Rng) -> Array:
    """Multiply by one plus normal noise.

    It is drawn for each channel of each pixel, and the result is clipped to the range.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The standard deviation σ, as a fraction of the value.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the noise. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> noisy = vt.degradations.speckle_noise(np.full((100, 100), 0.2), 0.1)
    >>> round(float(noisy.std()), 2)
    0.02
    """
    colors += colors * _normal(colors, sigma, rng)
    return colors


def _normal(like: Array, sigma: float, rng: Rng) -> Array:
    noise = rng.standard_normal(like.shape, dtype=np.float32)
    noise *= sigma
    return noise
