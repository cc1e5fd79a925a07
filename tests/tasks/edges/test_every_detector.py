"""What holds for every reference edge detector, on shapes whose edges are known."""

import itertools
import pickle
import sys

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import visiontest as vt

OWN = ["canny", "rothwell", "susan", "bergholm", "sarkar", "zero_crossing", "sobel"]
NAMES = [*OWN, "opencv_canny", "skimage_canny"]
Y, X = np.mgrid[:64, :72]
RADIUS = np.hypot(X - 35.3, Y - 31.6)


def shaded(signed_distance):
    return np.rint(60 + 120 * np.clip(0.5 - signed_distance, 0, 1)).astype(np.uint8)


DISC = shaded(RADIUS - 20)
NOISY = (DISC + np.random.default_rng(0).normal(0, 6, DISC.shape)).astype(np.uint8)


@pytest.fixture(params=NAMES)
def make(request):
    if request.param == "opencv_canny":
        pytest.importorskip("cv2")
    return getattr(vt.algorithms, request.param)


def test_a_disc_gives_a_thin_ring_at_its_radius(make):
    edges = make()(DISC)
    assert (edges.dtype, edges.shape) == (bool, DISC.shape)
    assert np.abs(RADIUS[edges] - 20).max() < 1.25
    assert ndimage.distance_transform_edt(~edges)[np.abs(RADIUS - 20) < 0.5].max() < 1.5
    # An 8-connected circle of radius r has 4√2·r pixels, and a 4-connected one 8r.
    assert 0.95 * 4 * 2**0.5 * 20 <= edges.sum() <= 8 * 20 + 4


@pytest.mark.parametrize("degrees", [0, 10, 30, 45, 70, 90, 135, 160])
def test_a_straight_step_is_found_all_along_and_nowhere_else(make, degrees):
    distance = (X - 35.2) * np.cos(np.radians(degrees)) + (Y - 31.3) * np.sin(np.radians(degrees))
    edges, inner = make()(shaded(distance)), RADIUS < 22
    assert np.abs(distance[edges & inner]).max() < 1
    assert ndimage.distance_transform_edt(~edges)[inner & (np.abs(distance) < 0.5)].max() < 1.5


@pytest.mark.parametrize("name", OWN)
def test_a_perfect_step_is_marked_once_whichever_side_is_brighter(name):
    step = np.where(X > 30, 200, 50).astype(np.uint8)
    for image in (step, 255 - step):
        detector = getattr(vt.algorithms, name)()
        for edges in (detector(image), detector(image.T).T):
            assert any(np.array_equal(edges[3:-3], (column == X)[3:-3]) for column in (30, 31))


def test_every_corner_of_the_ranges_runs_and_finds_nothing_in_a_flat_image(make):
    detector = make()
    for corner in itertools.product(*((r.low, r.high) for r in detector.parameters.values())):
        setting = dict(zip(detector.parameters, corner, strict=True))
        assert not detector(np.full((20, 24), 77, np.uint8), **setting).any()
        assert detector(NOISY, **setting).shape == NOISY.shape


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (9, 2), (3, 3)])
def test_tiny_images_are_safe(make, shape):
    assert make()(NOISY[30 : 30 + shape[0], 14 : 14 + shape[1]]).shape == shape


def test_the_type_and_layout_of_the_image_do_not_matter(make):
    expected = make()(NOISY)
    deep = NOISY.astype(np.uint16) * 257
    for image in (deep, deep.astype(">u2"), NOISY / 255, np.dstack([NOISY] * 3), np.asfortranarray(NOISY)):
        assert np.count_nonzero(make()(image) != expected) <= 2


def test_reused_work_never_changes_an_answer(make):
    kept, rng, buffer = make(), np.random.default_rng(1), NOISY.copy()
    for step in range(24):
        if step % 8 == 7:
            buffer[:] = np.roll(buffer, 3, axis=1)
        setting = {name: values.at(rng.choice([0.1, 0.6])) for name, values in kept.parameters.items()}
        edges = kept(buffer, **setting)
        assert np.array_equal(edges, make()(buffer, **setting))
        edges[:] = True


