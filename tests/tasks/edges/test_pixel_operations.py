"""Thinning against scikit-image, matching against SciPy, and suppression on ridges whose crest is known."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import morphology

import visiontest as vt
from visiontest.tasks.edges.boundary_counts import figure_of_merit
from visiontest.tasks.edges.pixel_matching import PixelMatcher
from visiontest.tasks.edges.suppression import suppress_as_dollar, suppress_non_maxima
from visiontest.tasks.edges.thinning import thin

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(1, 30), st.sampled_from([1, 2, 7, 63, 64, 65, 128, 150]), st.sampled_from([0, 1, 3]))
def test_thinning_equals_scikit_image(seed, height, width, smoothing):
    rng = np.random.default_rng(seed)
    mask = ndimage.gaussian_filter(rng.random((height, width)), smoothing) > rng.uniform(0.35, 0.55)
    assert np.array_equal(thin(mask), morphology.thin(mask))


def test_thinning_equals_scikit_image_in_every_neighborhood():
    tiles = (np.arange(512)[:, None] >> np.arange(9) & 1).reshape(512, 3, 3)
    mask = np.hstack(np.pad(tiles, ((0, 0), (1, 1), (1, 1))))
    assert np.array_equal(thin(mask), morphology.thin(mask))
    assert np.array_equal(thin(mask.T), morphology.thin(mask.T))


def test_thinning_refuses_a_color_image():
    with pytest.raises(vt.InputError, match="one H×W map"):
        thin(np.ones((4, 4, 3)))


def assert_optimal(truth, candidates, chosen, radius):
    partner = PixelMatcher(truth, candidates, radius).match(chosen)
    distances = cdist(np.argwhere(truth), np.transpose(np.unravel_index(candidates, truth.shape)))
    allowed = distances[:, chosen]
    best = allowed[linear_sum_assignment(np.where(allowed <= radius, allowed, 1e6))]
    best, used = best[best <= radius], partner[partner >= 0]
    ours = distances[partner >= 0, used]
    assert len(set(used) & set(chosen)) == len(used) == len(best)
    assert (ours <= radius).all()
    assert ours.sum() == pytest.approx(best.sum(), abs=1e-6)
    assert PixelMatcher(truth, candidates[chosen], radius).count() == len(best)
    # A matcher starts from its last pairs, which must not change which of several equal answers it gives.
    again = PixelMatcher(truth, candidates, radius)
    again.matched(np.arange(0, len(candidates), 2))
    assert sorted(again.matched(chosen)) == sorted(used)


@given(seeds, st.sampled_from([0, 1, 1.5, 2, 3.3, 50]))
def test_matching_of_scattered_pixels_equals_scipy(seed, radius):
    rng = np.random.default_rng(seed)
    truth, detected = rng.random((2, 11, 16)) < rng.uniform(0, 0.5, (2, 1, 1))
    candidates = np.flatnonzero(detected)
    assert_optimal(truth, candidates, np.flatnonzero(rng.random(len(candidates)) < 0.7), radius)


@pytest.mark.parametrize("seed", range(4))
def test_matching_of_long_curves_equals_scipy(seed):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=(70, 90)), 5)
    other = field + ndimage.gaussian_filter(rng.normal(size=field.shape), 3) / 3
    truth, detected = (thin(ndimage.binary_dilation(f > 0) & (f <= 0)) for f in (field, other))
    candidates = np.flatnonzero(detected)
    assert_optimal(truth, candidates, np.arange(len(candidates)), 4.34)


def test_more_pairs_come_before_less_distance():
    truth = np.array([[0, 1, 1, 1, 1, 0]], bool)
    # Three exact pairs would leave two pixels over; four pairs need every pixel to move by one.
    assert PixelMatcher(truth, np.arange(4), 1).match().tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("degrees", [0, 30, 45, 90, 135, 160])
def test_suppression_leaves_the_crest_of_a_ridge(degrees):
    y, x = np.mgrid[-25:26, -25:26]
    offset = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    ridge = 0.8 * np.exp(-(offset**2) / 8)
    kept, inner = suppress_non_maxima(ridge), np.hypot(x, y) < 18
    assert np.array_equal(kept[inner & (abs(offset) < 0.45)], ridge[inner & (abs(offset) < 0.45)])
    assert not kept[inner & (abs(offset) > 0.8)].any()


def random_ridges():
    rng = np.random.default_rng(0)
    maps = [abs(ndimage.gaussian_filter(rng.normal(size=shape), 2)) for shape in ((60, 80), (7, 9), (3, 30))]
    return [strengths / strengths.max() for strengths in maps]


def test_dollars_suppression_gives_what_pyedgeeval_gave():
    # From the next test's peer, version 0.2.8: the kept pixels' number, their sum, and their sum weighted by position.
    recorded = [(805, 61888, 151772038), (2, 33, 444), (5, 614, 28825)]
    for strengths, expected in zip(random_ridges(), recorded, strict=True):
        kept = np.rint(suppress_as_dollar(strengths) * 255).ravel()
        assert (np.count_nonzero(kept), kept.sum(), kept @ np.arange(kept.size)) == expected


def test_dollars_suppression_equals_pyedgeevals_port():
    """Its `fast_nms` guards the division in another way, so its parts are joined as HED's script joins them."""
    peer = pytest.importorskip("pyEdgeEval.preprocess.nms.fast_nms")
    photograph = ndimage.gaussian_gradient_magnitude(vt.datasets.photos()["camera"].image / 255, 2)
    for strengths in [*random_ridges(), photograph / photograph.max()]:
        smoothed = peer.conv_tri(strengths, 1)
        dx, dy = peer.grad2(peer.conv_tri(smoothed, 4))
        dxx, (dxy, dyy) = peer.grad2(dx)[0], peer.grad2(dy)
        angle = np.arctan(dyy * np.sign(-dxy) / (dxx + 1e-5)) % np.pi
        expected = np.rint(peer.nms(smoothed, angle, 1, 5, 1.01) * 255)
        assert np.array_equal(np.rint(suppress_as_dollar(strengths) * 255), expected)


def test_figure_of_merit_in_worked_cases():
    truth = np.zeros((10, 12), bool)
    truth[:, 4] = True
    moved = np.roll(truth, 3, axis=1)
    assert figure_of_merit(truth, truth) == 1
    assert figure_of_merit(moved, truth) == pytest.approx(1 / (1 + 9 / 9))
    assert figure_of_merit(moved | truth, truth) == pytest.approx((10 + 5) / 20)
    assert figure_of_merit(truth & (np.arange(10) < 3)[:, None], truth) == pytest.approx(0.3)
    assert figure_of_merit(np.zeros_like(truth), truth) == 0
    with pytest.raises(vt.InputError, match="of one size"):
        figure_of_merit(truth.T, truth)
    with pytest.raises(vt.InputError, match="Threshold it first"):
        figure_of_merit(truth + moved / 2, truth)
