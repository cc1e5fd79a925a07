"""Expected values are from R's exact2x2, from SciPy, or worked by hand, as each test says."""

import numpy as np
import pytest
import toy
from scipy import stats

import visiontest as vt
from visiontest.base.run import current_run

RATE = vt.Metric(better="higher", rate=True)


def result_of(new, old, metric=RATE, flag=None):
    dataset = vt.datasets.from_arrays(ids=range(len(new)))
    builder = vt.ResultBuilder("demo", dataset, {"m": metric}, seed=0)
    builder.add_cell("m", dataset.ids, new, algorithm="new")
    # In the other order, which must not matter.
    builder.add_cell("m", dataset.ids[::-1], old[::-1], algorithm="old")
    if flag:
        builder.flag(flag, where={"algorithm": "old"})
    return builder.build()


def outcomes(wins, losses, items):
    ties = [1] * (items - wins - losses)
    return result_of([1] * wins + [0] * losses + ties, [0] * wins + [1] * losses + ties)


def test_right_or_wrong_outcomes_get_the_interval_of_exact2x2():
    """mcnemarExactDP(x = 1, m = 14, n = 30); p is that of a fair coin, 2 * 15 / 2**14."""
    found = outcomes(1, 13, 30).difference("m", "new", "old")
    assert found.value == pytest.approx(-0.4)
    assert found.interval == pytest.approx((-0.608030041090, -0.131290821224), abs=1e-4)
    assert found.p == pytest.approx(30 / 2**14)


@pytest.mark.parametrize("items", [12, 200])
def test_their_interval_leaves_out_zero_just_where_p_is_small(items):
    for wins in range(13):
        for losses in range(0, 13 - wins, 2):
            found = outcomes(wins, losses, items).difference("m", "new", "old")
            low, high = found.interval
            assert -1 <= low <= found.value + 1e-12
            assert found.value - 1e-12 <= high <= 1
            assert (low > 0 or high < 0) == (found.p < 0.05), (wins, losses)


def test_means_agree_with_students_paired_test():
    rng = np.random.default_rng(0)
    old = rng.normal(0, 10, 400)
    new = old + rng.normal(0.1, 1, 400)
    found = result_of(new, old, vt.Metric(better="lower")).difference("m", first="new", second="old", confidence=0.9)
    expected = stats.ttest_rel(new, old)
    assert found.value == pytest.approx(np.mean(new - old))
    assert found.interval == pytest.approx(expected.confidence_interval(0.9), abs=0.01)
    assert found.p == pytest.approx(expected.pvalue, abs=0.02)


def test_a_pooled_score_is_pooled_before_it_is_subtracted():
    """By hand: 91/110 less 50/110, where the mean of the items' own differences would be 0.05."""
    metric = vt.Metric(better="higher", reduction="ratio")
    found = result_of([[90, 100], [1, 10]], [[45, 100], [5, 10]], metric).difference("m", "new", "old")
    assert found.value == pytest.approx(41 / 110)
    assert found.p == 1  # two items show nothing


def test_swapping_the_algorithms_mirrors_it():
    result = toy.run({"bright": toy.brightness, "dim": toy.dimmer})
    there, back = (
        result.difference("recognition_rate", *pair, level=0) for pair in (("bright", "dim"), ("dim", "bright"))
    )
    assert (there.value, back.value) == pytest.approx((0.15, -0.15))
    assert there.interval == pytest.approx([-end for end in back.interval[::-1]])
    assert there.p == back.p == 0.25


def test_infinite_scores_and_one_item_claim_nothing():
    endless = result_of([np.inf, 1], [np.inf, 2], vt.Metric(better="higher")).difference("m", "new", "old")
    assert (endless.value, endless.interval, endless.p) == (0, (-np.inf, np.inf), 1)
    lone = result_of([3], [1], vt.Metric(better="higher")).difference("m", "new", "old")
    assert (lone.value, lone.interval, lone.p) == (2, (-np.inf, np.inf), 1)


def test_a_flag_is_told():
    assert "Flagged: all strips" in str(result_of([1, 1], [0, 1], flag="all strips").difference("m", "new", "old"))


@pytest.mark.parametrize(
    ("names", "where", "words"),
    [
        (("bright", "dim"), {}, "several values here.*level: 0, 5, 10"),
        (("bright", "bright"), {"level": 0}, "Both algorithms"),
        (("bright", "dum"), {"level": 0}, "dum"),
        (("bright", "dim"), {"level": 0, "confidence": 95}, "Write 95% as 0.95"),
    ],
)
def test_bad_arguments_are_named(names, where, words):
    with pytest.raises(vt.InputError, match=words):
        toy.run({"bright": toy.brightness, "dim": toy.dimmer}).difference("error", *names, **where)


@pytest.mark.parametrize(("better", "names"), [("higher", ("new", "old")), ("lower", ("old", "new"))])
def test_a_passing_gate_shows_its_lead(better, names, monkeypatch):
    told = []
    monkeypatch.setattr(type(current_run().recorder), "outcome", lambda self, outcome: told.append(outcome.summary))
    result = result_of([0] + [1] * 29, [1] * 17 + [0] * 13, vt.Metric(better=better, rate=True))
    vt.assert_outperforms(result, "m", better=names[0], worse=names[1])
    assert told == ["the least lead is 0.4 (95% interval 0.1313 to 0.608, two-sided p = 0.0018, 30 items)"]
