"""Berkeley's boundary scores from counts of pixels.

An image's row holds, for each of n thresholds, its matched true pixels, then its matched predicted pixels, then
its predicted pixels; and last its true pixels.
"""

from typing import NamedTuple

import numpy as np

from visiontest.stats.reductions import Reduction
from visiontest.stats.rows import Rows

_BETWEEN = np.linspace(0, 1, 100)


class OperatingPoint(NamedTuple):
    threshold: float
    recall: float
    precision: float
    f: float


def threshold_levels(count: int) -> Rows:
    return np.arange(1, count + 1) / (count + 1)


def split_counts(rows: Rows) -> tuple[Rows, Rows, Rows, Rows]:
    """Matched true, all true, matched predicted and all predicted pixels, each with thresholds on its last axis."""
    n = rows.shape[-1] // 3
    found = rows[..., :n]
    return found, np.broadcast_to(rows[..., -1:], found.shape), rows[..., n : 2 * n], rows[..., 2 * n : -1]


def rates(found: Rows, true: Rows, right: Rows, predicted: Rows) -> tuple[Rows, Rows, Rows]:
    """Recall, precision and F; each is 0 where it would be 0/0."""
    recall, precision = _share(found, true), _share(right, predicted)
    return recall, precision, _f_measure(recall, precision)


def pooled_curve(rows: Rows) -> tuple[Rows, Rows, Rows]:
    return rates(*split_counts(rows.sum(axis=0)))


def best_shared_threshold(rows: Rows, thresholds: Rows | None = None) -> OperatingPoint:
    """The first best F, with P and R interpolated at 100 points between neighboring thresholds."""
    recall, precision, _ = pooled_curve(rows)
    curves = np.array([threshold_levels(len(recall)) if thresholds is None else thresholds, recall, precision])
    if len(recall) > 1:
        curves = (curves[:, :-1, None] + np.diff(curves)[:, :, None] * _BETWEEN).reshape(3, -1)
    f = _f_measure(curves[1], curves[2])
    best = int(f.argmax())
    return OperatingPoint(*curves[:, best].tolist(), float(f[best]))  # type: ignore[call-arg]


def best_own_thresholds(rows: Rows) -> tuple[float, float, float]:
    """Recall, precision and F of the counts at each image's first best threshold."""
    counts = split_counts(rows)
    best = rates(*counts)[2].argmax(axis=1)
    recall, precision, f = rates(*(part[np.arange(len(rows)), best].sum(keepdims=True) for part in counts))
    return recall.item(), precision.item(), f.item()


def precision_area(rows: Rows) -> float:
    """Precision at recall 0, 0.01, …, 1, and zero outside the observed range, summed × 0.01."""
    recall, precision, _ = pooled_curve(rows)
    # Of thresholds with the same recall, the highest counts.
    levels, last = np.unique(recall[::-1], return_index=True)
    if len(levels) < 2:  # only for one image or a resample, since such a cell is not defined
        return 0.0
    return float(np.interp(np.arange(101) / 100, levels, precision[::-1][last], left=0, right=0).sum() / 100)


def why_no_area(rows: Rows) -> str:
    return "" if np.ptp(pooled_curve(rows)[0]) else "the curve is a single point, as for binary maps"


def _best_setting(rows: Rows) -> float:
    """These rows end with the n thresholds themselves."""
    n = rows.shape[1] // 4
    return best_shared_threshold(rows[:, :-n], rows[0, -n:]).threshold


def _share(part: Rows, whole: Rows) -> Rows:
    return part / np.where(whole == 0, 1, whole)


def _f_measure(recall: Rows, precision: Rows) -> Rows:
    return _share(2 * recall * precision, recall + precision)


ods = Reduction(pool=lambda rows: best_shared_threshold(rows).f)
ods_threshold = Reduction(pool=lambda rows: best_shared_threshold(rows).threshold)
ods_setting = Reduction(pool=_best_setting)
ods_recall = Reduction(pool=lambda rows: best_shared_threshold(rows).recall)
ods_precision = Reduction(pool=lambda rows: best_shared_threshold(rows).precision)
ois = Reduction(pool=lambda rows: best_own_thresholds(rows)[2])
average_precision = Reduction(pool=precision_area, why_undefined=why_no_area)
best_f = Reduction(per_item=lambda rows: np.array([best_shared_threshold(row[None]).f for row in rows]))
