"""Matches: a row `(x1, y1, x2, y2)` for each, which joins a point of a first image to one of a second."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Floats, Mask, Shape
from visiontest.core.views import Picture
from visiontest.formats.images import to_uint8
from visiontest.kinds import points
from visiontest.kinds.checking import WrongForm, coordinate_rows, size
from visiontest.kinds.sheet import SIDE, Sheet

_REMEDY = "Give N×4 rows (x1, y1, x2, y2), two N×2 arrays of points in the same order, or a 3×3 homography."
# The green has some blue, so that color-blind readers can tell it from the red.
_RIGHT, _WRONG = (0, 230, 160), (255, 50, 30)
_MOST_DRAWN = 60


def check(value: Any, shape: Shape | None = None) -> Floats:
    """As N×4 floats, from those or from the two images' points."""
    is_two_sets = isinstance(value, list | tuple) and len(value) == 2 and all(map(_holds_points, value))
    if isinstance(value, tuple) and value and (not is_two_sets or getattr(value[0], "shape", ()) == (3, 3)):
        raise WrongForm(f"a tuple, not matches. {_REMEDY} Of cv2.findHomography, return only the first part.")
    if is_two_sets:
        first, second = map(points.check, value)
        if len(first) != len(second):
            raise WrongForm(f"{len(first)} points of the first image and {len(second)} of the second. {_REMEDY}")
        return np.hstack([first, second])
    rows = coordinate_rows(value, "matches", _REMEDY)
    if len(rows) and rows.shape[1:] != (4,):
        raise WrongForm(f"a {size(rows.shape)} array, not matches. {_REMEDY}")
    return rows.reshape(-1, 4)


def draw(first: Array, second: Array, matches: Floats, is_right: Mask, caption: str) -> list[Picture]:
    """The images side by side, with an even sample of the matches."""
    (height, width), (second_height, second_width) = first.shape[:2], second.shape[:2]
    both = np.zeros((max(height, second_height), width + second_width, 3), np.uint8)
    both[:height, :width], both[:second_height, width:] = (np.atleast_3d(to_uint8(i))[..., :3] for i in (first, second))
    shown = np.unique(np.linspace(0, len(matches) - 1, min(len(matches), _MOST_DRAWN)).astype(int))
    lines = (matches[shown] + [0, 0, width, 0]).reshape(-1, 2, 2)
    sheet = Sheet(both, side=3 * SIDE, tone="dim")
    sheet.strokes(np.array([[[width, 0], [width, len(both)]]]) - 0.5, (255, 255, 255))
    sheet.strokes(lines[is_right[shown]], _RIGHT).strokes(lines[~is_right[shown]], _WRONG)
    sample = f"; {len(shown)} are drawn" if len(shown) < len(matches) else ""
    legend = f"{is_right.sum()} right (green) and {(~is_right).sum()} wrong (red){sample}"
    return [sheet.picture(f"{caption}: {legend}", side=3 * SIDE // 2)]


def _holds_points(part: Any) -> bool:
    """As opposed to being one row of numbers."""
    return isinstance(part, list | tuple | np.ndarray) and not any(map(np.isscalar, part))
