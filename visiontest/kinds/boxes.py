"""Upright boxes: a row `(x0, y0, x1, y1)` for each, from the center of the top-left pixel."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Floats, Shape
from visiontest.core.deformation import Warp
from visiontest.core.views import Picture
from visiontest.kinds.checking import WrongForm, coordinate_rows
from visiontest.kinds.points import leading_columns
from visiontest.kinds.sheet import FOUND, TRUE, Sheet

_REMEDY = "Give a row (x0, y0, x1, y1) for each box."
_OUTLINE = np.array([point for step in np.linspace(0, 1, 17) for point in ((step, 0), (step, 1), (0, step), (1, step))])
_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]


def check(value: Any, shape: Shape | None = None) -> Floats:
    """As floats. Further columns, such as a score, are kept."""
    rows = coordinate_rows(value, "boxes", _REMEDY)
    if not len(rows):
        return np.empty((0, 4))
    if rows.ndim != 2 or rows.shape[1] < 4:
        raise WrongForm(f"an array of shape {rows.shape}, not boxes. {_REMEDY}")
    if (rows[:, 2:4] < rows[:, :2]).any():
        raise WrongForm(f"a box that ends before it starts, as (x, y, width, height) would. {_REMEDY}")
    return rows


def move(value: Any, warp: Warp, before: Shape, after: Shape) -> Floats:
    """The upright box around each moved outline, cut to the frame; one that has left the frame has no area."""
    rows = np.array(value, dtype=float)
    if rows.size:
        boxes = leading_columns(rows, 4)
        outlines = boxes[:, None, :2] + _OUTLINE * (boxes[:, None, 2:] - boxes[:, None, :2])
        moved = np.clip(warp(outlines.reshape(-1, 2)).reshape(outlines.shape), -0.5, (after[1] - 0.5, after[0] - 0.5))
        boxes[:] = np.hstack([moved.min(axis=1), moved.max(axis=1)])
    return rows


def draw(image: Array, found: Floats, truth: Any, caption: str) -> list[Picture]:
    sheet = Sheet(image).strokes(check([] if truth is None else truth)[:, _CORNERS], TRUE)
    return [sheet.strokes(found[:, _CORNERS], FOUND).picture(f"{caption}: true boxes in cyan, found in pink")]
