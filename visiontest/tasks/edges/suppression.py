"""Non-maximum suppression for edge maps that come without an orientation."""

import numpy as np

from visiontest.core.arrays import Array

_SIGMA = 2.0
# A pixel survives a neighbor up to this much stronger, so that rounding does not break a flat ridge.
_SLACK = 1.01
# Dollár's fades out this many pixels along each border.
_BORDER = 5


def suppress_non_maxima(strengths: Array) -> Array:
    """Zero each pixel that has a stronger neighbor one pixel away across the ridge."""
    from scipy import ndimage

    if strengths.dtype == bool:
        return strengths
    values = strengths.astype(float)
    rows, columns = np.nonzero(values)
    # The structure tensor points across a ridge on its flanks too, where the Hessian would not.
    dy, dx = ndimage.sobel(values, 0), ndimage.sobel(values, 1)
    sine, cosine = (ndimage.gaussian_filter(part, _SIGMA)[rows, columns] for part in (2 * dx * dy, dx**2 - dy**2))
    angle = np.arctan2(sine, cosine) / 2
    here, across = np.array([rows, columns]), np.array([np.sin(angle), np.cos(angle)])
    sides = [ndimage.map_coordinates(values, here + side * across, order=1, mode="nearest") for side in (1, -1)]
    weaker = values[rows, columns] * _SLACK < np.maximum(*sides)
    kept = strengths.copy()
    kept[rows[weaker], columns[weaker]] = 0
    return kept


def suppress_as_dollar(strengths: Array) -> Array:
    """As the evaluation scripts of HED and RCF prepare a map, with the suppression of Dollár and Zitnick's toolbox.

    It smooths the map, zeroes what is weaker than a neighbor across the ridge, fades the border, and rounds to 8 bits.
    """
    from scipy import ndimage

    if strengths.dtype == bool or min(strengths.shape) < 2:
        return strengths
    values = _triangle_filter(strengths.astype(float), 1)
    dy, dx = np.gradient(_triangle_filter(values, 4))
    dxx, (dyy, dxy) = np.gradient(dx, axis=1), np.gradient(dy)
    # This only approximates the Hessian's direction, but published scores were made with it.
    with np.errstate(divide="ignore", invalid="ignore"):
        angle = np.nan_to_num(np.arctan(dyy * np.sign(-dxy) / (dxx + 1e-5)))
    here, across = np.indices(values.shape), np.array([np.sin(angle), np.cos(angle)])
    last = np.reshape(values.shape, (2, 1, 1)) - 1.001
    sides = [ndimage.map_coordinates(values, np.clip(here + side * across, 0, last), order=1) for side in (1, -1)]
    kept = np.where(values * _SLACK < np.maximum(*sides), 0, values)
    border = min(_BORDER, min(values.shape) // 2)
    rows, columns = (np.minimum(np.minimum(steps, steps[::-1]) / border, 1) for steps in map(np.arange, values.shape))
    return np.floor(kept * columns * rows[:, None] * 255 + 0.5) / 255


def _triangle_filter(values: Array, radius: int) -> Array:
    from scipy import ndimage

    weights = (radius + 1 - abs(np.arange(-radius, radius + 1))) / (radius + 1) ** 2
    return ndimage.convolve1d(ndimage.convolve1d(values, weights, 1), weights, 0)
