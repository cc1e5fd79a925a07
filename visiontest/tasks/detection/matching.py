"""Boxes, matched one to one so that the most pairs are made."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.metric import Metric
from visiontest.engine.case import Case
from visiontest.kinds import boxes
from visiontest.kinds.checking import checked, checked_output


class BoxCounts(NamedTuple):
    matched: int
    found: int
    true: int


def match_boxes(found: ArrayLike, truth: ArrayLike, *, min_iou: float = 0.5) -> BoxCounts:
    """Count the boxes that pair up, one to one, with an IoU of `min_iou` or more.

    As many pairs as possible are made.

    Parameters
    ----------
    found, truth : array-like
        A row `(x0, y0, x1, y1)` for each box. Further columns, such as a score, are ignored. A true box without area,
        as one that has left the frame, is not counted.
    min_iou : float
        The least intersection over union of a pair: above 0, and at most 1.

    Returns
    -------
    BoxCounts
        A named tuple of the numbers of `matched` pairs, `found` boxes and `true` boxes. Precision is
        `matched / found`, and recall `matched / true`.

    Examples
    --------
    The first box has an IoU of 0.8 with the true one:

    >>> vt.metrics.match_boxes([[0, 0, 10, 8], [20, 20, 30, 30]], [[0, 0, 10, 10]])
    BoxCounts(matched=1, found=2, true=1)
    """
    from scipy.sparse import csr_array

    if not 0 < min_iou <= 1:
        raise InputError(f"min_iou={min_iou!r} is not a fraction above 0. Give one such as 0.5.")
    first, second = checked_output(boxes.check, found)[:, :4], checked("The truth", boxes.check, truth)[:, :4]
    second = second[_area(second) > 0]
    starts, ends = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    shared = _area(np.concatenate([starts, ends], axis=2))
    overlaps = shared / (_area(first)[:, None] + _area(second) - shared)
    matched = most_pairs(csr_array(overlaps >= min_iou - 1e-12)) if overlaps.size else 0
    return BoxCounts(matched, len(first), len(second))


def _area(rows: Array) -> Array:
    return (rows[..., 2:] - rows[..., :2]).clip(min=0).prod(axis=-1)


def most_pairs(allowed: Any) -> int:
    from scipy.sparse.csgraph import maximum_bipartite_matching

    return int((maximum_bipartite_matching(allowed) >= 0).sum())


def _boxes(part: str, output: Any, case: Case) -> tuple[int, int]:
    """Baselines hold this function's name and arguments, where the metric was given another name."""
    matched, found, true = match_boxes(output, case.truth["boxes"])
    return {"precision": (matched, found), "recall": (matched, true), "f1": (2 * matched, found + true)}[part]


METRICS = {
    f"box_{part}": Metric(
        partial(_boxes, part),
        better="higher",
        bounds=(0, 1),
        reduction="robustness.share",
        description=f"The {words} of boxes matched one to one at an IoU of 0.5 or more, pooled over images.",
    )
    for part, words in (("precision", "precision"), ("recall", "recall"), ("f1", "F-measure"))
}
