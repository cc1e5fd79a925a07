"""Class maps: each pixel's class, as a whole number."""

import colorsys
from collections.abc import Collection
from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Mask, Shape
from visiontest.core.views import Picture
from visiontest.kinds import label_map, mask
from visiontest.kinds.sheet import Sheet

move = label_map.move

# The key of the truth that is true where a pixel is not to be scored.
IGNORED_PIXELS = "ignored_pixels"
# The key of the metadata that names each class's number.
CLASS_NAMES = "class_names"
# The key of the metadata that lists the values at which a class map's pixels are ignored.
IGNORED_VALUES = "ignored_values"
# What most datasets mark such pixels with.
VOID = 255
# The key of the metadata that lists the truths which `iou` and `dice` may read, where that is not both.
OVERLAP_TRUTH = "overlap_truth"
# A color that has no class's number is held as a number from here on.
FIRST_COLOR_CODE = 2**32
_WHITES = (255, 65535)


def check(value: Any, shape: Shape | None = None) -> Array:
    return label_map.check(value, shape, noun="a mask or class map")


def draw(image: Array, found: Array, truth: Any, caption: str, valid: Mask | None = None) -> list[Picture]:
    if truth is not None:
        found, truth = comparable(found, np.reshape(truth, found.shape), valid)
    if found.dtype == bool:
        return mask.draw(image, found, truth, caption, valid)
    pictures = [Sheet(image).picture(caption), mask.counted_part(_colored(found), valid).picture("its output")]
    if truth is None:
        return pictures
    return [*pictures, mask.counted_part(_colored(truth), valid).picture("truth"), mask.errors(found, truth, valid)]


def comparable(first: Array, second: Array, valid: Mask | None = None) -> tuple[Array, Array]:
    """Two maps in the same terms, as the pixels in `valid` show them.

    Where either is Boolean, all that is not 0 in the other is one class. A mask of 0 and white is one of 0 and 1,
    unless the other map has white too.
    """
    if first.dtype == bool or second.dtype == bool:
        return first != 0, second != 0
    one, other = (first, second) if valid is None else (first[valid], second[valid])
    return _white_as_one(first, one, other), _white_as_one(second, other, one)


def values_in(values: Array) -> list[Any]:
    """Each once, in ascending order."""
    if values.dtype in (np.uint8, np.uint16, bool):
        return np.flatnonzero(np.bincount(values.ravel())).tolist()
    return np.unique(values).tolist()


def is_binary(values: Collection[float]) -> bool:
    """Whether a map with these values is a plain mask: 0 and 1, or 0 and white."""
    return any(set(values) <= {0, top} for top in (1, *_WHITES))


def color_code(colors: Array) -> Array:
    """One number for each 8-bit RGB color along the last axis."""
    return FIRST_COLOR_CODE + colors.astype(np.int64) @ [2**16, 2**8, 1]


def is_color_code(value: float) -> bool:
    return bool(value >= FIRST_COLOR_CODE)


def in_words(value: int) -> str:
    if not is_color_code(value):
        return f"the value {value}"
    return f"the color {tuple(int(value - FIRST_COLOR_CODE).to_bytes(3))}"


def _white_as_one(whole: Array, counted: Array, other: Array) -> Array:
    top = counted.max(initial=0)
    if top in _WHITES and not (other == top).any() and ((counted == 0) | (counted == top)).all():
        return (whole == top).astype(whole.dtype)
    return whole


def _colored(classes: Array) -> Array:
    """Hues step by the golden angle, so that few classes differ much. None is near the gray of ignored pixels."""
    colors = [colorsys.hsv_to_rgb(n * 0.381966 % 1, (0.9, 0.55)[n % 2], (255, 205, 155)[n % 3]) for n in range(256)]
    palette = np.array(colors, np.uint8)
    return palette[classes.astype(np.intp) % 256] * (classes != 0)[..., None]
