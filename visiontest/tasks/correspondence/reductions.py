"""Scores of feature matching at a threshold that is chosen afterwards."""

import numpy as np

from visiontest.base.errors import InputError
from visiontest.stats.reductions import Reduction
from visiontest.stats.rows import Rows

ACCURACY_THRESHOLDS = tuple(range(1, 11))


def _accuracy(rows: Rows, *, at: int) -> Rows:
    if at not in ACCURACY_THRESHOLDS:
        raise InputError(f"matching_accuracy@{at} was not measured. Choose a whole threshold from 1 to 10 pixels.")
    return rows[:, ACCURACY_THRESHOLDS.index(at)]


def _corner_auc(rows: Rows, *, at: float) -> float:
    """The share of pairs is joined by straight lines between their errors, and is level after the last below `at`."""
    errors = np.sort(np.concatenate(list(rows[:, 0])).ravel())
    below = errors[errors < at]
    shares = np.arange(len(below) + 1) / max(len(errors), 1)
    return float(np.trapezoid([*shares, shares[-1]], [0, *below, at]) / at)


accuracy = Reduction(per_item=_accuracy)
corner_auc = Reduction(pool=_corner_auc)
