"""The expected calibration error of Guo, Pleiss, Sun and Weinberger, "On Calibration of Modern Neural Networks"."""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.metric import Metric
from visiontest.engine.case import Case
from visiontest.stats.reductions import Reduction
from visiontest.stats.rows import Rows
from visiontest.tasks.classification.answers import Answer

# In a confidence's place. The first is 1 away from a wrong answer's 0.
_NO_ANSWER, _NOT_OF_THIS_KIND = -1, -2
# Probabilities in bfloat16 add up to 1 only within this.
_SUM_TOLERANCE = 0.01


def confidences(answer: Answer, case: Case) -> tuple[float, float, bool]:
    """The best class's probability if these are probabilities, and if logits; and whether all lie in [0, 1]."""
    if answer.scores is None:
        return (_NO_ANSWER, _NO_ANSWER, True) if answer.is_missing else (_NOT_OF_THIS_KIND, _NOT_OF_THIS_KIND, True)
    values = answer.scores.astype(float)
    best = values.max()
    within = bool(values.min() >= 0 and best <= 1)
    as_given = best if within and abs(values.sum() - 1) <= _SUM_TOLERANCE else _NOT_OF_THIS_KIND
    # Scores that come with names may be only the best few.
    can_be_logits = np.isfinite(best) and answer.names is None
    return as_given, 1 / np.exp(values - best).sum() if can_be_logits else _NOT_OF_THIS_KIND, within


def calibration_rows(measured: Array, right: Array, logits: bool) -> Array | None:
    """For each item and condition, a confidence and whether the answer was right, for each repeat in turn.

    `measured` holds the `confidences` of one classifier's calls, or NaN where a call failed. All of its answers are
    read in one way, or there are no rows.
    """
    as_given, by_softmax, within = np.moveaxis(measured, -1, 0)
    if not (as_given == _NOT_OF_THIS_KIND).any():
        confidence = as_given
    # Scores that never leave [0, 1] are more likely some of the probabilities, or those of a sigmoid.
    elif logits and (within == 0).any() and not (by_softmax == _NOT_OF_THIS_KIND).any():
        confidence = by_softmax
    else:
        return None
    return np.stack([np.nan_to_num(confidence, nan=_NO_ANSWER), right], axis=-1).reshape(*right.shape[:2], -1)


def _pooled(rows: Rows, *, bins: int) -> float:
    """A bin holds its upper edge. Missing answers have a bin of their own, so that they offset nothing."""
    confidence, right = rows.reshape(-1, 2).T
    places = np.searchsorted(np.linspace(0, 1, bins + 1), confidence)
    return float(np.abs(np.bincount(places, right - confidence)).sum() / len(confidence))


def _per_item(rows: Rows, *, bins: int) -> Rows:
    return np.abs(rows[:, 1::2] - rows[:, ::2]).mean(axis=1)


calibration_error = Reduction(pool=_pooled, per_item=_per_item)
CALIBRATION_ERROR = Metric(
    better="lower",
    bounds=(0, 1),
    reduction="classification.calibration_error",
    options={"bins": 15},
    in_baseline=False,
    description="The gap between the best class's probability and the share of right answers, averaged over 15 bins "
    "of equal width that weigh as much as they hold (top-label ECE). No answer counts as a gap of 1.",
)
