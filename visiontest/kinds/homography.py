"""Homographies: the 3×3 matrix that takes `(x, y, 1)` of a first image to a second."""

from functools import reduce
from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Floats, Shape
from visiontest.core.deformation import Warp
from visiontest.core.transform import Transform
from visiontest.core.views import Picture
from visiontest.kinds.checking import WrongForm, numbers, size
from visiontest.kinds.sheet import FOUND, TRUE, Sheet

_REMEDY = "Give the invertible 3×3 matrix that takes (x, y, 1) from the first image to the second."


def check(value: Any, shape: Shape | None = None) -> Floats:
    """As 3×3 floats. An affine matrix may have two rows, as OpenCV gives it."""
    matrix = numbers(value.matrix if isinstance(value, Transform) else value, "a homography", _REMEDY).astype(float)
    matrix = np.vstack([matrix, [0, 0, 1]]) if matrix.shape == (2, 3) else matrix
    if matrix.shape != (3, 3):
        raise WrongForm(f"a {size(matrix.shape)} array, not a homography. {_REMEDY}")
    if not np.isfinite(matrix).all():
        raise WrongForm(f"a homography with NaN or infinity. {_REMEDY}")
    if np.linalg.matrix_rank(matrix) < 3:
        raise WrongForm(f"a singular homography, which flattens the image to a line or a point. {_REMEDY}")
    return matrix


def move(value: Any, warp: Warp, before: Shape, after: Shape) -> Floats:
    """Both images are taken to move alike."""
    return move_apart(check(value), warp, warp, before, after)


def move_apart(matrix: Floats, first: Warp, second: Warp, before: Shape, after: Shape) -> Floats:
    """A checked homography, where each image has its own movement."""
    of_first, of_second = matrix_of(first), matrix_of(second)
    if of_first is None or of_second is None:
        raise WrongForm("a homography, and none describes images that are bent. Move them by a vt.Transform.")
    return of_second @ matrix @ np.linalg.inv(of_first)


def draw(image: Array, found: Floats, truth: Any, caption: str) -> list[Picture]:
    """On the first image, the middle half of a second one of its size."""
    outline = (corners(image.shape) / 2 + np.divide(image.shape[1::-1], 4))[[0, 1, 2, 3, 0]]
    sheet = Sheet(image)
    for matrix, color in ([] if truth is None else [(check(truth), TRUE)]) + [(found, FOUND)]:
        sheet.strokes(np.nan_to_num(Transform(matrix).inverse()(outline))[None], color)
    return [sheet.picture(f"{caption}: the second image's middle in pink{'' if truth is None else ', truly in cyan'}")]


def corners(shape: Shape) -> Floats:
    height, width = shape[:2]
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)


def matrix_of(warp: Warp) -> Floats | None:
    """Of a transform, or of several in turn; None for a movement that bends lines."""
    if isinstance(warp, Transform):
        return warp.matrix
    steps = getattr(warp, "steps", ())
    matrices = [matrix for step in steps if (matrix := matrix_of(step)) is not None]
    return reduce(np.matmul, matrices[::-1]) if steps and len(matrices) == len(steps) else None
