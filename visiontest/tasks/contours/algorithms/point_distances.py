"""Distances between point sets where they lie. They need `aligned=True`, as they ignore no shift."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.core.algorithm import Matcher
from visiontest.kinds.points import as_contour


def hausdorff(*, symmetric: bool = False) -> Matcher:
    """Compare contours by the greatest distance from a query point to its nearest reference point.

    Points are compared where they lie, so `contour_recognition` needs `aligned=True`.

    Parameters
    ----------
    symmetric : bool
        Also measure from the reference to the query, and take the greater. A part is then far from its whole.

    Returns
    -------
    Matcher
        `matcher(query, reference)` gives the distance between two `(N, 2)` arrays of points `(x, y)`.

    Examples
    --------
    >>> part, whole = [[0, 0]], [[0, 0], [3, 4]]
    >>> vt.algorithms.hausdorff()(part, whole), vt.algorithms.hausdorff(symmetric=True)(part, whole)
    (0.0, 5.0)
    """
    return Matcher(describe=_tree, distance=partial(_pooled, np.max, symmetric), name="hausdorff")


def chamfer(*, symmetric: bool = False) -> Matcher:
    """Compare contours by the mean distance from a query point to its nearest reference point.

    Points are compared where they lie, so `contour_recognition` needs `aligned=True`.

    Parameters
    ----------
    symmetric : bool
        Also measure from the reference to the query, and take the mean of both ways.

    Returns
    -------
    Matcher
        `matcher(query, reference)` gives the distance between two `(N, 2)` arrays of points `(x, y)`.

    Examples
    --------
    The query's points are 0 and 5 from the reference's one point:

    >>> query, reference = [[0, 0], [3, 4]], [[0, 0]]
    >>> vt.algorithms.chamfer()(query, reference), vt.algorithms.chamfer(symmetric=True)(query, reference)
    (2.5, 1.25)
    """
    return Matcher(describe=_tree, distance=partial(_pooled, np.mean, symmetric), name="chamfer")


def _tree(points: ArrayLike) -> Any:
    from scipy.spatial import KDTree

    return KDTree(as_contour(points), copy_data=True)


def _pooled(pool: Callable[[Any], Any], symmetric: bool, query: Any, reference: Any) -> float:
    forward = pool(reference.query(query.data)[0])
    return float(pool([forward, pool(query.query(reference.data)[0])]) if symmetric else forward)
