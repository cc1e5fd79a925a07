"""Expected values come from worked cases, scikit-image, and SciPy's assignment solver."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import metrics as reference

import visiontest as vt

M = vt.metrics


def test_overlap_of_masks():
    found, truth = [[255, 255, 255, 0]], np.array([[False, True, True, True]])
    assert (M.iou(found, truth), M.dice(found, truth)) == pytest.approx((2 / 4, 4 / 6))
    assert M.iou(found, truth, within=[[0, 1, 1, 1]]) == pytest.approx(2 / 3)
    assert (M.iou([[0]], [[0]]), M.iou([[False]], [[False]]), M.iou([[0]], [[1]])) == (1, 1, 0)


def test_overlap_is_averaged_over_classes():
    assert M.iou([[1, 1, 2, 3, 0]], [[1, 2, 2, 0, 0]]) == pytest.approx((1 / 2 + 1 / 2 + 0) / 3)
    assert M.iou([[1, 1]], [[2, 2]]) == 0


def test_label_maps_are_not_taken_for_soft_masks():
    with_void, grays = np.array([[*range(1, 40), 255]], np.uint8), np.arange(6, 246, 6, dtype=np.uint8)[None]
    everything = np.ones((1, 40), bool)
    assert M.iou(with_void, everything) == M.iou(grays, grays) == M.iou(grays.astype(np.int32), everything) == 1
    for pair in (grays, everything), (everything, grays), (grays, everything * np.uint8(255)):
        with pytest.raises(vt.InputError, match="40 gray values"):
            M.iou(*pair)


def test_psnr_and_ssim_are_scikit_images(cat):
    noisy = vt.degradations.gaussian_noise(cat, 0.05, rng=0)
    assert M.psnr(noisy, cat) == pytest.approx(reference.peak_signal_noise_ratio(cat, noisy))
    assert M.ssim(noisy / 255, cat) == pytest.approx(reference.structural_similarity(cat, noisy, channel_axis=2))
    assert M.ssim(noisy[..., 0], cat[..., 0]) == pytest.approx(
        reference.structural_similarity(cat[..., 0], noisy[..., 0])
    )
    assert M.psnr(cat, cat) == 100


@pytest.mark.parametrize("seed", range(5))
def test_repeatability_makes_the_most_pairs(seed):
    rng = np.random.default_rng(seed)
    found, expected = rng.integers(0, 25, (40, 2)), rng.integers(0, 25, (60, 2))
    near = cdist(found, expected) <= 2
    pairs = near[linear_sum_assignment(near, maximize=True)].sum()
    assert M.repeatability(found, expected) == pairs / 60
    assert M.repeatability(found, expected, denominator="smaller") == pairs / 40


def test_no_keypoints_and_copied_keypoints_earn_nothing():
    assert M.repeatability([], []) == 0
    assert M.repeatability([[1, 1]] * 4, [[1, 1]]) == 1 / 4


def test_boxes_pair_one_to_one():
    truth = [[0, 0, 10, 10], [20, 0, 30, 10]]
    assert M.match_boxes([[0, 0, 10, 10, 0.9], [0, 0, 10, 9, 0.8], [20, 0, 30, 5, 0.7]], truth) == (2, 3, 2)
    assert M.match_boxes([[20, 0, 30, 4.9]], truth) == (0, 1, 2)
    assert M.match_boxes([], []) == (0, 0, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: M.iou([[0.3]], [[1]]), "Threshold them"),
        (lambda: M.dice([[1, 1]], [[1]]), r"shape \(1, 2\)"),
        (lambda: M.psnr(np.full((2, 2), 200.0), np.zeros((2, 2))), "Scale them"),
        (lambda: M.ssim(np.zeros((3, 3)), np.zeros((3, 3))), "7 × 7"),
        (lambda: M.repeatability(np.zeros((2, 9)), []), r"row \(x, y\)"),
        (lambda: M.repeatability(None, []), r"row \(x, y\)"),
        (lambda: M.match_boxes([[20, 20, 5, 5]], []), "width, height"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(vt.InputError, match=message):
        call()


def test_photos_are_files_of_scikit_image():
    from skimage import data

    photos = vt.datasets.photos()
    assert len(photos) == 8
    assert np.array_equal(photos["astronaut"].image, data.astronaut())
    assert np.array_equal(photos["coins"].image, data.coins())
    assert all(item.image.dtype == np.uint8 and item.metadata["credit"] for item in photos)
