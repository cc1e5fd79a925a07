"""Image files to arrays and back."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from visiontest.base.errors import InputError, MissingData, unknown
from visiontest.formats.array_files import ARRAY_SUFFIXES, read_array_file
from visiontest.formats.decoding import decode, stated_orientation, stated_size
from visiontest.formats.raster import Raster, white

# The last few need a plugin for Pillow. They are listed so that such a file is named in an error, not passed over.
IMAGE_SUFFIXES = frozenset(
    ".png .jpg .jpeg .jpe .jfif .gif .bmp .tif .tiff .pgm .ppm .pbm .pnm .webp .jp2 .tga .avif .heic .heif .jxl".split()  # noqa: SIM905
)
MAP_SUFFIXES = IMAGE_SUFFIXES | ARRAY_SUFFIXES
LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601


def read_image(path: Path, *, color: str | None = None, depth: str | None = None) -> NDArray[Any]:
    """An upright `H×W` or `H×W×3` array in the file's own depth.

    `color` converts it to "rgb" or "gray". A 16-bit color PNG or PPM file is cut to 8 bits, unless `depth` is "stored".
    Palettes are resolved, and become gray where every color used is. Transparent pixels are laid over black, but a
    silhouette without color is its alpha channel.
    """
    check_image_options(color, depth)
    raster = decode(path, deep=depth == "stored")
    pixels = as_picture(raster)
    if pixels.shape[2] not in (1, 3):
        raise InputError(
            f"{path} has {pixels.shape[2]} bands, and does not say that they are colors or alpha. "
            "Save one gray or RGB image in each file."
        )
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    if pixels.dtype.kind == "f" and not (pixels.min() >= 0 and pixels.max() <= 1):
        raise InputError(
            f"{path} holds floats from {pixels.min():g} to {pixels.max():g}. Scale them to [0, 1], or save integers."
        )
    if color == "rgb" and pixels.shape[2] == 1:
        pixels = pixels.repeat(3, axis=2)
    if color == "gray" and pixels.shape[2] == 3:
        pixels = luma(pixels)
    return upright(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels, raster.orientation)


def check_image_options(color: object, depth: object) -> None:
    if color not in (None, "rgb", "gray"):
        raise unknown("color", color, ["rgb", "gray", None])
    if depth not in (None, "stored"):
        raise unknown("depth", depth, ["stored", None])


def read_map(path: Path, *, indices: bool = False) -> NDArray[Any]:
    """An algorithm's output or a truth map, with its values and depth as stored: an image, `.npy` or `.mat`.

    `indices` states that it holds labels, and gives the file's numbers whatever colors they stand for. Without it,
    only a palette in color and a PGM file with a maximum below 255 are taken for labels.
    Berkeley's double-size `ucm2` is brought to image size.
    """
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return read_array_file(path)
    raster = decode(path, deep=True)
    pixels = _labels(raster) if indices else _map(raster)
    if pixels.shape[2] == 1 or (pixels.shape[2] == 3 and _is_gray(pixels)):
        pixels = pixels[..., 0]
    return upright(pixels, raster.orientation)


def read_palette(path: Path) -> NDArray[np.uint8] | None:
    """The N×3 colors that the indices from `read_map(path, indices=True)` stand for, or None without a palette."""
    return None if path.suffix.lower() in ARRAY_SUFFIXES else decode(path, deep=False).palette


def image_size(path: Path) -> tuple[int, int]:
    """The height and width that `read_image` would give, from the header alone."""
    return stated_size(path)[:: -1 if exif_orientation(path) > 4 else 1]  # type: ignore[return-value]


def exif_orientation(path: Path) -> int:
    """The EXIF orientation that `read_image` has undone; 1 is upright."""
    try:
        return stated_orientation(path)
    except (InputError, MissingData):  # arrays and tables have none
        return 1


def upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Turn an array as a viewer turns an image with this EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def to_uint8(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Any image as bytes to look at; not for measuring."""
    if image.dtype == np.uint8:
        return image
    top = np.iinfo(image.dtype).max if image.dtype.kind in "iu" and image.dtype.itemsize <= 2 else 1
    if image.dtype.kind in "iu" and image.dtype.itemsize > 2:
        top = max(int(image.max()), 1)
    return np.rint(np.clip(np.nan_to_num(image / top), 0, 1) * 255).astype(np.uint8)


