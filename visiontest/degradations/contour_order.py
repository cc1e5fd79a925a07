"""Finding the way along a list of points."""

import functools

import numpy as np

from visiontest.core.arrays import Floats, Indices


def diameter_of(points: Floats) -> float:
    """The greatest distance between two points."""
    from scipy.spatial import ConvexHull, QhullError, distance

    if len(points) > 200:
        try:
            points = points[ConvexHull(points).vertices]
        except QhullError:  # they lie on one line
            return float(np.hypot(*np.ptp(points, axis=0)))
    return float(distance.pdist(points).max(initial=0))


def steps_of(points: Floats) -> Floats:
    """The distance from each point to the next, and from the last to the first."""
    return np.hypot(*(np.roll(points, -1, axis=0) - points).T)


def walk(points: Floats) -> Indices:
    """An order that runs along the contour, and jumps only where a branch ends.

    It is the given order, unless going on to the nearest unvisited point each time is a shorter way round.
    """
    return _walk(points.tobytes())


# One contour is degraded to many levels, in no particular order.
@functools.lru_cache(maxsize=2048)
def _walk(content: bytes) -> Indices:
    points = np.frombuffer(content).reshape(-1, 2)
    x, y = points.T.copy()
    nearest_first = np.empty(len(points), np.intp)
    here = 0
    for step in range(len(points)):
        nearest_first[step] = here
        at_x, at_y, x[here] = x[here], y[here], np.inf
        here = int(np.argmin((x - at_x) ** 2 + (y - at_y) ** 2)) if step + 1 < len(points) else 0
    shorter = steps_of(points[nearest_first]).sum() < steps_of(points).sum() * (1 - 1e-9)
    order = nearest_first if shorter else np.arange(len(points))
    order.flags.writeable = False
    return order
