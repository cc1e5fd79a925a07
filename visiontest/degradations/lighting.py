"""Changes of light and color. They act on the stored values, without undoing a display's gamma."""

import math

import numpy as np
from PIL import Image

from visiontest.core.arrays import Array
from visiontest.degradations.degradation import built_in
from visiontest.degradations.pixels import (
    Rng,
    are_many_bytes,
    from_unit,
    in_unit_range,
    on_colors,
    through_curve,
    to_unit,
)
from visiontest.formats.images import LUMA
from visiontest.kinds.image import black_and_white


@built_in("added, as a fraction of the range", (0.1, 0.2, 0.3, 0.45, 0.6), bounds=(-1, 1))
@on_colors
def brightness(colors: Array, added: float, *, rng: Rng) -> Array:
    """Add to every value; a negative amount darkens.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The amount, as a fraction of the range from black to white, from -1 to 1.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> vt.degradations.brightness(np.uint8([[0, 100, 250]]), 0.2).tolist()
    [[51, 151, 255]]
    """
    return through_curve(colors, lambda values: values + added)


@built_in("fraction of contrast lost", (0.3, 0.5, 0.7, 0.85, 0.95), bounds=(-math.inf, 1))
@on_colors
def contrast(colors: Array, lost: float, *, rng: Rng) -> Array:
    """Move every value towards the image's mean; a negative amount raises the contrast.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The fraction of contrast that is lost. At 1, the most, the image is flat.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> vt.degradations.contrast(np.uint8([[0, 200]]), 0.5).tolist()
    [[50, 150]]
    """
    black, white = black_and_white(colors.dtype)
    mean = (_mean(colors) - black) / (white - black)
    return through_curve(colors, lambda values: values + lost * (mean - values))


@built_in("exponent", (1.3, 1.7, 2.2, 3, 4), neutral=1)
@on_colors
def gamma(colors: Array, exponent: float, *, rng: Rng) -> Array:
    """Raise every value to a power; above 1 darkens.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The exponent, for values from 0 at black to 1 at white. 1 changes nothing, and 0 stands for 1.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> vt.degradations.gamma([[0, 0.5, 1]], 2).tolist()
    [[0.0, 0.25, 1.0]]
    """
    return through_curve(colors, lambda values: values**exponent)


@built_in("fraction of saturation lost", (0.2, 0.4, 0.6, 0.8, 1), bounds=(-math.inf, 1))
@on_colors
def saturation(colors: Array, lost: float, *, rng: Rng) -> Array:
    """Move each pixel towards its luma; a negative amount saturates. Gray images stay as they are.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The fraction of saturation that is lost. At 1, the most, no color is left.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> vt.degradations.saturation(np.uint8([[[255, 0, 0]]]), 1).tolist()
    [[[76, 76, 76]]]
    """
    if are_many_bytes(colors) and colors.shape[2] == 3:
        from visiontest.degradations import byte_kernels

        faded = np.empty(colors.shape, colors.dtype)
        byte_kernels.desaturate(colors.ravel(), np.array(LUMA, np.float32), np.float32(lost), faded.ravel())
        return faded
    values = to_unit(colors)
    if colors.shape[2] == 3:
        planes = np.moveaxis(values, 2, 0)
        luma = sum(weight * plane for weight, plane in zip(LUMA, planes, strict=True))
        for plane in planes:
            plane += lost * (luma - plane)
    return from_unit(values, colors.dtype)


@built_in("greatest change of a channel's gain", (0.08, 0.16, 0.28, 0.42, 0.6), bounds=(0, 1))
@in_unit_range
def color_cast(colors: Array, amount: float, *, rng: Rng) -> Array:
    """Tint towards a seeded hue, as a wrong white balance does. Gray images stay as they are.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The greatest change of a channel's gain, from 0 to 1. With 0.2, each is multiplied by 0.8 to 1.2.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the hue. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> tinted = vt.degradations.color_cast(np.full((1, 1, 3), 100, np.uint8), 0.2)
    >>> bool(80 <= tinted.min() < 100 < tinted.max() <= 120)
    True
    """
    if colors.shape[2] == 3:
        hue = rng.uniform(0, 2 * math.pi)
        for channel in range(3):
            colors[..., channel] *= 1 + amount * math.cos(hue - channel * 2 * math.pi / 3)
    return colors


@built_in("mean optical depth", (0.25, 0.5, 0.9, 1.4, 2.1))
@in_unit_range
def fog(colors: Array, depth: float, *, rng: Rng) -> Array:
    """Blend with white through a seeded, patchy medium: a share exp(−depth) of the scene's light arrives.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The mean optical depth.
    rng : numpy.random.Generator or int, optional
        The generator, or seed, that draws the patches. By default the run's seed.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    Black becomes about 1 − exp(−1):

    >>> round(float(vt.degradations.fog(np.zeros((64, 64)), 1).mean()), 1)
    0.6
    """
    clouds = Image.new("F", (1, 1))
    for cells in (3, 6, 12, 24):
        coarser = np.asarray(clouds.resize((cells, cells), Image.Resampling.BICUBIC))
        clouds = Image.fromarray(coarser + rng.uniform(-1, 1, (cells, cells)).astype(np.float32) * (1.5 / cells))
    patches = np.asarray(clouds.resize(colors.shape[1::-1], Image.Resampling.BICUBIC))
    colors -= 1
    _dim(colors, np.exp(-depth * np.maximum(1 + patches - patches.mean(), 0)))
    colors += 1
    return colors


@built_in("stops lost in the corners", (0.5, 1, 2, 3.5, 6))
@in_unit_range
def vignette(colors: Array, stops: float, *, rng: Rng) -> Array:
    """Darken with the square of the distance from the center.

    Parameters
    ----------
    image : array-like
        Gray, RGB or RGBA, as 8- or 16-bit integers or as floats in [0, 1].
    strength : float
        The stops lost in the corners. Each stop halves the value.
    rng : numpy.random.Generator or int, optional
        Not used.

    Returns
    -------
    ndarray
        A copy of the same shape and dtype.

    Examples
    --------
    >>> vt.degradations.vignette(np.full((3, 3), 200, np.uint8), 2).tolist()
    [[50, 100, 50], [100, 200, 100], [50, 100, 50]]
    """
    y, x = (np.arange(size, dtype=colors.dtype) - (size - 1) / 2 for size in colors.shape[:2])
    corner = float(x[0] ** 2 + y[0] ** 2) or 1.0
    _dim(colors, np.exp2(-stops / corner * y**2)[:, None] * np.exp2(-stops / corner * x**2))
    return colors


def _dim(colors: Array, gain: Array) -> None:
    # Broadcasting over a last axis of three is several times slower.
    for plane in np.moveaxis(colors, 2, 0):
        plane *= gain


def _mean(colors: Array) -> float:
    if colors.dtype != np.uint8 or len(colors) >= 2**24:
        return float(colors.mean(dtype=np.float64))
    # Just as exact, and several times quicker.
    return int(colors.sum(axis=0, dtype=np.uint32).sum(dtype=np.uint64)) / colors.size
