"""Each quicker way gives the very bytes of the plain one: NumPy's, Pillow's, or the general kernel's."""

import io

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.core import sampling, sampling_kernel
from visiontest.degradations import pixels
from visiontest.degradations.filters import correlated

NOISE = np.random.default_rng(0).integers(0, 256, (120, 131, 3), np.uint8)


@pytest.mark.parametrize(
    "name", ["brightness", "contrast", "gamma", "saturation", "speckle_noise", "impulse_noise", "pixelation"]
)
def test_compiled_loops_give_the_same_bytes(name, monkeypatch):
    degradation = getattr(vt.degradations, name)
    strengths = [degradation.strength(severity) for severity in np.arange(0.25, 5.1, 0.25)]
    strengths += [-0.4] if degradation.bounds[0] < 0 else []
    strengths += [17, 100, 500] if name == "pixelation" else []
    assert pixels.are_many_bytes(NOISE)
    quick = [degradation(NOISE, strength, rng=0) for strength in strengths]
    monkeypatch.setattr(pixels, "_WORTH_COMPILING", np.inf)
    assert np.array_equal(quick, [degradation(NOISE, strength, rng=0) for strength in strengths])


@pytest.mark.parametrize("quality", [1, 5, 35, 99])
def test_jpeg_is_pillows(quality, cat):
    for image in (cat, NOISE, NOISE[..., 0], NOISE[:1, :9], NOISE[:9, :1, 1]):
        file = io.BytesIO()
        Image.fromarray(image).save(file, "JPEG", quality=quality, subsampling="4:2:0")
        assert np.array_equal(vt.degradations.jpeg(image, quality), Image.open(file))


@pytest.mark.parametrize("taps", [1, 3, 5, 7, 9])
def test_a_filter_adds_its_taps_in_order(taps):
    colors, weights = pixels.to_unit(NOISE), np.random.default_rng(taps).random(taps, np.float32)
    padded = np.pad(colors, [(0, 0), (taps // 2, taps // 2), (0, 0)], "symmetric")
    expected = sum(weight * padded[:, tap : tap + NOISE.shape[1]] for tap, weight in enumerate(weights))
    assert np.array_equal(correlated(colors, weights[None, :]), expected)


@pytest.mark.parametrize(
    "image", [NOISE, NOISE[..., 0] / 255, NOISE[:1, :5], NOISE[:5, :1]], ids=["rgb", "gray", "row", "column"]
)
def test_a_grid_is_sampled_as_its_points_are(image):
    rng = np.random.default_rng(0)
    x, y = (np.r_[rng.uniform(-2, side + 1, 40), -0.5, side - 1, side - 0.5, np.nan] for side in image.shape[1::-1])
    expected = sampling.bilinear(image, *np.meshgrid(x, y[1:]), 7)
    assert np.array_equal(sampling.bilinear(image, x[None, :], y[1:, None], 7), expected)


def test_interpolation_along_a_line_is_numpys():
    rng = np.random.default_rng(0)
    values, positions = rng.normal(size=9), np.r_[rng.uniform(-2, 10, 500), 0, 8, np.inf, -np.inf, np.nan]
    expected = np.interp(positions, range(9), values)
    assert sampling_kernel.along_line(values, positions) == pytest.approx(expected, abs=1e-15, nan_ok=True)
