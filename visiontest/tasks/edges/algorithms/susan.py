"""Smith and Brady's SUSAN detector, which takes no derivative."""

import numpy as np
from numpy.typing import NDArray

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Floats, Mask
from visiontest.core.kernels import kernel
from visiontest.tasks.edges.algorithms.detector import Parameter, Setting, Workbench, as_algorithm
from visiontest.tasks.edges.algorithms.ordered_thinning import thin_weakest_first
from visiontest.tasks.edges.algorithms.ridges import suppress

_RADIUS = 3
_DISC = np.array([(x, y) for y in range(-3, 4) for x in range(-3, 4) if x * x + y * y <= 3.4**2], dtype=np.int64)
# Similarity is looked up, in this many steps to a gray level.
_STEPS = 16


def susan(*, threshold: Setting = None) -> Algorithm:
    """SUSAN: an edge is where under three quarters of a 37-pixel disc is about as bright as its center.

    This detector of Smith and Brady takes no derivative.

    A parameter that is left out is searched over its usual range, and has its default where nothing searches.
    A number fixes it, and a `vt.Range` replaces its range.

    Parameters
    ----------
    threshold : float or Range, optional
        The difference in brightness that still counts as similar; 1 to 100 gray levels, by default 20.

    Returns
    -------
    Algorithm
        `detector(image)` gives a Boolean edge map. Color is turned to gray, on the scale of an 8-bit image.

    Examples
    --------
    A step from dark to light, centered on column 7:

    >>> image = np.tile(np.uint8([0] * 7 + [100] + [200] * 7), (9, 1))
    >>> np.flatnonzero(vt.algorithms.susan()(image)[4]).tolist()
    [7]
    """
    return as_algorithm("susan", _susan, threshold=(threshold, Parameter(Range(1.0, 100.0), 20.0, positive=True)))


def _susan(bench: Workbench, *, threshold: float) -> Mask:
    response, normal_x, normal_y = susan_response(bench.gray, threshold)
    return thin_weakest_first(suppress(response, normal_x, normal_y) > 0, response)


def susan_response(gray: Floats, threshold: float) -> tuple[Floats, Floats, Floats]:
    """max(0, ¾·37 − n), and the direction across the edge wherever that is positive."""
    levels = np.pad(np.rint(gray * _STEPS).astype(np.int32), _RADIUS, mode="edge")
    similarity = np.exp(-(np.minimum(np.arange(np.ptp(levels) + 1) / (_STEPS * threshold), 3.0) ** 6))
    response, normal_x, normal_y = np.zeros((3, *gray.shape))
    _respond(levels, similarity, _DISC, response, normal_x, normal_y)
    return response, normal_x, normal_y


@kernel(nogil=True)
def _respond(
    levels: NDArray[np.int32],
    similarity: Floats,
    disc: NDArray[np.int64],
    response: Floats,
    normal_x: Floats,
    normal_y: Floats,
) -> None:
    alike = np.zeros(len(disc))
    for y in range(response.shape[0]):
        for x in range(response.shape[1]):
            center, area = levels[y + _RADIUS, x + _RADIUS], 0.0
            for k in range(len(disc)):
                alike[k] = similarity[abs(levels[y + _RADIUS + disc[k, 1], x + _RADIUS + disc[k, 0]] - center)]
                area += alike[k]
            if area >= 0.75 * len(disc):
                continue
            response[y, x] = 0.75 * len(disc) - area
            sum_x = sum_y = stretch = shear = 0.0
            for k in range(len(disc)):
                across, down = disc[k, 0], disc[k, 1]
                sum_x += alike[k] * across
                sum_y += alike[k] * down
                stretch += alike[k] * (across * across - down * down)
                shear += alike[k] * 2 * across * down
            if area > 2 * _RADIUS and sum_x * sum_x + sum_y * sum_y > (0.9 * area) * (0.9 * area):
                # Beside a step, the similar area lies to one side.
                normal_x[y, x], normal_y[y, x] = sum_x, sum_y
            else:
                # On the step, it is a band along the edge.
                along = 0.5 * np.arctan2(shear, stretch)
                normal_x[y, x], normal_y[y, x] = -np.sin(along), np.cos(along)
