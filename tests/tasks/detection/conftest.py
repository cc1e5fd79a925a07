import json

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt


@pytest.fixture(scope="session")
def bright_shapes():
    """Twelve images of three bars or discs each, whose gray level is their class, and a detector of them."""
    rng, images, truths = np.random.default_rng(0), [], []
    rows, columns = np.indices((96, 128))
    for _ in range(12):
        image, masks, labels = np.zeros((96, 128), np.uint8), [], rng.integers(1, 3, 3)
        for x, y, label in zip((38, 64, 90), rng.integers(36, 60, 3), labels, strict=True):
            disc, bar = np.hypot(columns - x, rows - y) < 10, (abs(columns - x) < 4) & (abs(rows - y) < 14)
            masks.append(disc if label == 1 else bar)
            image[masks[-1]] = 120 * label
        images.append(image)
        truths.append({"masks": np.array(masks), "labels": labels, "names": {1: "disc", 2: "bar"}})
    return vt.datasets.from_arrays(images, truth={"instances": truths})


@pytest.fixture(scope="session")
def detect():
    def detect(image):
        regions, count = ndimage.label(image > 60)
        masks = [regions == number for number in range(1, count + 1)]
        masks = [mask for mask in masks if mask.sum() > 8]
        extents = [ndimage.find_objects(mask.astype(int))[0] for mask in masks]
        return {
            "boxes": np.array([[x.start, y.start, x.stop, y.stop] for y, x in extents], float).reshape(-1, 4),
            "scores": np.array([0.5 + min(mask.sum(), 400) / 1000 for mask in masks]),
            "labels": np.array([1 + (image[mask].max() > 180) for mask in masks], int),
            "masks": masks,
        }

    return detect


@pytest.fixture
def write_json(tmp_path):
    def write(content, name="file.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
        return tmp_path / name

    return write
