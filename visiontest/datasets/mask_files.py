"""Masks and class maps from their files."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Mask
from visiontest.datasets.class_coding import ClassCoding
from visiontest.formats.images import read_map, read_palette
from visiontest.kinds.class_map import FIRST_COLOR_CODE, VOID, color_code, in_words, is_binary, is_color_code, values_in

_JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")


class Regions(NamedTuple):
    class_map: Array
    ignored: Mask

    @property
    def mask(self) -> Mask:
        return (self.class_map != 0) & ~self.ignored


def read_regions(path: Path, coding: ClassCoding, *, is_class_map: bool) -> Regions:
    """Unless it is said to hold classes, the file may be a mask with smooth edges, which are cut at half."""
    is_exact = is_class_map or bool(coding.numbers or coding.ignored)
    if is_exact and path.suffix.lower() in _JPEG_SUFFIXES:
        raise InputError(
            f"{path} is a JPEG file, whose values are not exact, so it holds no classes and nothing to ignore. "
            "Save the maps as PNG, or read them as plain masks, with truth={'mask': ...} alone."
        )
    if is_class_map or coding.numbers:
        values = _colors(path) if coding.by_color else _one_band(read_map(path, indices=True))
    else:
        values = _as_drawn(path, coding)
    if is_exact and not coding.by_color and is_color_code(values.max()):
        raise InputError(
            f"{path} is in color, which does not say what number each class has. List the colors in the "
            "order of the classes, as in vt.datasets.folder(..., classes=[(0, 0, 0), (128, 0, 0)])."
        )
    ignored = _ignored(path, values, coding)
    return Regions(_numbered(path, values, ignored, coding) if coding.numbers else values, ignored)


def _one_band(pixels: Array) -> Array:
    """Colors become their codes, and black 0. Of other bands, the highest stands for a color."""
    if pixels.ndim != 3:
        return pixels.astype(np.uint8) if pixels.dtype == bool else pixels
    is_rgb = pixels.dtype == np.uint8 and pixels.shape[2] == 3
    return (color_code(pixels) if is_rgb else FIRST_COLOR_CODE + pixels.argmax(axis=2)) * pixels.any(axis=2)


def _colors(path: Path) -> Array:
    pixels, palette = read_map(path, indices=True), read_palette(path)
    if palette is not None:
        return color_code(palette)[pixels]
    if pixels.dtype not in (np.uint8, bool) or pixels.shape[2:] not in ((), (3,)):
        raise InputError(f"{path} holds no 8-bit colors. Give classes= and ignore= as the values that it stores.")
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
    return color_code(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))


def _as_drawn(path: Path, coding: ClassCoding) -> Array:
    pixels = read_map(path)
    if path.suffix.lower() in _JPEG_SUFFIXES or (not coding.is_stated and _is_smooth(_brightness(pixels))):
        return _cut_at_half(path, pixels)
    if (palette := read_palette(path)) is None:
        return _one_band(pixels)
    indices = read_map(path, indices=True)
    by_indices = np.array_equal(pixels, indices)
    other = palette.max(axis=1)[indices] > 0 if by_indices else indices != 0
    counted = ~np.isin(indices, list(coding.ignored))
    if np.array_equal((pixels != 0)[counted], other[counted]):
        # In a palette of colors, gray is a color too, as is VOC's class 7. White on black stays a plain mask.
        is_plain = is_binary(values_in(pixels)) and not coding.ignored
        return indices if (palette != palette[:, :1]).any() and not is_plain else pixels
    if not other[counted].all():
        warnings.warn(
            f"In {path}, the palette's colors and its indices disagree on which is the object. It was taken to be "
            f"{'every index but 0' if by_indices else 'every color but black'}. State it with the background first, "
            "by index as in classes=[0, 1], or by color as in classes=[(0, 0, 0), (255, 255, 255)].",
            stacklevel=1,
        )
    return pixels


def _brightness(pixels: Array) -> Array:
    """Fractions are brought to a byte's range."""
    levels = pixels.max(axis=2) if pixels.ndim == 3 else pixels
    if levels.dtype.kind == "f" and levels.min() >= 0 and np.isfinite(levels.max()) and (levels % 1).any():
        return np.rint(levels / levels.max() * 255).astype(np.uint8)
    return levels


def _is_smooth(levels: Array) -> bool:
    """Whether the grays below the top are slopes up to it. The pixels of a class mostly have no brighter neighbor."""
    if levels.dtype not in (np.uint8, np.uint16) or levels.ndim != 2 or (top := int(levels.max())) <= 127:
        return False
    from scipy.ndimage import maximum_filter

    between = (levels >= top / 4) & (levels < top)
    counts = np.bincount(levels[between], minlength=top)
    if np.count_nonzero(counts) < 2:
        return False
    rising = np.bincount(levels[between & (maximum_filter(levels, 3) > levels)], minlength=top)
    return bool(2 * np.count_nonzero(rising > 0.8 * counts) > np.count_nonzero(counts))


def _cut_at_half(path: Path, pixels: Array) -> Array:
    bands = np.atleast_3d(pixels)
    top = float(bands.max())
    corner = bands[:-1, :-1]
    is_flat = ((corner == bands[1:, :-1]) & (corner == bands[:-1, 1:]) & (corner == bands[1:, 1:])).all(axis=2)
    shades = np.rint(corner[is_flat & (corner.max(axis=2) > top / 8)] / (top or 1) * 4).astype(np.intp)
    areas = np.bincount(shades[:, :3] @ 5 ** np.arange(shades[:, :3].shape[1]))
    if np.count_nonzero(areas > 0.1 * np.count_nonzero(bands.max(axis=2) > top / 8)) > 1:
        raise InputError(
            f"{path} holds several classes whose edges were smoothed or compressed, so its pixels have no exact class. "
            "Save it as PNG, resized by nearest neighbor only."
        )
    return (bands.max(axis=2) > top / 2) * np.uint8(255)


def _ignored(path: Path, values: Array, coding: ClassCoding) -> Mask:
    colors = [value for value in coding.ignored if is_color_code(value)]
    ignored = np.isin(values, list(coding.ignored))
    if coding.by_color or not colors:
        return ignored
    if read_palette(path) is None:
        raise InputError(
            f"ignore= gives a color, and {path} has no palette. Give the colors of the classes too, with classes=. "
            "If three values are meant, put them in a list, as in [0, 1, 255]."
        )
    return ignored | np.isin(_colors(path), colors)


def _numbered(path: Path, values: Array, ignored: Mask, coding: ClassCoding) -> Array:
    """An ignored pixel without a class gets 255, or the first number above all classes."""
    stored, numbers = np.array(sorted(coding.numbers.items())).T
    places = np.searchsorted(stored, values).clip(max=len(stored) - 1)
    known = stored[places] == values
    if (strange := ~known & ~ignored).any():
        found = values_in(values[strange])
        more = f" and {len(found) - 5} more" if len(found) > 5 else ""
        raise InputError(
            f"{path} holds {', '.join(map(in_words, found[:5]))}{more}, which classes= does not list. "
            "Add each to classes= or to ignore=. If the edges were smoothed, resize by nearest neighbor only."
        )
    void = max(VOID, numbers.max() + (numbers.max() >= VOID))
    dtype = np.uint8 if void == VOID and numbers.min() >= 0 else np.int32
    return np.where(known, numbers[places], void).astype(dtype)
