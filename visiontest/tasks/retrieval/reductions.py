"""Retrieval measures at any cut-off, and their statistics over queries or classes.

A query's row holds its class number, its counts of relevant, existing and listed targets, and then the ranks of
its relevant targets, with 0 for none. With grades, as many grades follow. Where a row has no room for all the
ranks, it holds the first ones.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.stats.reductions import Reduction
from visiontest.stats.rows import Rows

COUNT_COLUMNS = 4
STATISTICS: dict[str, Callable[[Rows], Any]] = {"mean": np.mean, "minimum": np.min, "maximum": np.max}


def share(part: Rows, whole: Rows | float) -> Rows:
    """`part / whole`, and 0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros(np.broadcast(part, whole).shape), where=np.not_equal(whole, 0))


def discounts(ranks: Rows, discount: str) -> Rows:
    return 1 / np.log2(np.maximum(ranks, 2) if discount == "psb" else ranks + 1)


def ideal_dcg(relevant: Rows, gains: Rows | None, discount: str, cutoff: float = np.inf) -> Rows:
    depth = np.minimum(relevant, cutoff).astype(int)
    weights = discounts(np.arange(1.0, depth.max() + 1), discount)
    if gains is None:
        return np.concatenate([[0], np.cumsum(weights)])[depth]
    return -np.sort(-gains, axis=1)[:, : len(weights)] @ weights


def f_measure(hits: Rows, relevant: Rows, cutoff: Rows | float, beta: float) -> Rows:
    """(1 + β²)PR / (β²P + R), with P = hits / cutoff and R = hits / relevant."""
    return (1 + beta**2) * hits / (beta**2 * relevant + cutoff)


def summarize(values: Rows, classes: Rows, *, over: str, statistic: str) -> float:
    if over == "classes":
        _, members = np.unique(classes, return_inverse=True)
        values = np.bincount(members, values) / np.bincount(members)
    return float(STATISTICS[statistic](values))


def _at_cutoff(rows: Rows, *, measure: str, at: int, discount: str, beta: float, graded: bool, **_: Any) -> Rows:
    relevant, targets, listed = rows[:, 1:COUNT_COLUMNS].T
    ranks, gains = np.hsplit(rows[:, COUNT_COLUMNS:], 2) if graded else (rows[:, COUNT_COLUMNS:], None)
    last_kept = ranks[(relevant > ranks.shape[1]) & (ranks[:, -1] > 0), -1]
    if len(last_kept) and at > last_kept.min():
        raise InputError(
            f"{measure}@{at} lies beyond the ranks that a run of this size keeps. Choose a cut-off of at most "
            f"{last_kept.min():.0f}, or score fewer queries at a time with classes=."
        )
    inside = (ranks > 0) & (ranks <= at)
    hits = np.count_nonzero(inside, axis=1).astype(float)
    match measure:
        case "average_precision":
            precisions = share(np.arange(1.0, ranks.shape[1] + 1), ranks)
            return share(precisions.sum(axis=1, where=inside), relevant)
        case "precision":
            return hits / at
        case "recall":
            return share(hits, relevant)
        case "f_measure":
            return f_measure(hits, relevant, at, beta)
        case "e_measure":
            return 1 - f_measure(hits, relevant, at, beta)
        case "fallout":
            return share(np.minimum(listed, at) - hits, targets - relevant)
        case "cg":
            return hits if gains is None else gains.sum(axis=1, where=inside)
    queries, places = np.nonzero(inside)
    weights = discounts(ranks[queries, places], discount) * (1 if gains is None else gains[queries, places])
    dcg = np.bincount(queries, weights, len(rows)).astype(float)
    return dcg if measure == "dcg" else np.minimum(share(dcg, ideal_dcg(relevant, gains, discount, at)), 1)


def _summary_at_cutoff(rows: Rows, *, over: str, statistic: str, **options: Any) -> float:
    return summarize(_at_cutoff(rows, **options), rows[:, 0], over=over, statistic=statistic)


mean_at_cutoff = Reduction(per_item=_at_cutoff)
summary_at_cutoff = Reduction(pool=_summary_at_cutoff, per_item=_at_cutoff)
# For the measures over the whole list, whose rows are (value, class number).
summary = Reduction(
    pool=lambda rows, **options: summarize(rows[:, 0], rows[:, 1], **options), per_item=lambda rows, **_: rows[:, 0]
)
