"""The detector of Rothwell, Mundy, Hoffman and Nguyen, which thins by topology and so keeps junctions."""

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Floats, Mask
from visiontest.core.kernels import kernel
from visiontest.tasks.edges.algorithms.detector import (
    Parameter,
    Setting,
    Workbench,
    as_algorithm,
    fraction_parameter,
    scale_parameter,
)
from visiontest.tasks.edges.algorithms.ordered_thinning import thin_weakest_first
from visiontest.tasks.edges.algorithms.ridges import ROUNDING, gradient_at

_FAR = 1e30
_DIAGONAL = 2**0.5


def rothwell(*, sigma: Setting = None, threshold: Setting = None, alpha: Setting = None) -> Algorithm:
    """Rothwell's edge detector: a threshold that follows the nearby edges, then thinning from the weakest pixel up.

    It is by Rothwell, Mundy, Hoffman and Nguyen. It thins by topology, and so keeps junctions.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    sigma : float or Range, optional
        The smoothing's standard deviation, in pixels; 0.5 to 5, by default 1.5.
    threshold : float or Range, optional
        Gradient maxima above it seed the threshold surface; 0 to 60 gray levels, by default 10.
    alpha : float or Range, optional
        Pixels that reach this fraction of the surface are thinned into edges; 0 to 1, by default 0.8.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map. Color is turned to gray, on the scale of an 8-bit image.

    Examples
    --------
    A step from dark to light, centered on column 7:

    >>> image = np.tile(np.uint8([0] * 7 + [100] + [200] * 7), (9, 1))
    >>> np.flatnonzero(vt.algorithms.rothwell()(image)[4]).tolist()
    [7]
    """
    return as_algorithm(
        "rothwell",
        _rothwell,
        sigma=(sigma, scale_parameter(1.5)),
        threshold=(threshold, Parameter(Range(0.0, 60.0), 10.0)),
        alpha=(alpha, fraction_parameter(0.8)),
    )


def _rothwell(bench: Workbench, *, sigma: float, threshold: float, alpha: float) -> Mask:
    magnitude, maxima = bench.reuse("gradient", sigma, lambda: gradient_at(bench.gray, sigma))
    surface = bench.reuse("surface", (sigma, threshold), lambda: threshold_surface(maxima * (maxima > threshold)))
    if surface is None:
        return np.zeros(magnitude.shape, dtype=bool)
    return thin_weakest_first(magnitude > np.maximum(alpha * surface - ROUNDING, ROUNDING), magnitude)


def threshold_surface(seeds: Floats) -> Floats | None:
    """At a seed its value; elsewhere the nearest seed of each quadrant, weighted by inverse chamfer distance."""
    if not seeds.any():
        return None
    total, weight = np.zeros(seeds.shape), np.zeros(seeds.shape)
    for down in (True, False):
        for right in (True, False):
            _add_quadrant(seeds, down, right, total, weight)
    return np.where(seeds > 0, seeds, total / np.maximum(weight, 1 / _FAR))


@kernel(nogil=True, error_model="numpy")
def _add_quadrant(seeds: Floats, down: bool, right: bool, total: Floats, weight: Floats) -> None:
    height, width = seeds.shape
    # Each holds this row up to the current column, and the previous row from there on.
    distances, values = np.zeros(width) + _FAR, np.zeros(width)
    for row in range(height):
        y = row if down else height - 1 - row
        distance, value, corner_distance, corner_value = _FAR, 0.0, _FAR, 0.0
        for column in range(width):
            x = column if right else width - 1 - column
            distance += 1
            if distances[column] + 1 < distance:
                distance, value = distances[column] + 1, values[column]
            if corner_distance + _DIAGONAL < distance:
                distance, value = corner_distance + _DIAGONAL, corner_value
            if seeds[y, x] > 0:
                distance, value = 0.0, seeds[y, x]
            elif distance < _FAR:
                total[y, x] += value / distance
                weight[y, x] += 1 / distance
            corner_distance, corner_value = distances[column], values[column]
            distances[column], values[column] = distance, value
