"""Non-maximum suppression for edge maps that come without an orientation."""

import numpy as np

from visiontest.core.arrays import Array

_SIGMA = 2.0
# A pixel survives a neighbor up to this much stronger, so that rounding does not break a flat ridge.
_SLACK = 1.01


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
