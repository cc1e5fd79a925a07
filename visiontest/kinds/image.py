"""Images: H×W, or H×W×1, 3 or 4, as integers over their whole range or as floats in [0, 1]."""

from functools import cache
from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Warp
from visiontest.core.transform import Transform
from visiontest.core.views import Picture
from visiontest.kinds.checking import WrongForm, numbers, size
from visiontest.kinds.sheet import Sheet

_REMEDY = "Give one H×W image, or H×W×1, 3 or 4, with the channels last."


def check(
    value: Any, shape: Shape | None = None, *, slack: float = 0, any_integers: bool = False, any_channels: bool = False
) -> Array:
    """`slack` is how far floats may lie outside [0, 1]. `any_integers` admits those whose white is not known."""
    pixels = numbers(value, "an image", _REMEDY)
    has_channels = pixels.shape[2:] in ((1,), (3,), (4,)) or (any_channels and pixels.ndim == 3)
    if not pixels.size or not (pixels.ndim == 2 or has_channels):
        raise WrongForm(f"an array of shape {pixels.shape}, not an image. {_REMEDY}")
    if shape is not None and pixels.shape[:2] != shape[:2]:
        raise WrongForm(f"a {size(pixels.shape[:2])} image for a {size(shape[:2])} one. Keep the size.")
    if pixels.dtype.kind == "f":
        least, most = float(pixels.min()), float(pixels.max())
        if not (np.isfinite([least, most]).all() and least >= -slack and most <= 1 + slack):
            points = " If these are points, pass truth={'points': ...}." if pixels.shape[1:] == (2,) else ""
            raise WrongForm(
                f"an image of floats from {least:g} to {most:g}. "
                f"Scale them to [0, 1], or convert them to uint8.{points}"
            )
    elif pixels.dtype.itemsize > 2 and not any_integers:
        raise WrongForm(
            f"an image of {pixels.dtype}, whose white is not known. Convert it to uint8, uint16, or floats in [0, 1]."
        )
    return pixels


def move(value: Any, warp: Warp, before: Shape, after: Shape, *, fill: float | None = None) -> Array:
    """Interpolated; what enters the frame is `fill`, by default black."""
    pixels = np.asarray(value)
    fill = black_and_white(pixels.dtype)[0] if fill is None else fill
    return warp.warp(pixels, after, fill=fill) if isinstance(warp, Transform) else warp.warp(pixels, fill=fill)


def draw(image: Array, found: Array, truth: Any, caption: str) -> list[Picture]:
    return [Sheet(image).picture(caption), Sheet(stretched(found)).picture("its output")]


def stretched(values: Array) -> Array:
    """Any map as an image: as it is if it is one, and else with its own range from black to white."""
    values = values if values.shape[2:] in ((), (1,), (3,), (4,)) else values.max(axis=2)
    is_image = 0 <= values.min() <= values.max() <= 1 if values.dtype.kind == "f" else values.dtype.itemsize <= 2
    return values if is_image else (values - values.min()) / (np.ptp(values) or 1)


@cache
def black_and_white(dtype: np.dtype[Any]) -> tuple[int, int]:
    return (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)) if dtype.kind in "iu" else (0, 1)
