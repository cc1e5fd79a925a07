"""The distance multiset of Grigorescu and Petkov, as in equations 1 to 8 and 13 of Ghosh and Petkov."""

import functools
import importlib
import math
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

from visiontest.core.algorithm import Matcher
from visiontest.core.arrays import Floats
from visiontest.kinds.points import as_contour


def distance_multiset() -> Matcher:
    """Compare contours by describing each point with the logarithms of its distances to all others.

    Two points cost the cheapest one-to-one assignment of the shorter list into the longer. Two shapes cost the sum,
    over the query's points, of the cheapest reference point. It is exact, and zero for any moved subset of a shape.
    A point that is given twice counts once. It is Grigorescu and Petkov's method, as in Ghosh and Petkov, "A cognitive
    evaluation procedure for contour based shape descriptors".

    Returns
    -------
    Matcher
        `matcher(query, reference)` gives the distance between two `(N, 2)` arrays of points `(x, y)`.

    Examples
    --------
    Two points that are 5 apart fit the triangle's long side, wherever they lie. Two that are 10 apart fit none:

    >>> matcher, triangle = vt.algorithms.distance_multiset(), [[0, 0], [3, 0], [0, 4]]
    >>> round(matcher([[20, 20], [25, 20]], triangle), 6), matcher([[20, 20], [30, 20]], triangle) > 0
    (0.0, True)
    """
    return Matcher(describe=_describe, distance=_distance, bounded=True, name="distance multiset")


def _describe(points: ArrayLike) -> Floats:
    """`(N, N - 1)`, each row ascending."""
    x, y = as_contour(points).T
    squared = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    if np.count_nonzero(squared) < squared.size - len(x):
        first = (squared == 0).argmax(axis=1) == np.arange(len(x))
        squared = squared[np.ix_(first, first)]
    squared.sort(axis=1)
    return 0.5 * np.log(squared[:, 1:])


def _distance(query: Floats, reference: Floats, bound: float = math.inf) -> float:
    return _kernels().shape_cost(query, reference, float(bound))


@functools.cache
def _kernels() -> ModuleType:
    return importlib.import_module("visiontest.tasks.contours.algorithms.multiset_kernels")
