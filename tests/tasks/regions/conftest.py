from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial import KDTree

import visiontest as vt


@pytest.fixture(scope="session")
def scored():
    """The result of giving these outputs for images with these annotators' maps."""

    def run(outputs, truths, **options):
        images = [np.full(np.shape(own[0]), number, np.uint8) for number, own in enumerate(truths)]
        dataset = vt.datasets.from_arrays(images, truth={"segmentations": truths})
        return vt.evaluate.region_quality(lambda image: outputs[image[0, 0]], dataset, severities=0, **options)

    return run


@pytest.fixture(scope="session")
def ucm2():
    """A contour map with this strength between any two labels."""

    def contours(labels, strength=1.0):
        made = np.zeros(np.multiply(labels.shape, 2) + 1)
        made[1::2, 2:-1:2] = labels[:, 1:] != labels[:, :-1]
        made[2:-1:2, 1::2] = labels[1:] != labels[:-1]
        sides = np.pad(made, 1)
        made[::2, ::2] = np.max([sides[:-2:2, 1::2], sides[2::2, 1::2], sides[1::2, :-2:2], sides[1::2, 2::2]], axis=0)
        return made * strength

    return contours


@pytest.fixture(scope="session")
def cells():
    """Twelve mosaics of five flat cells, and a segmenter that goes by their grays."""
    rng, pixels = np.random.default_rng(0), np.indices((24, 32)).transpose(1, 2, 0)
    truths = [KDTree(rng.uniform(0, (24, 32), (5, 2))).query(pixels)[1] for _ in range(12)]
    images = [(25 + 50 * truth).astype(np.uint8) for truth in truths]
    ids = [f"m{number}" for number in range(12)]
    dataset = vt.datasets.from_arrays(images, ids=ids, truth={"segmentations": [[truth] for truth in truths]})
    return SimpleNamespace(dataset=dataset, segment=lambda image: image // 50)
