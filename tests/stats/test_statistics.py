"""Expected values come from SciPy, or from plain enumeration."""

import itertools

import numpy as np
import pytest
from scipy import stats

from visiontest.stats import paired
from visiontest.stats.intervals import interval, items_needed, one_sided_bounds
from visiontest.stats.sample import Sample


def of(values, **options):
    return Sample(np.asarray(values, float)[:, None], **options)


def ratio(rows):
    return rows[:, 0].sum() / rows[:, 1].sum()


@pytest.mark.parametrize("right", [0, 1, 13, 20])
def test_a_rate_has_the_exact_interval(right):
    expected = stats.binomtest(right, 20).proportion_ci(0.95, method="exact")
    assert interval(of([1] * right + [0] * (20 - right), rate=True)) == pytest.approx(tuple(expected))


def test_a_mean_has_at_least_students_interval_and_leans_with_the_skew():
    values = np.random.default_rng(0).lognormal(size=30)
    low, high = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    assert interval(of(values)).low == pytest.approx(low)
    assert high < interval(of(values)).high < high + (high - low)


def test_equal_values_do_not_claim_certainty():
    assert one_sided_bounds(of([0.8] * 10, bounds=(0, 1)), 0.05).low == pytest.approx(0.8 * 0.05**0.1)


def test_a_pooled_interval_agrees_with_scipys_bootstrap():
    rng = np.random.default_rng(0)
    totals = rng.integers(50, 150, 100)
    rows = np.column_stack([rng.binomial(totals, rng.beta(5, 3, 100)), totals]).astype(float)
    expected = stats.bootstrap(tuple(rows.T), lambda a, b: a.sum() / b.sum(), paired=True, rng=rng, n_resamples=3000)
    assert interval(Sample(rows, ratio)) == pytest.approx(tuple(expected.confidence_interval), abs=0.005)


def test_items_needed_is_the_first_count_that_suffices():
    needed = items_needed(of([1] * 19 + [0], rate=True), 0.9, 0.05)
    bounds = [stats.beta.ppf(0.05, 0.95 * n, 0.05 * n + 1) for n in (needed - 1, needed)]
    assert bounds[0] < 0.9 <= bounds[1]


def test_right_or_wrong_outcomes_get_mcnemars_exact_test():
    first, second = of([1] * 6 + [0] + [1] * 5), of([0] * 6 + [1] + [1] * 5)
    assert paired.p_greater(first, second) == pytest.approx(8 / 128)


@pytest.mark.parametrize("pooled", [False, True])
def test_the_permutation_test_equals_plain_enumeration(pooled):
    rng = np.random.default_rng(1)
    second = rng.uniform(1, 2, (8, 2 if pooled else 1))
    first = second + rng.normal(0, 0.2, second.shape)
    first[:, 0] += 0.1
    score = ratio if pooled else np.mean
    leads = [
        score(np.where(swap, second, first)) - score(np.where(swap, first, second))
        for swap in np.array(list(itertools.product([False, True], repeat=8)))[..., None]
    ]
    samples = (Sample(rows, ratio if pooled else None) for rows in (first, second))
    assert paired.p_greater(*samples) == pytest.approx(np.mean(np.array(leads) >= leads[0] - 1e-12))


def test_holm_on_a_worked_case():
    assert paired.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
