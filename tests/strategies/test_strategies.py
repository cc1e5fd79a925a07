"""Expected values are worked cases, or come from NumPy's SVD, SciPy and a plain test for crossing edges."""

import itertools
import sys
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings, strategies as st
from hypothesis.errors import NoSuchExample
from scipy import stats

import visiontest as vt

S = vt.strategies


def drawn(strategy, count=100, seed=0):
    values = []
    plan = settings(max_examples=count, phases=[Phase.generate])
    with pytest.raises(NoSuchExample):
        find(strategy, values.append, settings=plan, random=Random(seed))
    return values


def smallest(strategy, condition=lambda value: True):
    return find(strategy, condition, random=Random(0))


def stretches(transform):
    return np.linalg.svd(transform.matrix[:2, :2], compute_uv=False)


def angle(transform):
    return np.degrees(np.arctan2(transform.matrix[0, 1], transform.matrix[0, 0])) % 360


def test_isometries_keep_lengths_and_come_in_both_hands_near_and_far():
    transforms = drawn(S.isometries())
    assert np.allclose([stretches(t) for t in transforms], 1)
    assert {round(np.linalg.det(t.matrix)) for t in transforms} == {-1, 1}
    shifts = np.abs([t.matrix[:2, 2] for t in transforms])
    assert 1000 < shifts.max() <= 2000
    assert ((shifts > 0) & (shifts < 10)).any()
    assert (shifts % 1).any()


def test_angles_cover_the_circle_evenly():
    angles = np.array([angle(t) for t in drawn(S.isometries(reflection=False, translation=False), 600)])
    assert (angles < 1).mean() < 0.03
    # An example is often an edit of the last, so only the distinct angles are independent.
    assert stats.kstest(np.unique(angles.round(6)) / 360, "uniform").pvalue > 0.01
    assert np.histogram(angles, 8, (0, 360))[0].max() < 1.5 * 600 / 8


def test_lossless_isometries_are_the_eight_symmetries_of_a_square_and_whole_shifts():
    transforms = drawn(S.isometries(lossless=True, max_shift=7.5), 200)
    assert all(t.is_exact and np.abs(t.matrix[:2, 2]).max() <= 7 for t in transforms)
    assert len({t.matrix[:2, :2].tobytes() for t in transforms}) == 8


def test_each_motion_can_be_switched_off():
    assert all((t.matrix[:2, :2] == np.eye(2)).all() for t in drawn(S.isometries(rotation=False, reflection=False), 30))
    assert all(np.linalg.det(t.matrix) > 0 for t in drawn(S.isometries(reflection=False), 30))
    assert not any(t.matrix[:2, 2].any() for t in drawn(S.isometries(translation=False), 30))


def test_similarities_and_affine_transforms_stay_in_their_ranges():
    sizes = np.array([stretches(t) for t in drawn(S.similarities(scale=(1.5, 3)))])
    assert np.allclose(sizes[:, 0], sizes[:, 1])
    assert (sizes.min(), sizes.max()) == pytest.approx((1.5, 3))
    conditions = [np.divide(*stretches(t)) for t in drawn(S.affine_transforms(max_condition=3))]
    assert 2 < max(conditions) <= 3 + 1e-9


@pytest.mark.parametrize(
    ("strategy", "condition", "words"),
    [
        (S.affine_transforms(), lambda t: True, "identity"),
        (S.isometries(), lambda t: abs(t.matrix[0, 1]) > 0.1, "rotation by 90°"),
        (S.isometries(), lambda t: t.matrix[:2, :2].all(), "rotation by 45°"),
        (S.isometries(), lambda t: np.linalg.det(t.matrix) < 0, "left-right flip"),
        (S.isometries(), lambda t: t.matrix[:2, 2].any(), "translation by (1, 0)"),
        (S.similarities(), lambda t: stretches(t)[0] > 1.1, "scaling by 2"),
    ],
)
def test_transforms_shrink_to_round_numbers(strategy, condition, words):
    assert str(smallest(strategy, condition)) == words


def test_shapes_shrink_to_what_is_read_at_a_glance():
    assert smallest(S.point_sets()).tolist() == [[0, 0], [10, 0], [0, 20]]
    five = smallest(S.point_sets(), lambda points: len(points) >= 5)
    assert len(five) == 5
    assert not (five % 10).any()
    assert smallest(S.contours()).tolist() == [[100, 50], [50, 0], [0, 50], [50, 100]]
    assert smallest(S.subsets(np.arange(600).reshape(-1, 2), min_size=2)).tolist() == [[0, 1], [2, 3]]
    assert smallest(S.label_maps()).tolist() == [[0, 0, 1, 1]] * 4
    box = smallest(S.images()) > 127
    assert (box == np.outer(box.any(axis=1), box.any(axis=0))).all()


