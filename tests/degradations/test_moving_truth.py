"""Truth is checked against where the degraded image itself shows the thing."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import draw

import visiontest as vt

D = vt.degradations
MOVING = [D.shift, D.rotation, D.scale, D.shear, D.perspective, D.elastic_warp, D.compose(D.rotation, D.elastic_warp)]
STRONG = {"lens_distortion": 0.3, "rolling_shutter": 30}
MOVING += [D.camera()[name].with_severities([strength] * 3) for name, strength in STRONG.items()]
# Its later steps fold the image.
MOVING += [D.imagenet_c(jpeg=False)["elastic_transform"].with_severities([1, 1, 1])]
each_movement = pytest.mark.parametrize("degradation", MOVING, ids=lambda degradation: degradation.name)


def applied(degradation, image, **truth):
    return degradation.apply(image, degradation.strength(3), rng=2, truth=truth)


@each_movement
def test_points_and_lines_follow_the_image(degradation):
    y, x = np.indices((160, 200))
    image, _, truth = applied(
        degradation, np.exp(-((x - 130) ** 2 + (y - 50) ** 2) / 3), points=[[130, 50, 9]], lines=[[[130, 50], [0, 0]]]
    )
    seen = ndimage.center_of_mass(image)[::-1]
    assert np.hypot(seen[0] - 130, seen[1] - 50) > 1
    assert truth["points"][0] == pytest.approx([*seen, 9], abs=0.25)
    assert truth["lines"][0, 0] == pytest.approx(seen, abs=0.25)


@each_movement
def test_masks_label_maps_and_boxes_follow_the_image(degradation):
    mask = np.zeros((160, 200), bool)
    mask[40:80, 100:150] = True
    boxes = [[99.5, 39.5, 149.5, 79.5]]
    image, _, truth = applied(
        degradation, mask * 1.0, mask=mask, segmentations=[mask * 7 + 2], boxes=boxes, classes=[3]
    )
    rows, columns = np.nonzero(image > 0.5)
    assert truth["mask"].dtype == bool
    # Of the four pixels that are blended, the nearest weighs a quarter or more.
    assert truth["mask"][image > 0.75].all()
    assert not truth["mask"][image < 0.25].any()
    assert np.array_equal(truth["segmentations"][0] == 9, truth["mask"])
    assert set(np.unique(truth["segmentations"][0])) <= {0, 2, 9}
    seen = [columns.min() - 0.5, rows.min() - 0.5, columns.max() + 0.5, rows.max() + 0.5]
    assert truth["boxes"][0] == pytest.approx(seen, abs=1.5)
    assert truth["classes"] == [3]


@pytest.mark.parametrize("degradation", [*MOVING, D.scale.with_severities([1.2, 1.5, 2])], ids=lambda d: d.name)
def test_a_closed_edge_stays_closed_and_thin(degradation):
    ring = np.zeros((160, 200), bool)
    ring[draw.circle_perimeter(80, 105, 25)] = True
    _, transform, truth = applied(degradation, np.zeros(ring.shape), boundaries=[ring])
    (moved,) = truth["boundaries"]
    assert ndimage.label(~moved)[1] == 2
    assert not ndimage.binary_erosion(moved, np.ones((2, 2))).any()
    columns, rows = np.rint(transform(np.argwhere(ring)[:, ::-1])).astype(int).T
    assert ndimage.distance_transform_edt(~moved)[rows, columns].max() <= 1.5


def test_a_box_that_leaves_keeps_its_row_and_is_not_counted():
    right = D.Degradation(lambda image, pixels, *, rng: vt.Transform.translation(pixels, 0))
    boxes = right.apply(np.zeros((20, 20)), 10, truth={"boxes": [[12, 2, 18, 8], [5, 2, 15, 8]]}).truth["boxes"]
    assert boxes.tolist() == [[19.5, 2, 19.5, 8], [15, 2, 19.5, 8]]
    assert vt.metrics.match_boxes([], boxes).true == 1


def test_a_moved_camera_projects_the_world_onto_the_moved_points():
    truth = {"camera": np.eye(3, 4), "points_3d": [[6, 4, 2]], "points": [[3, 2]]}
    moved = D.perspective.apply(np.zeros((9, 9)), 40, truth=truth).truth
    projected = moved["camera"] @ [*moved["points_3d"][0], 1]
    assert projected[:2] / projected[2] == pytest.approx(moved["points"][0])


def test_truth_that_cannot_move_is_refused_rather_than_left_stale():
    truth = {"camera": np.eye(3, 4), "center": np.array([3, 4]), "count": 3}
    moved = D.elastic_warp.apply(np.zeros((9, 9)), 1, truth=truth).truth
    assert moved["count"] == 3
    for key in ("camera", "center"):
        with pytest.raises(vt.InputError, match=f"'{key}' is of shape"):
            moved[key]
    assert D.fog.apply(np.zeros((9, 9)), 1, truth=truth).truth["center"].tolist() == [3, 4]
