"""A picture of each pixel's error, for flow and disparities."""

import numpy as np

from visiontest.core.arrays import Array, Mask
from visiontest.core.views import Picture
from visiontest.kinds.sheet import FALSE_ALARM, HIT, MISS, Sheet

_LIMITS = (1, 3)
_WHITE, _GRAY = (255, 255, 255), (170, 170, 170)
_COLORS = np.array([_WHITE, MISS, FALSE_ALARM, HIT, _GRAY], np.uint8)


def error_map(errors: Array, scored: Mask) -> Picture:
    """`errors` are in pixels, and NaN where there is no answer. The scale is fixed, so that pictures compare."""
    holes = np.isnan(errors) & scored
    steps = np.select([~scored, holes], [4, 3], np.digitize(errors, _LIMITS, right=True))
    legend = "error: white up to 1 px, blue up to 3, orange beyond"
    legend += ", holes black" if holes.any() else ""
    legend += "" if scored.all() else ", not counted gray"
    return Sheet(_COLORS[steps]).picture(legend)
