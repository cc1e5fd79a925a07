"""Expected values are worked by hand, or come from the tools' rules written out in Python."""

import numpy as np
import pytest

import visiontest as vt

D = vt.degradations
ERRORS = ["bad@0.5", "bad@1", "bad@2", "bad@3", "bad@4", "outlier_rate", "mean_error"]


def scored(found, dataset, **options):
    return vt.evaluate.stereo(lambda left, right: np.array(found), dataset, **{"severities": 0, **options})


@pytest.mark.parametrize("hole", [np.nan, -1, np.inf])
@pytest.mark.parametrize(
    ("holes", "bad", "outliers", "total"),
    # The answers are off by 0, 2, 3.5 and 4; the last is within 5%. Filled, the hole is 12, and so is off by 8.
    [("bad", 3 / 5, 2 / 5, (9.5 + 6) / 5), ("middlebury", 2 / 5, 1 / 5, 9.5 / 4), ("kitti", 3 / 5, 2 / 5, 17.5 / 5)],
)
def test_a_worked_row(hole, holes, bad, outliers, total, pairs_with):
    dataset = pairs_with("disparity", [[10, 10, 20, 20, 100, np.inf]])
    result = scored([[10, 12, hole, 23.5, 104, 50]], dataset, holes=holes)
    scores = [result.score(name) for name in ("bad@2", "outlier_rate", "mean_error", "density")]
    assert scores == pytest.approx([bad, outliers, total, 4 / 5])
    assert bool(result.notes) == (holes == "bad")


def test_a_hole_never_helps(pairs_with):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 6, (5, 8))
    dataset, found = pairs_with("disparity", truth), truth + rng.exponential(1, truth.shape) ** 4
    before = scored(found, dataset)
    for worst in np.argsort(truth - found, axis=None)[:12]:
        found.flat[worst] = np.nan
        after = scored(found, dataset)
        assert all(after.score(name) >= before.score(name) - 1e-9 for name in ERRORS)
        before = after


def test_holes_are_filled_as_on_kittis_server(pairs_with):
    found = [[-1] * 6, [-1, 9, -1, -1, 4, -1], [-1] * 6, [2, -1, 7, 0, -1, 3], [-1] * 6]
    filled = [[9, 9, 4, 4, 4, 4]] * 2 + [[0] * 6] + [[2, 2, 7, 0, 0, 3]] * 2
    result = scored(found, pairs_with("disparity", filled), holes="kitti")
    # The empty row in the middle stays at -1.
    assert (result.score("mean_error"), result.score("density")) == pytest.approx((6 / 30, 6 / 30))


def test_middlebury_clips_to_the_stated_range(pairs_with):
    dataset = pairs_with("disparity", [[1, 3] * 20], metadata={"ndisp": [8]})
    assert scored([[1, 30] * 20], dataset, holes="middlebury").score("mean_error") == 2.5
    assert scored([[1, 30] * 20], dataset).score("mean_error") == 13.5


@pytest.mark.parametrize("holes", ["bad", "middlebury", "kitti"])
@pytest.mark.parametrize("kept", [0, 1])
def test_hardly_any_answer_passes_no_gate(holes, kept, pairs_with):
    truth = np.arange(5.0, 46)[None]
    result = scored(np.where(np.arange(41) < kept, truth, np.nan), pairs_with("disparity", truth), holes=holes)
    for metric, limit in ("bad@2", 0.999), ("outlier_rate", 0.999), ("mean_error", 70):
        with pytest.raises(AssertionError):
            vt.assert_at_most(result, metric, limit)


def test_a_constant_passes_no_gate_and_a_sparse_matcher_gets_a_baseline(pairs_with, tmp_path):
    dataset = pairs_with("disparity", truth := np.arange(41.0)[None])
    for metric, limit in ("bad@2", 0.95), ("outlier_rate", 0.95), ("mean_error", 50):
        with pytest.raises(AssertionError, match="'constant disparity'"):
            vt.assert_at_most(scored(np.full((1, 41), 20), dataset), metric, limit)
    vt.save_baseline(scored(np.where(truth < 15, -1, truth), dataset), tmp_path / "sparse.json")
    assert set(vt.load_result(tmp_path / "sparse.json").metrics) == {*ERRORS, "density"}


def test_opencvs_fixed_point_is_recognized(stereo_pair):
    truth = stereo_pair[0].truth["disparity"]
    with pytest.raises(vt.AlgorithmError, match=r"item 'cat'.*16 times too large.*Divide them by 16"):
        scored(np.int16(16 * truth + 1), stereo_pair)
    assert scored(8 * truth, stereo_pair).score("bad@2") == 1


def test_an_output_of_another_size_is_named(stereo_pair):
    with pytest.raises(vt.AlgorithmError, match=r"item 'cat'.*a 32×40 map for a 64×80 image"):
        scored(np.ones((32, 40)), stereo_pair)


def test_a_counted_failure_is_all_holes(stereo_pair):
    result = vt.evaluate.stereo(vt.Algorithm(lambda *pair: 1 / 0, on_error="count"), stereo_pair, severities=0)
    assert [result.score(name) for name in ("bad@2", "outlier_rate", "density")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("degradation", "degrade"),
    [
        ("rotation", "both"),
        ("perspective", "both"),
        ("elastic_warp", "both"),
        (vt.Transform.reflection(), "both"),
        (D.compose(D.jpeg, D.rotation), "both"),
        ("shift", "second"),
        ("scale", "second"),
    ],
    ids=str,
)
def test_what_would_undo_the_rectification_is_refused(degradation, degrade, stereo_pair):
    with pytest.raises(vt.InputError, match="would undo the pair's rectification"):
        scored(np.ones((64, 80)), stereo_pair, degradations=degradation, severities=1, degrade=degrade)


@pytest.mark.parametrize(("degrade", "count"), [("both", 23), ("second", 20)])
def test_the_default_degradations_all_suit(degrade, count, stereo_pair):
    result = scored(np.ones((64, 80)), stereo_pair, severities=1, degrade=degrade)
    assert len(result.axes()["degradation"]) == count


def test_disparities_shrink_with_the_pair(stereo_pair):
    half = stereo_pair[0].truth["disparity"] / 2
    result = scored(half, stereo_pair, degradations={"scale": [1, 0.5]}, severities=None)
    assert result.curve("mean_error", over="strength") == {0.5: 0, 1: 2.5}


def test_an_unknown_convention_is_refused(stereo_pair):
    with pytest.raises(vt.InputError, match="Did you mean 'kitti'"):
        scored(np.ones((64, 80)), stereo_pair, holes="kiti")


def test_each_threshold_is_held_to_its_own_control(pairs_with):
    dataset = pairs_with("disparity", truth := np.arange(41.0)[None])
    with pytest.raises(AssertionError, match=r"'constant disparity', with 0\.878 \(its bad@2 is 0\.9756\)"):
        vt.assert_at_most(scored(truth + 2.5 * (truth > 0), dataset), "bad@2", 0.99)
    with pytest.warns(UserWarning, match="'constant disparity' meets this limit too"):
        vt.assert_at_most(scored(truth, dataset), "bad@2", 0.9)
