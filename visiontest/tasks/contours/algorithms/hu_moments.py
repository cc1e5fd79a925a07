"""Hu's moment invariants of a contour's pixels, through OpenCV."""

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.base.limits import MAX_PIXELS
from visiontest.base.opencv import require_opencv
from visiontest.core.algorithm import Matcher
from visiontest.core.arrays import Floats
from visiontest.kinds.points import as_contour

# As in cv2.matchShapes, a smaller invariant is taken for noise.
_NEGLIGIBLE = 1e-5


def hu_moments() -> Matcher:
    """Compare contours by Hu's seven moment invariants of their points, drawn as pixels. It needs OpenCV.

    The invariants are compared like `cv2.matchShapes(..., CONTOURS_MATCH_I2)`. They describe the whole shape at once,
    so they show what a missing part does to a global descriptor.

    Returns
    -------
    Matcher
        `matcher(query, reference)` gives the distance between two `(N, 2)` arrays of points `(x, y)`.
    """
    require_opencv("hu_moments")
    return Matcher(describe=_describe, distance=_distance, name="hu moments")


def _describe(points: ArrayLike) -> Floats:
    """Signed logarithms in the first row; in the second, 1 for each invariant that counts."""
    import cv2

    contour = as_contour(points)
    width, height = np.rint(np.ptp(contour, axis=0)) + 1
    if width * height > MAX_PIXELS:
        raise InputError(f"The contour spans {width:g}×{height:g} pixels, too many to draw. Scale it down.")
    x, y = np.rint(contour - contour.min(axis=0)).astype(int).T
    canvas = np.zeros((int(height), int(width)), np.uint8)
    canvas[y, x] = 1
    invariants = cv2.HuMoments(cv2.moments(canvas, binaryImage=True)).ravel()
    size = np.abs(invariants)
    return np.stack([np.sign(invariants) * np.log10(np.maximum(size, _NEGLIGIBLE)), size > _NEGLIGIBLE])


def _distance(query: Floats, reference: Floats) -> float:
    return float(np.abs(query[0] - reference[0]) @ (query[1] * reference[1]))
