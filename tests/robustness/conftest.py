import numpy as np
import pytest

import visiontest as vt


@pytest.fixture(scope="session")
def cat():
    image = np.ascontiguousarray(vt.datasets.photos()["chelsea"].image[80:208:2, 120:280:2])
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def grays():
    """Flat images whose fate under `brightness` can be worked out: "dark" is below 128, and "light" is not."""
    values = [20, 60, 100, 120, 150, 200]
    return vt.datasets.from_arrays(
        [np.full((8, 8), value, np.uint8) for value in values],
        ids=values,
        labels=["dark" if value < 128 else "light" for value in values],
        metadata={"site": ["a", "a", "b", "b", "a", "b"]},
    )


@pytest.fixture(scope="session")
def squares():
    """Bright rectangles on a dark ground, with their masks and boxes."""
    images, boxes = [], []
    for left, top in [(8, 10), (20, 6), (14, 18)]:
        image = np.full((40, 48), 30, np.uint8)
        image[top : top + 12, left : left + 16] = 220
        images.append(image)
        boxes.append([[left - 0.5, top - 0.5, left + 15.5, top + 11.5]])
    return vt.datasets.from_arrays(images, truth={"mask": [image > 127 for image in images], "boxes": boxes})
