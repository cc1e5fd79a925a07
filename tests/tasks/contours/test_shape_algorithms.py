"""Expected values come from SciPy, OpenCV, or a plain reading of the paper's equations below."""

import math
import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, directed_hausdorff

import visiontest as vt
from visiontest.algorithms import chamfer, distance_multiset, hausdorff, hu_moments, shape_context


def point_lists(reach):
    coordinate = st.integers(0, reach)
    return st.lists(st.tuples(coordinate, coordinate), min_size=1, max_size=14, unique=True).map(np.array)


# A small grid gives many equal distances, and points on the edges of bins.
points = point_lists(5) | point_lists(80)


def plain_multiset(query, reference):
    def cost(x, y):
        differences = np.abs(x[:, None] - y)
        return differences[linear_sum_assignment(differences)].sum()

    first, second = (np.log(np.sort(cdist(p, p))[:, 1:]) for p in (query, reference))
    return sum(min(cost(x, y) for y in second) for x in first)


def plain_context(query, reference, normalize):
    def histograms(shape):
        counts = np.zeros((len(shape), 5, 12))
        for i, p in enumerate(shape):
            for x, y in np.delete(shape, i, axis=0) - p:
                ring = sum(math.hypot(x, y) >= 76 / 2**k for k in (1, 2, 3, 4))
                counts[i, ring, int(round(math.degrees(math.atan2(y, x)), 9) % 360 // 30)] += 1
        return counts.reshape(-1, 60) / (len(shape) if normalize else 1)

    a, b = histograms(query)[:, None], histograms(reference)
    return (0.5 * (a - b) ** 2 / np.where(a + b > 0, a + b, 1)).sum(axis=2).min(axis=1).sum()


@settings(max_examples=150)
@given(points, points)
def test_distance_multiset_equals_scipy(query, reference):
    assert distance_multiset()(query, reference) == pytest.approx(plain_multiset(query, reference), abs=1e-10)


@settings(max_examples=100)
@given(points, points, st.booleans())
def test_shape_context_equals_the_equations(query, reference, normalize):
    expected = plain_context(query, reference, normalize)
    assert shape_context(normalize=normalize)(query, reference) == pytest.approx(expected, abs=1e-10)


def test_both_are_exact_on_outlines(few):
    dog, fish = (vt.degradations.contour_of(few[name]) for name in ("dog-1", "fish-1"))
    for query, reference in (dog[::14], fish[::5]), (fish[::5], dog[::14]):
        assert distance_multiset()(query, reference) == pytest.approx(plain_multiset(query, reference), rel=1e-12)
    assert shape_context()(dog[:90], fish) == pytest.approx(plain_context(dog[:90], fish, True), rel=1e-12)


@pytest.mark.parametrize("noise", [1e-6, 1e-4, 1e-2])
def test_distance_multiset_is_exact_on_near_subsets(ring, noise):
    """Here the limits are tight, and the probes do the pruning."""
    reference = ring[::6]
    query = reference[::3] + np.random.default_rng(0).normal(0, noise, reference[::3].shape)
    assert distance_multiset()(query, reference) == pytest.approx(plain_multiset(query, reference), rel=1e-7)


@pytest.mark.parametrize("matcher", [distance_multiset(), shape_context()], ids=lambda matcher: matcher.name)
@settings(max_examples=80)
@given(points, points, st.sampled_from([0, 1e-3, 0.5, 0.999, 1, 1.001, 3]))
def test_a_bound_changes_nothing_within_it(matcher, query, reference, share):
    full = matcher(query, reference)
    bounded = matcher.distance(matcher.describe(query), matcher.describe(reference), bound=share * full)
    assert bounded == full if full <= share * full else bounded > share * full


def test_a_moved_subset_is_at_distance_zero(ring):
    assert distance_multiset()(ring[10:60] + 7, ring) == 0
    turned = vt.Transform.rotation(33)(ring[10:60] * (-1, 1))
    assert distance_multiset()(turned, ring) < 1e-10
    assert distance_multiset()(np.concatenate([ring[:9], ring[:9]]), ring) == 0


@pytest.mark.parametrize("shift", [(1 / 3, 1 / 3), (0.1, -0.7), (math.pi * 1000, -math.e * 1000)])
def test_shape_context_ignores_translations_exactly(ring, shift):
    context = shape_context()
    assert np.array_equal(context.describe(ring + shift), context.describe(ring))
    assert context(ring + shift, ring) == 0


def test_shape_context_notices_rotation(ring):
    assert shape_context()(vt.Transform.rotation(90)(ring), ring) > 10


@settings(max_examples=30)
@given(points, points)
def test_hausdorff_and_chamfer_equal_scipy(a, b):
    forward, backward = directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0]
    assert hausdorff()(a, b) == pytest.approx(forward)
    assert hausdorff(symmetric=True)(a, b) == pytest.approx(max(forward, backward))
    forward, backward = cdist(a, b).min(axis=1).mean(), cdist(a, b).min(axis=0).mean()
    assert chamfer()(a, b) == pytest.approx(forward)
    assert chamfer(symmetric=True)(a, b) == pytest.approx((forward + backward) / 2)


def test_hu_moments_equal_match_shapes(few):
    cv2 = pytest.importorskip("cv2")
    contours = [vt.degradations.contour_of(item) for item in few]
    images = np.zeros((len(contours), 90, 90), np.uint8)
    for image, contour in zip(images, contours, strict=True):
        image[tuple(contour.astype(int).T[::-1])] = 1
    for image, contour in zip(images[1:], contours[1:], strict=True):
        expected = cv2.matchShapes(images[0], image, cv2.CONTOURS_MATCH_I2, 0)
        assert hu_moments()(contours[0] + 11, contour) == pytest.approx(expected)


def test_hu_moments_say_how_to_get_opencv(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(ImportError, match=r"visiontest\[opencv\]"):
        hu_moments()
