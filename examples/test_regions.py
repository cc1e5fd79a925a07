"""Felzenszwalb and Huttenlocher's segmenter on rendered scenes: at one scale, and as a list of four."""

import pytest
from skimage.segmentation import felzenszwalb

import visiontest as vt


def at_scales(*scales):
    return lambda image: [felzenszwalb(image, scale, sigma=0.5, min_size=20) for scale in scales]


@pytest.fixture(scope="module")
def result():
    segmenters = {"one scale": at_scales(1000), "four scales": at_scales(30, 100, 300, 1000)}
    scenes = vt.datasets.block_scenes(3, resolution=96)
    return vt.evaluate.region_quality(segmenters, scenes, degradations=["gaussian_noise", "jpeg"], severities=[0, 1, 3])


def test_faces_are_covered(result):
    vt.assert_at_least(result.select(algorithm="four scales", severity=0), "covering_ods", 0.65)


def test_small_faces_need_a_finer_scale(result):
    vt.assert_outperforms(result.select(severity=0), "covering_best", better="four scales", worse="one scale")
