"""Paired comparisons of two scores over the same items, in the same order."""

import math
from collections.abc import Sequence

import numpy as np

from visiontest.stats import rows
from visiontest.stats.intervals import clopper_pearson, one_sided_bounds, standard_error, student_quantile
from visiontest.stats.rows import Rows
from visiontest.stats.sample import Sample


def p_greater(first: Sample, second: Sample, *, resolution: float = 0.05) -> float:
    """The one-sided p-value for `first` scoring above `second`.

    Right/wrong outcomes get McNemar's exact test; others a permutation test with enough
    resamples to tell p from `resolution`, or Student's test where the rows hold influences.
    """
    from scipy import stats

    if first.right_or_wrong and second.right_or_wrong:
        wins, losses = int((first.values > second.values).sum()), int((first.values < second.values).sum())
        return float(stats.binomtest(wins, wins + losses, alternative="greater").pvalue) if wins else 1.0
    differing = rows.differing(first.rows, second.rows)
    if differing.sum() < 2:
        return 0.5 if first.score > second.score else 1.0
    if first.by_influence:
        # Swapping items would take one item's change, which all the rows show a trace of, for many.
        lead, error = first.score - second.score, standard_error(difference(first, second))
        p = float(stats.t.sf(lead / error, len(first) - 1)) if error else float(lead <= 0)
        return max(p, 0.5 ** int(differing.sum()))
    if first.condensed or second.condensed:
        return p_greater(first.for_resampling, second.for_resampling, resolution=resolution)
    resamples = max(1999, math.ceil(20 / resolution))
    if first.pool is None:
        data = first.values[differing] - second.values[differing]
        if not np.isfinite(data).all():
            data = np.sign(data)
        statistic, vectorized = np.sum, True
    else:
        data, vectorized, pool = np.ones(int(differing.sum())), False, first.pool

        def statistic(signs: Rows) -> float:  # type: ignore[misc]
            swapped = np.zeros((len(first), 1), dtype=bool)
            swapped[differing, 0] = signs < 0
            return pool(np.where(swapped, second.rows, first.rows)) - pool(np.where(swapped, first.rows, second.rows))

    test = stats.permutation_test(
        (data,),
        statistic,
        permutation_type="samples",
        vectorized=vectorized,
        n_resamples=resamples,
        batch=max(1, 2_000_000 // len(data)),
        alternative="greater",
        rng=np.random.default_rng(0),
    )
    return float(test.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false alarm among them is at most the level."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()


def fewest_items(alpha: float) -> int:
    """Fewer differing items than this cannot reach `alpha` in a paired test, however much they differ."""
    return math.ceil(-math.log2(alpha) - 1e-12)


def lead_lower_bound(first: Sample, second: Sample, alpha: float) -> float:
    """A one-sided lower bound on `first`'s score minus `second`'s."""
    if first.pool is None and (first.rate or (first.right_or_wrong and second.right_or_wrong)):
        gains = first.values - second.values
        won = clopper_pearson(float(gains.clip(min=0).mean()), len(first), alpha / 2)
        lost = clopper_pearson(float((-gains).clip(min=0).mean()), len(first), alpha / 2)
        return won.low - lost.high
    return one_sided_bounds(difference(first, second), alpha).low


def smallest_visible_change(first: Sample, second: Sample, alpha: float) -> float:
    """The least change of score that the paired test could have called significant; infinite if none."""
    items = len(first)
    if items < fewest_items(alpha):
        return math.inf
    if first.right_or_wrong and second.right_or_wrong:
        return fewest_items(alpha) / items
    if first.by_influence or np.isnan(first.values).any():
        return first.score - second.score - lead_lower_bound(first, second, alpha)
    with np.errstate(invalid="ignore"):
        changes = np.nan_to_num(first.values - second.values, posinf=0, neginf=0)
    visible = student_quantile(items, alpha) * float(changes.std(ddof=1)) / math.sqrt(items)
    if first.rate:
        # Outcomes move in steps, and that many items must move by one step at least.
        steps = np.diff(np.unique(np.concatenate([first.values, second.values, [0, 1]]).round(9)))
        visible = max(visible, fewest_items(alpha) * float(steps.min()) / items)
    return visible


def difference(first: Sample, second: Sample) -> Sample:
    first, second = first.for_resampling, second.for_resampling
    span = first.bounds[1] - first.bounds[0]
    if (pool := first.pool) is None:
        return Sample(first.rows - second.rows, bounds=(-span, span))
    width = first.rows.shape[1]
    return Sample(
        np.hstack([first.rows, second.rows]),
        pool=lambda rows: pool(rows[:, :width]) - pool(rows[:, width:]),
        bounds=(-span, span),
        by_influence=first.by_influence,
    )
