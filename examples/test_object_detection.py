"""A detector of colored blocks, written with scikit-image: boxes and masks, under noise and in a turned image."""

import pytest
from scipy.spatial import KDTree
from skimage.filters import gaussian
from skimage.measure import label, regionprops

import visiontest as vt


def chromaticity(image):
    smooth = gaussian(image, 0.7, channel_axis=-1) + 0.01
    return (smooth / smooth.sum(axis=2, keepdims=True))[..., :2].reshape(-1, 2)


@pytest.fixture(scope="module")
def detect():
    """It learns each block's color from one view of a scene."""
    (known,) = vt.datasets.block_scenes(1, resolution=128)
    colors, owners = KDTree(chromaticity(known.image)), known.truth["objects"].ravel()
    classes = dict(zip(owners, known.truth["class_map"].ravel(), strict=True))

    def detect(image):
        blocks = owners[colors.query(chromaticity(image))[1]].reshape(image.shape[:2])
        regions = label(blocks)
        found = [region for region in regionprops(regions) if region.area > 30]
        return {
            "masks": [regions == region.label for region in found],
            "scores": [region.area / (region.area + 100) for region in found],
            "labels": [classes[blocks[tuple(region.coords[0])]] for region in found],
        }

    return detect


@pytest.fixture(scope="module")
def views():
    return vt.datasets.block_scenes(1, resolution=128, camera=[-30, 30])


def test_boxes(detect, views):
    result = vt.evaluate.object_detection(detect, views, degradations=["gaussian_noise", "rotation"], severities=[0, 2])
    vt.assert_at_least(result.select(severity=0), "ap50", 0.7)
    vt.assert_at_least(result.select(degradation="rotation", category="box"), "recall", 0.5)


def test_masks(detect, views):
    vt.assert_at_least(vt.evaluate.object_detection(detect, views, masks=True, severities=0), "ap", 0.4)
