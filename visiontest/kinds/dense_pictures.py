"""What the pictures of flow and of disparities share."""

import numpy as np

from visiontest.core.arrays import Array, Mask
from visiontest.core.views import Picture
from visiontest.kinds.sheet import FALSE_ALARM, HIT, MISS, Sheet

# Two images, the output, the truth and the error then fit in a row of the report.
_SIDE = 240
_LIMITS = (1, 3)
_WHITE, _GRAY = (255, 255, 255), (170, 170, 170)
_COLORS = np.array([_WHITE, MISS, FALSE_ALARM, HIT, _GRAY], np.uint8)


def small_picture(image: Array, caption: str) -> Picture:
    return Sheet(image, side=_SIDE).picture(caption)


def thinned(values: Array) -> Array:
    """A map at the size of a picture. Pixels are picked, since blending would smear unknown ones over the known."""
    scale = min(_SIDE / max(values.shape[:2]), 1)
    rows, columns = (np.linspace(0, side - 1, max(round(side * scale), 1)).round() for side in values.shape[:2])
    return values[np.ix_(rows.astype(int), columns.astype(int))]


def error_map(errors: Array, scored: Mask) -> Picture:
    """`errors` are in pixels, and NaN where there is no answer. The scale is fixed, so that pictures compare."""
    holes = np.isnan(errors) & scored
    steps = np.select([~scored, holes], [4, 3], np.digitize(errors, _LIMITS, right=True))
    legend = "error: white up to 1 px, blue up to 3, orange beyond"
    legend += ", holes black" if holes.any() else ""
    legend += "" if scored.all() else ", not counted gray"
    return small_picture(_COLORS[steps], legend)
