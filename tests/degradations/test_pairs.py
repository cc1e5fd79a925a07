"""A degraded pair's truth is held to what its two images show."""

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt
from visiontest.degradations.condition import Condition
from visiontest.degradations.pairs import degrade_pair

D = vt.degradations
MOVES = [D.shift, D.rotation, D.scale, D.shear, D.perspective, D.elastic_warp, D.compose(D.shift, D.rotation)]


def degraded(item, degradation, severity=3, **options):
    condition = Condition.of(degradation.name, degradation, degradation.strength(severity))
    return degrade_pair(item, item.image, condition, 0, 0, **options)


def blob(x, y, shape=(100, 120)):
    rows, columns = np.indices(shape)
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 6)


def center(image):
    return np.array(ndimage.center_of_mass(image)[::-1])


@pytest.mark.parametrize("degradation", [D.gaussian_noise, D.compose(D.rotation, D.gaussian_noise)], ids=["alone", "+"])
def test_each_image_gets_its_own_noise_and_the_first_that_of_a_single_image(degradation):
    item = vt.Item("flat", image=np.full((40, 40), 0.5), second_image=np.full((40, 40), 0.5))
    pair = degraded(item, degradation)
    assert abs(np.corrcoef(pair.image[10:30, 10:30].ravel(), pair.second_image[10:30, 10:30].ravel())[0, 1]) < 0.15
    alone = degradation(item.image, degradation.strength(3), rng=vt.rng_for(0, "flat", degradation.name, 0))
    assert np.array_equal(pair.image, alone)


@pytest.mark.parametrize("degradation", MOVES, ids=lambda degradation: degradation.name)
def test_both_images_move_alike(degradation):
    for name in "abc":
        pair = degraded(vt.Item(name, image=blob(70, 40), second_image=blob(70, 40)), degradation)
        assert np.array_equal(pair.image, pair.second_image)


@pytest.mark.parametrize("only_second", [False, True])
@pytest.mark.parametrize("degradation", MOVES, ids=lambda degradation: degradation.name)
def test_flow_leads_from_the_blob_to_the_blob(degradation, only_second):
    item = vt.Item("a", image=blob(70, 40), second_image=blob(79, 35), truth={"flow": np.full((100, 120, 2), [9, -5])})
    pair = degraded(item, degradation, only_second=only_second)
    column, row = np.rint(start := center(pair.image)).astype(int)
    assert pair.truth["flow"][row, column] == pytest.approx(center(pair.second_image) - start, abs=0.3)


@pytest.mark.parametrize("only_second", [False, True])
@pytest.mark.parametrize("degradation", [own for own in MOVES if own is not D.elastic_warp], ids=lambda own: own.name)
def test_a_homography_does_so_between_images_of_two_sizes(degradation, only_second):
    truth = {"homography": vt.Transform.translation(9, -5).matrix}
    item = vt.Item("a", image=blob(70, 40), second_image=blob(79, 35, (80, 140)), truth=truth)
    pair = degraded(item, degradation, only_second=only_second)
    moved = vt.Transform(pair.truth["homography"])(center(pair.image))
    assert moved == pytest.approx(center(pair.second_image), abs=0.1)


def test_fill_and_pixels_whose_partner_is_cut_off_are_unknown():
    right = D.Degradation(lambda image, pixels, rng: vt.Transform.translation(pixels, 0))
    truth = {"flow": np.full((1, 6, 2), [1, 0]), "disparity": [[1, 1, -1, 1, 1, 1]]}
    item = vt.Item("row", image=np.zeros((1, 6)), second_image=np.zeros((1, 6)), truth=truth)
    both, second = degraded(item, right, 2), degraded(item, right, 2, only_second=True)
    np.testing.assert_array_equal(both.truth["flow"][0, :, 0], [np.nan, np.nan, 1, 1, 1, np.nan])
    np.testing.assert_array_equal(both.truth["disparity"][0], [np.nan, np.nan, 1, 1, np.nan, 1])
    # The last pixel's partner was outside already, and still counts.
    np.testing.assert_array_equal(second.truth["flow"][0, :, 0], [3, 3, 3, np.nan, np.nan, 3])


@pytest.mark.parametrize(
    "resize",
    [lambda pairs: pairs.resized(60, crop=50), lambda pairs: D.at_resolutions(pairs, [70])],
    ids=["crop", "at"],
)
def test_resizing_takes_both_images_and_the_homography_along(resize):
    truth = {"homography": [vt.Transform.translation(9, -5).matrix]}
    (item,) = resize(vt.datasets.from_arrays([blob(70, 40)], second_images=[blob(79, 35, (80, 140))], truth=truth))
    assert max(item.second_image.shape) <= 70
    moved = vt.Transform(item.truth["homography"])(center(item.image))
    assert moved == pytest.approx(center(item.second_image), abs=0.1)
