from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt

STEP = 60


@pytest.fixture(scope="session")
def patches():
    """Twelve images whose gray is 60 times the class, and a segmenter that reads it back."""
    rng = np.random.default_rng(0)
    maps = [ndimage.gaussian_filter(rng.normal(size=(4, 30, 40)), (0, 4, 4)).argmax(axis=0) for _ in range(12)]
    names = dict(enumerate(["ground", "road", "car", "sky"]))
    dataset = vt.Dataset(
        vt.Item(f"p{n}", image=np.uint8(STEP * own + 20), truth={"class_map": own}, metadata={"class_names": names})
        for n, own in enumerate(maps)
    )
    return SimpleNamespace(dataset=dataset, maps=maps, segment=lambda image: np.minimum(image // 60, 3))


@pytest.fixture(scope="session")
def scored():
    """The clean result of these outputs against these truths. An image holds its own position."""

    def score(outputs, truths, *, metadata=None, **options):
        dataset = vt.Dataset(
            vt.Item(str(n), image=np.full(np.shape(own), n, np.uint8), truth={"class_map": own}, metadata=metadata)
            for n, own in enumerate(truths)
        )
        segmenters = {"mine": lambda image: outputs[image[0, 0]]}
        return vt.evaluate.semantic_segmentation(segmenters, dataset, degradations="fog", severities=0, **options)

    return score
