"""Other libraries' images and values, as the arrays and numbers that items hold."""

from typing import Any

import numpy as np
from PIL import Image

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.outputs import as_array
from visiontest.formats.images import as_picture, luma
from visiontest.formats.raster import Raster
from visiontest.kinds import image as image_kind
from visiontest.kinds.checking import checked

_CHANNEL_COUNTS = (1, 3, 4)


def own_copy(image: Any, item_id: str, color: str | None = None) -> Array:
    """A checked copy of an array, a PIL image or a tensor."""
    if isinstance(image, Image.Image):
        image = _from_pillow(image)
    elif (array := as_array(image)) is not image and not isinstance(image, np.ndarray):
        image = from_tensor(array, item_id)
    pixels = checked(f"Image {item_id!r}", image_kind.check, image, any_integers=True)
    return (pixels if color is None else _in_color(pixels, color)).copy()


def from_tensor(array: Array, item_id: str) -> Array:
    """With the channels last, where the shape allows no reading but PyTorch's C×H×W."""
    if array.dtype.kind == "f" and ((array < 0) | (array > 1)).any():
        raise InputError(
            f"Image {item_id!r} holds floats from {array.min():.3g} to {array.max():.3g}, as after Normalize. Give the "
            "plain image, as uint8 or as floats in [0, 1], and move the normalization into the algorithm."
        )
    if array.ndim != 3 or len(array) not in _CHANNEL_COUNTS or array.shape[2] in _CHANNEL_COUNTS:
        return array
    return array[0] if len(array) == 1 else np.moveaxis(array, 0, -1)


def plain_value(value: Any) -> Any:
    """The number in a tensor or an array that holds only one. Anything else stays as it is."""
    array = as_array(value)
    return array.item() if isinstance(array, np.ndarray) and array.size == 1 else value


def _from_pillow(image: Image.Image) -> Array:
    """The colors that it shows, where it stores indices, inks or another color space."""
    if len(image.getbands()) == 1 and image.mode != "P":
        return np.asarray(image)
    pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data and image.mode != "RGB" else "RGB"))
    is_gray_palette = image.mode == "P" and pixels.shape[2] == 3 and (pixels == pixels[..., :1]).all()
    return pixels[..., 0] if is_gray_palette else pixels


def _in_color(pixels: Array, color: str) -> Array:
    """As a file with these pixels is read."""
    bands = np.atleast_3d(pixels * np.uint8(255) if pixels.dtype == bool else pixels)
    if bands.shape[2] == 4:
        bands = as_picture(Raster(colors=bands[..., :3], alpha=bands[..., 3]))
    if color == "rgb":
        return np.broadcast_to(bands, (*bands.shape[:2], 3))
    return luma(bands) if bands.shape[2] == 3 else bands[..., 0]
