"""A segmenter that gives each pixel the class of the nearest colors in a labelled picture.

It learns from one view of a rendered scene, and is tested on views from other sides.
"""

import numpy as np
import pytest
from scipy.spatial import KDTree
from skimage.filters import gaussian

import visiontest as vt


def chromaticity(image):
    smooth = gaussian(image, 0.7, channel_axis=-1) + 0.01
    return (smooth / smooth.sum(axis=2, keepdims=True))[..., :2].reshape(-1, 2)


@pytest.fixture(scope="module")
def result():
    (labelled,) = vt.datasets.block_scenes(1, resolution=96)
    colors, classes = KDTree(chromaticity(labelled.image)), labelled.truth["class_map"].ravel()

    def nearest_color(image):
        votes = classes[colors.query(chromaticity(image), k=5)[1]]
        return np.eye(5)[votes].mean(axis=1).reshape(*image.shape[:2], 5)  # a score for each class

    views = vt.datasets.block_scenes(1, resolution=96, camera=[-40, 40])
    return vt.evaluate.semantic_segmentation(
        nearest_color, views, degradations=["gaussian_noise", "rotation", "color_cast"], severities=[0, 1, 3]
    )


def test_the_classes_are_told_apart(result):
    vt.assert_at_least(result.select(severity=0), "miou", 0.7)


def test_boxes_are_found_in_a_turned_image(result):
    vt.assert_at_least(result.select(degradation="rotation", category="box"), "miou", 0.7)
