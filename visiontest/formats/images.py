"""Image files to arrays and back."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from visiontest.base.errors import InputError, MissingData
from visiontest.base.limits import MAX_PIXELS

# The last few need a plugin for Pillow. They are listed so that such a file is named in an error, not passed over.
IMAGE_SUFFIXES = frozenset(
    ".png .jpg .jpeg .jpe .jfif .gif .bmp .tif .tiff .pgm .ppm .pbm .pnm .webp .jp2 .tga .avif .heic .heif .jxl".split()  # noqa: SIM905
)
MAP_SUFFIXES = IMAGE_SUFFIXES | {".npy", ".mat"}
LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601
_EXIF_ORIENTATION = 0x0112


def read_image(path: Path) -> NDArray[Any]:
    """An upright `H×W` or `H×W×3` array in the file's own depth.

    Palettes are resolved, and become gray where every color used is. Transparent pixels are laid over
    black. Where the colors are uniform and only the alpha channel varies, the alpha channel is the image.
    """
    pixels = _read(path, indices=False)
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        pixels = _flatten_alpha(pixels[..., :-1], pixels[..., -1])
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if pixels.ndim != 2 and pixels.shape[2:] != (3,):
        raise InputError(f"{path} has shape {pixels.shape}. Save one gray or RGB image in each file.")
    if pixels.dtype == bool:
        return pixels.astype(np.uint8) * np.uint8(255)
    if pixels.dtype.kind == "f" and not (pixels.min() >= 0 and pixels.max() <= 1):
        raise InputError(
            f"{path} holds floats from {pixels.min():g} to {pixels.max():g}. Scale them to [0, 1], or save integers."
        )
    return np.ascontiguousarray(pixels)


def read_map(path: Path, *, indices: bool = False) -> NDArray[Any]:
    """An algorithm's output or a truth map, with its values as stored: an image, `.npy` or `.mat`.

    A palette image gives its indices where it is in color, as label maps are, or with `indices`.
    Berkeley's double-size `ucm2` is brought to image size.
    """
    if path.suffix.lower() in (".npy", ".mat"):
        return _read_array_file(path)
    pixels = _read(path, indices=indices)
    if pixels.shape[2:] in ((3,), (4,)) and path.suffix.lower() in (".png", ".gif", ".bmp") and _has_palette(path):
        return _read(path, indices=True)
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        pixels = _flatten_alpha(pixels[..., :-1], pixels[..., -1])
    return _gray_if_colorless(pixels)


def _has_palette(path: Path) -> bool:
    with Image.open(path) as image:
        return image.mode == "P"


def exif_orientation(path: Path) -> int:
    """The EXIF orientation that `read_image` has undone; 1 is upright."""
    try:
        with Image.open(path) as image:
            return int(image.getexif().get(_EXIF_ORIENTATION, 1))
    except (OSError, ValueError):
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


def encode_picture(image: NDArray[Any], longest_side: int) -> bytes:
    """A small WebP file for a report: exact, unless losing a little makes it far smaller, as for photographs."""
    pixels = to_uint8(image)
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    picture.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    exact, lossy = io.BytesIO(), io.BytesIO()
    picture.save(exact, "WEBP", lossless=True)
    if exact.tell() < 8_000:
        return exact.getvalue()
    picture.save(lossy, "WEBP", quality=75)
    return (lossy if lossy.tell() * 1.5 < exact.tell() else exact).getvalue()


def _read(path: Path, *, indices: bool) -> NDArray[Any]:
    _require(path)
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            if path.suffix.lower() in (".tif", ".tiff") and (deep := _read_deep_tiff(path)) is not None:
                return deep
            with Image.open(path) as image:
                _check_size(path, image.width * image.height)
                return _decode(ImageOps.exif_transpose(image) or image, image.format, indices)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is too large: {error} Save a smaller copy.") from None
    except Exception as error:  # each decoder has its own exception types
        raise InputError(
            f"{path} cannot be read as an image ({error}). If it is damaged, replace it; else save it as PNG."
        ) from None


def _read_deep_tiff(path: Path) -> NDArray[Any] | None:
    """Pillow cuts color TIFFs of more than 8 bits down to 8, but knows more compressions for the rest."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        _check_size(path, page.imagewidth * page.imagelength)
        if len(tiff.pages) > 1 and len(tiff.series[0].shape) > len(page.shape):
            raise InputError(f"{path} is a stack of {len(tiff.pages)} images. Save one image in each file.")
        if page.bitspersample <= 8 or (page.samplesperpixel == 1 and page.dtype in (np.uint16, np.float32)):
            return None
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        return upright(pixels, int(page.tags.valueof(_EXIF_ORIENTATION, 1)))


def _decode(image: Image.Image, file_format: str | None, indices: bool) -> NDArray[Any]:
    if image.mode == "P" and indices:
        return np.array(image)
    if image.mode in ("P", "PA"):
        return _gray_if_colorless(np.array(image.convert("RGBA" if image.has_transparency_data else "RGB")))
    if image.mode in ("CMYK", "YCbCr", "LAB", "HSV"):
        image = image.convert("RGB")
    pixels = np.array(image)
    if image.mode == "1":
        return pixels.view(np.uint8) != 0
    if image.mode == "I" and file_format in ("PNG", "PPM"):
        return pixels.astype(np.uint16)
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def _gray_if_colorless(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.ndim == 2 or not (pixels[..., :3] == pixels[..., :1]).all():
        return pixels
    return pixels[..., [0, 3]] if pixels.shape[2] == 4 else pixels[..., 0]


def _flatten_alpha(color: NDArray[Any], alpha: NDArray[Any]) -> NDArray[Any]:
    opaque = np.iinfo(alpha.dtype).max if alpha.dtype.kind in "iu" else 1.0
    if (alpha == alpha.flat[0]).all():
        return color
    visible = color[alpha > 0]
    if (visible == visible[0]).all():
        return alpha
    blended = color * (alpha[..., None] / opaque)
    return (np.rint(blended) if color.dtype.kind in "iu" else blended).astype(color.dtype)


def _read_array_file(path: Path) -> NDArray[Any]:
    _require(path)
    try:
        if path.suffix.lower() == ".npy":
            # Mapping the file checks the size that its header claims before any memory is taken.
            return np.array(np.load(path, mmap_mode="r", allow_pickle=False))
        from scipy.io import loadmat

        variables = {name: value for name, value in loadmat(path).items() if not name.startswith("__")}
    except Exception as error:  # each decoder has its own exception types
        raise InputError(
            f"{path} cannot be read ({error}). Save a plain numeric array; from MATLAB, with -v7."
        ) from None
    if "ucm2" in variables:
        return np.ascontiguousarray(variables["ucm2"][2::2, 2::2])
    if len(variables) != 1 or next(iter(variables.values())).dtype.kind not in "biuf":
        raise InputError(f"{path} holds {sorted(variables)}. Save one numeric array in it, or 'ucm2'.")
    return np.ascontiguousarray(*variables.values())


def _require(path: Path) -> None:
    if not path.is_file():
        raise MissingData(f"{path} does not exist. Put the file back, or leave its item out.")


def _check_size(path: Path, pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise InputError(f"{path} claims {pixels:,} pixels, over the limit of {MAX_PIXELS:,}. Save a smaller copy.")
