"""Plain properties of a dataset's images, by which its items can be grouped."""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset
from visiontest.formats.images import to_uint8

# For each property, the names of the images at its low end and at its high end.
PROPERTIES = {
    "brightness": ("dark images", "bright images"),
    "sharpness": ("blurry images", "sharp images"),
    "size": ("small images", "large images"),
}
# Each image is loaded again, which must not double the time of a large run.
MOST_IMAGES = 1000


def image_properties(dataset: Dataset) -> dict[str, dict[str, float]]:
    """`[property][item id]`, of a seeded sample where there are many. An id with several images has its first."""
    items = {item.id: item for item in reversed(list(dataset)) if item.has_image}
    ids = sorted(items)
    found: dict[str, dict[str, float]] = {name: {} for name in PROPERTIES}
    for position in np.random.default_rng(0).permutation(len(ids))[:MOST_IMAGES]:
        try:
            image = np.asarray(items[ids[position]].image)
        except Exception:  # its file may be gone by now, and the other images still make a sample
            continue
        if image.ndim in (2, 3) and image.size and image.dtype.kind in "biuf":
            for name, value in _measure(image).items():
                found[name][ids[position]] = value
    return found


def _measure(image: Array) -> dict[str, float]:
    gray = np.atleast_3d(to_uint8(image))[..., :3].mean(axis=2, dtype=np.float32) / 255
    steps = sum(float(np.square(np.diff(gray, axis=axis)).sum()) for axis in (0, 1)) / gray.size
    # Relative to the contrast, so that a dark image does not pass for a blurry one.
    sharpness = steps**0.5 / (float(gray.std()) or 1)
    return {"brightness": float(gray.mean()), "sharpness": sharpness, "size": gray.size**0.5}
