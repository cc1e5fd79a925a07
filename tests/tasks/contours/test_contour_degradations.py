import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import visiontest as vt
from visiontest.degradations import deletion, depletion, occlusion


def rng(seed=0):
    return np.random.default_rng(seed)


def as_set(points):
    return set(map(tuple, points))


@settings(max_examples=60)
@given(
    count=st.integers(1, 90), percents=st.lists(st.integers(1, 100), min_size=2, max_size=2), seed=st.integers(0, 99)
)
def test_counts_are_exact_and_levels_nested(contour_degradation, count, percents, seed):
    points = rng(seed).random((count, 2))
    lower, higher = (contour_degradation(points, percent / 100, rng=rng(seed)) for percent in sorted(percents))
    assert [len(lower), len(higher)] == [max(1, (percent * count + 50) // 100) for percent in sorted(percents)]
    assert as_set(lower) <= as_set(higher) <= as_set(points)
    assert len(as_set(higher)) == len(higher)


def test_retaining_everything_gives_a_copy(contour_degradation, ring):
    kept = contour_degradation(ring, 1, rng=rng())
    assert np.array_equal(kept, ring)
    assert not np.shares_memory(kept, ring)


@pytest.mark.parametrize("gaps", [1, 2, 4, 9])
@pytest.mark.parametrize("retained", [0.1, 0.5, 0.85])
@pytest.mark.parametrize("shuffled", [False, True])
def test_deletion_leaves_as_many_runs_as_gaps(ring, pieces, gaps, retained, shuffled):
    points = rng().permutation(ring) if shuffled else ring
    assert {pieces(deletion(points, retained, rng=rng(seed), gaps=gaps)) for seed in range(10)} == {gaps}


def test_deletion_removes_runs_from_a_branched_contour(pieces):
    arms = {(t, 0) for t in range(-30, 31)} | {(0, t) for t in range(-30, 31)}
    cross = rng().permutation(sorted(arms)).astype(float)
    for seed in range(10):
        removed = as_set(cross) - as_set(deletion(cross, 0.5, rng=rng(seed), gaps=2))
        # A run can be parted where it passes the end of an arm, and there are four.
        assert pieces(np.array(list(removed))) <= 2 + 4
    assert pieces(np.array(list(as_set(cross) - as_set(depletion(cross, 0.5, rng=rng()))))) > 15


def test_random_degradations_favor_no_point(ring):
    for degrade in deletion, depletion:
        kept = [as_set(degrade(ring, 0.5, rng=rng(seed))) for seed in range(200)]
        shares = [np.mean([point in each for each in kept]) for point in map(tuple, ring)]
        assert 0.35 < min(shares) < max(shares) < 0.65


def test_occlusion_worked_case():
    points = [[2, 0], [0, 5], [3, 1], [1, 9]]
    assert occlusion(points, 0.5, side="left").tolist() == [[2, 0], [3, 1]]
    assert occlusion(points, 0.5, side="right").tolist() == [[0, 5], [1, 9]]
    assert {occlusion(points, 0.25, rng=rng(seed))[0, 0] for seed in range(10)} == {0, 3}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda p: depletion(p, 25, rng=rng()), "For 25%, pass 0.25"),
        (lambda p: depletion(p, 0, rng=rng()), "not a fraction"),
        (lambda p: depletion(p, float("nan"), rng=rng()), "not a fraction"),
        (lambda p: deletion(p, 0.5, rng=rng(), gaps=0), "gaps=0"),
        (lambda p: occlusion(p, 0.5, side="lft"), "Did you mean 'left'"),
        (lambda p: occlusion(p, 0.5), "which side"),
        (lambda p: depletion(p.T, 0.5, rng=rng()), r"shape \(2, "),
        (lambda p: depletion(p[:0], 0.5, rng=rng()), "at least one"),
        (lambda p: depletion(p * np.nan, 0.5, rng=rng()), "NaN"),
    ],
)
def test_bad_input_is_explained(ring, call, words):
    with pytest.raises(vt.InputError, match=words):
        call(ring)


@pytest.mark.parametrize("workers", [(), pytest.param(("-n", "2"), marks=pytest.mark.slow)], ids=["alone", "xdist"])
def test_the_fixture_parametrizes_a_test(pytester, workers):
    pytester.makepyfile("def test_each(contour_degradation):\n    assert contour_degradation.__name__ != 'occlusion'")
    outcome = pytester.runpytest_subprocess(*workers)
    outcome.assert_outcomes(passed=2, failed=1)
    outcome.stdout.fnmatch_lines(["FAILED*test_each?occlusion?*"])
