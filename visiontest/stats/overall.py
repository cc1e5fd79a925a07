"""One paired test over many cells. An item is swapped, or drawn, in all its cells at once, as they are related."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from visiontest.stats.rows import Rows, differing
from visiontest.stats.sample import Sample

_FEWEST_SWAPS, _DRAWS = 999, 199
# The number of random choices that are held at once.
_BATCH = 2_000_000


class Pair(NamedTuple):
    """Two scores of the same items. `items` numbers them among those of all pairs, and `unit` their metric."""

    first: Sample
    second: Sample
    items: NDArray[np.intp]
    unit: int


def p_greater_overall(pairs: Sequence[Pair], *, resolution: float = 0.05) -> float:
    """The one-sided p-value for the first scores lying above the second ones, taken together.

    Leads in one unit are added, and each unit's sum counts by its own spread. It is a permutation test, or Student's
    on the bootstrap's standard error where rows hold influences, as `paired.p_greater` is.
    """
    if not (pairs := [pair for pair in pairs if _moved(pair).any()]):
        return 1.0
    items = 1 + max(int(pair.items.max()) for pair in pairs)
    least = 0.5 ** len(np.unique(np.concatenate([pair.items[_moved(pair)] for pair in pairs])))
    by_influence = any(pair.first.by_influence for pair in pairs)
    pairs = [pair._replace(first=pair.first.for_resampling, second=pair.second.for_resampling) for pair in pairs]
    if by_influence:
        return max(_by_bootstrap(pairs, items), least)
    return max(_by_swapping(pairs, items, max(_FEWEST_SWAPS, math.ceil(20 / resolution))), least)


def _moved(pair: Pair) -> NDArray[np.bool_]:
    """Rounding alone must not count, since each unit is scaled up to the same spread."""
    if pair.first.rows.dtype == object:
        return differing(pair.first.rows, pair.second.rows)
    return np.asarray(~np.isclose(pair.first.rows, pair.second.rows, rtol=1e-6, atol=1e-9).all(axis=1))


def _by_swapping(pairs: Sequence[Pair], items: int, count: int) -> float:
    rng, shares = np.random.default_rng(0), _shares_of_means(pairs, items)
    # The first row swaps nothing, and so has the leads as they were found.
    batches = [_swapped_leads(pairs, shares, np.zeros((1, items), bool))]
    for start in range(0, count, step := max(1, _BATCH // items)):
        batches.append(_swapped_leads(pairs, shares, rng.random((min(step, count - start), items)) < 0.5))
    leads = np.vstack(batches)
    totals = _in_spreads(leads, np.sqrt(np.mean(leads**2, axis=0)))
    return float(np.mean(totals >= totals[0] - 1e-9))


def _swapped_leads(pairs: Sequence[Pair], shares: Rows, swaps: NDArray[np.bool_]) -> Rows:
    leads = np.where(swaps, -1.0, 1.0) @ shares
    for first, second, own, unit in pairs:
        if (pool := first.pool) is not None:
            leads[:, unit] += [
                _lead(pool, np.where(swap, second.rows, first.rows), np.where(swap, first.rows, second.rows))
                for swap in swaps[:, own, None]
            ]
    return leads


def _by_bootstrap(pairs: Sequence[Pair], items: int) -> float:
    from scipy import special

    if items < 2:
        return 1.0
    rng, shares = np.random.default_rng(0), _shares_of_means(pairs, items)
    # How often each item is drawn. The first row has each once.
    draws = np.vstack([np.ones(items, int), rng.multinomial(items, np.full(items, 1 / items), _DRAWS)])
    leads = draws @ shares
    for first, second, own, unit in pairs:
        if (pool := first.pool) is not None:
            drawn = (np.repeat(np.arange(len(own)), times) for times in draws[:, own])
            leads[:, unit] += [_lead(pool, first.rows[at], second.rows[at]) if len(at) else 0.0 for at in drawn]
    totals = _in_spreads(leads, leads[1:].std(axis=0))
    error = float(totals[1:].std()) * math.sqrt(items / (items - 1))
    return float(special.stdtr(items - 1, -totals[0] / error)) if error else float(totals[0] <= 0)


def _shares_of_means(pairs: Sequence[Pair], items: int) -> Rows:
    """Items × units: what each item adds to the leads of plain means, which so need no pooling."""
    shares = np.zeros((items, 1 + max(pair.unit for pair in pairs)))
    for first, second, own, unit in pairs:
        if first.pool is None:
            with np.errstate(invalid="ignore"):
                gains = np.where(first.values == second.values, 0, first.values - second.values)
            shares[own, unit] += (gains if np.isfinite(gains).all() else np.sign(gains)) / len(own)
    return shares


def _lead(pool: Any, first: Rows, second: Rows) -> float:
    lead = pool(first) - pool(second)
    return lead if math.isfinite(lead) else float(np.nan_to_num(np.sign(lead)))


def _in_spreads(leads: Rows, spreads: Rows) -> Rows:
    return (leads / np.maximum(spreads, 1e-12)).sum(axis=1)
