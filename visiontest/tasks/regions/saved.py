"""Segmentations as Berkeley's benchmark reads them, or as images and NumPy's arrays."""

from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.formats.array_files import ARRAY_SUFFIXES, read_array_file
from visiontest.formats.images import read_map

_VARIABLES = ("segs", "ucm2")


def read_segmentation(path: Path) -> Array:
    """A label map, a stack of them, or a contour map at double size."""
    return read_array_file(path, _from_matlab) if path.suffix.lower() in ARRAY_SUFFIXES else read_map(path)


def _from_matlab(path: Path, variables: dict[str, Any]) -> Array:
    names = [name for name in _VARIABLES if name in variables] or list(variables)
    if len(names) != 1:
        raise InputError(f"{path} holds {sorted(variables)}. Save either 'segs', a cell of label maps, or 'ucm2'.")
    value = variables[names[0]]
    maps = list(value.ravel(order="F")) if value.dtype == object else [value]
    if not maps or not all(isinstance(own, np.ndarray) and own.dtype.kind in "biuf" for own in maps):
        raise InputError(f"In {path}, {names[0]!r} is no full array of numbers, nor a cell of them. Save it as one.")
    if len({own.shape for own in maps}) > 1:
        raise InputError(f"In {path}, the maps of {names[0]!r} differ in size. Save each at the image's size.")
    return np.stack(maps) if len(maps) > 1 else np.ascontiguousarray(maps[0])
