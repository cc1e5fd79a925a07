"""The shape context of Belongie, Malik and Puzicha, simplified as in equations 9 to 13 of Ghosh and Petkov."""

import functools
import importlib
import math
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from visiontest.base.errors import InputError
from visiontest.core.algorithm import Matcher
from visiontest.core.where import is_number
from visiontest.kinds.points import as_contour


def shape_context(*, normalize: bool = True, diameter: float = 76) -> Matcher:
    """Compare contours by describing each point with a histogram of where the others lie, in 5 rings of 12 sectors.

    Two points cost their χ² distance. Two shapes cost the sum, over the query's points, of the cheapest reference
    point. It is Belongie, Malik and Puzicha's method, simplified as in Ghosh and Petkov, "A cognitive evaluation
    procedure for contour based shape descriptors".

    Parameters
    ----------
    normalize : bool
        Divide each histogram by the number of points.
    diameter : float
        That of the complete contours, in pixels. The rings part at 1/16, 1/8, 1/4 and 1/2 of it, and the last takes
        all that lies beyond. They are fixed, so that a part is not mistaken for a smaller whole.

    Returns
    -------
    Matcher
        `matcher(query, reference)` gives the distance between two `(N, 2)` arrays of points `(x, y)`.

    Examples
    --------
    It ignores a shift, but not a turn:

    >>> matcher, corner = vt.algorithms.shape_context(), np.array([[0, 0], [30, 0], [0, 10]])
    >>> round(matcher(corner + 7, corner), 6), matcher(-corner, corner) > 0
    (0.0, True)
    """
    if not (is_number(diameter) and 0 < diameter < math.inf):
        raise InputError(f"diameter={diameter!r} is not a length. Give that of the contours, such as 76.")
    return Matcher(
        describe=functools.partial(_describe, diameter=float(diameter)),
        distance=functools.partial(_distance, bool(normalize)),
        bounded=True,
        name="shape context" if normalize else "shape context, not normalized",
    )


def _describe(points: ArrayLike, *, diameter: float) -> NDArray[np.float32]:
    """`(60, N)`: a column of counts for each point, ring by ring."""
    contour = as_contour(points)
    counts = np.zeros((60, len(contour)), np.float32)
    _kernels().count_into_bins(contour, diameter, counts)
    return counts


def _distance(
    normalize: bool, query: NDArray[np.float32], reference: NDArray[np.float32], bound: float = math.inf
) -> float:
    scratch = np.empty(reference.shape[1] + len(query) + 2, np.float32)
    return _kernels().shape_cost(query, reference, normalize, float(bound), scratch, scratch.view(np.int32))


@functools.cache
def _kernels() -> ModuleType:
    return importlib.import_module("visiontest.tasks.contours.algorithms.shape_context_kernels")
