"""Which strengths to try next, to find where one algorithm's curve under one degradation first misses a limit."""

import itertools
from dataclasses import dataclass

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.metric import Metric
from visiontest.stats import curves as robustness
from visiontest.stats.rows import holds_nan

# A rise smaller than this share of the curve's whole span is taken for noise.
_NOISE = 0.05


@dataclass(frozen=True)
class Span:
    """The strengths to search, from the neutral one to the strongest."""

    start: float
    end: float
    whole: bool = False
    unit: str = ""


class Bisection:
    """First an even scan, then each item's own crossing is halved in on, then the whole dataset's is confirmed.

    Between the strengths that were tried for an item, its statistics are interpolated; a table is the nearest one.
    """

    def __init__(self, span: Span, items: int, metric: Metric, limit: float, steps: int, intervals: int) -> None:
        self.span, self._metric, self._limit = span, metric, limit
        self.strengths = robustness.lattice(span.start, span.end, span.whole, intervals)
        self.scan = sorted(set(np.rint(np.linspace(0, len(self.strengths) - 1, steps + 1)).astype(int).tolist()))
        self.tried = np.zeros((items, len(self.strengths)), bool)
        self._values: Array | None = None

    def record(self, item: int, level: int, row: Array) -> None:
        """A row with NaN, from a failed call, is stored as a miss."""
        self.tried[item, level] = True
        if not holds_nan(row).any():
            if self._values is None:
                self._values = np.full((*self.tried.shape, len(row)), np.nan, row.dtype)
            self._values[item, level] = row

    def wanted(self) -> Array:
        """Items × levels: what to try next. Nothing is wanted once the search is over."""
        wanted = np.zeros_like(self.tried)
        if not self.tried.any():
            wanted[:, self.scan] = True
            return wanted
        curves = self.curves()
        for item, miss in enumerate(robustness.first_miss(self._met(curves, per_item=True) | ~self.tried)):
            if 0 < miss < len(self.strengths):
                held = np.flatnonzero(self.tried[item, :miss])[-1]
                wanted[item, (held + miss) // 2] = miss - held > 1
        if not wanted.any():
            miss = robustness.first_miss(self._met(curves))
            wanted[:, max(miss - 1, 0) : miss + 1] = True
        return wanted & ~self.tried

    def curves(self) -> Array:
        """Items × levels × statistics."""
        metric = self._metric
        values = np.full((*self.tried.shape, 1), np.nan) if self._values is None else self._values
        if metric.columns:
            levels, empty = np.arange(len(self.strengths)), np.empty((0, metric.columns))
            nearest = [np.where(tried, np.abs(levels[:, None] - levels), np.inf).argmin(axis=1) for tried in self.tried]
            tables = (
                table if np.ndim(table) else empty
                for own, at in zip(values, nearest, strict=True)
                for table in own[at, 0]
            )
            return np.fromiter(tables, object).reshape(*self.tried.shape, 1)
        missed = self._limit - metric.sign * max(abs(self._limit), 1) if metric.reduction == "mean" else 0
        curves = np.where(np.isnan(values), np.clip(missed, *metric.bounds), values)
        strengths = np.abs(np.subtract(self.strengths, self.span.start))
        for (tried, curve), column in itertools.product(zip(self.tried, curves, strict=True), range(curves.shape[2])):
            curve[:, column] = np.interp(strengths, strengths[tried], curve[tried, column])
        return curves

    def rows(self) -> Array:
        """What the reduction `robustness.breaking_point` takes."""
        header = np.tile([self.span.start, self.span.end, self.span.whole], (len(self.tried), 1))
        return np.hstack([header, self.curves().reshape(len(self.tried), -1)])

    def measured_curve(self) -> tuple[list[float], list[float]]:
        """The strengths that were tried on every item, and the scores there."""
        complete = self.tried.all(axis=0)
        return np.array(self.strengths)[complete].tolist(), self._scores(self.curves()[:, complete]).tolist()

    def first_misses(self) -> list[float]:
        """For each item, the strength at which it first misses the limit, or the strongest if it never does."""
        misses = robustness.first_miss(self._met(self.curves(), per_item=True))
        return [self.strengths[min(miss, len(self.strengths) - 1)] for miss in misses]

    def findings(self) -> dict[str, float | int | bool | None]:
        curves, complete = self.curves(), self.tried.all(axis=0)
        met, own = self._met(curves), self._met(curves, per_item=True)
        miss, own_misses = int(robustness.first_miss(met)), robustness.first_miss(own)
        scores = self._metric.sign * self._scores(curves[:, complete])
        scores = scores[np.isfinite(scores)]
        rises = len(scores) > 1 and (scores - np.minimum.accumulate(scores)).max() > _NOISE * np.ptp(scores) + 1e-12
        later = np.arange(len(self.strengths)) > own_misses[:, None]
        return {
            "holds_at": self.strengths[miss - 1] if miss else None,
            "misses_at": self.strengths[miss] if miss < len(met) else None,
            "monotonic": not (rises or (met & complete)[miss:].any()),
            "items_that_never_miss": int((own_misses == len(met)).sum()),
            "items_that_recover": int((own & self.tried & later).any(axis=1).sum()),
        }

    def _scores(self, curves: Array) -> Array:
        return robustness.scores_by_level(curves, self._metric.reduction, self._metric.options)

    def _met(self, curves: Array, *, per_item: bool = False) -> Array:
        by_level = robustness.values_by_level if per_item else robustness.scores_by_level
        values = by_level(curves, self._metric.reduction, self._metric.options)
        return robustness.meets(values, self._limit, self._metric.sign)
