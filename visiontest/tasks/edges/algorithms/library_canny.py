"""Canny's detector as OpenCV and scikit-image have it, with the same three parameters for both."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.base.opencv import require_opencv
from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Mask
from visiontest.tasks.edges.algorithms.detector import (
    Parameter,
    Setting,
    Workbench,
    as_algorithm,
    fraction_parameter,
    scale_parameter,
)
from visiontest.tasks.edges.algorithms.gradient_maxima import SOBEL_GAIN
from visiontest.tasks.edges.algorithms.ridges import ROUNDING, smoothed

_HIGH = Parameter(Range(0.0, 60.0), 15.0)
# OpenCV takes gradients as 16-bit integers; this many to a gray level keeps weak ones apart.
_STEPS = 8


def opencv_canny(*, sigma: Setting = None, low: Setting = None, high: Setting = None) -> Algorithm:
    """`cv2.Canny` with the Euclidean gradient, after `cv2.GaussianBlur`. It needs OpenCV.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    sigma : float or Range, optional
        The smoothing's standard deviation, in pixels; 0.5 to 5, by default 1.5.
    low : float or Range, optional
        An edge goes on down to this fraction of `high`; 0 to 1, by default 0.5.
    high : float or Range, optional
        The gradient at which an edge starts; 0 to 60 gray levels, by default 15.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map. Color is turned to gray, on the scale of an 8-bit image.
    """
    require_opencv("opencv_canny", instead="skimage_canny")
    return _library_canny("opencv_canny", _opencv_canny, sigma, low, high)


def skimage_canny(*, sigma: Setting = None, low: Setting = None, high: Setting = None) -> Algorithm:
    """`skimage.feature.canny`, with the parameters of `opencv_canny`.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    sigma : float or Range, optional
        The smoothing's standard deviation, in pixels; 0.5 to 5, by default 1.5.
    low : float or Range, optional
        An edge goes on down to this fraction of `high`; 0 to 1, by default 0.5.
    high : float or Range, optional
        The gradient at which an edge starts; 0 to 60 gray levels, by default 15.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map. Color is turned to gray, on the scale of an 8-bit image.

    Examples
    --------
    A step from dark to light, centered on column 7:

    >>> image = np.tile(np.uint8([0] * 7 + [100] + [200] * 7), (9, 1))
    >>> np.flatnonzero(vt.algorithms.skimage_canny()(image)[4]).tolist()
    [7]
    """
    return _library_canny("skimage_canny", _skimage_canny, sigma, low, high)


def _library_canny(name: str, detect: Any, sigma: Setting, low: Setting, high: Setting) -> Algorithm:
    return as_algorithm(
        name, detect, sigma=(sigma, scale_parameter(1.5)), low=(low, fraction_parameter(0.5)), high=(high, _HIGH)
    )


def _opencv_canny(bench: Workbench, *, sigma: float, low: float, high: float) -> Mask:
    cv2 = require_opencv("opencv_canny", instead="skimage_canny")

    def gradient() -> list[NDArray[np.int16]]:
        border = cv2.BORDER_REPLICATE
        blurred = cv2.GaussianBlur(bench.gray.astype(np.float32), (0, 0), sigma, borderType=border)
        parts = (cv2.Sobel(blurred, cv2.CV_32F, *order, scale=_STEPS, borderType=border) for order in ((1, 0), (0, 1)))
        return [np.rint(part).astype(np.int16) for part in parts]

    start = high * SOBEL_GAIN * _STEPS
    return cv2.Canny(*bench.reuse("gradient", sigma, gradient), low * start, start, L2gradient=True) > 0


def _skimage_canny(bench: Workbench, *, sigma: float, low: float, high: float) -> Mask:
    from skimage import feature

    blurred = bench.reuse("smoothed", sigma, lambda: smoothed(bench.gray, sigma))
    start = max(high * SOBEL_GAIN, ROUNDING)
    return feature.canny(blurred, 0, max(low * start, ROUNDING), start, mode="nearest")
