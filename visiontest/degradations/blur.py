"""Blurs. Beyond its border the image is mirrored."""

import math

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.transform import Transform
from visiontest.degradations.degradation import built_in
from visiontest.degradations.filters import correlated, smoothed
from visiontest.degradations.pixels import Rng, in_unit_range

_SIZES = (0, 500)


@built_in("σ in pixels", (0.75, 1.5, 2.5, 4, 6), bounds=_SIZES)
@in_unit_range
def gaussian_blur(colors: Array, sigma: float, *, rng: Rng) -> Array:
    """Convolve with a Gaussian that is cut off at 4σ.

    Beyond its border the image is mirrored.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The standard deviation σ in pixels, up to 500.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    A point keeps 1 / (2πσ²) of its light:

    >>> dot = np.pad([[1.0]], 10)
    >>> round(float(vt.degradations.gaussian_blur(dot, 1).max()), 2)
    0.16
    """
    return smoothed(colors, sigma)


@built_in("radius in pixels", (1.5, 3, 4.5, 7, 10), bounds=_SIZES)
@in_unit_range
def defocus_blur(colors: Array, radius: float, *, rng: Rng) -> Array:
    """Convolve with a disk whose rim fades over one pixel.

    Beyond its border the image is mirrored.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The disk's radius in pixels, up to 500.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    A point is spread over an area of πr²:

    >>> dot = np.pad([[1.0]], 10)
    >>> round(float(vt.degradations.defocus_blur(dot, 4).max()), 2)
    0.02
    """
    reach = math.ceil(radius - 0.5)
    offsets = np.arange(-reach, reach + 1)
    return _filtered(colors, np.clip(radius - np.hypot(offsets[:, None], offsets) + 0.5, 0, 1))


@built_in("length in pixels", (3, 7, 12, 19, 28), bounds=_SIZES)
@in_unit_range
def motion_blur(colors: Array, length: float, *, rng: Rng) -> Array:
    """Average along a straight path through each pixel, in a seeded direction.

    Beyond its border the image is mirrored.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The path's length in pixels, up to 500.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the direction. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    A point is spread along ten pixels:

    >>> dot = np.pad([[1.0]], 10)
    >>> round(float(vt.degradations.motion_blur(dot, 10).max()), 1)
    0.1
    """
    angle, reach, samples = rng.uniform(0, math.pi), math.ceil(length / 2), math.ceil(4 * length) + 1
    along = ((np.arange(samples) + 0.5) / samples - 0.5) * length
    offsets = np.arange(-reach, reach + 1)[:, None]
    rows, columns = (np.maximum(1 - np.abs(offsets - along * part), 0) for part in (math.sin(angle), math.cos(angle)))
    return _filtered(colors, np.einsum("rs,cs->rc", rows, columns))


@built_in("growth during the exposure, as a fraction", (0.02, 0.05, 0.1, 0.16, 0.25), bounds=(0, 10))
@in_unit_range
def zoom_blur(colors: Array, growth: float, *, rng: Rng) -> Array:
    """Average over magnifications about the center, from 1 to 1 + strength.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The growth during the exposure, as a fraction of the size, up to 10.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    A point 20 pixels from the center is drawn out to about 30:

    >>> row = np.zeros((1, 81))
    >>> row[0, 40 + 20] = 1
    >>> streak = np.flatnonzero(vt.degradations.zoom_blur(row, 0.5) > 0.03) - 40
    >>> int(streak.min()), int(streak.max())
    (20, 30)
    """
    streak = growth * math.hypot(*colors.shape[:2]) / 2
    # Averaging the image with an enlarged copy doubles the number of magnifications in it.
    for step in range(1, math.ceil(math.log2(max(streak, 2))) + 1):
        colors += Transform.scale((1 + growth) ** (0.5**step)).centered(colors.shape).warp(colors)
        colors *= 0.5
    return colors


def _filtered(colors: Array, kernel: Array) -> Array:
    return correlated(colors, kernel / kernel.sum())
