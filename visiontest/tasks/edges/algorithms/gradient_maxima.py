"""Detectors that choose among the maxima of the gradient: Canny's, Bergholm's and Sobel's."""

import math
from functools import partial
from typing import Literal

import numpy as np
from scipy import ndimage

from visiontest.base.errors import InputError, unknown
from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Floats, Mask
from visiontest.tasks.edges.algorithms.detector import (
    Parameter,
    Setting,
    Workbench,
    as_algorithm,
    fraction_parameter,
    scale_parameter,
)
from visiontest.tasks.edges.algorithms.ridges import Candidates, gradient_at, magnitude_and_maxima

_FOCUSING_STEP = 0.5
_SCALES_KEPT = 24
SOBEL_GAIN = 4


def canny(
    *,
    sigma: Setting = None,
    low: Setting = None,
    high: Setting = None,
    low_as: Literal["fraction", "quantile"] = "fraction",
) -> Algorithm:
    """Canny's edge detector: Gaussian smoothing, non-maximum suppression and hysteresis.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    sigma : float or Range, optional
        The smoothing's standard deviation, in pixels; 0.5 to 5, by default 1.5.
    low : float or Range, optional
        An edge goes on down to this fraction of the high threshold; 0 to 1, by default 0.5.
    high : float or Range, optional
        The quantile of the gradient maxima at which an edge starts; 0 to 1, by default 0.9.
    low_as : {"fraction", "quantile"}
        With `"quantile"`, `low` is a quantile of the maxima too.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map. Color is turned to gray.

    Examples
    --------
    A step from dark to light, centered on column 7:

    >>> image = np.tile(np.uint8([0] * 7 + [100] + [200] * 7), (9, 1))
    >>> detector = vt.algorithms.canny(sigma=1)
    >>> np.flatnonzero(detector(image)[4]).tolist()
    [7]
    >>> list(detector.parameters)  # left to be searched
    ['low', 'high']
    """
    if low_as not in ("fraction", "quantile"):
        raise unknown("low_as", low_as, ("fraction", "quantile"))
    return as_algorithm(
        "canny",
        partial(_canny, low_is_quantile=low_as == "quantile"),
        sigma=(sigma, scale_parameter(1.5)),
        low=(low, fraction_parameter(0.5)),
        high=(high, fraction_parameter(0.9)),
    )


def _canny(bench: Workbench, *, sigma: float, low: float, high: float, low_is_quantile: bool) -> Mask:
    maxima = bench.reuse("maxima", sigma, lambda: Candidates(gradient_at(bench.gray, sigma)[1]))
    start = maxima.quantile(high)
    return maxima.hysteresis(maxima.quantile(low) if low_is_quantile else low * start, start)


def bergholm(*, start_sigma: Setting = None, end_sigma: Setting = None, threshold: Setting = None) -> Algorithm:
    """Bergholm's edge focusing: find edges at a coarse scale, then follow them to a fine one.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    start_sigma : float or Range, optional
        The coarse scale, in pixels; 2 to 5, by default 3.
    end_sigma : float or Range, optional
        The fine scale; 0.5 to 2, by default 1. At or above `start_sigma`, nothing is followed.
    threshold : float or Range, optional
        The gradient that an edge needs at the coarse scale; 1 to 25 gray levels, by default 5.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map. Color is turned to gray, on the scale of an 8-bit image.

    Examples
    --------
    A step from dark to light, centered on column 7:

    >>> image = np.tile(np.uint8([0] * 7 + [100] + [200] * 7), (9, 1))
    >>> np.flatnonzero(vt.algorithms.bergholm()(image)[4]).tolist()
    [7]
    """
    return as_algorithm(
        "bergholm",
        _bergholm,
        start_sigma=(start_sigma, Parameter(Range(2.0, 5.0), 3.0, positive=True)),
        end_sigma=(end_sigma, Parameter(Range(0.5, 2.0), 1.0, positive=True)),
        threshold=(threshold, Parameter(Range(1.0, 25.0), 5.0)),
    )


def _bergholm(bench: Workbench, *, start_sigma: float, end_sigma: float, threshold: float) -> Mask:
    def maxima_at(sigma: float) -> Mask:
        return gradient_at(bench.gray, sigma)[1] > 0

    edges = bench.reuse("coarse", start_sigma, lambda: gradient_at(bench.gray, start_sigma)[1]) > threshold
    for step in range(1, math.ceil((start_sigma - end_sigma) / _FOCUSING_STEP - 1e-9) + 1):
        sigma = round(max(start_sigma - step * _FOCUSING_STEP, end_sigma), 9)
        edges = _within_one_pixel(edges) & bench.reuse("finer", sigma, partial(maxima_at, sigma), keep=_SCALES_KEPT)
    return edges


def _within_one_pixel(edges: Mask) -> Mask:
    # Far faster than ndimage.binary_dilation.
    padded = np.pad(edges, 1)
    rows = padded[:-2] | padded[1:-1] | padded[2:]
    return rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]


def sobel(*, threshold: Setting = None, strengths: bool = False) -> Algorithm:
    """An edge detector that keeps the maxima of Sobel's gradient.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    threshold : float or Range, optional
        The height that a step must exceed; 0 to 120 gray levels, by default 30.
    strengths : bool
        Return each maximum's height as a fraction of white, for a protocol that sets its own thresholds, such as
        `edge_precision_recall`. Leave `threshold` out then.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map, or floats in [0, 1] with `strengths`. Color is turned to gray, on
        the scale of an 8-bit image.

    Examples
    --------
    A step from dark to light, centered on column 7:

    >>> image = np.tile(np.uint8([0] * 7 + [100] + [200] * 7), (9, 1))
    >>> np.flatnonzero(vt.algorithms.sobel()(image)[4]).tolist()
    [7]
    >>> round(255 * float(vt.algorithms.sobel(strengths=True)(image)[4, 7]))
    200
    """
    if not strengths:
        return as_algorithm("sobel", _sobel_edges, threshold=(threshold, Parameter(Range(0.0, 120.0), 30.0)))
    if threshold is not None:
        raise InputError("sobel(strengths=True) applies no threshold. Leave out one of the two.")
    return as_algorithm("sobel", _sobel_strengths)


def _sobel_maxima(bench: Workbench) -> Floats:
    def compute() -> Floats:
        dx, dy = (ndimage.sobel(bench.gray, axis, mode="nearest") / SOBEL_GAIN for axis in (1, 0))
        return magnitude_and_maxima(dx, dy)[1]

    return bench.reuse("maxima", None, compute)


def _sobel_edges(bench: Workbench, *, threshold: float) -> Mask:
    return _sobel_maxima(bench) > threshold


def _sobel_strengths(bench: Workbench) -> Floats:
    return np.minimum(_sobel_maxima(bench) / 255, 1.0)
