"""Line segments: a row `(x0, y0, x1, y1)` for each, or its two ends."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Floats, Shape
from visiontest.core.deformation import Warp
from visiontest.core.views import Picture
from visiontest.kinds import points
from visiontest.kinds.checking import WrongForm, coordinate_rows
from visiontest.kinds.sheet import FOUND, TRUE, Sheet

_REMEDY = "Give an (N, 4) array of segments, in pixels."


def check(value: Any, shape: Shape | None = None) -> Floats:
    """As N×2×2 floats."""
    rows = coordinate_rows(value, "segments", _REMEDY)
    if len(rows) and rows.shape[1:] not in ((4,), (2, 2)):
        raise WrongForm(f"an array of shape {rows.shape}. {_REMEDY}")
    return rows.reshape(-1, 2, 2)


def move(value: Any, warp: Warp, before: Shape, after: Shape) -> Floats:
    return points.move(value, warp, before, after, columns=4)


def draw(image: Array, found: Floats, truth: Any, caption: str) -> list[Picture]:
    sheet = Sheet(image, tone="dim")
    if truth is not None and np.size(truth):
        sheet.strokes(np.reshape(truth, (len(truth), -1))[:, :4].reshape(-1, 2, 2), TRUE, width=3)
    legend = "" if truth is None else " in pink, true ones in cyan"
    return [sheet.strokes(found, FOUND, width=1).picture(f"{caption}: {len(found)} segments{legend}")]
