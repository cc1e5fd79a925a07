"""Worked cases: `score` is bought with `cost`, which the axis `budget` asks for."""

import math

import numpy as np
import pytest

import visiontest as vt
from visiontest.report.leaderboard import leaderboard

ITEMS = vt.datasets.from_arrays(ids=range(10))
NOISE = np.linspace(-0.01, 0.01, 10)
METRICS = {
    "score": vt.Metric(better="higher", bounds=(0, 100), at_equal="cost"),
    "cost": vt.Metric(better=None, requested_by="budget"),
}


def builder_of(curves, budgets=(100, 200, 400)):
    """`curves[name]` is the cost over the budget, and the score at a cost."""
    builder = vt.ResultBuilder("demo", ITEMS, METRICS, seed=0)
    for position, (name, (factor, score)) in enumerate(curves.items()):
        for budget in budgets:
            where = {"algorithm": name, "budget": budget}
            builder.add_cell("cost", ITEMS.ids, [factor * budget] * 10, **where)
            builder.add_cell("score", ITEMS.ids, score(factor * budget) + position * NOISE, **where)
    return builder


def thrifty_and_lavish(lead=0.5, **options):
    """At any one cost the first is ahead by `lead`, but at any one budget it is behind."""
    curves = {"thrifty": (1, lambda cost: math.log2(cost) + lead), "lavish": (1.5, math.log2)}
    return builder_of(curves, **options).build()


def test_a_curve_that_is_straight_in_the_logarithm_is_interpolated_exactly():
    result = thrifty_and_lavish().select(budget=200)
    assert result.score("score", algorithm="thrifty") < result.score("score", algorithm="lavish")
    found = result.difference("score", "thrifty", "lavish")
    assert found.value == pytest.approx(0.5)
    # From 150 to 300, the cost 200 is log2(4/3) of the way in the logarithm, and half of the way in 1/cost.
    assert found.doubt == pytest.approx(0.5 - math.log2(4 / 3))
    assert found.interval.low < 0.5 - found.doubt < 0.5 + found.doubt < found.interval.high
    assert "at 200 cost, by interpolation (measured: thrifty 200, lavish 300)" in str(found)
    vt.assert_outperforms(result, "score", better="thrifty", worse="lavish", margin=0.4, confidence=0.95)
    with pytest.raises(AssertionError, match=r"leaves 0\.08496 of the lead in doubt"):
        vt.assert_outperforms(result, "score", better="thrifty", worse="lavish", margin=0.45)
    with pytest.raises(AssertionError):
        vt.assert_outperforms(result, "score", better="lavish", worse="thrifty")


def test_the_paired_test_allows_for_the_doubt():
    result = thrifty_and_lavish(lead=0.086).select(budget=200)
    vt.assert_outperforms(result, "score", better="thrifty", worse="lavish")
    assert result.difference("score", "thrifty", "lavish").p > 0.5
    with pytest.raises(AssertionError):
        vt.assert_outperforms(result, "score", better="thrifty", worse="lavish", confidence=0.95)


@pytest.mark.parametrize("power", [-1, -0.5, 0.5, 1])
@pytest.mark.parametrize(("factor", "budgets"), [(1.9, (10, 100, 1000)), (0.6, (10, 100, 1000)), (1.08, (100,))])
def test_no_bend_of_one_curve_makes_it_beat_itself(power, factor, budgets):
    def score(cost):
        return 4 * (cost / 100) ** power

    result = builder_of({"a": (1, score), "b": (factor, score)}, budgets).build().select(budget=100)
    found = result.difference("score", "a", "b")
    assert 0 < abs(found.value) <= found.doubt + 1e-9
    assert found.p > 0.9
    for better, worse in ("ab", "ba"):
        with pytest.raises(AssertionError):
            vt.assert_outperforms(result, "score", better=better, worse=worse)


def test_equal_amounts_are_compared_as_measured():
    result = builder_of({"a": (1, lambda cost: 2), "b": (1, lambda cost: 1)}).build()
    found = result.difference("score", "a", "b", budget=100)
    assert (found.value, found.doubt, found.terms) == (pytest.approx(1), 0, "")


def test_a_mean_is_taken_of_adjusted_scores(tmp_path):
    result = thrifty_and_lavish()
    mean = result.mean(over="budget")
    assert mean.select(item=ITEMS.ids[3:7]).difference("score", "thrifty", "lavish").value == pytest.approx(0.5)
    mean.save(tmp_path / "mean.json")
    with pytest.raises(vt.InputError, match="Save the result before the mean over budget"):
        vt.load_result(tmp_path / "mean.json").difference("score", "thrifty", "lavish")
    result.save(tmp_path / "whole.json")
    loaded = vt.load_result(tmp_path / "whole.json").mean(over="budget")
    assert loaded.difference("score", "thrifty", "lavish").value == pytest.approx(0.5)


def test_a_flagged_point_is_no_part_of_the_curve():
    builder = builder_of({"honest": (1, math.log2), "cheat": (0.7, lambda cost: 99 if cost > 100 else 1)}, (100, 200))
    builder.flag("it games the score", metrics=["score"], where={"algorithm": "cheat", "budget": 200})
    with pytest.raises(AssertionError, match="no fair comparison at budget=100"):
        vt.assert_outperforms(builder.build().select(budget=100), "score", better="cheat", worse="honest")


def test_rankings_are_made_on_equal_terms():
    result = thrifty_and_lavish()
    assert result.ranking("score", across="budget").order == ["thrifty", "lavish"]
    vt.assert_ranking_consistent(result, "score", across="budget", order=["thrifty", "lavish"])
    with pytest.raises(AssertionError, match="at equal cost"):
        vt.assert_ranking_consistent(result, "score", across="budget", order=["lavish", "thrifty"])
    assert thrifty_and_lavish(lead=0.01).ranking("score", across="budget").ranks["thrifty"][200] == 2  # a tie


def test_curves_that_do_not_meet_have_no_ranking_and_no_best():
    result = builder_of({"thrifty": (1, math.log2), "lavish": (5, math.log2)}).build()
    with pytest.raises(vt.InputError, match=r"cost differ \(thrifty 100, lavish 500\)"):
        result.ranking("score", across="budget")
    with pytest.raises(AssertionError, match="no fair comparison"):
        vt.assert_ranking_consistent(result, "score", across="budget")
    assert "**" not in result.table().markdown()
    assert "No best is marked" in result.table().caption
    assert not any(row.standings["score"].best for row in leaderboard(result).rows)


def test_tables_mark_the_best_on_equal_terms():
    result = thrifty_and_lavish().select(budget=200)
    assert "| thrifty | **8.14** |\n| lavish | 7.64 |" in result.table(decimals=2).markdown()
    board = leaderboard(result)
    assert [(row.algorithm, row.standings["score"].best) for row in board.rows] == [
        ("thrifty", True),
        ("lavish", False),
    ]
    assert board.rows[1].standings["score"].score == pytest.approx(math.log2(300))
    assert "at equal cost" in board.caption


def test_only_a_mean_can_be_interpolated():
    with pytest.raises(vt.InputError, match="suits no median"):
        vt.Metric(better="lower", reduction="median", at_equal="cost")
