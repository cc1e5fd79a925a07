"""Smith and Brady's SUSAN detector, which takes no derivative."""

import numpy as np
from numpy.typing import NDArray

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Floats, Mask
from visiontest.core.kernels import kernel
from visiontest.tasks.edges.algorithms.detector import Parameter, Setting, Workbench, as_algorithm
from visiontest.tasks.edges.algorithms.susan_tidying import tidy

Integers = NDArray[np.int32]

_RADIUS = 3
_DISC = np.array([(x, y) for y in range(-3, 4) for x in range(-3, 4) if x * x + y * y <= 3.4**2], dtype=np.int32)
# Similarity is looked up, in this many steps to a gray level.
_STEPS = 16
# Areas are in hundredths of a pixel.
_WHOLE = 100
_GEOMETRIC_THRESHOLD = 2650
_THIN_AREA = 600
# A centroid must lie this many pixels from the center to give a direction.
_OFF_CENTER = 0.9


def susan(*, threshold: Setting = None) -> Algorithm:
    """SUSAN: an edge is where under 26.5 pixels of a disc of 37 are about as bright as its center.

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
    response, maxima = susan_response(bench.gray, threshold)
    return tidy(maxima, response)


def susan_response(gray: Floats, threshold: float) -> tuple[Integers, Mask]:
    """How far the similar area falls below 26.5, in hundredths of a pixel, and where that is a maximum."""
    levels = np.pad(np.rint(gray * _STEPS).astype(np.int32), _RADIUS, mode="edge")
    exponents = np.minimum(np.arange(np.ptp(levels) + 1) / (_STEPS * threshold), 3.0) ** 6
    # Smith's table is cut to whole hundredths, not rounded.
    similarity = (_WHOLE * np.exp(-exponents)).astype(np.int32)
    response, maxima = np.zeros(levels.shape, dtype=np.int32), np.zeros(levels.shape, dtype=bool)
    _respond(levels, similarity, _DISC, response)
    _mark_maxima(levels, similarity, _DISC, response, maxima)
    image = np.s_[_RADIUS:-_RADIUS, _RADIUS:-_RADIUS]
    return response[image], maxima[image]


@kernel(nogil=True)
def _respond(levels: Integers, similarity: Integers, disc: Integers, response: Integers) -> None:
    for y in range(_RADIUS, levels.shape[0] - _RADIUS):
        for x in range(_RADIUS, levels.shape[1] - _RADIUS):
            area = 0
            for k in range(len(disc)):
                area += similarity[abs(levels[y + disc[k, 1], x + disc[k, 0]] - levels[y, x])]
            response[y, x] = max(_GEOMETRIC_THRESHOLD - area, 0)


@kernel(nogil=True)
def _mark_maxima(levels: Integers, similarity: Integers, disc: Integers, response: Integers, maxima: Mask) -> None:
    for y in range(_RADIUS, levels.shape[0] - _RADIUS):
        for x in range(_RADIUS, levels.shape[1] - _RADIUS):
            here = response[y, x]
            if not here:
                continue
            sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0
            for k in range(len(disc)):
                right, down = disc[k, 0], disc[k, 1]
                alike = similarity[abs(levels[y + down, x + right] - levels[y, x])]
                sum_x += alike * right
                sum_y += alike * down
                sum_xx += alike * right * right
                sum_yy += alike * down * down
                sum_xy += alike * right * down
            area = _GEOMETRIC_THRESHOLD - here
            if area > _THIN_AREA and sum_x * sum_x + sum_y * sum_y > (_OFF_CENTER * area) ** 2:
                # Beside a step, the similar area lies to one side.
                across_x, across_y, falling = abs(sum_x), abs(sum_y), sum_x * sum_y >= 0
            else:
                # On the step, it is a band along the edge.
                across_x, across_y, falling = sum_yy, sum_xx, sum_xy <= 0
            if 2 * across_y < across_x:
                dx, dy = 1, 0
            elif across_y > 2 * across_x or not across_x:
                dx, dy = 0, 1
            else:
                dx, dy = 1, 1 if falling else -1
            ahead = max(response[y + dy, x + dx], response[y + 2 * dy, x + 2 * dx])
            behind = max(response[y - dy, x - dx], response[y - 2 * dy, x - 2 * dx])
            maxima[y, x] = here > ahead and here >= behind
