"""Each of a camera's degradations has a property of its physics. Linear light is scikit-image's reading of sRGB."""

import numpy as np
import pytest
from scipy import ndimage, stats
from skimage.color import rgb2xyz, xyz2rgb
from skimage.color.colorconv import xyz_from_rgb

import visiontest as vt

CAMERA = vt.degradations.camera()


def linear(gray):
    return rgb2xyz(np.dstack([gray] * 3))[..., 1]


def stored(light):
    return xyz2rgb(np.dstack([light] * 3) @ xyz_from_rgb.T)[..., 1]


def lit(name, light, strength, seed=0):
    return linear(CAMERA[name](stored(light), strength, rng=seed))


@pytest.mark.parametrize("stops", [2, 5])
def test_low_light_has_the_photon_transfer_curve_of_its_sensor(stops):
    """In electrons, the variance is the mean plus the square of the read noise."""
    at_white = 10_000 / 2**stops
    for electrons in (20, 100):
        counted = at_white * lit("low_light", np.full((300, 300), electrons / at_white), stops)
        assert counted.mean() == pytest.approx(electrons, rel=0.005)
        assert counted.var() == pytest.approx(electrons + 3**2, rel=0.02)


def test_overexposure_doubles_the_light_until_it_clips():
    light = np.linspace(0, 1, 50)[None]
    assert lit("overexposure", light, 2) == pytest.approx(np.minimum(4 * light, 1), abs=1e-4)
    assert CAMERA["overexposure"](np.uint8([[[250, 180, 150]]]), 2).tolist() == [[[255, 255, 255]]]


def test_glare_adds_the_same_veil_to_any_scene_and_falls_with_the_square_of_the_distance():
    scene = np.random.default_rng(0).uniform(0, 0.5, (120, 160))
    veil = lit("glare", np.zeros(scene.shape), 0.05)
    assert lit("glare", scene, 0.05) - scene == pytest.approx(veil, abs=1e-4)
    assert veil.mean() == pytest.approx(0.05, rel=1e-3)
    lamp = np.unravel_index(veil.argmax(), veil.shape)
    squares = ((np.moveaxis(np.indices(veil.shape), 0, 2) - lamp) ** 2).sum(axis=2)
    assert stats.pearsonr(squares.ravel(), 1 / veil.ravel()).statistic > 0.9995


def test_a_shadow_multiplies_the_light_and_has_a_soft_edge():
    scene = np.random.default_rng(0).uniform(0.2, 1, (120, 160))
    gain = lit("cast_shadow", scene, 3) / scene
    sun, umbra = np.isclose(gain, 1, atol=1e-3), np.isclose(gain, 1 / 8, atol=1e-3)
    assert min(sun.mean(), umbra.mean()) > 0.2
    assert 1 / 8 - 1e-3 < gain.min() < gain.max() < 1 + 1e-3
    assert ndimage.distance_transform_edt(~sun)[umbra].min() == pytest.approx(0.03 * 200, abs=1)


@pytest.mark.parametrize("fraction", [0.2, -0.2])
def test_distortion_is_radial_and_turns_lines_into_arcs_of_circles(fraction):
    _, warp, _ = CAMERA["lens_distortion"].apply(np.zeros((121, 161)), fraction)
    center = np.array([80, 60])
    assert warp([[0, 0], center]) == pytest.approx(np.array([fraction * center, center]))
    points = np.column_stack([np.linspace(0, 160, 9), np.full(9, 10)])
    before, after = points - center, warp(points) - center
    assert np.arctan2(*after.T) == pytest.approx(np.arctan2(*before.T))
    on_a_circle = np.column_stack([after, np.ones(9)]), (after**2).sum(axis=1)
    assert np.linalg.lstsq(*on_a_circle)[1] < 1e-9
    assert np.ptp(after[:, 1]) > 2


def test_color_fringes_are_radial_and_grow_with_the_distance_from_the_center():
    y, x = np.indices((121, 161))
    for share in (0, 0.4, 0.8):
        spot = np.exp(-((x - 80 - 80 * share) ** 2 + (y - 60 - 60 * share) ** 2) / 8)
        red, green, blue = np.moveaxis(CAMERA["chromatic_aberration"](np.dstack([spot] * 3), 5), 2, 0)
        apart = np.subtract(ndimage.center_of_mass(red), ndimage.center_of_mass(blue))
        assert apart == pytest.approx(5 * share * np.array([0.6, 0.8]), abs=0.03)
        assert np.array_equal(green, spot)


