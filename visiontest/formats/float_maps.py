"""Maps of 32-bit floats: Middlebury's `.flo`, and PFM."""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError
from visiontest.formats.files import explaining_permissions, require_file

_FLO_HEADER = re.compile(rb"PIEH(.{8})", re.DOTALL)
# Some programs end the header's lines as Windows does.
_PFM_HEADER = re.compile(rb"P([Ff])\s+(\d{1,9})\s+(\d{1,9})\s+([-+]?)[\d.]+(?:[eE][-+]?\d+)?[ \t]*\r?\n")


def read_flo(path: Path) -> NDArray[np.float32]:
    """H×W×2, as stored."""
    header = _header(path, _FLO_HEADER, "a .flo file, which starts with PIEH and its size")
    width, height = np.frombuffer(header[1], "<i4").tolist()
    return _floats(path, header, (height, width, 2), "<f4")


def read_pfm(path: Path) -> NDArray[np.float32]:
    """H×W or H×W×3, with the top row first. Of the header's scale only the sign counts, as in Middlebury's tools."""
    header = _header(path, _PFM_HEADER, "a PFM file, which starts with Pf or PF, its size and its scale")
    shape = (int(header[3]), int(header[2]), *([3] if header[1] == b"F" else []))
    return _floats(path, header, shape, "<f4" if header[4] == b"-" else ">f4")[::-1].copy()


@explaining_permissions()
def _header(path: Path, pattern: re.Pattern[bytes], form: str) -> re.Match[bytes]:
    require_file(path)
    if not (header := pattern.match(path.read_bytes())):
        raise InputError(f"{path} is not {form}. If it is cut off or damaged, replace it.")
    return header


def _floats(path: Path, header: re.Match[bytes], shape: tuple[int, ...], dtype: str) -> NDArray[np.float32]:
    needed, present = 4 * math.prod(shape), len(header.string) - header.end()
    if min(shape) < 1 or present != needed:
        raise InputError(
            f"{path} is {'cut off' if present < needed else 'damaged'}: its header claims {shape[0]}×{shape[1]} "
            f"pixels, which take {needed:,} bytes, and {present:,} follow. Replace it."
        )
    return np.frombuffer(header.string, dtype, offset=header.end()).reshape(shape).astype(np.float32)