@pytest.mark.parametrize(("least", "most"), [(3, 40), (3, 3), (0, 2), (150, 300)])
def test_point_sets_are_distinct_and_not_on_a_line(least, most):
    for points in drawn(S.point_sets(min_size=least, max_size=most), 60):
        assert points.dtype == np.float64
        assert least <= len(np.unique(points, axis=0)) == len(points) <= most
        assert len(points) < 3 or np.linalg.matrix_rank(points - points[0]) == 2


def edges_cross(polygon):
    exact = [(Fraction(x), Fraction(y)) for x, y in polygon]
    edges = list(zip(exact, exact[1:] + exact[:1], strict=True))
    for (i, (p, q)), (j, (r, s)) in itertools.combinations(enumerate(edges), 2):
        determinant = (q[0] - p[0]) * (s[1] - r[1]) - (q[1] - p[1]) * (s[0] - r[0])
        if determinant and 1 < j - i < len(edges) - 1:
            t = ((r[0] - p[0]) * (s[1] - r[1]) - (r[1] - p[1]) * (s[0] - r[0])) / determinant
            u = ((r[0] - p[0]) * (q[1] - p[1]) - (r[1] - p[1]) * (q[0] - p[0])) / determinant
            if 0 <= t <= 1 and 0 <= u <= 1:
                return True
    return False


def test_contours_are_simple_closed_curves():
    assert edges_cross([(0, 0), (1, 1), (1, 0), (0, 1)])
    for contour in drawn(S.contours(min_size=3, max_size=24)):
        assert len(np.unique(contour, axis=0)) == len(contour)
        assert not edges_cross(contour)
        x, y = contour.T
        assert x @ np.roll(y, -1) - y @ np.roll(x, -1) < 0


def test_subsets_keep_their_order_and_reach_every_size():
    subsets = [subset[:, 0].tolist() for subset in drawn(S.subsets(np.arange(12).reshape(-1, 2)), 200)]
    assert all(subset == sorted(set(subset)) for subset in subsets)
    assert {len(subset) for subset in subsets} == {1, 2, 3, 4, 5, 6}


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_images_follow_the_array_conventions(dtype):
    for image in drawn(S.images(shape=(20, 30), color=True, dtype=dtype), 20):
        assert (image.shape, image.dtype) == ((20, 30, 3), dtype)
        assert 0 <= image.min() < image.max() <= (1 if dtype == np.float32 else np.iinfo(dtype).max)


def test_label_maps_use_each_label():
    for labels in drawn(S.label_maps(min_side=2, max_side=9, min_labels=3, max_labels=6), 60):
        assert 3 <= labels.max() + 1 == len(np.unique(labels)) <= 6


def test_items_reach_the_whole_of_a_large_dataset(silhouettes):
    positions = [silhouettes.ids.index(item.id) for item in drawn(S.items(silhouettes), 200)]
    assert set(np.array(positions) // 100) == set(range(6))
    assert smallest(S.items(silhouettes)) is silhouettes[0]


@settings(max_examples=5)
@given(data=st.data(), transform=S.isometries(lossless=True, translation=False))
def test_they_work_with_the_dataset_fixtures(silhouettes, data, transform):
    image = data.draw(S.items(silhouettes)).image
    assert transform.centered(image.shape).warp(image).sum() == image.sum()


def test_examples_do_not_depend_on_which_modules_are_loaded(tmp_path, monkeypatch, silhouettes):
    every = st.tuples(S.affine_transforms(), S.point_sets(max_size=500), S.contours(max_size=200), S.items(silhouettes))
    first = repr(drawn(every, 30))
    (tmp_path / "many_constants.py").write_text(f"VALUES = {list(range(100, 600, 7))}, 12.5, 0.37")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("many_constants")
    try:
        assert repr(drawn(every, 30)) == first
    finally:
        del sys.modules["many_constants"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: S.point_sets(min_size=5, max_size=4), "min_size=5 and max_size=4"),
        (lambda: S.point_sets(max_size=10**6), "more points than fit"),
        (lambda: S.contours(min_size=2), "from 3 up"),
        (lambda: S.subsets([[0, 0]], min_size=2), "No subset of 1 point"),
        (lambda: S.items([]), "is empty"),
        (lambda: S.isometries(max_shift=-1), "max_shift=-1"),
        (lambda: S.similarities(scale=2), "two positive ends"),
        (lambda: S.affine_transforms(max_condition=0.5), "from 1 up"),
        (lambda: S.images(shape=(32, 32, 3)), r"Give \(height, width\)"),
        (lambda: S.images(dtype=int), "Unknown dtype"),
        (lambda: S.label_maps(shape=(1, 1)), "do not fit"),
    ],
)
def test_bad_options_are_explained_at_once(call, words):
    with pytest.raises(vt.InputError, match=words):
        call()
