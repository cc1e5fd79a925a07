"""Values as a failure writes them: in words, and as code that gives them back exactly."""

import base64
import io
import zlib
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, counted
from visiontest.base.limits import MAX_PIXELS
from visiontest.core.arrays import Array
from visiontest.formats.array_files import parse_npy
from visiontest.kinds.point_plot import point_words

_PACKED = "npy:"
_NUMBERS_SPELLED = 120


def array_code(array: Array, *, exact_dtype: bool) -> str:
    """A list where that is short, and else the array's compressed bytes as text."""
    if not exact_dtype and array.size <= _NUMBERS_SPELLED:
        return _list_code(array.tolist())
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    return repr(_PACKED + base64.b64encode(zlib.compress(content.getvalue(), 9)).decode())


def as_array(value: Any) -> Array:
    """An array from what `array_code` wrote, or from anything that NumPy takes for one."""
    try:
        if not isinstance(value, str):
            return np.asarray(value)
        content = zlib.decompressobj().decompress(base64.b64decode(value.removeprefix(_PACKED)), 32 * MAX_PIXELS)
        return parse_npy(content)
    except (ValueError, EOFError, zlib.error) as error:
        raise InputError(
            f"{value!r:.60} is not an array ({error}). Give rows of equal length, or the whole text that was printed."
        ) from None


def _list_code(value: Any) -> str:
    return f"[{', '.join(map(_list_code, value))}]" if isinstance(value, list) else repr(value).removesuffix(".0")


def array_words(array: Array, *, is_image: bool) -> str:
    if is_image:
        return f"an image of {array.shape[0]}×{array.shape[1]} pixels"
    return f"[{', '.join(map(point_words, array))}]" if len(array) <= 8 else counted(len(array), "point")


def output_words(output: Any) -> str:
    if isinstance(output, np.generic):
        output = output.item()
    with np.printoptions(threshold=12, edgeitems=3, precision=6, linewidth=1000):
        text = " ".join((str(output) if isinstance(output, np.ndarray) else repr(output)).split())
    return text if len(text) <= 120 else f"{text[:117]}..."


def and_list(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
