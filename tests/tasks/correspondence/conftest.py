import numpy as np
import pytest

import visiontest as vt


@pytest.fixture(scope="session")
def pairs_with():
    """Blank pairs of each map's size, with these truths."""

    def make(key, *truths, shape=None, **options):
        images = [np.zeros(shape or np.shape(truth)[:2], np.uint8) for truth in truths]
        more = options.pop("truth", {})
        return vt.datasets.from_arrays(images, second_images=images, truth={key: truths, **more}, **options)

    return make


@pytest.fixture(scope="session")
def small_pairs(cat):
    """Two pairs of 58×74 pixels, with flow and homography."""
    return vt.datasets.warped_pairs(vt.datasets.from_arrays([cat, cat[::-1]], ids=["cat", "upside down"]))


@pytest.fixture(scope="session")
def stereo_pair(cat):
    """The upper half of the right view lies 2 pixels to the left, and the lower half 8."""
    right = np.vstack([np.roll(cat[:32], -2, axis=1), np.roll(cat[32:], -8, axis=1)])
    truth = np.repeat([2.0, 8.0], 32)[:, None] * np.ones(80)
    return vt.datasets.from_arrays([cat], second_images=[right], truth={"disparity": [truth]}, ids=["cat"])
