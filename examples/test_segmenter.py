"""A segmenter that tells blocks from the ground by their color, on rendered scenes with exact masks."""

import numpy as np
from scipy import ndimage

import visiontest as vt


def unlike_the_ground(image):
    """The ground fills most of the picture, so the median chromaticity is its own."""
    smooth = ndimage.gaussian_filter(image + 1.0, (1, 1, 0))
    chromaticity = smooth / smooth.sum(axis=2, keepdims=True)
    ground = np.median(chromaticity[image.any(axis=2)], axis=0)
    return np.linalg.norm(chromaticity - ground, axis=2) > 0.02


def test_blocks_are_found(block_scenes):
    result = vt.evaluate.sweep(
        unlike_the_ground,
        block_scenes,
        metrics=["iou", "dice"],
        degradations=["gaussian_noise", "defocus_blur", "perspective", "elastic_warp", "fog", "color_cast"],
    )
    print(result)
    vt.assert_at_least(result.select(severity=0), "iou", 0.9)
    vt.assert_at_least(result.select(degradation=["perspective", "elastic_warp", "color_cast"]), "iou", 0.85)
