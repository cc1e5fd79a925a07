"""Laws of the package's own degradations, metrics and reference algorithms, tried with its own strategies."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import ndimage

import visiontest as vt

S, M = vt.strategies, vt.metrics
SHAPE = (14, 19)
quick = settings(max_examples=20)
labels = S.label_maps(shape=SHAPE)
pictures = S.images(shape=SHAPE, color=True)
symmetries = S.isometries(lossless=True, translation=False)
fractions = st.integers(1, 99).map(lambda percent: percent / 100)
names = st.permutations(range(1, 12)).map(lambda order: 3 * np.array([0, *order]))


def turned(array, transform):
    framed, shape = transform.enclosing(array.shape)
    return framed.warp_labels(array, shape)


def rows(points):
    return list(map(tuple, points.tolist()))


@quick
@given(contour=S.contours(), retained=fractions, seed=st.integers(0, 9))
def test_a_degraded_contour_is_a_subsequence(contour_degradation, contour, retained, seed):
    rest = iter(rows(contour))
    kept = rows(contour_degradation(contour, retained, rng=np.random.default_rng(seed)))
    assert kept
    assert all(point in rest for point in kept)


@quick
@given(points=S.point_sets(), retained=fractions, shift=S.isometries(rotation=False, reflection=False, lossless=True))
def test_degrading_commutes_with_a_shift(contour_degradation, points, retained, shift):
    points = np.floor(points)
    first = shift(contour_degradation(points, retained, rng=np.random.default_rng(0)))
    assert rows(contour_degradation(shift(points), retained, rng=np.random.default_rng(0))) == rows(first)


@quick
@given(points=S.point_sets(), retained=fractions)
def test_occluding_from_the_left_mirrors_occluding_from_the_right(points, retained):
    mirror = vt.Transform.reflection()
    left = vt.degradations.occlusion(points, retained, side="left")
    right = vt.degradations.occlusion(mirror(points), retained, side="right")
    assert sorted(mirror(right)[:, 0]) == sorted(left[:, 0])


@pytest.mark.parametrize("gate", [vt.assert_deterministic, vt.assert_input_unchanged], ids=lambda gate: gate.__name__)
def test_contour_degradations_are_pure(contour_degradation, gate):
    gate(lambda p: contour_degradation(p, 0.5, rng=np.random.default_rng(0)), kind="descriptor", max_examples=10)


@pytest.mark.parametrize("score", [M.iou, M.dice])
@quick
@given(first=labels, second=labels, transform=symmetries, renamed=names)
def test_overlap_is_symmetric_and_ignores_flips_and_names(score, first, second, transform, renamed):
    value = score(first, second)
    assert 0 <= value <= score(first, first) == 1
    assert score(second, first) == pytest.approx(value)
    assert score(turned(first, transform), turned(second, transform)) == pytest.approx(value)
    assert score(renamed[first], renamed[second]) == pytest.approx(value)


@quick
@given(first=labels, second=labels)
def test_dice_follows_from_iou_on_masks(first, second):
    iou = M.iou(first > 0, second > 0)
    assert M.dice(first > 0, second > 0) == pytest.approx(2 * iou / (1 + iou))


@pytest.mark.parametrize("score", [M.psnr, M.ssim])
@quick
@given(first=pictures, second=pictures, transform=symmetries)
def test_fidelity_is_symmetric_and_ignores_flips_and_dtype(score, first, second, transform):
    value = score(first, second)
    assert value <= score(first, first) + 1e-12
    assert score(second, first) == pytest.approx(value)
    assert score(turned(first, transform), turned(second, transform)) == pytest.approx(value)
    assert score(first / 255, second.astype(np.uint16) * 257) == pytest.approx(value)


@quick
@given(found=S.point_sets(), expected=S.point_sets(), transform=S.isometries())
def test_repeatability_is_symmetric_and_ignores_isometries_and_order(found, expected, transform):
    value = M.repeatability(found, expected, tolerance=20)
    assert M.repeatability(expected, found[::-1], tolerance=20) == value
    assert M.repeatability(transform(found), transform(expected), tolerance=20) == value
    assert M.repeatability(found, expected, tolerance=10) <= value <= M.repeatability(found, found) == 1


@quick
@given(found=S.point_sets(), true=S.point_sets(), transform=S.isometries(lossless=True))
def test_box_matching_ignores_flips_shifts_and_order(found, true, transform):
    def boxes(centers):
        return np.hstack([centers - 20, centers + 20])

    counts = M.match_boxes(boxes(found), boxes(true))
    assert M.match_boxes(boxes(transform(found))[::-1], boxes(transform(true))) == counts
    assert M.match_boxes(boxes(true), boxes(found)).matched == counts.matched <= min(len(found), len(true))


@quick
@given(found=labels, true=labels, transform=symmetries)
def test_the_figure_of_merit_ignores_flips(found, true, transform):
    value = M.figure_of_merit(found == 1, true == 1)
    assert 0 < value <= M.figure_of_merit(true == 1, true == 1) == 1
    assert M.figure_of_merit(turned(found == 1, transform), turned(true == 1, transform)) == pytest.approx(value)


@quick
@given(regions=labels)
def test_thinning_keeps_the_parts_and_is_idempotent(regions):
    mask = regions % 2 == 1
    lines = M.thin(mask)
    assert not (lines & ~mask).any()
    assert np.array_equal(M.thin(lines), lines)
    assert ndimage.label(lines, np.ones((3, 3)))[1] == ndimage.label(mask, np.ones((3, 3)))[1]


@quick
@given(found=labels, true=labels, image=pictures, renamed=names)
def test_superpixel_scores_ignore_names_and_transposition(found, true, image, renamed):
    scores = pytest.approx(M.superpixel_scores(found, image=image, segmentations=true, metrics="all"))
    assert M.superpixel_scores(renamed[found], image=image, segmentations=40 - renamed[true], metrics="all") == scores
    assert M.superpixel_scores(found.T, image=image.swapaxes(0, 1), segmentations=true.T, metrics="all") == scores


@quick
@given(found=labels, true=labels, renamed=names)
def test_boundary_agreement_ignores_names_and_grows_with_tolerance(found, true, renamed):
    scores = M.boundary_agreement(found, true)
    assert M.boundary_agreement(renamed[found].T, true.T) == scores
    assert M.boundary_agreement(found, true, tolerance=1)["recall"] <= scores["recall"]
    assert M.boundary_agreement(true, true)["f_measure"] == 1


@vt.checks(
    {name: getattr(vt.algorithms, name)() for name in ("distance_multiset", "shape_context", "hausdorff", "chamfer")},
    exclude=["translation", "rotation", "reflection"],
    max_examples=15,
)
def test_reference_distances_are_pure_and_ignore_order(check):
    check()