def test_a_drop_keeps_the_light_and_shows_the_scene_upside_down():
    assert lit("lens_drops", np.full((200, 200), 0.3), 0.5) == pytest.approx(0.3, abs=1e-4)
    ramp = np.tile(np.linspace(0.1, 0.9, 300)[:, None], (1, 300))
    wet = lit("lens_drops", ramp, 0.2)
    slopes = np.diff(wet, axis=0) / (0.8 / 299)
    assert np.isclose(slopes, -3, atol=0.05).mean() > 0.05
    assert 0.2 <= (np.abs(wet - ramp) > 1e-3).mean() < 0.27  # with the rims, which count in part


@pytest.mark.parametrize("fraction", [0.01, 0.3, 0.9])
def test_dirt_blocks_its_share_of_the_light_and_has_no_sharp_edge(fraction):
    scene = np.random.default_rng(0).uniform(0.2, 1, (200, 200))
    passed = lit("lens_dirt", np.ones(scene.shape), fraction)
    assert passed.mean() == pytest.approx(1 - fraction, abs=1e-4)
    assert lit("lens_dirt", scene, fraction) == pytest.approx(scene * passed, abs=1e-4)
    assert np.abs(np.diff(passed)).max() < 0.4


def test_a_rolling_shutter_slides_whole_rows_and_slants_a_pole():
    poles = np.zeros((100, 200))
    poles[:, [70, 120]] = 1
    seen = CAMERA["rolling_shutter"](poles, 20, rng=0)
    first, second = (seen[:, part] @ np.arange(200)[part] for part in (slice(95), slice(95, None)))
    assert second - first == pytest.approx(50)
    assert np.ptp(first) == pytest.approx(20)
    assert abs(stats.pearsonr(first, range(100)).statistic) > 0.9


def test_turbulence_displaces_by_the_slope_of_a_wavefront_with_kolmogorovs_spectrum():
    grid = np.moveaxis(np.indices((400, 400))[::-1], 0, 2).astype(float)
    fields = [
        CAMERA["air_turbulence"].apply(np.zeros((400, 400)), 2, rng=s).transform.warp(grid) - grid for s in (0, 1)
    ]
    u, v = np.moveaxis(np.array(fields)[:, 10:-10, 10:-10], 3, 0)
    assert np.sqrt(np.mean(u**2 + v**2)) == pytest.approx(2, rel=0.03)
    (u_y, u_x), (v_y, v_x) = np.gradient(u, axis=(1, 2)), np.gradient(v, axis=(1, 2))
    assert np.std(v_x - u_y) < 0.01 * np.std(u_x + v_y)  # a slope has no curl
    window, frequency = np.outer(*[np.hanning(380)] * 2), np.hypot(*np.meshgrid(*[np.fft.fftfreq(380)] * 2))
    power = sum((np.abs(np.fft.fft2(part * window)) ** 2).mean(axis=0) for part in (u, v))
    # Between the greatest eddies and the aperture's cut, and without the aperture's own smoothing.
    band = (frequency > 0.03) & (frequency < 0.08)
    wavefront = power[band] / frequency[band] ** 2 * np.exp((2 * np.pi * 6 * frequency[band]) ** 2)
    assert np.polyfit(np.log(frequency[band]), np.log(wavefront), 1)[0] == pytest.approx(-11 / 3, abs=0.35)


def test_turbulence_takes_points_to_where_the_image_shows_them():
    ramps = np.dstack([*np.indices((160, 200))[::-1], np.zeros((160, 200))]) / 200
    points = np.random.default_rng(0).uniform(20, 140, (200, 2))
    image, _, truth = CAMERA["air_turbulence"].apply(ramps, 3.2, rng=0, truth={"points": points})
    shown = [200 * ndimage.map_coordinates(image[..., axis], truth["points"].T[::-1], order=1) for axis in (0, 1)]
    assert np.abs(truth["points"] - points).mean() > 1
    assert np.transpose(shown) == pytest.approx(points, abs=0.15)


def test_they_go_by_name_and_are_no_part_of_the_default_set(grays):
    assert not CAMERA.keys() & vt.degradations.image_degradations().keys()
    result = vt.evaluate.image_recognition(
        lambda image: "dark" if image.mean() < 128 else "light", grays, degradations={"overexposure": [0, 1]}
    )
    # 100 and 120 become 138 and 165.
    assert result.curve("recognition_rate", over="strength") == {0: 1, 1: pytest.approx(4 / 6)}
