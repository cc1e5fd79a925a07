"""Non-maximum suppression for edge maps that come without an orientation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SIGMA = 2.0
# A pixel survives a neighbor up to this much stronger, so that rounding does not break a flat ridge.
_SLACK = 1.01


def suppress_non_maxima(strengths: NDArray[Any]) -> NDArray[Any]:
    """Zero each pixel that has a stronger neighbor across the ridge, which is where the map curves down most."""
    from scipy import ndimage

    if strengths.dtype == bool:
        return strengths
    values = strengths.astype(float)
    rows, columns = np.nonzero(values)
    yy, xy, xx = (ndimage.gaussian_filter(values, _SIGMA, order)[rows, columns] for order in ((2, 0), (1, 1), (0, 2)))
    angle = np.arctan2(-2 * xy, yy - xx) / 2
    here, across = np.array([rows, columns]), np.array([np.sin(angle), np.cos(angle)])
    sides = [ndimage.map_coordinates(values, here + side * across, order=1, mode="nearest") for side in (1, -1)]
    weaker = values[rows, columns] * _SLACK < np.maximum(*sides)
    kept = strengths.copy()
    kept[rows[weaker], columns[weaker]] = 0
    return kept
