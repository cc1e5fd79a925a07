"""Scores taken in strips of rows, against scikit-image's for the whole image."""

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import visiontest as vt


@pytest.fixture
def pair(cat):
    return vt.degradations.jpeg(cat, 20), cat


def whole(found, reference):
    first, second = np.atleast_3d(reference / 255, found / 255)
    return (
        structural_similarity(first, second, win_size=7, data_range=1, channel_axis=2),
        peak_signal_noise_ratio(first, second, data_range=1),
    )


def test_an_image_of_one_strip_has_the_same_bits(pair):
    assert (vt.metrics.ssim(*pair), vt.metrics.psnr(*pair)) == whole(*pair)


@pytest.mark.parametrize("rows", [0, 1, 5, 29, 57])
@pytest.mark.parametrize("bands", [0, slice(None)], ids=["gray", "color"])
def test_strips_change_no_score(pair, monkeypatch, rows, bands):
    found, reference = (image[..., bands] for image in pair)
    monkeypatch.setattr("visiontest.tasks.restoration.fidelity._PIXELS_AT_ONCE", rows * found.shape[1])
    scores = vt.metrics.ssim(found, reference), vt.metrics.psnr(found, reference)
    assert scores == pytest.approx(whole(found, reference), rel=1e-12)
