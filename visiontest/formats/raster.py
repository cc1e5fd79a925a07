"""What an image file states, before it is taken as a picture or as a map."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError
from visiontest.base.limits import MAX_PIXELS, MAX_VALUES

ORIENTATION_TAG = 0x0112


@dataclass(frozen=True, kw_only=True)
class Raster:
    """Every array has the rows and columns of the file; none is turned yet."""

    # H×W×bands, with black at 0 and white at the type's top. Alpha is not among the bands.
    colors: NDArray[Any]
    alpha: NDArray[Any] | None = None
    # The pixels that have the one color which the file calls transparent.
    keyed_out: NDArray[np.bool_] | None = None
    # What the file stores, where that is not the colors: a palette's indices, or numbers on another scale.
    numbers: NDArray[Any] | None = None
    palette: NDArray[np.uint8] | None = None
    # The number that a PGM file gives for white.
    maximum: int | None = None
    orientation: int = 1


def white(dtype: np.dtype[Any]) -> int:
    return int(np.iinfo(dtype).max) if dtype.kind in "iu" else 1


def valid_orientation(tag: object) -> int:
    """Some cameras write 0 for "not known", which viewers show as stored."""
    return int(tag) if isinstance(tag, int) and 1 <= tag <= 8 else 1


def check_size(path: Path, pixels: int, values: int = 0) -> None:
    for count, limit, noun in ((pixels, MAX_PIXELS, "pixels"), (values, MAX_VALUES, "values")):
        if count > limit:
            raise InputError(f"{path} claims {count:,} {noun}, over the limit of {limit:,}. Save a smaller copy.")