def test_every_parameter_has_an_effect(make):
    detector, photo = make(), data.camera()[80:200, 180:320]
    base = {name: values.at(0.2) for name, values in detector.parameters.items()}
    for name, values in detector.parameters.items():
        assert not np.array_equal(detector(photo, **base), detector(photo, **{**base, name: values.at(0.99)})), name


def test_a_detector_travels_without_its_last_image(make):
    detector = make()
    size = len(pickle.dumps(detector))
    edges = detector(NOISY)
    assert len(pickle.dumps(detector)) == size
    assert np.array_equal(pickle.loads(pickle.dumps(detector))(NOISY), edges)
    assert detector.name == make.__name__


@pytest.mark.parametrize("name", ["canny", "rothwell", "bergholm", "skimage_canny"])
def test_smoothing_at_one_scale_is_done_once(name, monkeypatch):
    scales, smooth = [], ndimage.gaussian_filter

    def counting(image, sigma, **options):
        scales.extend([sigma] if np.any(sigma) else [])
        return smooth(image, sigma, **options)

    monkeypatch.setattr(ndimage, "gaussian_filter", counting)
    detector = getattr(vt.algorithms, name)()
    first, *others = detector.parameters
    for values in itertools.product(*(detector.parameters[other].grid(2) for other in others)):
        detector(NOISY.copy(), **{first: 2.5}, **dict(zip(others, values, strict=True)))
    assert scales == ([2.5, 2, 1.5, 1, 0.5] if name == "bergholm" else [2.5])


def test_the_ranges_are_those_of_the_ranking_papers_table():
    def ranges(detector):
        return [(values.low, values.high) for values in detector.parameters.values()]

    assert ranges(vt.algorithms.canny()) == [(0.5, 5), (0, 1), (0, 1)]
    assert ranges(vt.algorithms.rothwell()) == [(0.5, 5), (0, 60), (0, 1)]
    assert ranges(vt.algorithms.susan()) == [(1, 100)]


def test_a_number_fixes_a_parameter_and_a_range_replaces_its_range():
    detector = vt.algorithms.canny(sigma=3, high=vt.Range(0.5, 0.99))
    assert detector.parameters == {"low": vt.Range(0, 1), "high": vt.Range(0.5, 0.99)}
    assert np.array_equal(detector(NOISY), vt.algorithms.canny()(NOISY, sigma=3))
    assert not np.array_equal(detector(NOISY), vt.algorithms.canny()(NOISY))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: vt.algorithms.canny(high=200), "canny cannot use high=200.*from 0 to 1"),
        (lambda: vt.algorithms.canny(sigma=vt.Range(0, 2)), "sigma=0.*above 0"),
        (lambda: vt.algorithms.canny(sigma=[1, 2]), r"sigma=\[1, 2\]"),
        (lambda: vt.algorithms.canny(low_as="percentile"), "Unknown low_as"),
        (lambda: vt.algorithms.canny()(DISC, sigam=2), "Did you mean 'sigma'"),
        (lambda: vt.algorithms.susan()(DISC, threshold=float("nan")), "threshold=nan"),
        (lambda: vt.algorithms.sobel(threshold=9, strengths=True), "Leave out one"),
        (lambda: vt.algorithms.canny()(DISC.astype(float)), "60 to 180.*Scale them"),
        (lambda: vt.algorithms.susan()(np.full((9, 9), np.nan)), "nan"),
        (lambda: vt.algorithms.canny()(DISC.astype(np.int64)), "int64, whose white is not known"),
        (lambda: vt.algorithms.canny()(np.zeros((3, 9, 9))), r"\(3, 9, 9\), not an image"),
    ],
)
def test_bad_input_is_named_with_its_remedy(attempt, message):
    with pytest.raises(vt.InputError, match=message):
        attempt()


def test_without_opencv_its_detector_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(ImportError, match=r"visiontest\[opencv\]"):
        vt.algorithms.opencv_canny()
