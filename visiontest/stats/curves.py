"""Scores that follow from each item's values at several strengths of a degradation."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from visiontest.stats.reductions import Reduction, find_reduction
from visiontest.stats.rows import Rows
from visiontest.stats.sample import Sample

# A row of a search starts with the neutral strength, the strongest, and whether strengths are whole numbers.
HEADER = 3


@functools.lru_cache(maxsize=256)
def lattice(start: float, end: float, whole: bool, intervals: int) -> tuple[float, ...]:
    """The strengths that a search may try. They are the same in every run, so that two runs pair item by item."""
    even = np.linspace(start, end, intervals + 1)
    return tuple(dict.fromkeys(float(f"{value:.10g}") for value in (np.rint(even) if whole else even)))


def scores_by_level(curves: Rows, inner: str, settings: Mapping[str, Any]) -> Rows:
    """From items × levels × statistics, the score at each level."""
    if inner == "mean":
        return curves[..., 0].mean(axis=0)
    return np.array([_sample(rows, inner, settings).score for rows in curves.swapaxes(0, 1)])


def values_by_level(curves: Rows, inner: str, settings: Mapping[str, Any]) -> Rows:
    """From items × levels × statistics, each item's value at each level."""
    if inner == "mean":
        return curves[..., 0]
    return np.column_stack([_sample(rows, inner, settings).values for rows in curves.swapaxes(0, 1)])


def meets(values: Rows, limit: float, sign: int) -> Any:
    # A baseline holds ten digits.
    return sign * (values - limit) >= -1e-9 * abs(limit) - 1e-12


def first_miss(met: Any) -> Any:
    """Along the last axis, how many levels meet the limit before one does not."""
    return np.logical_and.accumulate(met, axis=-1).sum(axis=-1)


def _sample(rows: Rows, inner: str, settings: Mapping[str, Any]) -> Sample:
    reduction = find_reduction(inner)
    pool = reduction.pool and functools.partial(reduction.pool, **settings)
    per_item = reduction.per_item and functools.partial(reduction.per_item, **settings)
    return Sample(rows, pool, per_item) if pool or not per_item else Sample(per_item(rows)[:, None])


def _last_held(
    rows: Rows, *, by_level: Any, intervals: int, limit: float, sign: int, share: bool, **metric: Any
) -> Rows:
    start, end, whole = rows[0, :HEADER].tolist()
    strengths = np.array(lattice(start, end, bool(whole), intervals))
    curves = rows[:, HEADER:].reshape(len(rows), len(strengths), -1)
    held = strengths[np.maximum(first_miss(meets(by_level(curves, **metric), limit, sign)) - 1, 0)]
    return np.abs((held - strengths[0]) / (strengths[-1] - strengths[0])) if share else held


def _pooled_area(rows: Rows, *, by_level: Any, **metric: Any) -> Rows:
    """A row holds the number of levels, a weight for each, and then each level's statistics."""
    levels = int(rows[0, 0])
    weights = rows[0, 1 : 1 + levels].astype(float)
    return by_level(rows[:, 1 + levels :].reshape(len(rows), levels, -1), **metric) @ weights


def _under_corruption(rows: Rows, *, by_level: Any, levels: int, clean: bool, relative: bool, **metric: Any) -> Rows:
    """A row holds the statistics at each corrupted level, and last, with `clean`, those of the clean image."""
    scores = by_level(rows.reshape(len(rows), levels + clean, -1), **metric)
    mean, whole = scores[..., :levels].mean(axis=-1), scores[..., -1]
    if not relative:
        return mean
    # Where the clean score has no shares, as 0 has none, nothing is kept.
    return np.divide(mean, whole, out=np.zeros_like(mean), where=np.isfinite(whole) & (whole != 0))


def _bias_under_corruption(rows: Rows, **options: Any) -> float:
    """What the summary changes by when each level's score loses its own bias."""

    def unbiased(curves: Rows, inner: str, settings: Mapping[str, Any]) -> Rows:
        bias = find_reduction(inner).bias
        biases = [bias(own, **settings) if bias else 0.0 for own in curves.swapaxes(0, 1)]
        return scores_by_level(curves, inner, settings) - biases

    found, true = (_under_corruption(rows, by_level=way, **options) for way in (scores_by_level, unbiased))
    return float(found - true)


def _both_ways(step: Any) -> Reduction:
    return Reduction(
        pool=lambda rows, **options: float(step(rows, by_level=scores_by_level, **options)),
        per_item=functools.partial(step, by_level=values_by_level),
    )


def _error_ratio(counts: Rows) -> Rows:
    """No error counts as half of one, so that the ratio always exists."""
    own, rival = np.maximum(counts, 0.5).T
    return own / rival


def _share_or_one(counts: Rows) -> Rows:
    """Where nothing was to be found and nothing was, the score is perfect."""
    part, whole = counts.T
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), 1.0)


breaking_point = _both_ways(_last_held)
area = _both_ways(_pooled_area)
under_corruption = replace(_both_ways(_under_corruption), bias=_bias_under_corruption)
error_ratio = Reduction(pool=lambda rows: float(_error_ratio(rows.sum(axis=0))), per_item=_error_ratio)
# Counts that add up to nothing over a whole dataset are no success.
share = Reduction(pool=find_reduction("ratio").pool, per_item=_share_or_one)
top = Reduction(per_item=lambda ranks, *, at: (ranks <= at).mean(axis=1))
