"""Arrays in NumPy's and MATLAB's files."""

import io
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError
from visiontest.formats.files import explaining_permissions, require_file
from visiontest.formats.raster import check_size

ARRAY_SUFFIXES = frozenset({".npy", ".mat"})


def only_map(path: Path, variables: dict[str, Any]) -> NDArray[Any]:
    """Of a MATLAB file. Berkeley's double-size `ucm2` is brought to image size."""
    if "ucm2" in variables:
        return np.ascontiguousarray(variables["ucm2"][2::2, 2::2])
    if len(variables) != 1 or next(iter(variables.values())).dtype.kind not in "biuf":
        raise InputError(f"{path} holds {sorted(variables)}. Save one numeric array in it, or 'ucm2'.")
    return np.ascontiguousarray(*variables.values())


def read_array_file(path: Path, choose: Callable[[Path, dict[str, Any]], NDArray[Any]] = only_map) -> NDArray[Any]:
    """`choose(path, variables)` finds the array in a MATLAB file."""
    require_file(path)
    try:
        with explaining_permissions():
            return _read_npy(path) if path.suffix.lower() == ".npy" else choose(path, _read_mat(path))
    except InputError:
        raise
    except Exception as error:  # each decoder has its own exception types
        raise InputError(
            f"{path} cannot be read ({error}). Save a plain numeric array; from MATLAB, with -v7."
        ) from None


def parse_npy(content: bytes) -> NDArray[Any]:
    """An array from the bytes of a `.npy` file, or a `ValueError`. NumPy would first take what the header asks for."""
    file, headers = io.BytesIO(content), np.lib.format
    is_first_version = headers.read_magic(file) == (1, 0)
    shape, _, dtype = (headers.read_array_header_1_0 if is_first_version else headers.read_array_header_2_0)(file)
    if (size := math.prod(shape) * dtype.itemsize) > len(content):
        raise ValueError(f"its header claims {size:,} bytes, and it has {len(content):,}")
    return np.load(io.BytesIO(content), allow_pickle=False)


def _read_npy(path: Path) -> NDArray[Any]:
    # Mapping the file reads only its header, and checks that the file is as long as that claims.
    mapped = np.lib.format.open_memmap(path, mode="r")
    _check_shape(path, mapped.shape)
    return np.array(mapped)


def _read_mat(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    for _, shape, _ in whosmat(path):
        _check_shape(path, shape)
    return {name: value for name, value in loadmat(path).items() if not name.startswith("__")}


def _check_shape(path: Path, shape: tuple[int, ...]) -> None:
    """Bands may come first or last, so the two longest axes are taken for the sides."""
    check_size(path, math.prod(sorted(shape)[-2:]), math.prod(shape))
