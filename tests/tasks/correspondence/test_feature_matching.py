"""Expected values are worked by hand. The fit is held to the homography that made its matches."""

from types import SimpleNamespace

import numpy as np
import pytest

import visiontest as vt
from visiontest.tasks.correspondence.homography_fit import fit_homography, transfer_errors

TRUTH = np.array([[1.1, 0.1, 9], [-0.05, 0.9, 6], [2e-4, -1e-4, 1]])
POINTS = np.argwhere(np.ones((5, 8)))[:, ::-1] * 9.0 + 2
RIGHT = np.hstack([POINTS, vt.Transform(TRUTH)(POINTS)])


@pytest.fixture
def scored(pairs_with):
    def score(found, truth=TRUTH, **options):
        dataset = pairs_with("homography", truth, shape=(60, 80), ids=["wall"])
        return vt.evaluate.feature_matching(lambda first, second: found, dataset, **{"severities": 0, **options})

    return score


def test_accuracy_at_each_threshold(scored):
    off = np.outer(np.arange(40) // 4 + 0.5, [0, 0, 0.6, 0.8])
    result = scored(RIGHT + off)
    assert [result.score(f"matching_accuracy@{k}") for k in range(1, 11)] == pytest.approx(np.arange(1, 11) / 10)
    assert (result.score("matches"), result.score("correct_matches")) == (40, 12)
    with pytest.raises(vt.InputError, match="from 1 to 10"):
        result.score("matching_accuracy@11")


@pytest.mark.parametrize(
    "output",
    [
        RIGHT,
        RIGHT.tolist(),
        (RIGHT[:, :2], RIGHT[:, 2:]),
        [RIGHT[:, None, :2], RIGHT[:, None, 2:]],
        tuple([SimpleNamespace(pt=tuple(point)) for point in side] for side in np.hsplit(RIGHT, 2)),
        TRUTH,
        (-3 * TRUTH).tolist(),
        vt.Transform(TRUTH),
    ],
    ids=["rows", "lists", "two arrays", "OpenCV's arrays", "keypoints", "homography", "scaled", "transform"],
)
def test_forms_of_output(output, scored):
    result = scored(output)
    assert (result.score("matching_accuracy@1"), result.score("corner_error")) == pytest.approx((1, 0), abs=1e-6)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_few_rows_are_not_taken_for_something_else(count, scored):
    for output in (rows := RIGHT[:count], rows.tolist(), (rows[:, :2].tolist(), rows[:, 2:].tolist())):
        assert scored(output).score("correct_matches") == count


@pytest.mark.parametrize("output", [None, [], ([], []), np.empty((0, 4))], ids=repr)
def test_no_match_scores_the_worst(output, scored):
    result = scored(output)
    assert [result.score(name) for name in ("matching_accuracy@3", "corner_error", "corner_auc@10")] == [0, 100, 0]


@pytest.mark.parametrize("copies", [1, 100])
def test_one_lucky_match_cannot_pass(copies, scored):
    lucky = np.repeat(RIGHT[:1], copies, axis=0)
    assert (scored(lucky).score("matching_accuracy@3"), scored(lucky).score("correct_matches")) == (1 / 20, 1)
    assert scored(lucky, min_matches=1).score("matching_accuracy@3") == 1
    with pytest.raises(AssertionError):
        vt.assert_at_least(scored(lucky), "matching_accuracy@3", 0.5)


def test_the_identity_passes_no_gate(scored):
    near = vt.Transform.translation(2, 0).matrix
    for output in np.eye(3), np.hstack([POINTS, POINTS]):
        with pytest.raises(AssertionError, match="'identity'"):
            vt.assert_at_most(scored(output, near), "corner_error", 3)
    with pytest.raises(AssertionError, match="'identity'"):
        vt.assert_at_least(scored(np.eye(3), near), "matching_accuracy@5", 0.5)


def test_corner_errors_and_their_area(pairs_with):
    shifts = [vt.Transform.translation(0, y).matrix for y in (1, 2, 8)]
    dataset = pairs_with("homography", *shifts, shape=(60, 80))
    result = vt.evaluate.feature_matching(lambda first, second: np.eye(2, 3), dataset, severities=0)
    assert result.score("corner_error") == 2
    # The share of pairs rises to 1/3 at 1 px and to 2/3 at 2 px, and then stays.
    assert result.score("corner_auc@3") == pytest.approx((1 / 6 + 1 / 2 + 2 / 3) / 3)
    assert result.score("corner_auc@5") == pytest.approx((1 / 6 + 1 / 2 + 2) / 5)


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (np.ones((3, 3)), "a singular homography"),
        (np.ones((9, 5)), "a 9×5 array, not matches"),
        ((POINTS, POINTS[:7]), "40 points of the first image and 7 of the second"),
        ((TRUTH, np.ones((9, 1))), "Of cv2.findHomography, return only the first"),
        (RIGHT * np.inf, "NaN or infinity"),
        ("none", "not matches"),
    ],
    ids=range(6),
)
def test_a_wrong_output_is_named(output, words, scored):
    with pytest.raises(vt.AlgorithmError, match=f"item 'wall'.*{words}"):
        scored(output)


def test_a_singular_truth_is_named(scored):
    with pytest.raises(vt.InputError, match="'homography' of item 'wall' is a singular homography"):
        scored(RIGHT, np.arange(9).reshape(3, 3))


def test_a_bent_pair_is_refused_and_the_defaults_all_suit(scored):
    with pytest.raises(vt.InputError, match="elastic_warp, which moves the images in a way that no homography follows"):
        scored(RIGHT, degradations="elastic_warp", severities=1)
    assert len(scored(TRUTH, severities=1).axes()["degradation"]) == 25


@pytest.mark.parametrize("wrong", [0, 40, 120])
def test_the_fit_finds_the_homography_among_wrong_matches_in_any_order(wrong):
    rng = np.random.default_rng(0)
    found = np.vstack([RIGHT + rng.normal(0, 0.3, RIGHT.shape) * [0, 0, 1, 1], rng.uniform(0, 70, (wrong, 4))])
    assert transfer_errors(fit_homography(found), RIGHT).mean() < 0.25
    assert np.array_equal(fit_homography(found), fit_homography(rng.permutation(found)))


def test_matches_that_define_no_homography_give_none():
    assert fit_homography(RIGHT[:3]) is None
    assert fit_homography(RIGHT[:8]) is None  # one row of the grid
    assert fit_homography(RIGHT * [1, 1, 0, 0]) is None
    assert transfer_errors(fit_homography(RIGHT[[0, 7, 32, 39]]), RIGHT).max() < 1e-6
