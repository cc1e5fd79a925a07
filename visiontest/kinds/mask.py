"""Masks: true where the object is."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Mask, Shape
from visiontest.core.views import Picture
from visiontest.kinds import label_map
from visiontest.kinds.checking import WrongForm, pixel_map
from visiontest.kinds.sheet import Sheet

move = label_map.move
# It must stand out from both black and white.
_NOT_COUNTED = (150, 150, 150)


def check(value: Any, shape: Shape | None = None, *, noun: str = "a mask") -> Mask:
    """From Booleans, or from 0 and any one other value."""
    values = pixel_map(value, shape, noun)
    marked = values if values.dtype == bool else values != 0
    if values.dtype != bool and ((values != values.max()) & marked).any():
        raise WrongForm(f"{noun} with several strengths. Threshold it; the threshold can be a parameter.")
    return marked


def draw(image: Array, found: Array, truth: Any, caption: str, valid: Mask | None = None) -> list[Picture]:
    pictures = [Sheet(image).picture(caption), counted_part(found != 0, valid).picture("its output")]
    return pictures if truth is None else [*pictures, errors(found != 0, np.reshape(truth, found.shape) != 0, valid)]


def counted_part(pixels: Array, valid: Mask | None) -> Sheet:
    """Gray where nothing is scored."""
    return Sheet(pixels) if valid is None else Sheet(pixels).fill(~valid, _NOT_COUNTED)


def errors(found: Array, truth: Array, valid: Mask | None) -> Picture:
    """Of two masks or class maps, in which 0 is the background."""
    valid = np.ones(found.shape, bool) if valid is None else valid
    inside, wrong = valid & (truth != 0), valid & (found != truth)
    return Sheet.white(found.shape).errors(inside & ~wrong, inside & wrong, wrong & ~inside, ~valid, "")
