"""From an image file's bytes to a `Raster`. The content picks the decoder, because suffixes lie."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from visiontest.base.background import in_background
from visiontest.base.errors import InputError
from visiontest.formats import tiff
from visiontest.formats.files import explaining_permissions, require_file
from visiontest.formats.raster import ORIENTATION_TAG, Raster, check_size, valid_orientation, white

_PNG_DEPTH_AT = 24
_COMMENT = rb"#[^\r\n]*[\r\n]"
# The last of its three numbers is the maximum.
_NETPBM_HEADER = re.compile(rb"P[2356](?:(?:\s|%b)+(?P<last>[0-9]+)){3}\s" % _COMMENT)


def decode(path: Path, *, deep: bool) -> Raster:
    """With `deep`, a color PNG or PPM file keeps its 16 bits."""
    with _opened(path) as file:
        if tiff.is_tiff(file) and (raster := tiff.decode(file, path)):
            return raster
        # Given a path, Pillow maps a gray TIFF into memory with the sides of its turned size, which scrambles it.
        with Image.open(file) as image:
            check_size(path, image.width * image.height)
            if image.format == "PNG":
                return _png(image, path.read_bytes(), deep)
            if image.format == "PPM" and (header := _NETPBM_HEADER.match(path.read_bytes())):
                return _netpbm(image, header, deep)
            return _from_pillow(image)


def stated_orientation(path: Path) -> int:
    with _opened(path) as file:
        if tiff.is_tiff(file):
            return tiff.orientation(file)
        with Image.open(file) as image:
            return valid_orientation(image.getexif().get(ORIENTATION_TAG))


def stated_size(path: Path) -> tuple[int, int]:
    """The height and width as stored."""
    with _opened(path) as file:
        if tiff.is_tiff(file):
            height, width = decode(path, deep=False).colors.shape[:2]
            return height, width
        with Image.open(file) as image:
            return image.height, image.width


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    require_file(path)
    # The filters belong to the process, so a second thread would undo those that an algorithm sets meanwhile.
    large = Image.DecompressionBombWarning
    quiet = nullcontext() if in_background() else warnings.catch_warnings(action="ignore", category=large)
    try:
        with (
            explaining_permissions(),
            path.open("rb") as file,
            quiet,
        ):
            yield file
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is too large: {error} Save a smaller copy.") from None
    except Exception as error:  # each decoder has its own exception types
        cause = "its format is not known" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(
            f"{path} cannot be read as an image ({cause}). If it is damaged, replace it; if Git LFS holds it, run "
            "`git lfs pull`; else save it as PNG."
        ) from None


def _from_pillow(image: Image.Image) -> Raster:
    # Loading turns a TIFF and drops its tag, so the tag is read afterwards.
    image.load()
    orientation = valid_orientation(image.getexif().get(ORIENTATION_TAG))
    key = image.info.get("transparency") if image.format == "GIF" and image.mode == "L" else None
    numbers = palette = None
    if image.mode in ("P", "PA"):
        numbers = np.array(image.getchannel(0))
        palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    elif image.mode in ("CMYK", "YCbCr", "LAB", "HSV"):
        image = image.convert("RGB")
    pixels = np.atleast_3d(np.array(image))
    if image.mode == "1":
        pixels = pixels.view(np.uint8) != 0
    elif image.mode == "I" and image.format in ("PNG", "PPM"):
        pixels = pixels.astype(np.uint16)
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    has_alpha = image.getbands()[-1] in ("A", "a")
    return Raster(
        colors=pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1],
        alpha=pixels[..., -1] if has_alpha else None,
        keyed_out=None if key is None else pixels[..., 0] == key,
        numbers=numbers,
        palette=palette,
        orientation=orientation,
    )


def _png(image: Image.Image, content: bytes, deep: bool) -> Raster:
    """Pillow cuts 16-bit color to 8 bits, and leaves a transparent color on the scale of the file's own depth."""
    raster = _from_pillow(image)
    bits = content[_PNG_DEPTH_AT]
    if bits in (2, 4) and raster.palette is None:
        raster = replace(raster, numbers=raster.colors // (255 // (2**bits - 1)))
    is_cut = deep and bits == 16 and raster.colors.dtype == np.uint8
    is_keyed = "transparency" in image.info and raster.palette is None
    if not (is_cut or is_keyed):
        return raster
    from imagecodecs import png_decode

    pixels = png_decode(content)
    colors, alpha = (pixels[..., :-1], pixels[..., -1]) if pixels.shape[2:] in ((2,), (4,)) else (pixels, None)
    if is_cut:
        raster = replace(raster, colors=colors, alpha=None if is_keyed else alpha)
    return replace(raster, keyed_out=alpha == 0) if is_keyed and alpha is not None else raster


def _netpbm(image: Image.Image, header: re.Match[bytes], deep: bool) -> Raster:
    """Pillow gives only the stretched values of a PGM or PPM file, and color only in 8 bits."""
    content, maximum, bands = header.string, int(header["last"]), len(image.getbands())
    stored = np.dtype(np.uint16 if maximum > 255 else np.uint8)
    count = image.height * image.width * bands
    if content.startswith((b"P5", b"P6")):
        numbers = np.frombuffer(content, stored.newbyteorder(">"), count, header.end()).astype(stored)
    else:
        numbers = np.array(re.sub(_COMMENT, b" ", content[header.end() :]).split()[:count], stored)
    numbers = numbers.reshape(image.height, image.width, bands)
    shown = stored if deep or bands == 1 else np.dtype(np.uint8)
    stretched = np.rint(np.minimum(np.arange(white(stored) + 1) / maximum, 1) * white(shown))
    return Raster(colors=stretched.astype(shown)[numbers], numbers=numbers, maximum=maximum if bands == 1 else None)
