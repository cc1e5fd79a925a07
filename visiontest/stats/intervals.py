"""Confidence bounds on a score, over items. Every resampling is seeded, so a bound is repeatable."""

import math
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError
from visiontest.stats.sample import Sample
from visiontest.stats.saved_scores import NotSaved

_RESAMPLES = 1999
# From here on Student's bound is as good as the bootstrap's, and far cheaper.
_LARGE_SAMPLE = 2000


class Interval(NamedTuple):
    low: float
    high: float


def check_confidence(confidence: float) -> None:
    if not (isinstance(confidence, float) and 0.5 <= confidence < 1):
        raise InputError(f"confidence={confidence!r} is not between 0.5 and 1. Write 95% as 0.95.")


def interval(sample: Sample, confidence: float = 0.95) -> Interval:
    """The two-sided interval. It is unbounded where the score's reduction is not at hand."""
    check_confidence(confidence)
    try:
        return one_sided_bounds(sample, (1 - confidence) / 2)
    except NotSaved:
        return Interval(-math.inf, math.inf)


def one_sided_bounds(sample: Sample, alpha: float) -> Interval:
    """A lower and an upper bound, each wrong with probability `alpha` at most."""
    floor, ceiling = sample.bounds
    if sample.pool is None and (sample.rate or (sample.right_or_wrong and sample.bounds == (0, 1))):
        return clopper_pearson(sample.score, len(sample), alpha)
    if sample.by_influence and len(sample) > 1:
        return _bounds_by_influence(sample, alpha)
    if len(sample) < 2 or not np.isfinite(sample.values).all():
        return Interval(floor, ceiling)
    if np.ptp(sample.values) == 0:
        return _all_alike(sample, alpha)
    low, high = _mean_bounds(sample, alpha) if sample.pool is None else _pooled_bounds(sample, alpha)
    return Interval(max(min(low, sample.score), floor), min(max(high, sample.score), ceiling))


def clopper_pearson(rate: float, items: int, alpha: float) -> Interval:
    """Exact for right/wrong outcomes; cautious for means over repeats, which vary less."""
    from scipy import special

    right, wrong = rate * items, (1 - rate) * items
    return Interval(
        float(special.betaincinv(right, wrong + 1, alpha)) if right > 0 else 0.0,
        float(special.betaincinv(right + 1, wrong, 1 - alpha)) if wrong > 0 else 1.0,
    )


def student_quantile(items: int, alpha: float) -> float:
    from scipy import special

    return float(special.stdtrit(items - 1, 1 - alpha))


def _all_alike(sample: Sample, alpha: float) -> Interval:
    """No spread was seen, yet a share of unseen items may lie anywhere within the metric's bounds."""
    unseen = 1 - alpha ** (1 / len(sample))
    if unseen > 0.5:  # so few that they may all be exceptions
        return Interval(*sample.bounds)
    low, high = (
        sample.score + unseen * (end - sample.score) if math.isfinite(end) else sample.score for end in sample.bounds
    )
    return Interval(low, high)


def _mean_bounds(sample: Sample, alpha: float) -> Interval:
    """The wider of Student's bound and the bootstrap-t bound, which allows for skew."""
    values, items = sample.values, len(sample)
    error = float(values.std(ddof=1)) / math.sqrt(items)
    below = above = student_quantile(items, alpha)
    if items < _LARGE_SAMPLE:
        drawn = values[np.random.default_rng(0).integers(items, size=(_RESAMPLES, items))]
        errors = drawn.std(axis=1, ddof=1) / math.sqrt(items)
        varied = errors > error * 1e-9
        pivots = (drawn.mean(axis=1)[varied] - sample.score) / errors[varied]
        below = max(below, float(np.quantile(pivots, 1 - alpha)))
        above = max(above, -float(np.quantile(pivots, alpha)))
    return Interval(sample.score - below * error, sample.score + above * error)


def _pooled_bounds(sample: Sample, alpha: float) -> Interval:
    """The wider of the percentile bootstrap and Student's bound on the bootstrap's standard error."""
    items, scores = len(sample), _resampled_scores(sample, _RESAMPLES // 2)
    reach = student_quantile(items, alpha) * float(np.std(scores)) * math.sqrt(items / (items - 1))
    low, high = np.quantile(scores, [alpha, 1 - alpha])
    return Interval(min(float(low), sample.score - reach), max(float(high), sample.score + reach))


def _bounds_by_influence(sample: Sample, alpha: float) -> Interval:
    """Student's, around both the score and the score without its bias."""
    if (reach := student_quantile(len(sample), alpha) * standard_error(sample)) < 1e-9:
        return _all_alike(sample, alpha)
    low, high = sorted([sample.score, sample.score - (sample.bias(sample.rows) if sample.bias else 0)])
    return Interval(max(float(low) - reach, sample.bounds[0]), min(float(high) + reach, sample.bounds[1]))


def standard_error(sample: Sample) -> float:
    """Of a pooled score, by the bootstrap."""
    return float(np.std(_resampled_scores(sample, _RESAMPLES // 4))) * math.sqrt(len(sample) / (len(sample) - 1))


def _resampled_scores(sample: Sample, count: int) -> list[float]:
    sample = sample.for_resampling
    assert sample.pool is not None
    items, rng = len(sample), np.random.default_rng(0)
    return [sample.pool(sample.rows[rng.integers(items, size=items)]) for _ in range(count)]


def items_needed(sample: Sample, limit: float, alpha: float) -> int | None:
    """About how many items like these put the one-sided bound on the score's side of `limit`."""
    gap = abs(sample.score - limit)
    if gap == 0 or not math.isfinite(gap):
        return None
    side = 0 if sample.score > limit else 1
    if sample.pool is None and (sample.rate or sample.right_or_wrong):
        from bisect import bisect_left

        def enough(items: int) -> bool:
            return abs(clopper_pearson(sample.score, items, alpha)[side] - sample.score) <= gap

        return bisect_left(range(1, 10**9), True, key=enough) + 1
    reach = abs(one_sided_bounds(sample, alpha)[side] - sample.score)
    return math.ceil(len(sample) * (reach / gap) ** 2) if math.isfinite(reach) else None
