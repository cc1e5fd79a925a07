"""Points: a row `(x, y)` for each, from the center of the top-left pixel."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Floats, Shape
from visiontest.core.deformation import Warp
from visiontest.core.views import Picture
from visiontest.kinds.checking import WrongForm, checked, coordinate_rows
from visiontest.kinds.sheet import FOUND, TRUE, Sheet


def check(value: Any, shape: Shape | None = None, *, may_be_empty: bool = True) -> Floats:
    """As N×2 floats. OpenCV's keypoints and its N×1×2 arrays are accepted."""
    remedy = f"Give a row (x, y) for each point{'' if may_be_empty else ', and at least one'}, as an N×2 array."
    if isinstance(value, list | tuple):
        value = [getattr(point, "pt", point) for point in value]
    rows = coordinate_rows(value, "points", remedy)
    if not (rows.shape[1:] == (2,) if len(rows) else may_be_empty):
        raise WrongForm(f"an array of shape {rows.shape}, not points. {remedy}")
    return np.ascontiguousarray(rows.reshape(-1, 2))


def as_contour(points: Any, subject: str = "The contour") -> Floats:
    return checked(subject, check, points, may_be_empty=False)


def move(value: Any, warp: Warp, before: Shape, after: Shape, *, columns: int = 2) -> Floats:
    """The first `columns` of each row are coordinates, and the others stay as they are."""
    rows = np.array(value, dtype=float)
    if rows.size and rows.shape[-1:] == (2,):
        return warp(rows.reshape(-1, 2)).reshape(rows.shape)
    if rows.size:
        coordinates = leading_columns(rows, columns)
        coordinates[:] = warp(coordinates.reshape(-1, 2)).reshape(-1, columns)
    return rows


def draw(image: Array, found: Floats, truth: Any, caption: str) -> list[Picture]:
    sheet = Sheet(image)
    if truth is not None and np.size(truth):
        sheet.dots(leading_columns(np.asarray(truth, dtype=float), 2), TRUE, radius=3.5)
    legend = "" if truth is None else " in pink, expected ones in cyan"
    return [sheet.dots(found, FOUND).picture(f"{caption}: {len(found)} points{legend}")]


def leading_columns(rows: Floats, columns: int) -> Floats:
    """A view, of one row or of a table."""
    if rows.ndim not in (1, 2) or rows.shape[-1] < columns:
        raise WrongForm(f"of shape {rows.shape}. Give a row of {columns} coordinates for each.")
    return np.atleast_2d(rows)[:, :columns]
