"""Correct algorithms come from SciPy and scikit-image. The mismatches are worked by hand."""

from functools import partial

import numpy as np
import pytest
from scipy import ndimage
from skimage import feature, measure

import visiontest as vt
from visiontest.gates.properties import mismatch
from visiontest.gates.properties.moving import BeforeAndAfter

equivariant = partial(vt.assert_equivariant, max_examples=8)


def mask(image):
    return image > 127


def components(image):
    # Numbered in reading order, so that a flip renames them.
    return measure.label(mask(image), background=-1)


def centroids(image):
    return np.array([region.centroid[::-1] for region in measure.regionprops(measure.label(mask(image)))])


def blur(image):
    return ndimage.gaussian_filter(image.astype(np.float32), 2)


OUTPUTS = {"mask": mask, "labels": components, "points": centroids, "map": blur, "edges": feature.canny}


def slipped(algorithm, pixels):
    return lambda image: algorithm(np.roll(image, pixels, axis=1))


@pytest.mark.parametrize("kind", OUTPUTS)
def test_each_kind_passes_and_a_slip_of_one_pixel_fails(kind, disproof):
    equivariant(OUTPUTS[kind])
    message = disproof(equivariant, slipped(OUTPUTS[kind], 1), kind=kind)
    assert "Disproved by rotation by 90°." in message
    assert "max_distance=1.5 allows that" in message
    equivariant(slipped(OUTPUTS[kind], 1), kind=kind, max_distance=2, max_examples=5)


@pytest.mark.parametrize("kind", OUTPUTS)
@pytest.mark.slow
def test_on_resampled_images_a_larger_slip_fails(kind, disproof):
    oblique = partial(equivariant, transforms=[vt.Transform.rotation(130), vt.Transform.scale(1.2)], kind=kind)
    shapes = [item.image for item in vt.datasets.silhouettes()[::300]]
    oblique(OUTPUTS[kind], shapes)
    assert "2 px" in disproof(oblique, slipped(OUTPUTS[kind], 4), shapes)


def test_labels_may_be_renamed_but_a_mask_may_not(disproof):
    def first_is_one(image):
        inside = mask(image)
        return inside ^ (inside[: len(inside) // 2].sum() < inside.sum() / 2)

    equivariant(first_is_one, kind="labels")
    assert "taken for a mask" in disproof(equivariant, first_is_one)


def test_color_photos_and_bgr_order(photos):
    seen = []
    red = np.dstack([photos["camera"].image[::8, ::10], *np.zeros((2, 64, 52), np.uint8)])
    equivariant(vt.Algorithm(lambda image: seen.append(image[..., 0].max()) or image, channels="bgr"), [red])
    assert set(seen) == {0}


def test_opencvs_keypoints_are_points(photos, disproof):
    cv2 = pytest.importorskip("cv2")
    camera = [photos["camera"].image[::8, ::8]]

    def corners(image):
        return cv2.FastFeatureDetector_create().detect(image)

    equivariant(corners, camera)
    vt.assert_deterministic(corners, dataset=camera, kind="points")
    assert "have no partner" in disproof(equivariant, slipped(corners, 1), camera)


def test_rows_and_columns_are_told_from_x_and_y(disproof):
    assert "read as (row, column)" in disproof(equivariant, lambda image: centroids(image)[..., ::-1])


@pytest.mark.parametrize(
    ("blank", "kind"), [(np.zeros_like, None), (np.ones_like, "labels"), (lambda image: None, "points")]
)
def test_a_blank_output_proves_nothing(blank, kind):
    with pytest.raises(AssertionError, match="blank for every image"):
        equivariant(blank, kind=kind, max_examples=3)


def test_an_output_of_another_size_is_blamed(disproof):
    assert "of the image's size" in disproof(equivariant, lambda image: image[::2], raises=vt.AlgorithmError)


@pytest.mark.parametrize("shape", [(5, 8), (6, 6), (7, 3, 3)])
def test_a_canvas_loses_no_pixel(shape):
    image = np.arange(1, 1 + np.prod(shape), dtype=np.uint8).reshape(shape)
    turned = BeforeAndAfter(image, vt.Transform.rotation(90), pad=True)
    assert np.array_equal(turned.after, np.rot90(turned.before))
    shifted = BeforeAndAfter(image, vt.Transform.translation(-9, 4), pad=True)
    assert np.array_equal(shifted.after, np.roll(shifted.before, (4, -9), axis=(0, 1)))
    for canvas in (turned, shifted):
        assert np.array_equal(canvas.before[canvas.area].ravel(), image.ravel())
        assert canvas.after.sum() == image.sum()


def test_mismatches_of_worked_cases():
    area = np.ones((10, 10), bool)
    square = np.pad(np.ones((4, 4), bool), 3)
    moved = np.roll(square, 1, axis=1)
    # A column of 4 is lost and one is gained, against an outline of 12.
    assert mismatch.of_maps(square, moved, area, 0).share == 8 / 12
    assert mismatch.of_maps(square, moved, area, 1).share == 0
    halves = np.repeat([[7] * 5 + [3] * 5], 10, axis=0)
    assert mismatch.of_labels(halves, 10 - halves, area, 0).share == 0
    # A merge leaves 50 pixels unmatched, against boundaries of 10 and 0.
    assert mismatch.of_labels(halves, 0 * halves, area, 0).share == 50 / 5
    points = np.array([[1.0, 1], [5, 5], [50, 50]])
    assert mismatch.of_points(points, points[:1], area, 2).share == 1 / 3
    assert mismatch.of_points(points, points[:0], area, 2).share == 1
