"""Maps in NumPy's and MATLAB's files."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError
from visiontest.formats.files import require_file
from visiontest.formats.raster import check_size

ARRAY_SUFFIXES = frozenset({".npy", ".mat"})


def read_array_file(path: Path) -> NDArray[Any]:
    require_file(path)
    try:
        return _read_npy(path) if path.suffix.lower() == ".npy" else _read_mat(path)
    except InputError:
        raise
    except Exception as error:  # each decoder has its own exception types
        raise InputError(
            f"{path} cannot be read ({error}). Save a plain numeric array; from MATLAB, with -v7."
        ) from None


def _read_npy(path: Path) -> NDArray[Any]:
    # Mapping the file reads only its header, and checks that the file is as long as that claims.
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    _check_shape(path, mapped.shape)
    return np.array(mapped)


def _read_mat(path: Path) -> NDArray[Any]:
    from scipy.io import loadmat

    variables = {name: value for name, value in loadmat(path).items() if not name.startswith("__")}
    if "ucm2" in variables:
        return np.ascontiguousarray(variables["ucm2"][2::2, 2::2])
    if len(variables) != 1 or next(iter(variables.values())).dtype.kind not in "biuf":
        raise InputError(f"{path} holds {sorted(variables)}. Save one numeric array in it, or 'ucm2'.")
    return np.ascontiguousarray(*variables.values())


def _check_shape(path: Path, shape: tuple[int, ...]) -> None:
    """Bands may come first or last, so the two longest axes are taken for the sides."""
    check_size(path, math.prod(sorted(shape)[-2:]), math.prod(shape))
