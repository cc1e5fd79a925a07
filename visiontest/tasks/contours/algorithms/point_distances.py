"""Distances between point sets where they lie. They need `aligned=True`, as they ignore no shift."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.core.algorithm import Matcher
from visiontest.kinds.points import as_contour


def hausdorff(*, symmetric: bool = False) -> Matcher:
    """The greatest distance from a query point to its nearest reference point; if `symmetric`, also the other way."""
    return Matcher(describe=_tree, distance=partial(_pooled, np.max, symmetric), name="hausdorff")


def chamfer(*, symmetric: bool = False) -> Matcher:
    """The mean distance from a query point to its nearest reference point; if `symmetric`, the mean of both ways."""
    return Matcher(describe=_tree, distance=partial(_pooled, np.mean, symmetric), name="chamfer")


def _tree(points: ArrayLike) -> Any:
    from scipy.spatial import KDTree

    return KDTree(as_contour(points), copy_data=True)


def _pooled(pool: Callable[[Any], Any], symmetric: bool, query: Any, reference: Any) -> float:
    forward = pool(reference.query(query.data)[0])
    return float(pool([forward, pool(query.query(reference.data)[0])]) if symmetric else forward)
