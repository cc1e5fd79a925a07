"""TIFF files, whose tags say what each band and each page is."""

import logging
import threading
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError
from visiontest.formats.raster import ORIENTATION_TAG, Raster, check_size, valid_orientation, white

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_COLOR_BANDS = {"MINISWHITE": 1, "MINISBLACK": 1, "PALETTE": 1, "RGB": 3, "SEPARATED": 4}
# Values of the ExtraSamples tag.
_UNSPECIFIED, _PREMULTIPLIED_ALPHA, _ALPHA = 0, 1, 2
# Values of the Compression tag.
_FAX_AND_JPEG = (2, 3, 4, 6, 7)


def is_tiff(file: BinaryIO) -> bool:
    signature = file.read(4)
    file.seek(0)
    return signature in _SIGNATURES


def orientation(file: BinaryIO) -> int:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        return valid_orientation(tiff.pages.first.tags.valueof(ORIENTATION_TAG))


def decode(file: BinaryIO, path: Path) -> Raster | None:
    """None for what Pillow reads better: fax codes, and JPEG, YCbCr or Lab in 8 bits."""
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        check_size(path, page.imagewidth * page.imagelength, page.size)
        _refuse_stack(tiff, path)
        model = tifffile.PHOTOMETRIC(page.photometric).name
        is_plain = model in _COLOR_BANDS and page.compression not in _FAX_AND_JPEG
        if page.bitspersample in (1, 8) and not is_plain:
            return None
        if model not in _COLOR_BANDS:
            raise InputError(f"{path} holds {page.bitspersample}-bit {model} colors. Save it as RGB or gray.")
        samples = _whole_samples(page)
        planes, _, height, width, bands = samples.shape
        return _raster(np.moveaxis(samples, 0, -1).reshape(height, width, planes * bands), page, model)


def _whole_samples(page: Any) -> NDArray[Any]:
    """Newer versions of tifffile fill up a short strip, and only log that. Users often silence that log."""
    ends = (start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=False))
    if not page.is_contiguous and max(ends, default=0) > page.parent.filehandle.size:
        raise ValueError("it ends before its pixels do")
    thread, log = threading.get_ident(), logging.getLogger("tifffile")

    def refuse(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and threading.get_ident() == thread:
            raise ValueError("a part of its pixels is damaged")
        return True

    log.addFilter(refuse)
    try:
        return np.asarray(page.asarray(squeeze=False, maxworkers=1))
    finally:
        log.removeFilter(refuse)


def _refuse_stack(tiff: Any, path: Path) -> None:
    """Further pages may be masks or previews of the first. Few programs mark a preview, so its size counts too."""
    first = tiff.pages.first
    half_width, half_height = (first.imagewidth + 1) // 2, (first.imagelength + 1) // 2
    pages = [page.aspage() for page in tiff.pages[1:]]
    count = 1 + sum(
        not (page.is_reduced or page.is_mask or (page.imagewidth <= half_width and page.imagelength <= half_height))
        for page in pages
    )
    # ImageJ describes a large stack in its first page alone.
    count = max(count, first.imagedepth, tiff.series[0].size // first.size)
    if count > 1:
        raise InputError(f"{path} is a stack of {count} images. Save one image in each file.")


def _raster(samples: NDArray[Any], page: Any, model: str) -> Raster:
    bands = _COLOR_BANDS[model]
    # OpenCV writes RGBA without saying what the fourth band is.
    extras = page.extrasamples or ((_ALPHA,) if model == "RGB" and samples.shape[2] == 4 else ())
    place = next((bands + n for n, extra in enumerate(extras) if extra != _UNSPECIFIED), None)
    alpha = None if place is None else _stretched(samples[..., place], page.bitspersample)
    if model == "MINISBLACK":  # any number of bands is saved so
        numbers = samples if place is None else np.delete(samples, place, axis=2)
    else:
        numbers = samples[..., :bands]
    palette = None
    if model == "PALETTE":
        # Like libtiff, allow for writers that put bytes in this table of 16-bit colors.
        palette = (page.colormap >> 8 if page.colormap.max() > 255 else page.colormap).T.astype(np.uint8)
        numbers = numbers[..., 0].astype(np.promote_types(numbers.dtype, np.uint8))
        colors = palette[numbers]
    else:
        colors = _colors(_stretched(numbers, page.bitspersample), model)
    if alpha is not None and _PREMULTIPLIED_ALPHA in extras:
        colors = _divided(colors, alpha)
    return Raster(
        colors=colors,
        alpha=alpha,
        numbers=numbers if model != "SEPARATED" and colors.dtype != bool else None,
        palette=palette,
        orientation=valid_orientation(page.tags.valueof(ORIENTATION_TAG)),
    )


def _stretched(numbers: NDArray[Any], bits: int) -> NDArray[Any]:
    """Samples of 4 or 12 bits, say, over the whole range of their type."""
    if numbers.dtype.kind != "u" or bits == 8 * numbers.itemsize:
        return numbers
    return np.rint(numbers * (white(numbers.dtype) / (2**bits - 1))).astype(numbers.dtype)


def _colors(numbers: NDArray[Any], model: str) -> NDArray[Any]:
    if model not in ("MINISWHITE", "SEPARATED"):
        return numbers
    is_float = numbers.dtype.kind == "f"
    light = 1 - numbers if is_float else ~numbers
    if model == "MINISWHITE":
        return light
    mixed = light[..., :3] * (light[..., 3:] / white(light.dtype))
    return (mixed if is_float else np.rint(mixed)).astype(light.dtype)


def _divided(colors: NDArray[Any], alpha: NDArray[Any]) -> NDArray[Any]:
    """The colors before they were multiplied by alpha."""
    top = white(colors.dtype)
    own = np.minimum(colors / np.where(alpha > 0, alpha / top, 1)[..., None], top)
    return (own if colors.dtype.kind == "f" else np.rint(own)).astype(colors.dtype)
