"""Keypoints and boxes, matched one to one so that the most pairs are made."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array, Floats
from visiontest.tasks.segmentation.overlap import UnusableOutput

KEYPOINT_TOLERANCE = 2.0


class BoxCounts(NamedTuple):
    matched: int
    found: int
    true: int


def repeatability(
    found: Any,
    expected: Any,
    *,
    tolerance: float = KEYPOINT_TOLERANCE,
    denominator: Literal["larger", "smaller"] = "larger",
) -> float:
    """The share of `(x, y)` keypoints that have a partner of their own within `tolerance` pixels; 0 without any.

    Dividing by the `"smaller"` count is usual in papers, but gives a perfect score to a detector that keeps one
    point of a thousand. OpenCV's keypoints are accepted.
    """
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree

    if denominator not in ("larger", "smaller"):
        raise unknown("denominator", denominator, ("larger", "smaller"))
    first, second = as_keypoints(found), as_keypoints(expected)
    if not (len(first) and len(second)):
        return 0.0
    near = KDTree(first).sparse_distance_matrix(KDTree(second), tolerance + 1e-9, output_type="ndarray")
    pairs = csr_array((np.ones(len(near), bool), (near["i"], near["j"])), shape=(len(first), len(second)))
    return _most_pairs(pairs) / (max if denominator == "larger" else min)(len(first), len(second))


def match_boxes(found: ArrayLike, truth: ArrayLike, *, min_iou: float = 0.5) -> BoxCounts:
    """Count the boxes `(x0, y0, x1, y1)` that pair up with an IoU of `min_iou` or more.

    A true box without area, as one that has left the frame, is not counted. Further columns are ignored.
    """
    from scipy.sparse import csr_array

    if not 0 < min_iou <= 1:
        raise InputError(f"min_iou={min_iou!r} is not a fraction above 0. Give one such as 0.5.")
    first, second = _as_boxes(found, "output", UnusableOutput), _as_boxes(truth, "truth", InputError)
    second = second[_area(second) > 0]
    starts, ends = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    shared = _area(np.concatenate([starts, ends], axis=2))
    overlaps = shared / (_area(first)[:, None] + _area(second) - shared)
    matched = _most_pairs(csr_array(overlaps >= min_iou - 1e-12)) if overlaps.size else 0
    return BoxCounts(matched, len(first), len(second))


def as_keypoints(points: Any) -> Floats:
    if isinstance(points, list | tuple):
        points = [getattr(point, "pt", point) for point in points]
    rows = _table(points, 2, "output", "Give a row (x, y) for each keypoint.", UnusableOutput)
    if rows.shape[1] != 2:
        raise UnusableOutput(f"The output has shape {rows.shape}. Give a row (x, y) for each keypoint.")
    return rows


def _as_boxes(boxes: ArrayLike, role: str, error: type[InputError]) -> Floats:
    remedy = "Give a row (x0, y0, x1, y1) for each box."
    rows = _table(boxes, 4, role, remedy, error)[:, :4]
    if (rows[:, 2:] < rows[:, :2]).any():
        raise error(f"The {role} has a box that ends before it starts, as (x, y, width, height) would. {remedy}")
    return rows


def _table(values: Any, columns: int, role: str, remedy: str, error: type[InputError]) -> Floats:
    try:
        rows = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        rows = np.array(np.nan)
    if rows.shape[:1] == (0,):
        return np.empty((0, columns))
    rows = rows[:, 0] if rows.ndim == 3 and rows.shape[1] == 1 else rows  # as OpenCV lists corners
    if rows.ndim != 2 or rows.shape[1] < columns or not np.isfinite(rows).all():
        raise error(f"The {role} is {' '.join(repr(values).split()):.60}. {remedy}")
    return rows


def _area(boxes: Array) -> Array:
    return (boxes[..., 2:] - boxes[..., :2]).clip(min=0).prod(axis=-1)


def _most_pairs(allowed: Any) -> int:
    from scipy.sparse.csgraph import maximum_bipartite_matching

    return int((maximum_bipartite_matching(allowed) >= 0).sum())
