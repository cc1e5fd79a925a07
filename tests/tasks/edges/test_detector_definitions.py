"""Each detector's own steps, against scikit-image, a worked case or a plain second implementation."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, feature, filters

import visiontest as vt
from visiontest.tasks.edges.algorithms.ridges import gradient_at, magnitude_and_maxima, smoothed
from visiontest.tasks.edges.algorithms.zero_crossing import recursively_smoothed

PHOTO = data.camera()[80:200, 180:320]
EIGHT = np.ones((3, 3), dtype=bool)
Y, X = np.mgrid[:60, :80]


def test_suppression_equals_scikit_images_on_the_same_gradient():
    blurred = smoothed(PHOTO.astype(float), 2)
    maxima = magnitude_and_maxima(ndimage.sobel(blurred, 1), ndimage.sobel(blurred, 0))[1]
    expected = feature.canny(PHOTO.astype(float), 2, 1, 1, mode="nearest")
    assert expected.sum() > 1000
    assert np.array_equal(maxima > 1, expected)


@pytest.mark.parametrize("low_as", ["fraction", "quantile"])
@pytest.mark.parametrize(("low", "high"), [(0.4, 0.8), (0.1, 0.97), (0.9, 0.5), (0, 1)])
def test_cannys_hysteresis_equals_labelling_the_weak_edges(low, high, low_as):
    maxima = gradient_at(PHOTO.astype(float), 1.0)[1]
    ordered = sorted(maxima[maxima > 0])
    start, weak = (ordered[min(int(q * len(ordered)), len(ordered) - 1)] for q in (high, low))
    weak = min(weak, start) if low_as == "quantile" else low * start
    parts = ndimage.label((maxima >= weak) & (maxima > 0), EIGHT)[0]
    expected = np.isin(parts, parts[maxima >= start])
    assert np.array_equal(vt.algorithms.canny(sigma=1, low=low, high=high, low_as=low_as)(PHOTO), expected)


def test_canny_at_the_top_of_its_range_starts_from_the_one_strongest_pixel():
    assert vt.algorithms.canny(low=1, high=1)(PHOTO).sum() == 1
    assert ndimage.label(vt.algorithms.canny(low=0, high=1)(PHOTO), EIGHT)[1] == 1


def test_the_library_detectors_are_the_libraries_own():
    expected = feature.canny(PHOTO.astype(float), 2, 20, 40, mode="nearest")
    assert np.array_equal(vt.algorithms.skimage_canny(sigma=2, low=0.5, high=10)(PHOTO), expected)
    cv2 = pytest.importorskip("cv2")
    # At this sigma the blur changes nothing, so the usual call on 8 bits loses nothing to rounding.
    expected = cv2.Canny(PHOTO, 60, 120, L2gradient=True) > 0
    assert np.array_equal(vt.algorithms.opencv_canny(sigma=0.1, low=0.5, high=30)(PHOTO), expected)


def test_sobels_strengths_are_scikit_images_and_its_threshold_is_a_steps_height():
    strengths = vt.algorithms.sobel(strengths=True)(PHOTO)
    expected = np.minimum(filters.sobel(PHOTO, mode="nearest") * 2**0.5, 1)
    assert (strengths > 0).sum() > 1000
    assert np.allclose(strengths[strengths > 0], expected[strengths > 0])
    step = np.where(X > 30, 90, 50).astype(np.uint8)
    assert [vt.algorithms.sobel(threshold=t)(step).any() for t in (39, 41)] == [True, False]


@pytest.mark.parametrize(("end", "scales"), [(1.25, [2.5, 2, 1.5, 1.25]), (2.5, [2.5]), (3, []), (4, [])])
def test_bergholm_equals_plain_focusing(end, scales):
    expected = gradient_at(PHOTO.astype(float), 3)[1] > 6
    for sigma in scales:
        expected = ndimage.binary_dilation(expected, EIGHT) & (gradient_at(PHOTO.astype(float), sigma)[1] > 0)
    assert np.array_equal(vt.algorithms.bergholm(start_sigma=3, end_sigma=end, threshold=6)(PHOTO), expected)


def test_focusing_restores_a_corner_that_the_coarse_scale_rounds():
    corner = np.where((X > 30) & (Y > 30), 200, 50).astype(np.uint8)
    coarse, focused = (vt.algorithms.bergholm(start_sigma=5, end_sigma=end)(corner) for end in (5, 0.5))
    assert np.hypot(X - 30.5, Y - 30.5)[coarse].min() > 2.5
    assert np.hypot(X - 30.5, Y - 30.5)[focused].min() < 1


@pytest.mark.parametrize("scale", [0.5, 2, 5])
def test_the_recursive_filter_has_the_stated_standard_deviation(scale):
    y, x = np.mgrid[-60:61, -70:71]
    response = recursively_smoothed(((x == 0) & (y == 0)).astype(float), scale)
    moments = [(response * weight).sum() for weight in (1, x, y, x * x, y * y)]
    assert moments == pytest.approx([1, 0, 0, scale**2, scale**2], abs=1e-4)


def test_the_crossing_between_two_stairs_is_no_edge():
    stairs = (50 + 60 * (X > 30) + 60 * (X > 40)).astype(np.uint8)
    assert np.flatnonzero(vt.algorithms.zero_crossing(low=0, high=0)(stairs)[30]).tolist() == [31, 40]


def test_zero_crossings_follow_a_fading_edge_down_to_the_low_threshold():
    fading = np.where(X > 40, (60 - Y) / 60, 0)
    for low, high in itertools.product((0.25, 0.5), (0.9, 1)):
        rows = np.flatnonzero(vt.algorithms.zero_crossing(scale=1, low=low, high=high)(fading)[:, 39:43].any(axis=1))
        start = 60 - np.quantile(Y[1:-1, 0], 1 - high)
        assert rows.max() == pytest.approx(60 - low * start, abs=2.5)