def encode_picture(image: NDArray[Any], longest_side: int, *, faithful: bool = False) -> bytes:
    """A small WebP file for a report: exact, unless losing a little makes it far smaller, as for photographs.

    A `faithful` one is exact up to 200 kB. Beyond that it is a fine JPEG, as lossy WebP blurs the noise in color.
    """
    pixels = to_uint8(image)
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    picture.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    exact, lossy = io.BytesIO(), io.BytesIO()
    picture.save(exact, "WEBP", lossless=True)
    if exact.tell() < (200_000 if faithful else 8_000) or (faithful and picture.has_transparency_data):
        return exact.getvalue()
    if faithful:
        picture.save(lossy, "JPEG", quality=96, subsampling=0)
    else:
        picture.save(lossy, "WEBP", quality=75)
    return (lossy if lossy.tell() * 1.5 < exact.tell() else exact).getvalue()


def as_picture(raster: Raster) -> NDArray[Any]:
    raster = _with_key_as_alpha(raster)
    shape = _one_color_shape(raster)
    if shape is not None and _is_silhouette(raster):
        return shape
    return _over_black(raster)


def _map(raster: Raster) -> NDArray[Any]:
    is_label_palette = raster.palette is not None and not _is_gray(raster.colors)
    if is_label_palette or (raster.maximum is not None and raster.maximum < 255):
        return _labels(raster)
    shape = _one_color_shape(_with_key_as_alpha(raster))
    return _over_black(raster) if shape is None else shape


def _labels(raster: Raster) -> NDArray[Any]:
    if raster.numbers is not None and (raster.palette is not None or raster.alpha is None):
        return np.atleast_3d(raster.numbers)
    return as_picture(replace(raster, keyed_out=None))


def _with_key_as_alpha(raster: Raster) -> Raster:
    """Where black is the transparent color, the pixels lie over black as they are."""
    if raster.keyed_out is None or not raster.colors[raster.keyed_out].any():
        return raster
    dtype = raster.colors.dtype
    return replace(raster, alpha=~raster.keyed_out * dtype.type(white(dtype)))


def _one_color_shape(raster: Raster) -> NDArray[Any] | None:
    """The alpha channel, where it varies and everything visible has one color."""
    alpha = raster.alpha
    if alpha is None or alpha.min() == alpha.max():
        return None
    visible = raster.colors[alpha > 0]
    return alpha[..., None] if (visible == visible[0]).all() else None


def _is_silhouette(raster: Raster) -> bool:
    """Whether a shape's one color says nothing: it is black, white, or a gray that fills the whole file."""
    assert raster.alpha is not None
    color = raster.colors[np.unravel_index(raster.alpha.argmax(), raster.alpha.shape)]
    return _is_gray(color) and bool(color[0] in (0, white(color.dtype)) or (raster.colors == color).all())


def _over_black(raster: Raster) -> NDArray[Any]:
    colors, alpha = raster.colors, raster.alpha
    if raster.palette is not None and _is_gray(colors):
        colors = colors[..., :1]
    if alpha is None:
        return colors
    if alpha.min() == alpha.max():
        # Some programs leave an alpha channel that they do not use at 0. With one color too, the file is blank.
        is_blank = not alpha.any() and (colors == colors[0, 0]).all()
        return np.zeros_like(colors) if is_blank else colors
    blended = colors * (alpha[..., None] / white(alpha.dtype))
    return (np.rint(blended) if colors.dtype.kind in "iu" else blended).astype(colors.dtype)


def _is_gray(colors: NDArray[Any]) -> bool:
    return bool((colors == colors[..., :1]).all())


def luma(pixels: NDArray[Any]) -> NDArray[Any]:
    """Integers are rounded as in Pillow's `convert("L")`."""
    if pixels.dtype.kind == "f":
        return np.minimum(pixels @ np.array(LUMA), 1).astype(pixels.dtype)
    weighted = sum(pixels[..., band] * np.int64(round(weight * 2**16)) for band, weight in enumerate(LUMA))
    return np.asarray((weighted + 2**15) >> 16, pixels.dtype)
