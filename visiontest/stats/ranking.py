"""Ranks under several conditions, their agreement, and how far the items bear them out.

`scores` is conditions × algorithms, with more being better. `leads` is items × conditions × pairs of algorithms:
what each item adds to the first one's lead over the second. `doubts` is how far each score may be off.
"""

import bisect
import itertools
import math

import numpy as np
from numpy.typing import NDArray

from visiontest.stats.rows import Rows
from visiontest.stats.sample import Sample

Whole = NDArray[np.int64]

MOST_ITEMS = 100_000
_SIGN_FLIPS = 4096
_DRAWS = 400
_BATCH_VALUES = 2_000_000


def standings(scores: Rows, doubts: Rows | None = None) -> Whole:
    """conditions × algorithms × algorithms: 1 where the first is ahead, -1 where behind, 0 within rounding or doubt."""
    first, second = scores[:, :, None], scores[:, None, :]
    tied = np.isclose(first, second, rtol=1e-12, atol=0)
    if doubts is not None and doubts.any():
        tied |= np.abs(first - second) <= doubts[:, :, None] + doubts[:, None, :]
    return np.where(tied, 0, np.where(first > second, 1, -1))


def ranks(scores: Rows, doubts: Rows | None = None) -> Whole:
    """1 is the best. Algorithms that tie all take the worst of their places."""
    return (standings(scores, doubts) <= 0).sum(axis=2)


def kendall_w(scores: Rows, doubts: Rows | None = None) -> float:
    """Kendall's coefficient of concordance, corrected for ties; 0 where nothing but ties is left."""
    centered = standings(scores, doubts).sum(axis=2)
    spread = len(scores) * (centered**2).sum()
    return float((centered.sum(axis=0) ** 2).sum() / spread) if spread else 0.0


def contributions(sample: Sample) -> Rows:
    """A value for each item, whose mean is the score: its own, or for a pooled score its jackknife pseudo-value."""
    if sample.pool is None or len(sample) < 2 or not math.isfinite(sample.score):
        return sample.values
    left_out = np.array([sample.pool(np.delete(sample.rows, index, axis=0)) for index in range(len(sample))])
    if np.ptp(left_out) == 0 or not np.isfinite(left_out).all():
        # The jackknife is blind here, as it can be for a median, and would report no noise at all.
        return sample.values - sample.values.mean() + sample.score
    return sample.score + (len(sample) - 1) * (left_out.mean() - left_out)


def lead(first: Rows, second: Rows) -> Rows:
    """Item by item; just the signs where a value is infinite."""
    if np.isfinite(first).all() and np.isfinite(second).all():
        return np.where(np.isclose(first, second, rtol=1e-12, atol=0), 0, first - second)
    return (first > second).astype(float) - (first < second)


def adjusted_p_values(leads: Rows) -> Rows:
    """conditions × pairs: two-sided p-values of a paired permutation test, adjusted for all of them together.

    Each lead is held against the largest that flipping the signs of whole items gives anywhere (Westfall and
    Young). Unlike Holm's correction, that costs little where neighboring conditions say the same.
    """
    items, flat = len(leads), leads.reshape(len(leads), -1)
    scaled = flat / np.maximum(np.linalg.norm(flat, axis=0), np.finfo(float).tiny)
    if 2**items <= _SIGN_FLIPS:
        signs = np.array(list(itertools.product((1, -1), repeat=items)), np.int8)
    else:
        signs = 2 * np.random.default_rng(0).integers(2, size=(_SIGN_FLIPS, items), dtype=np.int8) - 1
        signs[0] = 1
    batches = np.array_split(signs, min(len(signs), 1 + len(signs) * max(flat.shape) // _BATCH_VALUES))
    largest = np.sort(np.concatenate([np.abs(batch @ scaled).max(axis=1) for batch in batches]))
    smaller = np.searchsorted(largest, np.abs(scaled.sum(axis=0)) - 1e-9)
    return (1 - smaller / len(largest)).reshape(leads.shape[1:])


def items_for_stable_order(leads: Rows, confidence: float) -> int | None:
    """How many items, drawn from these, give a condition its present order with probability `confidence`.

    The probability is the mean over conditions. Pairs that tie are left out. None means that there is nothing
    to resample, or that over `MOST_ITEMS` would be needed.
    """
    items, totals = len(leads), leads.sum(axis=0)
    decided = np.abs(totals) > 1e-12 * np.abs(leads).sum(axis=0)
    if items < 2 or not decided.any():
        return None
    oriented = (leads * np.sign(totals)).reshape(items, -1)

    def enough(count: int) -> bool:
        weights = np.random.default_rng(0).multinomial(count, np.full(items, 1 / items), size=_DRAWS)
        kept = (weights @ oriented > 0).reshape(_DRAWS, *totals.shape) | ~decided
        return bool(kept.all(axis=2).mean() >= confidence)

    # Two significant digits are all that such an estimate has.
    ladder = sorted({int(float(f"{count:.2g}")) for count in np.geomspace(1, MOST_ITEMS, 200)})
    position = bisect.bisect_left(ladder, True, key=enough)
    return ladder[position] if position < len(ladder) else None
