"""Files of flow, disparities and homographies, whether truth or saved outputs. What is unknown becomes NaN."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.formats.array_files import ARRAY_SUFFIXES, read_array_file
from visiontest.formats.decoding import decode
from visiontest.formats.float_maps import read_flo, read_pfm
from visiontest.formats.images import read_map
from visiontest.formats.text import heading, read_numbers, read_table
from visiontest.kinds import disparity, flow, homography
from visiontest.kinds.checking import checked


def read_flow(path: Path) -> Array:
    """A PNG file is KITTI's: red and green are 64 times the flow plus 2¹⁵, and blue is 0 where it is unknown."""
    suffix = path.suffix.lower()
    if suffix == ".png":
        stored = decode(path, deep=True).colors
        if stored.dtype != np.uint16 or stored.shape[2] != 3:
            raise InputError(f"{path} is not a 16-bit color image, as KITTI's flow is. Save the flow as .flo or .npy.")
        if stored[..., 2].max() > 1 and stored[..., 0].max() <= 1:
            raise InputError(f"{path} has its channels in reverse. For cv2.imwrite, stack them as (valid, v, u).")
        return np.where(stored[..., 2:] > 0, (stored[..., :2].astype(np.float32) - 2**15) / 64, np.nan)
    values = read_flo(path) if suffix == ".flo" else read_pfm(path) if suffix == ".pfm" else read_array_file(path)
    # PFM has no form with two channels, so the third is empty.
    values = values[..., :2] if suffix == ".pfm" and values.ndim == 3 else values
    field = checked(str(path), flow.check, values)
    return np.where(np.abs(field) <= flow.LARGEST, field, np.nan)


def read_disparity(path: Path) -> Array:
    """A PNG file is KITTI's: 256 times the disparity, and 0 where it is unknown."""
    suffix = path.suffix.lower()
    stored = read_pfm(path) if suffix == ".pfm" else read_map(path)
    if suffix == ".png" and stored.dtype == np.uint16:
        stored = np.where(stored > 0, stored / np.float32(256), np.nan)
    elif stored.dtype.kind != "f" and suffix not in ARRAY_SUFFIXES:
        raise InputError(
            f"{path} holds {stored.dtype}, and does not say by what its disparities were multiplied. Save them as "
            "floats in .pfm, .npy or .tif, or times 256 in a 16-bit PNG, as KITTI does."
        )
    values = checked(str(path), disparity.check, stored)
    return np.where(disparity.is_known(values), values, np.nan)


def read_homography(path: Path) -> Array:
    """Three rows of three numbers."""
    values = read_array_file(path) if path.suffix.lower() in ARRAY_SUFFIXES else read_numbers(path)
    if values.shape == (2, 3) and path.suffix.lower() not in ARRAY_SUFFIXES:
        raise InputError(f"{path} has two rows, so it may be cut off. If it is an affine matrix, add the row 0 0 1.")
    return checked(str(path), homography.check, values)


def read_matches(path: Path) -> Array:
    """A matcher's output, not yet checked: a homography, or any number of rows. A header may name their columns."""
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return read_array_file(path)
    table = read_table(path, may_be_empty=True)
    above, rows = table.split_numbers()
    names = [heading(cell).replace("_", "") for cell in above[-1].cells] if above else []
    for columns in (("x0", "y0", "x1", "y1"), ("x1", "y1", "x2", "y2")):
        if set(columns) <= set(names):
            return table.numbers([table.cut(row, {c: names.index(c) for c in columns}, len(names)) for row in rows])
    return table.numbers(rows)


class Files(NamedTuple):
    """`usual` names some of the `suffixes`, for a message."""

    read: Callable[[Path], Array]
    suffixes: frozenset[str]
    usual: str


PAIR_TRUTHS = {
    "flow": Files(read_flow, ARRAY_SUFFIXES | {".flo", ".png", ".pfm"}, ".flo or .npy"),
    "disparity": Files(read_disparity, ARRAY_SUFFIXES | {".pfm", ".png", ".pgm", ".tif", ".tiff"}, ".pfm or .npy"),
    "homography": Files(read_homography, ARRAY_SUFFIXES | {"", ".txt", ".csv", ".tsv"}, ".txt or .npy"),
}
