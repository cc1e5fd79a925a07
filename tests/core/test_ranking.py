"""Rankings, on worked cases and against SciPy's Friedman and permutation tests."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

import visiontest as vt
from visiontest.core.ranking import Flip
from visiontest.stats import ranking

WORKED = {"a": [3, 3, 1, 3], "b": [2, 1, 2, 2], "c": [1, 2, 3, 1]}


def test_the_table_of_a_worked_case(measured):
    found = measured(WORKED).ranking("score", across="size")
    assert found.ranks["a"] == {1: 1, 2: 1, 3: 3, 4: 1}
    assert found.counts == {"a": [3, 0, 1], "b": [0, 3, 1], "c": [1, 1, 2]}
    assert found.changes == {"a": 2, "b": 2, "c": 3}
    assert found.changed_at == [2, 3, 4]
    assert found.order == ["a", "b", "c"]
    assert found.kendall_w == pytest.approx(12 * (4 + 1 + 1) / (4**2 * (3**3 - 3)))
    assert found.flips[0] == Flip(before=1, at=2, winner="c", loser="b")
    assert len(found.flips) == 6
    assert found.items_needed is None
    assert "With one item" in str(found)
    table, bump = found.views
    assert table.rows[0] == ["a", 3, 0, 1, 2]
    assert bump.series[0].y == [1, 1, 3, 1]


def test_lower_can_be_better_and_numbers_are_taken_in_order(measured):
    found = measured({"a": [1, 5, 1], "b": [2, 2, 2]}, better="lower", sizes=[30, 10, 20]).ranking(
        "score", across="size"
    )
    assert found.ranks["a"] == {10: 2, 20: 1, 30: 1}
    assert found.changed_at == [20]


def test_a_tie_counts_against_both_and_is_no_flip(measured):
    found = measured({"a": [2, 0.1 + 0.2, 2, 1, 0], "b": [1, 0.3, 1, 1, 1]}).ranking("score", across="size")
    assert found.counts == {"a": [2, 3], "b": [1, 4]}
    assert found.flips == (Flip(before=3, at=5, winner="b", loser="a"),)


def test_infinite_scores_rank_last(measured):
    found = measured({"a": [[1] * 8, [np.inf] * 8], "b": [[2] * 8] * 2}, better="lower").ranking("score", across="size")
    assert found.flips == (Flip(1, 2, "b", "a", evidence=(1, 2)),)


@given(st.integers(0, 2**32 - 1))
def test_kendalls_w_follows_from_friedmans_statistic(seed):
    scores = np.vstack([np.random.default_rng(seed).integers(4, size=(6, 4)), np.arange(4)]).astype(float)
    assert ranking.kendall_w(scores) == pytest.approx(stats.friedmanchisquare(*scores.T).statistic / (7 * 3))


def test_one_lead_gets_the_p_value_of_scipys_exact_test():
    leads = np.random.default_rng(0).normal(0.5, 1, 10)
    expected = stats.permutation_test((leads,), np.sum, permutation_type="samples").pvalue
    assert ranking.adjusted_p_values(leads[:, None, None]).item() == pytest.approx(expected)


def test_noise_is_called_significant_anywhere_about_one_time_in_twenty():
    noise = np.random.default_rng(0).normal(size=(300, 14, 20, 3))
    assert 5 <= sum(ranking.adjusted_p_values(leads).min() <= 0.05 for leads in noise) <= 27


def test_a_slow_crossing_is_supported_and_noise_is_not(crossing):
    found = crossing.ranking("score", across="size")
    [real] = [flip for flip in found.flips if flip.supported]
    assert (real.at, real.winner, real.loser) == (6, "rising", "flat")
    assert real.evidence[0] < 5 < 6 < real.evidence[1]
    assert len(found.flips) > 2
    assert found.views[2].rows == [[6, "rising", "flat", *real.evidence]]


def test_a_pooled_score_is_judged_by_what_is_pooled(measured):
    # "a" wins most items and loses the ten that weigh most, until size 2.
    weights = np.array([1.0] * 20 + [100.0] * 10)
    lead = np.where(weights > 1, 0.2, -0.2)
    rows = {"a": [0.5 - lead, 0.5 + lead], "b": [np.full(30, 0.5)] * 2}
    scores = {name: [np.transpose([own * weights, weights]) for own in both] for name, both in rows.items()}
    assert measured(scores, reduction="ratio").ranking("score", across="size").flips == (Flip(1, 2, "a", "b", (1, 2)),)


@pytest.mark.parametrize("lead", [0.1, 0.3])
def test_items_needed_agrees_with_the_normal_approximation(measured, lead):
    noise = stats.zscore(np.random.default_rng(0).normal(size=(8, 100)), axis=1)
    found = measured({"a": lead + noise, "b": 0 * noise}).ranking("score", across="size")
    assert found.items_needed == pytest.approx((stats.norm.ppf(0.95) / lead) ** 2, rel=0.15)


def test_one_item_is_enough_where_all_agree(measured):
    assert measured({"a": [[2, 3], [4, 5]], "b": [[1, 1], [1, 1]]}).ranking("score", across="size").items_needed == 1


def test_what_cannot_be_ranked_is_refused(measured):
    grid = [{"size": size, "light": light} for size in (1, 2) for light in ("dim", "bright")]
    for result, across, message in [
        (measured(WORKED), "sise", "Did you mean 'size'"),
        (measured(WORKED).select(algorithm="a"), "size", "two algorithms"),
        (measured(WORKED).select(size=2), "size", "no order can change"),
        (measured(WORKED, better=None), "size", "no better direction"),
        (measured({"a": [1, 2, 3], "b": [1, 2]}), "size", "'b' has no score at size=3"),
        (measured(WORKED, sizes=grid), "size", "also varies with 'light'"),
    ]:
        with pytest.raises(vt.InputError, match=message):
            result.ranking("score", across=across)
