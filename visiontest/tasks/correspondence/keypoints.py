"""Whether a keypoint detector finds the same points again."""

import math
from typing import Any, Literal

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core import sampling
from visiontest.core.arrays import Floats
from visiontest.core.metric import Metric
from visiontest.core.where import is_number
from visiontest.engine.case import Case
from visiontest.kinds import points
from visiontest.kinds.checking import checked_output
from visiontest.tasks.detection.matching import most_pairs

KEYPOINT_TOLERANCE = 2.0
# Keypoints so dense that random ones would be matched this often say nothing.
_HIGHEST_CHANCE = 0.5
# So few may well lie together.
_FEW = 4


def repeatability(
    found: Any,
    expected: Any,
    *,
    tolerance: float = KEYPOINT_TOLERANCE,
    denominator: Literal["larger", "smaller"] = "larger",
) -> float:
    """The share of keypoints that have a partner of their own within `tolerance` pixels.

    Parameters
    ----------
    found, expected : array-like or list of cv2.KeyPoint
        A row `(x, y)` for each point, both in the coordinates of one image.
    tolerance : float
        The greatest distance between partners, in pixels.
    denominator : {"larger", "smaller"}
        Which of the two counts of points the pairs are divided by. `"smaller"` is usual in papers, but gives a perfect
        score to a detector that keeps one point of a thousand.

    Returns
    -------
    float
        From 0 to 1. It is 0 where either side has no point.

    Examples
    --------
    >>> found, expected = [[11, 10]], [[10, 10], [50, 50]]
    >>> vt.metrics.repeatability(found, expected), vt.metrics.repeatability(found, expected, denominator="smaller")
    (0.5, 1.0)
    """
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree

    if not (is_number(tolerance) and tolerance >= 0):
        raise InputError(f"tolerance={tolerance!r} is not a distance. Give 0 or more pixels.")
    if denominator not in ("larger", "smaller"):
        raise unknown("denominator", denominator, ("larger", "smaller"))
    first, second = checked_output(points.check, found), checked_output(points.check, expected)
    if not (len(first) and len(second)):
        return 0.0
    near = KDTree(first).sparse_distance_matrix(KDTree(second), tolerance + 1e-9, output_type="ndarray")
    pairs = csr_array((np.ones(len(near), bool), (near["i"], near["j"])), shape=(len(first), len(second)))
    return most_pairs(pairs) / (max if denominator == "larger" else min)(len(first), len(second))


def _repeatability(output: Any, case: Case) -> float:
    """Baselines hold this function's name and arguments, where the metric was given another name."""
    found, clean = checked_output(points.check, output), checked_output(points.check, case.clean_output)
    # Only the part of the scene that both images show counts.
    found, expected = (rows[sampling.nearest(case._framed, *rows.T)] for rows in (found, case.transform(clean)))
    if len(clean) and clean.min() >= 0 and clean.max() <= 1:
        case.flag("all the keypoints lie in the unit square, as normalized coordinates do. Return pixels")
    elif min(_chance(found, case), _chance(expected, case)) > _HIGHEST_CHANCE:
        case.flag("the keypoints are so dense that most would be matched by chance. Keep fewer")
    return repeatability(found, expected)


def _chance(rows: Floats, case: Case) -> float:
    """That a random point has a partner among these, within the part of the image that they crowd into."""
    area = max(int(case._framed.sum()), 1)
    if len(rows) > _FEW:
        area = min(area, np.prod(np.ptp(rows, axis=0) + 2 * KEYPOINT_TOLERANCE))
    return -math.expm1(-len(rows) / area * math.pi * KEYPOINT_TOLERANCE**2)


METRICS = {
    "repeatability": Metric(
        _repeatability,
        better="higher",
        bounds=(0, 1),
        description="Keypoints matched one to one within 2 px with those of the clean image, divided by the larger of "
        "the two counts, in the part of the scene that both images show.",
    )
}
