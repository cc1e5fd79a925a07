"""Strengths are in the units that they claim. Expected values come from SciPy, Pillow and the definitions."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import visiontest as vt

D = vt.degradations
GRAY = np.full((200, 200), 0.4)


def spread(blur, strength, at=(60, 60)):
    """The mean and the covariance, as (y, x), of what a blur makes of one bright pixel."""
    dot = np.zeros((121, 121))
    dot[at] = 1
    weights, places = blur(dot, strength, rng=3).ravel(), np.indices(dot.shape).reshape(2, -1)
    return np.average(places, axis=1, weights=weights), np.cov(places, aweights=weights, ddof=0)


@pytest.mark.parametrize(
    ("noise", "sigma"), [(D.gaussian_noise, 0.1), (D.shot_noise, 0.1 * 0.4**0.5), (D.speckle_noise, 0.1 * 0.4)]
)
def test_noise_has_its_sigma(noise, sigma):
    noisy = noise(GRAY, 0.1, rng=0)
    assert noisy.mean() == pytest.approx(0.4, abs=0.002)
    assert noisy.std() == pytest.approx(sigma, rel=0.02)


def test_impulses_hit_their_share():
    noisy = D.impulse_noise(GRAY, 0.2, rng=0)
    assert [np.mean(noisy == value) for value in (0, 0.4, 1)] == pytest.approx([0.1, 0.8, 0.1], abs=0.006)


@pytest.mark.parametrize("sigma", [0.6, 3, 60])
def test_gaussian_blur_equals_scipy(cat, sigma):
    expected = ndimage.gaussian_filter(cat / 255, (sigma, sigma, 0), mode="reflect")
    np.testing.assert_allclose(D.gaussian_blur(cat / 255, sigma), expected, atol=1e-10)


@pytest.mark.parametrize("radius", [6, 20])
def test_defocus_is_a_disk(radius):
    center, covariance = spread(D.defocus_blur, radius)
    assert center == pytest.approx([60, 60])
    assert np.linalg.eigvalsh(covariance) == pytest.approx([radius**2 / 4] * 2, rel=0.03)


def test_motion_is_a_centered_line():
    center, covariance = spread(D.motion_blur, 30)
    assert center == pytest.approx([60, 60])
    assert np.linalg.eigvalsh(covariance) == pytest.approx([0, 30**2 / 12], abs=0.3)


def test_zoom_streaks_outwards():
    center, covariance = spread(D.zoom_blur, 0.25, at=(60, 100))
    assert center == pytest.approx([60, 105], abs=0.3)
    assert covariance[1, 1] == pytest.approx(10**2 / 12, rel=0.2)


@pytest.mark.parametrize(
    ("degradation", "strength", "expected"),
    [
        (D.brightness, 0.2, [[51, 102], [255, 255]]),
        (D.brightness, -0.2, [[0, 0], [153, 204]]),
        (D.contrast, 0.5, [[64, 89], [166, 191]]),
        (D.gamma, 2, [[0, 10], [163, 255]]),
        (D.bit_depth, 2, [[0, 85], [170, 255]]),
        (D.bit_depth, 8, [[0, 51], [204, 255]]),
        (D.vignette, 1, [[0, 26], [102, 128]]),
        (D.pixelation, 2, [[128, 128], [128, 128]]),
    ],
)
def test_worked_cases(degradation, strength, expected):
    output = degradation(np.array([[0, 51], [204, 255]], np.uint8), strength)
    # Halves may round either way.
    np.testing.assert_allclose(output, expected, atol=1 if degradation is D.vignette else 0)


def test_no_saturation_is_pillows_gray(cat):
    expected = np.asarray(Image.fromarray(cat).convert("L").convert("RGB"))
    np.testing.assert_allclose(D.saturation(cat, 1), expected, atol=1)


def test_a_cast_keeps_the_mean_gain():
    gains = D.color_cast(np.full((1, 1, 3), 0.5), 0.3, rng=0).ravel() / 0.5
    assert (gains.mean(), gains.std()) == pytest.approx((1, 0.3 / 2**0.5))


def test_fog_has_its_optical_depth():
    depth = -np.log(1 - D.fog(np.zeros((90, 120)), 0.8, rng=0))
    assert depth.mean() == pytest.approx(0.8, rel=0.01)
    assert depth.std() > 0.1


def test_jpeg_is_pillows(cat):
    file = io.BytesIO()
    Image.fromarray(cat).save(file, "JPEG", quality=20)
    assert np.array_equal(D.jpeg(cat, 20), np.asarray(Image.open(file)))


def test_lower_resolution_loses_only_fine_stripes():
    fine, coarse = (np.tile(0.5 + 0.4 * np.sin(np.arange(256) * 2 * np.pi / period), (8, 1)) for period in (4, 64))
    assert D.lower_resolution(fine, 4).std() < 0.05 * fine.std()
    assert D.lower_resolution(coarse, 4).std() > 0.95 * coarse.std()


def test_patches_cover_their_share_exactly_and_grow():
    covered = [D.occluding_patches(GRAY[:, :150], share, rng=0) != 0.4 for share in (0.013, 0.3, 1)]
    assert [mask.sum() for mask in covered] == [390, 9000, 30000]
    assert covered[1][covered[0]].all()


def test_elastic_displacement_has_its_size():
    points = np.indices((200, 200)).reshape(2, -1).T
    moved = D.elastic_warp.apply(GRAY, 3, rng=0).transform(points)
    assert np.sqrt(((moved - points) ** 2).sum(axis=1).mean()) == pytest.approx(3, rel=0.1)


def test_rotation_is_counterclockwise(cat):
    assert np.array_equal(D.rotation(cat[:, :64], 90), np.rot90(cat[:, :64]))


@pytest.mark.parametrize(
    ("degradation", "strength"), [(D.jpeg, 101), (D.jpeg, 7.5), (D.gaussian_blur, -1), (D.brightness, 40)]
)
def test_strengths_out_of_range_name_the_unit(degradation, strength):
    with pytest.raises(vt.InputError, match=f"no strength {strength}.*{degradation.unit}"):
        degradation(GRAY, strength)
