"""Zero crossings of a recursive second-derivative filter. It is of Sarkar and Boyer's family, but not their filter."""

import math

import numpy as np
from scipy import ndimage

from visiontest.core.algorithm import Algorithm
from visiontest.core.arrays import Floats, Mask
from visiontest.core.kernels import kernel
from visiontest.tasks.edges.algorithms.detector import (
    Setting,
    Workbench,
    as_algorithm,
    fraction_parameter,
    scale_parameter,
)
from visiontest.tasks.edges.algorithms.ridges import ROUNDING, Candidates, differences

_PASSES = 4


def zero_crossing(*, scale: Setting = None, low: Setting = None, high: Setting = None) -> Algorithm:
    """Edges at the zero crossings of the Laplacian after recursive smoothing, with hysteresis on their slope.

    It is of the family of Sarkar and Boyer's optimal zero-crossing operator, but it is not their filter: `sarkar` is.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    scale : float or Range, optional
        The smoothing's standard deviation, in pixels; 0.5 to 5, by default 2.
    low : float or Range, optional
        An edge goes on down to this fraction of the high threshold; 0 to 1, by default 0.5.
    high : float or Range, optional
        The quantile of the crossings' slopes at which an edge starts; 0 to 1, by default 0.9.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map. Color is turned to gray.

    Examples
    --------
    A step from dark to light, centered on column 7:

    >>> image = np.tile(np.uint8([0] * 7 + [100] + [200] * 7), (9, 1))
    >>> np.flatnonzero(vt.algorithms.zero_crossing()(image)[4]).tolist()
    [7]
    """
    return as_algorithm(
        "zero_crossing",
        _zero_crossing,
        scale=(scale, scale_parameter(2.0)),
        low=(low, fraction_parameter(0.5)),
        high=(high, fraction_parameter(0.9)),
    )


def _zero_crossing(bench: Workbench, *, scale: float, low: float, high: float) -> Mask:
    crossings = bench.reuse("crossings", scale, lambda: Candidates(_crossing_slopes(bench.gray, scale)))
    start = crossings.quantile(high)
    return crossings.hysteresis(low * start, start)


def recursively_smoothed(gray: Floats, scale: float) -> Floats:
    """Four two-sided exponential filters along each axis, whose variances add up to `scale` squared."""
    variance = scale**2 / _PASSES
    # Solves variance = 2p / (1 − p)².
    pole = variance / (1 + variance + math.sqrt(1 + 2 * variance))
    for _axis in range(2):
        gray = gray.T.copy()
        for _ in range(_PASSES):
            _smooth_columns(gray, pole)
    return gray


@kernel(nogil=True)
def _smooth_columns(values: Floats, pole: float) -> None:
    height, width = values.shape
    for y in range(1, height):
        for x in range(width):
            values[y, x] += pole * (values[y - 1, x] - values[y, x])
    for y in range(height - 2, -1, -1):
        for x in range(width):
            values[y, x] += pole * (values[y + 1, x] - values[y, x])


def _crossing_slopes(gray: Floats, scale: float) -> Floats:
    smooth = recursively_smoothed(gray, scale)
    curvature = ndimage.laplace(smooth, mode="nearest")
    size, positive = np.abs(curvature), curvature > 0
    crossing = np.zeros(gray.shape, dtype=bool)
    for first, second in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        changes = positive[first] != positive[second]
        first_is_nearer = size[first] <= size[second] + ROUNDING
        crossing[first] |= changes & first_is_nearer
        crossing[second] |= changes & ~first_is_nearer
    (slope_x, slope_y), (dx, dy) = differences(curvature), differences(smooth)
    slope = np.sqrt(slope_x * slope_x + slope_y * slope_y)
    # Where the curvature rises along the gradient, the gradient is least, as between two stairs: no edge is there.
    crossing &= (slope_x * dx + slope_y * dy < 0) & (slope > ROUNDING)
    crossing[[0, -1], :] = crossing[:, [0, -1]] = False
    return slope * crossing
