"""The two-sided interval and p-value of the difference between two scores over the same items."""

import math

import numpy as np

from visiontest.stats import paired
from visiontest.stats.intervals import Interval, one_sided_bounds
from visiontest.stats.sample import Sample

_QUADRATURE_POINTS = 4000


def two_sided_p(first: Sample, second: Sample) -> float:
    """Twice the one-sided p of the test that the gates use."""
    ahead, behind = (first, second) if first.score >= second.score else (second, first)
    return min(1.0, 2 * paired.p_greater(ahead, behind))


def difference_interval(first: Sample, second: Sample, confidence: float) -> Interval:
    """Of `first`'s score minus `second`'s."""
    alpha = (1 - confidence) / 2
    if first.right_or_wrong and second.right_or_wrong and first.bounds == (0, 1):
        wins, losses = int((first.values > second.values).sum()), int((first.values < second.values).sum())
        return Interval(_melded_bound(wins, losses, len(first), alpha), -_melded_bound(losses, wins, len(first), alpha))
    if math.isinf(first.score) or math.isinf(second.score):
        return Interval(-math.inf, math.inf)
    return one_sided_bounds(paired.difference(first, second), alpha)


def _melded_bound(wins: int, losses: int, items: int, alpha: float) -> float:
    """The lower bound on (wins − losses) / items that is above 0 just where McNemar's exact test says so.

    See Fay and Lumbard, "Confidence Intervals for Difference in Proportions for Matched Pairs Compatible with Exact
    McNemar's or Sign Tests". The difference is the share of items that differ, times twice the share of wins among
    them less one. Each share is given the beta distribution of its more cautious Clopper-Pearson bound.
    """
    from scipy import optimize, special

    differing = wins + losses
    if wins == 0:
        return -1.0 if differing == items else -float(special.betaincinv(differing + 1, items - differing, 1 - alpha))
    is_shown = special.betainc(wins, losses + 1, 0.5) < alpha
    a, b = (differing, items - differing + 1) if is_shown else (differing + 1, items - differing)
    quantiles = (np.arange(_QUADRATURE_POINTS) + 0.5) / _QUADRATURE_POINTS
    shares = special.betaincinv(a, b, quantiles) if b else np.ones(1)

    def excess(bound: float) -> float:
        return float(special.betainc(wins, losses + 1, np.clip((bound / shares + 1) / 2, 0, 1)).mean()) - alpha

    return float(optimize.brentq(excess, -1, 1))
