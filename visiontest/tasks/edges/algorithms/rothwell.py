"""The detector of Rothwell, Mundy, Hoffman and Nguyen, which thins by topology and so keeps junctions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
from visiontest.tasks.edges.algorithms.neighbors import COUNT, SIMPLE, neighbors_of, ring
from visiontest.tasks.edges.algorithms.ridges import ROUNDING, gradient_at

_FAR = 1e12
_PIXEL_BITS = 31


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
        The least gradient of an edge. Maxima above it seed the threshold surface; 0 to 60 gray levels, by
        default 10.
    alpha : float or Range, optional
        An edge must exceed this fraction of the gradient at the seeds around it; 0 to 1, by default 0.8.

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
    seeds = bench.reuse("seeds", (sigma, threshold), lambda: nearest_seeds(maxima * (maxima > threshold)))
    region = magnitude > threshold_surface(seeds, threshold, alpha) + ROUNDING
    # The two sides of a perfect step tie. Unless one whole side goes first, the step is eaten from its end.
    return thin_weakest_first(region, magnitude, first_of_ties=maxima > 0)


class NearestSeeds(NamedTuple):
    """The gradients of the nearest seed on either side of each pixel, and the share that falls to the first."""

    before: Floats
    after: Floats
    share_before: Floats


def nearest_seeds(seeds: Floats) -> NearestSeeds:
    before, to_before = _chamfer(seeds)
    after, to_after = (values[::-1, ::-1] for values in _chamfer(seeds[::-1, ::-1]))
    return NearestSeeds(before, after.copy(), to_after / np.maximum(to_before + to_after, 1))


def threshold_surface(seeds: NearestSeeds, threshold: float, alpha: float) -> Floats:
    """A seed's level is `alpha` times its gradient, or `threshold` if that is more. Between seeds it is linear."""
    before, after = np.maximum(alpha * seeds.before, threshold), np.maximum(alpha * seeds.after, threshold)
    return after + seeds.share_before * (before - after)


def _chamfer(seeds: Floats) -> tuple[Floats, Floats]:
    """The nearest seed that one sweep over the columns brings to each pixel, and its distance."""
    values = np.pad(seeds.T, 1).copy(order="C")
    distances = np.where(values > 0, 0.0, _FAR)
    _sweep(values, distances)
    return values[1:-1, 1:-1].T.copy(), distances[1:-1, 1:-1].T.copy()


@kernel(nogil=True)
def _sweep(values: Floats, distances: Floats) -> None:
    for x in range(1, values.shape[0] - 1):
        for y in range(1, values.shape[1] - 1):
            # A step costs 3, and a diagonal one 4. Of equal distances the last wins.
            for from_x, from_y, cost in ((x, y - 1, 3), (x - 1, y + 1, 4), (x - 1, y, 3), (x - 1, y - 1, 4)):
                if distances[from_x, from_y] + cost <= distances[x, y]:
                    distances[x, y], values[x, y] = distances[from_x, from_y] + cost, values[from_x, from_y]


def thin_weakest_first(region: Mask, strength: Floats, first_of_ties: Mask) -> Mask:
    """Go through the pixels from the weakest up, again and again, and remove each that no part, hole or end needs.

    Strengths are compared in single precision. The outermost pixels are dropped.
    """
    edges = np.zeros(region.shape, dtype=bool)
    edges[1:-1, 1:-1] = region[1:-1, 1:-1]
    pixels = np.flatnonzero(edges)
    # The bits of a float that is not negative sort as it does, so one integer holds both rank and place.
    bits = strength.ravel()[pixels].astype(np.float32).view(np.int32).astype(np.int64)
    ranks = bits << 1 | ~first_of_ties.ravel()[pixels]
    order = np.sort(ranks << _PIXEL_BITS | pixels) & (2**_PIXEL_BITS - 1)
    _remove_in_order(edges.ravel(), order, ring(region.shape[1]), SIMPLE & (COUNT > 1))
    return edges


@kernel(nogil=True)
def _remove_in_order(edges: Mask, order: NDArray[np.int64], steps: NDArray[np.int64], removable: Mask) -> None:
    # Kept up to date, since a pixel is looked at in every round and removed only once.
    neighbors = np.zeros(len(edges), dtype=np.uint8)
    for pixel in range(len(edges)):
        if edges[pixel]:
            neighbors[pixel] = neighbors_of(pixel, edges, steps)
    waiting = len(order)
    while True:
        kept = 0
        for pixel in order[:waiting]:
            if removable[neighbors[pixel]]:
                edges[pixel] = False
                for side in range(8):
                    neighbors[pixel - steps[side]] &= ~(1 << side)
            else:
                order[kept] = pixel
                kept += 1
        if kept == waiting:
            return
        waiting = kept
