"""Class maps: each pixel's class, as a whole number."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Mask, Shape
from visiontest.core.views import Picture
from visiontest.kinds import label_map, mask
from visiontest.kinds.sheet import Sheet

move = label_map.move


def check(value: Any, shape: Shape | None = None) -> Array:
    return label_map.check(value, shape, noun="a mask or class map")


def draw(image: Array, found: Array, truth: Any, caption: str, valid: Mask | None = None) -> list[Picture]:
    """Where either map is Boolean, all that is not 0 in the other is one class."""
    if found.dtype == bool or (truth is not None and np.asarray(truth).dtype == bool):
        return mask.draw(image, found, truth, caption, valid)
    pictures = [Sheet(image).picture(caption), Sheet(_colored(found)).picture("its output")]
    if truth is None:
        return pictures
    truth = np.reshape(truth, found.shape)
    return [*pictures, Sheet(_colored(truth)).picture("truth"), mask.errors(found, truth, valid)]


def _colored(classes: Array) -> Array:
    palette = np.random.default_rng(0).integers(70, 256, (256, 3), dtype=np.uint8)
    return palette[classes.astype(np.intp) % 256] * (classes != 0)[..., None]
