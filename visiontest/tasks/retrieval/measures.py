"""Each query's retrieval measures over its whole list, from the ranks of its relevant targets.

Sources: Shilane et al., "The Princeton Shape Benchmark" (tiers, DCG); Veltkamp et al., "SHREC 2006" (last place,
dynamic recall); Manjunath et al., "Color and texture descriptors" (ANMRR). A query with nothing relevant gets
each measure's worst value. The measures at a cut-off are in `reductions.py`.
"""

import numpy as np

from visiontest.core.arrays import Floats
from visiontest.tasks.retrieval.ranks import Ranks
from visiontest.tasks.retrieval.reductions import discounts, ideal_dcg, share


def whole_list_measures(found: Ranks, *, discount: str, most_relevant: float) -> dict[str, Floats]:
    """`most_relevant` is the largest number of relevant targets of any query, which ANMRR depends on."""
    ranks, relevant = found.ranks, found.relevant
    listed = np.isfinite(ranks)
    weights = discounts(ranks, discount)
    dcg = (weights if found.gains is None else weights * found.gains).sum(axis=1)
    return {
        "nearest_neighbor": (ranks[:, 0] == 1).astype(float),
        "second_neighbor": (ranks[:, :2] == 2).any(axis=1).astype(float),
        "first_tier": share(hits_within(ranks, relevant), relevant),
        "second_tier": share(hits_within(ranks, 2 * relevant), relevant),
        "last_place": _last_place(found),
        "average_precision": average_precision(ranks, relevant),
        "reciprocal_rank": 1 / ranks[:, 0],
        "average_dynamic_recall": _average_dynamic_recall(found),
        "cg": (listed if found.gains is None else listed * found.gains).sum(axis=1).astype(float),
        "dcg": dcg,
        "ndcg": np.minimum(share(dcg, ideal_dcg(relevant, found.gains, discount)), 1),
        "bulls_eye": _bulls_eye(found),
        "anmrr": _anmrr(found, most_relevant),
    }


def hits_within(ranks: Floats, depth: Floats) -> Floats:
    return np.count_nonzero(ranks <= depth[:, None], axis=1).astype(float)


def average_precision(ranks: Floats, relevant: Floats) -> Floats:
    return share(_precisions(ranks).sum(axis=1), relevant)


def interpolated_precision(found: Ranks, steps: int, *, as_trec_eval: bool) -> Floats:
    """The best precision at or beyond each of the recalls 0, 1/steps, ... 1.

    trec_eval rounds up by adding 0.9 in floating point, so that two hits of three reach the recall 0.7.
    """
    best_from = np.maximum.accumulate(_precisions(found.ranks)[:, ::-1], axis=1)[:, ::-1]
    relevant, levels = found.relevant.astype(int)[:, None], np.arange(steps + 1)
    needed = (levels / steps * relevant + 0.9).astype(int) if as_trec_eval else -(-relevant * levels // steps)
    return np.take_along_axis(best_from, np.maximum(needed, 1) - 1, axis=1)


def hits_at(ranks: Floats, cutoffs: Floats) -> Floats:
    """For each query, the hits within each of the ascending `cutoffs`."""
    count, bins = len(ranks), len(cutoffs) + 1
    cells = np.searchsorted(cutoffs, ranks) + bins * np.arange(count)[:, None]
    return np.bincount(cells.ravel(), minlength=count * bins).reshape(count, bins).cumsum(axis=1, dtype=float)[:, :-1]


def _precisions(ranks: Floats) -> Floats:
    return np.arange(1, ranks.shape[1] + 1) / ranks


def _last_place(found: Ranks) -> Floats:
    relevant = found.relevant
    last = found.ranks[np.arange(len(relevant)), np.maximum(relevant.astype(int), 1) - 1]
    whole = np.isfinite(last)
    return whole * (1 - share(np.where(whole, last - relevant, 0), found.targets - relevant))


def _average_dynamic_recall(found: Ranks) -> Floats:
    """A target counts, with weight 1/i, at each i from its own rank and its grade's first ideal rank up to R."""
    first = found.ranks
    if found.gains is not None:
        higher = [np.searchsorted(np.sort(-gains), -gains) for gains in found.gains]
        first = np.maximum(first, np.array(higher) + 1)
    relevant = found.relevant.astype(int)[:, None]
    harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, first.shape[1] + 1))])
    counted = harmonic[relevant] - harmonic[np.minimum(first - 1, relevant).astype(int)]
    return np.minimum(share(counted.sum(axis=1), found.relevant), 1)


def _bulls_eye(found: Ranks) -> Floats:
    own = np.full(len(found.relevant), np.nan) if found.own is None else found.own
    size = found.relevant + ~np.isnan(own)
    own_hit = (own <= 2 * size) & (found.listed > 0) & (found.relevant > 0)
    return share(hits_within(found.ranks, 2 * size - own_hit) + own_hit, size)


def _anmrr(found: Ranks, most_relevant: float) -> Floats:
    relevant = found.relevant
    window = np.minimum(4 * relevant, 2 * most_relevant)
    inside = found.ranks <= window[:, None]
    total = found.ranks.sum(axis=1, where=inside) + 1.25 * window * (relevant - inside.sum(axis=1))
    perfect = (1 + relevant) / 2
    return np.where(relevant > 0, (share(total, relevant) - perfect) / (1.25 * window - perfect), 1.0)
